//! Converts frames to planar 4:2:0 with the BT.709 matrix in limited range.
//!
//! ffmpeg converts on the thread that feeds its encoder, where that takes as long as the encoding.

use glam::UVec2;

use super::frame::Frame;

const FRACTION_BITS: u32 = 16;
const RED_WEIGHT: f64 = 0.2126;
const BLUE_WEIGHT: f64 = 0.0722;
const GREEN_WEIGHT: f64 = 1.0 - RED_WEIGHT - BLUE_WEIGHT;
const LUMA_OFFSET: i32 = 16;
const CHROMA_OFFSET: i32 = 128;
const LUMA_ROW: [i32; 3] = convert_to_fixed_point([RED_WEIGHT, GREEN_WEIGHT, BLUE_WEIGHT], 219.0);
const BLUE_CHROMA_ROW: [i32; 3] =
    convert_to_fixed_point([-RED_WEIGHT, -GREEN_WEIGHT, 1.0 - BLUE_WEIGHT], 112.0 / (1.0 - BLUE_WEIGHT));
const RED_CHROMA_ROW: [i32; 3] =
    convert_to_fixed_point([1.0 - RED_WEIGHT, -GREEN_WEIGHT, -BLUE_WEIGHT], 112.0 / (1.0 - RED_WEIGHT));

/// Returns the matrix row that multiplies 8-bit codes by `weights`, and maps a sum of 255 to `range`.
const fn convert_to_fixed_point([red, green, blue]: [f64; 3], range: f64) -> [i32; 3] {
    let scale = range / 255.0 * (1 << FRACTION_BITS) as f64;
    [(red * scale).round() as i32, (green * scale).round() as i32, (blue * scale).round() as i32]
}

/// Returns the planes Y, Cb and Cr, and alpha if `frame` has it. Where `size` exceeds that of `frame`, the
/// last column and row are repeated.
pub fn convert_to_yuv(frame: &Frame, size: UVec2) -> Vec<u8> {
    if frame.has_alpha { convert_pixels::<4>(frame, size) } else { convert_pixels::<3>(frame, size) }
}

fn convert_pixels<const CHANNEL_COUNT: usize>(frame: &Frame, size: UVec2) -> Vec<u8> {
    let rows = Vec::from_iter(frame.bytes.as_chunks::<CHANNEL_COUNT>().0.chunks(frame.size.x as usize));
    let get_row = |y: u32| rows[y.min(frame.size.y - 1) as usize];
    let mut planes = Vec::with_capacity(size.element_product() as usize * CHANNEL_COUNT.div_ceil(2) * 5 / 4);
    let get_color = |pixel: &[u8; CHANNEL_COUNT]| [pixel[0], pixel[1], pixel[2]].map(i32::from);
    for y in 0..size.y {
        let luma = get_row(y).iter().map(|pixel| apply_row(LUMA_ROW, get_color(pixel), 0, LUMA_OFFSET));
        append_row(&mut planes, luma, size.x);
    }

    let mut red_chroma = Vec::with_capacity(planes.len() / 4);
    for y in (0..size.y).step_by(2) {
        for (upper, lower) in get_row(y).chunks(2).zip(get_row(y + 1).chunks(2)) {
            let block =
                [&upper[0], &upper[upper.len() - 1], &lower[0], &lower[lower.len() - 1]].map(get_color);
            let sums = [0, 1, 2].map(|channel| block.iter().map(|color| color[channel]).sum());
            planes.push(apply_row(BLUE_CHROMA_ROW, sums, 2, CHROMA_OFFSET));
            red_chroma.push(apply_row(RED_CHROMA_ROW, sums, 2, CHROMA_OFFSET));
        }
    }
    planes.extend(red_chroma);

    if frame.has_alpha {
        for y in 0..size.y {
            append_row(&mut planes, get_row(y).iter().map(|pixel| pixel[CHANNEL_COUNT - 1]), size.x);
        }
    }
    planes
}

/// Multiplies a matrix `row` by the mean of `1 << count_bits` colours whose sums are `sums`.
fn apply_row(row: [i32; 3], sums: [i32; 3], count_bits: u32, offset: i32) -> u8 {
    let shift = FRACTION_BITS + count_bits;
    let product = row[0] * sums[0] + row[1] * sums[1] + row[2] * sums[2];
    (((product + (1 << (shift - 1))) >> shift) + offset) as u8
}

/// Appends `samples`, and repeats the last one up to `width`.
fn append_row(planes: &mut Vec<u8>, samples: impl Iterator<Item = u8>, width: u32) {
    let end = planes.len() + width as usize;
    planes.extend(samples);
    planes.resize(end, planes[planes.len() - 1]);
}

#[cfg(test)]
mod tests {
    use glam::uvec2;

    use super::*;

    #[test]
    fn colour_bars_have_the_codes_of_bt709() {
        for (color, expected) in [
            ([0, 0, 0], [16, 128, 128]),
            ([255, 255, 255], [235, 128, 128]),
            ([255, 0, 0], [63, 102, 240]),
            ([0, 255, 0], [173, 42, 26]),
            ([0, 0, 255], [32, 240, 118]),
            ([255, 255, 0], [219, 16, 138]),
        ] {
            let frame = Frame { size: UVec2::ONE, has_alpha: false, bytes: color.into() };
            assert_eq!(convert_to_yuv(&frame, UVec2::ONE), expected);
        }
    }

    #[test]
    fn chroma_is_averaged_and_padding_repeats_the_edge() {
        let bytes = [[255, 0, 0, 1], [0, 0, 255, 2], [0, 255, 0, 3]].concat();
        let frame = Frame { size: uvec2(3, 1), has_alpha: true, bytes };
        assert_eq!(convert_to_yuv(&frame, frame.size), [63, 32, 173, 171, 42, 179, 26, 1, 2, 3]);
        let padded = convert_to_yuv(&frame, uvec2(4, 2));
        assert_eq!(padded[..12], [63, 32, 173, 173, 63, 32, 173, 173, 171, 42, 179, 26]);
        assert_eq!(padded[12..], [1, 2, 3, 3, 1, 2, 3, 3]);
    }
}
