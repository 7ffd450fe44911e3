//! Interpolates values at a surface's vertices over the texels of its uv space.

use glam::{IVec2, Mat2, UVec2, Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

use super::error::MeshBakeError;
use super::triangulation::{Triangle, Triangulation};
use crate::bake::field::Baked;

const ROWS_PER_BAND: usize = 16;
/// Uvs may exceed the unit square by this much without being taken to repeat.
const TILE_TOLERANCE: f32 = 0.02;
/// A smaller fraction of the texels may be shared, as it is along folds of most hand-made layouts.
const MAX_OVERLAP_FRACTION: f32 = 0.01;
/// Triangles that meet at a texel are within this fraction of the mesh's diagonal of each other there.
const MAX_SEAM_DISTANCE: f32 = 1e-4;
/// A texel this far outside a triangle, in barycentric coordinates, is covered, which closes cracks.
const EDGE_TOLERANCE: f32 = 1e-4;
/// Uvs that span more unit squares than this on an axis are not tried as a repeating layout.
const MAX_REPEAT_COUNT: f32 = 16.0;

/// Where the map lies in the mesh's uv space: the map's uv is `uv * tiling + offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UvLayout {
    pub tiling: Vec2,
    pub offset: Vec2,
    /// The uvs exceed the unit square, and the map repeats.
    pub is_repeating: bool,
}

impl UvLayout {
    pub const REPEATING: Self = Self { tiling: Vec2::ONE, offset: Vec2::ZERO, is_repeating: true };

    /// The layouts to try in turn: the mesh's own, and if its uvs exceed the unit square, their bounds.
    pub fn list_candidates(surface: &Triangulation) -> Vec<Self> {
        let mut min = Vec2::INFINITY;
        let mut max = Vec2::NEG_INFINITY;
        for triangle in surface.triangles.iter().filter(|triangle| surface.get_uv_frame(triangle).is_some()) {
            for uv in surface.get_uvs(triangle) {
                min = min.min(uv);
                max = max.max(uv);
            }
        }
        let fits_tile =
            min.cmpge(Vec2::splat(-TILE_TOLERANCE)) & max.cmple(Vec2::splat(1.0 + TILE_TOLERANCE));
        if fits_tile.all() {
            return vec![Self { is_repeating: false, ..Self::REPEATING }];
        }
        let tiling = Vec2::select(fits_tile, Vec2::ONE, (max - min).recip());
        let fitted =
            Self { tiling, offset: Vec2::select(fits_tile, Vec2::ZERO, -min * tiling), is_repeating: false };
        if (max - min).max_element() > MAX_REPEAT_COUNT {
            vec![fitted]
        } else {
            vec![Self::REPEATING, fitted]
        }
    }
}

/// A triangle in texel coordinates, with y down.
struct TexelTriangle {
    index: usize,
    corners: [Vec2; 3],
    /// Maps an offset from the first corner to the weights of the other two.
    weights_from_offset: Mat2,
}

impl TexelTriangle {
    fn get_weights(&self, point: Vec2) -> Vec3 {
        let weights = self.weights_from_offset * (point - self.corners[0]);
        vec3(1.0 - weights.x - weights.y, weights.x, weights.y)
    }

    /// The rows of a map of `size` whose centres it spans.
    fn get_rows(&self, size: UVec2) -> std::ops::Range<usize> {
        let [a, b, c] = self.corners.map(|corner| corner.y);
        let end = ((a.max(b).max(c) + 0.501) as usize).min(size.y as usize);
        ((a.min(b).min(c) + 0.499) as usize).min(end)..end
    }

    /// The columns of a map `width` wide whose centres it covers in row `y`.
    fn get_columns(&self, y: usize, width: usize) -> std::ops::Range<usize> {
        let origin = self.corners[0].x;
        let weights = self.get_weights(vec2(origin, y as f32 + 0.5)) + EDGE_TOLERANCE;
        let step = self.weights_from_offset.x_axis;
        let mut start = 0.0f32;
        let mut end = width as f32;
        for (weight, slope) in [(weights.x, -step.x - step.y), (weights.y, step.x), (weights.z, step.y)] {
            if slope > 0.0 {
                start = start.max(origin - weight / slope);
            } else if slope < 0.0 {
                end = end.min(origin - weight / slope);
            } else if weight < 0.0 {
                return 0..0;
            }
        }
        (start + 0.499) as usize..((end + 0.501) as usize).min(width)
    }
}

/// The texels that triangles at different positions share.
#[derive(Clone, Copy, Default)]
struct Overlap {
    texel_count: usize,
    example: Vec2,
}

pub struct Rasterizer<'a> {
    surface: &'a Triangulation,
    size: UVec2,
    layout: UvLayout,
    triangles: Vec<TexelTriangle>,
}

impl<'a> Rasterizer<'a> {
    /// Fails at once if the triangles' area alone proves an overlap, so the time to draw them is bounded.
    pub fn new(surface: &'a Triangulation, size: UVec2, layout: UvLayout) -> Result<Self, MeshBakeError> {
        let mut rasterizer =
            Self { surface, size, layout, triangles: Vec::with_capacity(surface.triangles.len()) };
        let mut uv_area = 0.0;
        for (index, triangle) in surface.triangles.iter().enumerate() {
            let [a, b, c] = surface.get_uvs(triangle).map(|uv| uv * layout.tiling + layout.offset);
            let area = (b - a).perp_dot(c - a).abs() / 2.0;
            uv_area += f64::from(area);
            // The back of a two-sided mesh may have the same uvs as its front, so the limit is above 2.
            if uv_area > 4.0 {
                let example = surface.get_uvs(triangle).into_iter().sum::<Vec2>() / 3.0;
                return Err(MeshBakeError::OverlappingUvs { percent: 100, example });
            }
            rasterizer.add_triangle(index, triangle, [a, b, c]);
        }
        Ok(rasterizer)
    }

    fn add_triangle(&mut self, index: usize, triangle: &Triangle, [a, b, c]: [Vec2; 3]) {
        if self.surface.get_uv_frame(triangle).is_none() {
            return;
        }
        let mut first_tile = IVec2::ZERO;
        let mut last_tile = IVec2::ZERO;
        if self.layout.is_repeating {
            first_tile = a.min(b).min(c).floor().as_ivec2();
            last_tile = a.max(b).max(c).floor().as_ivec2().min(first_tile.saturating_add(IVec2::splat(16)));
        }
        for tile_y in first_tile.y..=last_tile.y {
            for tile_x in first_tile.x..=last_tile.x {
                let origin = vec2(tile_x as f32, tile_y as f32 + 1.0);
                let corners = [a, b, c].map(|uv| (uv - origin) * vec2(1.0, -1.0) * self.size.as_vec2());
                let weights_from_offset =
                    Mat2::from_cols(corners[1] - corners[0], corners[2] - corners[0]).inverse();
                if weights_from_offset.is_finite() {
                    self.triangles.push(TexelTriangle { index, corners, weights_from_offset });
                }
            }
        }
    }

    /// Returns the motion and foam that `values` hold for each vertex, and which texels are covered.
    pub fn rasterize_values(&self, values: &[Vec3]) -> Result<(Baked, Vec<bool>), MeshBakeError> {
        let width = self.size.x as usize;
        let texel_count = width * self.size.y as usize;
        let mut bands = vec![vec![]; (self.size.y as usize).div_ceil(ROWS_PER_BAND)];
        for triangle in &self.triangles {
            let rows = triangle.get_rows(self.size);
            for band in &mut bands[rows.start / ROWS_PER_BAND..rows.end.div_ceil(ROWS_PER_BAND)] {
                band.push(triangle);
            }
        }
        let mut baked = Baked {
            size: self.size,
            motion: bytemuck::zeroed_vec(texel_count),
            foam: vec![0.0; texel_count],
        };
        let mut is_covered = vec![false; texel_count];
        let band_length = ROWS_PER_BAND * width;
        let outputs = (
            baked.motion.par_chunks_mut(band_length),
            baked.foam.par_chunks_mut(band_length),
            is_covered.par_chunks_mut(band_length),
            &bands,
        );
        type Band<'a, Triangles> = (&'a mut [Vec2], &'a mut [f32], &'a mut [bool], &'a Triangles);
        let draw_band = |(index, (motion, foam, is_covered, triangles)): (usize, Band<Vec<_>>)| {
            self.draw_band(index * ROWS_PER_BAND, triangles, values, |texel, value| {
                motion[texel] = value.truncate();
                foam[texel] = value.z;
                is_covered[texel] = true;
            })
        };
        let overlaps: Vec<Overlap> = outputs.into_par_iter().enumerate().map(draw_band).collect();
        self.check_overlaps(&overlaps, &is_covered)?;

        // A strip that is thinner than a texel covers few texel centres.
        for triangle in &self.triangles {
            let center = triangle.corners.into_iter().sum::<Vec2>() / 3.0;
            if center.min_element() < 0.0 || center.as_uvec2().cmpge(self.size).any() {
                continue;
            }
            let texel = center.y as usize * width + center.x as usize;
            if !std::mem::replace(&mut is_covered[texel], true) {
                let vertices = self.surface.triangles[triangle.index].vertices;
                let value = vertices.iter().map(|&vertex| values[vertex as usize]).sum::<Vec3>() / 3.0;
                baked.motion[texel] = value.truncate();
                baked.foam[texel] = value.z;
            }
        }
        Ok((baked, is_covered))
    }

    /// Calls `write` with the index in the band and the value of each covered texel.
    fn draw_band(
        &self,
        first_row: usize,
        triangles: &[&TexelTriangle],
        values: &[Vec3],
        mut write: impl FnMut(usize, Vec3),
    ) -> Overlap {
        const NO_OWNER: u32 = u32::MAX;
        const SHARED: u32 = u32::MAX - 1;
        let width = self.size.x as usize;
        let mut overlap = Overlap::default();
        let mut owners = vec![NO_OWNER; if triangles.is_empty() { 0 } else { ROWS_PER_BAND * width }];
        for (index, triangle) in triangles.iter().enumerate() {
            let [a, b, c] =
                self.surface.triangles[triangle.index].vertices.map(|vertex| values[vertex as usize]);
            let rows = triangle.get_rows(self.size);
            for y in rows.start.max(first_row)..rows.end.min(first_row + ROWS_PER_BAND) {
                for x in triangle.get_columns(y, width) {
                    let point = vec2(x as f32 + 0.5, y as f32 + 0.5);
                    let texel = (y - first_row) * width + x;
                    let weights = triangle.get_weights(point);
                    if owners[texel] == NO_OWNER {
                        owners[texel] = index as u32;
                        let weights = weights.max(Vec3::ZERO);
                        write(texel, (a * weights.x + b * weights.y + c * weights.z) / weights.element_sum());
                    } else if owners[texel] != SHARED
                        && weights.min_element() > 10.0 * EDGE_TOLERANCE
                        && self.measure_separation([triangles[owners[texel] as usize], triangle], point)
                            > MAX_SEAM_DISTANCE
                    {
                        owners[texel] = SHARED;
                        overlap = Overlap { texel_count: overlap.texel_count + 1, example: point };
                    }
                }
            }
        }
        overlap
    }

    /// The distance in space between the points of two triangles that have the texel position `point`.
    fn measure_separation(&self, triangles: [&TexelTriangle; 2], point: Vec2) -> f32 {
        let [first, second] = triangles.map(|triangle| {
            let [a, b, c] = self.surface.get_corners(&self.surface.triangles[triangle.index]);
            glam::Mat3::from_cols(a, b, c) * triangle.get_weights(point)
        });
        first.distance(second)
    }

    fn check_overlaps(&self, overlaps: &[Overlap], is_covered: &[bool]) -> Result<(), MeshBakeError> {
        let shared_count: usize = overlaps.iter().map(|overlap| overlap.texel_count).sum();
        let Some(largest) =
            overlaps.iter().max_by_key(|overlap| overlap.texel_count).filter(|_| shared_count > 0)
        else {
            return Ok(());
        };
        let fraction =
            shared_count as f32 / is_covered.iter().filter(|&&is_covered| is_covered).count() as f32;
        if fraction <= MAX_OVERLAP_FRACTION {
            return Ok(());
        }
        let point = largest.example / self.size.as_vec2();
        let example = (vec2(point.x, 1.0 - point.y) - self.layout.offset) / self.layout.tiling;
        Err(MeshBakeError::OverlappingUvs { percent: (100.0 * fraction).round() as u32, example })
    }
}
