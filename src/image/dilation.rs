//! Extends known texels outwards, so that texture filtering reads no undefined ones.

use glam::UVec2;

/// Adds up to `layer_count` layers of texels that satisfy `can_fill` to the set `is_known`.
///
/// It calls `fill` with the index of each new texel and those of the known texels that share a side with it.
pub(crate) fn dilate(
    size: UVec2,
    is_known: &mut [bool],
    layer_count: usize,
    can_fill: impl Fn(usize) -> bool,
    mut fill: impl FnMut(usize, &[usize]),
) {
    let width = size.x as usize;
    let texel_count = is_known.len();
    let iter_neighbors = |index: usize| {
        let x = index % width;
        let left = x.checked_sub(1).map(|_| index - 1);
        let right = (x + 1 < width).then_some(index + 1);
        let below = Some(index + width).filter(|&below| below < texel_count);
        [left, right, index.checked_sub(width), below].into_iter().flatten()
    };
    let mut layer = find_outline(width, is_known);
    let mut sources = Vec::with_capacity(4);
    for _ in 0..layer_count {
        layer.retain(|&index| !is_known[index] && can_fill(index));
        if layer.is_empty() {
            return;
        }
        layer.sort_unstable();
        layer.dedup();
        for &index in &layer {
            sources.clear();
            sources.extend(iter_neighbors(index).filter(|&neighbor| is_known[neighbor]));
            fill(index, &sources);
        }
        for &index in &layer {
            is_known[index] = true;
        }
        layer = layer.into_iter().flat_map(iter_neighbors).collect();
    }
}

/// Returns the indices of the texels on both sides of each boundary of the known set.
fn find_outline(width: usize, is_known: &[bool]) -> Vec<usize> {
    /// Comparing blocks first skips uniform areas at the speed of `memcmp`.
    const BLOCK_LENGTH: usize = 64;
    let mut outline = vec![];
    for stride in [1, width] {
        let blocks = is_known.chunks(BLOCK_LENGTH).zip(is_known[stride..].chunks(BLOCK_LENGTH));
        for (block_index, (first, second)) in blocks.enumerate() {
            if first == second {
                continue;
            }
            for (offset, (first, second)) in first.iter().zip(second).enumerate() {
                let index = block_index * BLOCK_LENGTH + offset;
                if first != second && (stride == width || !(index + 1).is_multiple_of(width)) {
                    outline.extend([index, index + stride]);
                }
            }
        }
    }
    outline
}
