//! Finds the colours that an image was drawn with, and assigns each texel to one of them.

use glam::{UVec2, Vec3, Vec4};

use crate::material::Pixels;
use crate::parallel;

/// Histogram bins have 5 bits a channel. One more bin holds all transparent texels.
const CHANNEL_LEVELS: f32 = 31.0;
const TRANSPARENT_BIN: u16 = 1 << 15;
const BIN_COUNT: usize = TRANSPARENT_BIN as usize + 1;
/// Areas of flat colour are searched for on a grid of at most this many samples a side.
const MAX_SAMPLES_PER_SIDE: u32 = 192;
/// The largest difference in a channel across an area of flat colour.
const MAX_FLAT_DIFFERENCE: f32 = 1.5 / 255.0;
/// A flat colour needs this many samples, and this fraction of all, to enter the palette.
const MIN_FLAT_COUNT: usize = 4;
const MIN_FLAT_FRACTION: f32 = 0.001;
/// Colours that are closer than this in RGB are one colour.
pub const SAME_COLOR_DISTANCE: f32 = 0.12;
/// A colour without a flat area enters the palette only if it is this far from every blend of two
/// others. Anti-aliasing and JPEG artefacts stay closer.
const MIN_DETAIL_DISTANCE: f32 = 0.35;
const MAX_COLOR_COUNT: usize = 24;

pub struct PaletteColor {
    /// RGB with an alpha of 1, or zero for the transparent texels.
    pub color: Vec4,
    /// Whether it fills an area, as opposed to thin lines or specks.
    pub is_flat: bool,
    pub texel_count: usize,
    /// The number of its texels that are within [`SAME_COLOR_DISTANCE`] of it.
    pub pure_count: usize,
}

#[derive(Clone, Copy, Default)]
struct Assignment {
    color_index: u8,
    is_pure: bool,
}

pub struct IndexedImage {
    pub size: UVec2,
    pub palette: Vec<PaletteColor>,
    /// The histogram bin of each texel.
    bins: Vec<u16>,
    /// The assignment of each bin.
    assignments: Vec<Assignment>,
}

impl IndexedImage {
    /// `pixels` must not be block-compressed.
    pub fn new(pixels: &Pixels) -> Self {
        let size = pixels.size();
        let bins = compute_bins(pixels);
        let mut counts = vec![0; BIN_COUNT];
        for run in bins.chunk_by(PartialEq::eq) {
            counts[usize::from(run[0])] += run.len();
        }
        let opaque_bins = sort_bins_by_count(&counts);
        let mut palette = find_flat_colors(pixels);
        for &bin in &opaque_bins {
            if palette.len() < MAX_COLOR_COUNT
                && find_nearest_blend(&palette, get_bin_color(bin)).1 > MIN_DETAIL_DISTANCE
                && let Some(index) = bins.iter().position(|&other| other == bin)
            {
                palette.push(PaletteColor::new(pixels.texel(index), false));
            }
        }

        let mut assignments = vec![Assignment::default(); BIN_COUNT];
        for &bin in &opaque_bins {
            let color = get_bin_color(bin);
            let (index, _) = find_nearest_blend(&palette, color);
            let is_pure = palette[index].rgb().distance(color) < SAME_COLOR_DISTANCE;
            assignments[usize::from(bin)] = Assignment { color_index: index as u8, is_pure };
        }
        if counts[usize::from(TRANSPARENT_BIN)] > 0 {
            let color_index = palette.len() as u8;
            assignments[usize::from(TRANSPARENT_BIN)] = Assignment { color_index, is_pure: true };
            palette.push(PaletteColor { color: Vec4::ZERO, is_flat: true, texel_count: 0, pure_count: 0 });
        }
        for (assignment, &count) in assignments.iter().zip(&counts) {
            let entry = &mut palette[usize::from(assignment.color_index)];
            entry.texel_count += count;
            entry.pure_count += count * usize::from(assignment.is_pure);
        }
        Self { size, palette, bins, assignments }
    }

    pub fn texel_count(&self) -> usize {
        self.bins.len()
    }

    /// Returns the index in `palette` of a texel's colour.
    pub fn get_color_index(&self, texel: usize) -> usize {
        self.assignments[usize::from(self.bins[texel])].color_index.into()
    }

    /// Whether a texel has its palette colour, as opposed to a blend with another.
    pub fn is_pure(&self, texel: usize) -> bool {
        self.assignments[usize::from(self.bins[texel])].is_pure
    }
}

impl PaletteColor {
    fn new(color: Vec4, is_flat: bool) -> Self {
        Self { color: clamp_color(color).extend(1.0), is_flat, texel_count: 0, pure_count: 0 }
    }

    pub fn rgb(&self) -> Vec3 {
        self.color.truncate()
    }
}

/// Also replaces NaN by zero.
fn clamp_color(color: Vec4) -> Vec3 {
    color.truncate().map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 })
}

fn get_bin(color: Vec4) -> u16 {
    if color.w < 0.5 {
        return TRANSPARENT_BIN;
    }
    let levels = (clamp_color(color) * CHANNEL_LEVELS + 0.5).as_u16vec3();
    levels.x << 10 | levels.y << 5 | levels.z
}

fn get_bin_color(bin: u16) -> Vec3 {
    Vec3::from([bin >> 10, bin >> 5, bin].map(|bits| f32::from(bits & 31))) / CHANNEL_LEVELS
}

fn compute_bins(pixels: &Pixels) -> Vec<u16> {
    let width = pixels.size().x as usize;
    let mut bins = vec![0; width * pixels.size().y as usize];
    parallel::update_rows(&mut bins, width, |y, row| {
        let mut previous_color = Vec4::ZERO;
        let mut previous_bin = TRANSPARENT_BIN;
        for (x, bin) in row.iter_mut().enumerate() {
            let color = pixels.texel(y * width + x);
            if color != previous_color {
                previous_color = color;
                previous_bin = get_bin(color);
            }
            *bin = previous_bin;
        }
    });
    bins
}

/// Returns the opaque bins that are not empty, fullest first.
fn sort_bins_by_count(counts: &[usize]) -> Vec<u16> {
    let mut bins = Vec::from_iter((0..TRANSPARENT_BIN).filter(|&bin| counts[usize::from(bin)] > 0));
    bins.sort_by_key(|&bin| std::cmp::Reverse(counts[usize::from(bin)]));
    bins
}

/// Returns the opaque colours that fill areas, most frequent first.
fn find_flat_colors(pixels: &Pixels) -> Vec<PaletteColor> {
    let size = pixels.size();
    let step = (size.max_element() / MAX_SAMPLES_PER_SIDE).max(1);
    let get_texel = |position: UVec2| {
        let position = position.min(size - 1);
        pixels.texel(position.y as usize * size.x as usize + position.x as usize)
    };
    let mut counts = vec![0; BIN_COUNT];
    let mut colors = vec![Vec4::ZERO; BIN_COUNT];
    let mut sample_count = 0;
    for y in (0..size.y).step_by(step as usize) {
        for x in (0..size.x).step_by(step as usize) {
            let position = UVec2::new(x, y);
            let color = get_texel(position);
            let is_flat_along = |offset: UVec2| {
                let neighbors = [position.saturating_sub(offset), position + offset];
                neighbors
                    .into_iter()
                    .all(|neighbor| get_texel(neighbor).abs_diff_eq(color, MAX_FLAT_DIFFERENCE))
            };
            if is_flat_along(UVec2::X * step) && is_flat_along(UVec2::Y * step) {
                let bin = usize::from(get_bin(color));
                counts[bin] += 1;
                colors[bin] = color;
            }
            sample_count += 1;
        }
    }
    let min_count = MIN_FLAT_COUNT.max((MIN_FLAT_FRACTION * sample_count as f32) as usize);
    let mut palette: Vec<PaletteColor> = vec![];
    for bin in sort_bins_by_count(&counts).into_iter().map(usize::from) {
        let candidate = PaletteColor::new(colors[bin], true);
        let is_distinct =
            palette.iter().all(|entry| entry.rgb().distance(candidate.rgb()) > SAME_COLOR_DISTANCE);
        if counts[bin] >= min_count && is_distinct && palette.len() < MAX_COLOR_COUNT {
            palette.push(candidate);
        }
    }
    palette
}

/// Explains `color` as a palette colour or a blend of two. Returns the index of the colour that
/// dominates the blend, and the distance from it, which is infinite for an empty palette.
fn find_nearest_blend(palette: &[PaletteColor], color: Vec3) -> (usize, f32) {
    let mut best_index = 0;
    let mut best_distance = f32::INFINITY;
    for (index, entry) in palette.iter().enumerate() {
        let distance = entry.rgb().distance(color);
        if distance < best_distance {
            best_index = index;
            best_distance = distance;
        }
    }
    if best_distance < SAME_COLOR_DISTANCE {
        return (best_index, best_distance);
    }
    for (end_index, end) in palette.iter().enumerate() {
        for (start_index, start) in palette[..end_index].iter().enumerate() {
            let direction = end.rgb() - start.rgb();
            let weight = ((color - start.rgb()).dot(direction) / direction.length_squared()).clamp(0.0, 1.0);
            let distance = color.distance(start.rgb() + weight * direction);
            if distance < best_distance {
                best_index = if weight < 0.5 { start_index } else { end_index };
                best_distance = distance;
            }
        }
    }
    (best_index, best_distance)
}
