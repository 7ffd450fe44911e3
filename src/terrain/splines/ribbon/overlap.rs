//! Finds the overlapping pairs among rectangles that follow curves.

use glam::Vec2;

use crate::terrain::error::TerrainError;
use crate::terrain::splines::network::check_count;

const MAX_PAIR_COUNT: usize = 30_000_000;

#[derive(Clone, Copy)]
pub struct Rectangle {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rectangle {
    pub const EMPTY: Self = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };

    pub fn from_disc(center: Vec2, radius: f32) -> Self {
        Self { min: center - radius, max: center + radius }
    }

    pub fn merge(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn intersects(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }
}

/// For each rectangle, the ascending indices of those that intersect it and satisfy `accepts_pair`.
///
/// Successive rectangles lie near each other, so pairing them gives a bounding volume hierarchy.
pub fn find_overlaps(
    rectangles: Vec<Rectangle>,
    accepts_pair: impl Fn(usize, usize) -> bool,
) -> Result<Vec<Vec<usize>>, TerrainError> {
    let mut levels = vec![rectangles];
    while let Some(level) = levels.last().filter(|level| level.len() > 1) {
        let parents = level.chunks(2).map(|pair| pair[0].merge(pair[pair.len() - 1])).collect();
        levels.push(parents);
    }
    let mut overlaps = Vec::with_capacity(levels[0].len());
    let mut pair_count = 0;
    let mut stack = Vec::new();
    for (index, rectangle) in levels[0].iter().enumerate() {
        let mut indices = Vec::new();
        stack.push((levels.len() - 1, 0));
        while let Some((level, node)) = stack.pop() {
            if !levels[level].get(node).is_some_and(|bounds| rectangle.intersects(bounds)) {
                continue;
            }
            if level > 0 {
                stack.extend([(level - 1, 2 * node + 1), (level - 1, 2 * node)]);
                continue;
            }
            pair_count += 1;
            if accepts_pair(index, node) {
                indices.push(node);
            }
        }
        check_count("pairs of overlapping cross-sections", pair_count, MAX_PAIR_COUNT)?;
        overlaps.push(indices);
    }
    Ok(overlaps)
}
