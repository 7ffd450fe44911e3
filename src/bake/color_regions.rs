//! What each colour of a mask looks like, and where in the image it lies.

use glam::{Vec3, Vec4};

use super::mask::{Cell, compute_luma};
use super::open_edges::OpenEdges;
use super::palette::IndexedImage;
use crate::terrain::Edge;

/// A colour whose channels differ by less than this is grey.
const MAX_NEUTRAL_CHROMA: f32 = 0.1;
const MAX_DARK_LUMA: f32 = 0.3;
/// A colour whose channels are all below this is dark, whatever its tint.
const MAX_DARK_VALUE: f32 = 0.45;
/// In degrees: from cyan to just short of violet.
const BLUE_HUES: std::ops::Range<f32> = 165.0..265.0;
/// The largest distance from red, in degrees. Browns start beyond it.
const MAX_RED_HUE: f32 = 15.0;
/// A border strip lies within this fraction of the image's size from its edges.
const STRIP_WIDTH: f32 = 0.06;
/// The positions of colours are measured on about this many rows and columns.
const SAMPLES_PER_SIDE: usize = 256;

/// All texels of one palette colour.
pub struct ColorRegion {
    /// Zero for the transparent texels.
    pub color: Vec4,
    /// The meaning of the colour in a mask of the four standard colours.
    pub standard_cell: Cell,
    pub is_flat: bool,
    /// The fraction of the image that it covers.
    pub area: f32,
    /// Whether it covers more of the closed edges than any other colour.
    pub is_background: bool,
    /// Whether nearly all of it lies along the edges, as painted inflows and outflows often do.
    pub is_border_strip: bool,
    /// The edges that it reaches or nearly reaches.
    pub edges: Vec<Edge>,
}

impl ColorRegion {
    pub fn rgb(&self) -> Vec3 {
        self.color.truncate()
    }

    pub fn luma(&self) -> f32 {
        compute_luma(self.rgb())
    }

    fn chroma(&self) -> f32 {
        self.rgb().max_element() - self.rgb().min_element()
    }

    /// In degrees from 0 to 360, with red at 0 and blue at 240.
    fn hue(&self) -> f32 {
        let [red, green, blue] = self.rgb().to_array();
        (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0)
    }

    pub fn is_neutral(&self) -> bool {
        self.chroma() < MAX_NEUTRAL_CHROMA
    }

    pub fn is_dark(&self) -> bool {
        self.rgb().max_element() < MAX_DARK_VALUE
            || (self.standard_cell == Cell::Land && self.luma() < MAX_DARK_LUMA)
    }

    /// A navy background is dark land, not water.
    pub fn is_blue(&self) -> bool {
        !self.is_neutral() && BLUE_HUES.contains(&self.hue()) && !(self.is_background && self.is_dark())
    }

    /// Excludes the dull reds that stand for rock and soil. The JPEG fringe of a red is dull too,
    /// but has no flat area.
    pub fn is_red(&self) -> bool {
        let value = self.rgb().max_element();
        let is_vivid = value >= 0.75 || self.chroma() >= 0.8 * value || !self.is_flat;
        let hue_distance = self.hue().min(360.0 - self.hue());
        self.standard_cell == Cell::Inflow && hue_distance <= MAX_RED_HUE && is_vivid
    }

    pub fn touches_any(&self, edges: &[Edge]) -> bool {
        edges.iter().any(|edge| self.edges.contains(edge))
    }
}

/// Returns one region for each colour of the palette, in its order.
pub fn measure_regions(image: &IndexedImage, open_edges: &OpenEdges) -> Vec<ColorRegion> {
    let color_count = image.palette.len();
    let is_open = |edge: Edge| open_edges.from.contains(&edge) || open_edges.to.contains(&edge);
    let has_closed_edge = !Edge::ALL.into_iter().all(is_open);
    let mut border_counts = vec![0; color_count];
    let mut edges = vec![vec![]; color_count];
    for edge in Edge::ALL {
        let max_gap = edge.get_max_gap(image.size);
        for position in 0..edge.get_length(image.size) {
            for depth in 0..=max_gap {
                let color_index = image.get_color_index(edge.get_index(image.size, position, depth));
                if edges[color_index].last() != Some(&edge) {
                    edges[color_index].push(edge);
                }
                // Measuring at the inner depth ignores a frame around the image.
                if depth == max_gap && !(has_closed_edge && is_open(edge)) {
                    border_counts[color_index] += 1;
                }
            }
        }
    }
    let background = (0..color_count).rev().max_by_key(|&index| border_counts[index]);
    let interior_areas = measure_interior_areas(image);
    let mut regions = vec![];
    for (index, (entry, edges)) in image.palette.iter().zip(edges).enumerate() {
        let area = entry.texel_count as f32 / image.texel_count() as f32;
        regions.push(ColorRegion {
            color: entry.color,
            standard_cell: Cell::from_color(entry.color),
            is_flat: entry.is_flat,
            area,
            is_background: background == Some(index),
            is_border_strip: interior_areas[index] <= 0.05 * area,
            edges,
        });
    }
    regions
}

/// Returns for each colour the fraction of the image that it covers outside the border strips.
fn measure_interior_areas(image: &IndexedImage) -> Vec<f32> {
    let width = image.size.x as usize;
    let height = image.size.y as usize;
    let [margin_x, margin_y] = [width, height].map(|side| (side as f32 * STRIP_WIDTH).ceil() as usize);
    let step = (width.min(height) / SAMPLES_PER_SIDE).max(1);
    let mut counts = vec![0usize; image.palette.len()];
    for y in (margin_y..height - margin_y).step_by(step) {
        for x in (margin_x..width - margin_x).step_by(step) {
            counts[image.get_color_index(y * width + x)] += step * step;
        }
    }
    counts.into_iter().map(|count| count as f32 / image.texel_count() as f32).collect()
}

/// Whether a texel of a red colour shares a side with one of a blue colour.
pub fn is_red_adjacent_to_blue(image: &IndexedImage, regions: &[ColorRegion]) -> bool {
    let is_red = Vec::from_iter(regions.iter().map(ColorRegion::is_red));
    let is_blue = Vec::from_iter(regions.iter().map(ColorRegion::is_blue));
    let width = image.size.x as usize;
    let is_red_and_blue = |a: usize, b: usize| {
        let [a, b] = [a, b].map(|texel| image.get_color_index(texel));
        (is_red[a] && is_blue[b]) || (is_blue[a] && is_red[b])
    };
    (0..image.texel_count()).any(|texel| {
        ((texel + 1) % width != 0 && is_red_and_blue(texel, texel + 1))
            || (texel >= width && is_red_and_blue(texel, texel - width))
    })
}
