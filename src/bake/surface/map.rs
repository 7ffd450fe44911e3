//! Stores the flow on a mesh in a map or in vertex colours.

use glam::{UVec2, Vec2, Vec3, Vec4, vec2};

use super::error::MeshBakeError;
use super::flow::{DEFAULT_MAP_SIDE, MeshFlow};
use super::rasterizer::{Rasterizer, UvLayout};
use super::unwrapping::check_uv_area;
use crate::bake::dilation::{DILATION_RADIUS, dilate_field};
use crate::bake::field::{Baked, clamp_motion, encode_color};
use crate::material::{FlowAxes, Wrap};

/// The limits of each side of a map whose size is chosen.
const DEFAULT_SIDE_RANGE: [f32; 2] = [128.0, 8192.0];
/// Islands are padded by this fraction of the map's shorter side, which serves the first mip levels too.
const PADDING_FRACTION: f32 = 1.0 / 128.0;
/// The range ends at `MAX_OUTLIER_RATIO` times this quantile of the uv speed, so that a few distorted
/// triangles do not take all the precision.
const RANGE_QUANTILE: f32 = 0.99;
const MAX_OUTLIER_RATIO: f32 = 3.0;

/// The figures from which a material for a baked flow is chosen. Lengths are in the mesh's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FlowMetrics {
    /// The mean width of the channel.
    pub width: f32,
    /// The typical speed of level water.
    pub level_speed: f32,
    /// The speed that nine tenths of the surface stay below.
    pub fast_speed: f32,
    /// The same for the length of the stored vectors, whose components run from -1 to 1.
    pub fast_motion: f32,
    /// The typical length on the surface of one unit of u and of v, after `tiling`.
    pub uv_lengths: Vec2,
}

/// A flow map in a mesh's uv space.
#[derive(Debug, Clone, PartialEq)]
pub struct MeshMap {
    /// The motion and foam, with the islands padded.
    pub baked: Baked,
    /// The speed, in the map's uv units a second, that a motion of 1 stands for.
    pub full_scale: f32,
    /// The map's uv is `mesh_uv * tiling + offset`. That is the mesh's own unless it would overlap as it repeats.
    pub tiling: Vec2,
    /// See `tiling`.
    pub offset: Vec2,
    /// How the map must be sampled.
    pub wrap: Wrap,
    /// For choosing a material.
    pub metrics: FlowMetrics,
}

/// A flow as vertex colours, which needs no unique uvs.
#[derive(Debug, Clone, PartialEq)]
pub struct VertexFlow {
    /// One for each vertex of the mesh, encoded as the texels of a flow map are.
    pub colors: Vec<Vec4>,
    /// The speed, in uv units a second, that the ends of the range stand for.
    pub full_scale: f32,
    /// For choosing a material.
    pub metrics: FlowMetrics,
}

/// The motion and foam of each vertex of the refined surface.
struct ScaledFlow {
    values: Vec<Vec3>,
    full_scale: f32,
    metrics: FlowMetrics,
}

impl MeshFlow {
    /// Fails if the uvs overlap or have no area.
    pub fn create_map(&self) -> Result<MeshMap, MeshBakeError> {
        check_uv_area(&self.surface)?;
        let mut layouts = UvLayout::list_candidates(&self.surface).into_iter();
        let mut result = Err(MeshBakeError::CollapsedUvs { percent: 100 });
        while result.is_err()
            && let Some(layout) = layouts.next()
        {
            result = rayon::scope(|_| self.rasterize_layout(layout));
        }
        result
    }

    /// Encodes the flow for `axes` at the vertices of the mesh. Fails if the uvs, which give the vectors their
    /// directions, have no area.
    pub fn create_vertex_colors(&self, axes: FlowAxes) -> Result<VertexFlow, MeshBakeError> {
        check_uv_area(&self.surface)?;
        let ScaledFlow { values, full_scale, metrics } = self.scale_to_range(Vec2::ONE);
        let values = self.surface.mesh_vertices.iter().map(|&vertex| values[vertex as usize]);
        let colors = values.map(|value| encode_color(value.truncate(), value.z, axes)).collect();
        Ok(VertexFlow { colors, full_scale, metrics })
    }

    fn rasterize_layout(&self, layout: UvLayout) -> Result<MeshMap, MeshBakeError> {
        let ScaledFlow { values, full_scale, metrics } = self.scale_to_range(layout.tiling);
        let size = self.size.unwrap_or_else(|| choose_size(metrics.uv_lengths));
        let (mut baked, mut is_covered) =
            Rasterizer::new(&self.surface, size, layout)?.rasterize_values(&values)?;
        pad_islands(&mut baked, &mut is_covered);
        let wrap = if layout.is_repeating { Wrap::Repeat } else { Wrap::Clamp };
        Ok(MeshMap { baked, full_scale, tiling: layout.tiling, offset: layout.offset, wrap, metrics })
    }

    fn scale_to_range(&self, tiling: Vec2) -> ScaledFlow {
        let surface = &self.surface;
        let mut areas = vec![0.0; surface.vertices.len()];
        let mut uv_areas = vec![0.0; surface.vertices.len()];
        let mut log_length_sum = Vec3::ZERO;
        for triangle in &surface.triangles {
            let Some(frame) = surface.get_uv_frame(triangle) else { continue };
            for vertex in triangle.vertices {
                areas[vertex as usize] += frame.area;
                uv_areas[vertex as usize] += frame.uv_area;
            }
            let [along_u, along_v] = frame.tangents.map(|tangent| tangent.length().ln());
            log_length_sum += Vec3::new(along_u, along_v, 1.0) * frame.area;
        }
        let mut motion = surface.convert_to_uv(&self.velocities);
        for motion in &mut motion {
            *motion *= tiling / surface.scale;
        }
        let components = Vec::from_iter(motion.iter().map(|motion| motion.abs().max_element()));
        let largest_component = components.iter().copied().fold(0.0, f32::max);
        let outlier_limit =
            MAX_OUTLIER_RATIO * find_quantile(components.into_iter(), &uv_areas, RANGE_QUANTILE);
        let full_scale = largest_component.min(outlier_limit).max(f32::MIN_POSITIVE);
        let speeds = surface.vertices.iter().map(|vertex| self.velocities[vertex.node as usize].length());
        let metrics = FlowMetrics {
            width: self.width,
            level_speed: self.level_speed,
            fast_speed: find_quantile(speeds, &areas, 0.9),
            fast_motion: find_quantile(motion.iter().map(|motion| motion.length()), &areas, 0.9) / full_scale,
            uv_lengths: (log_length_sum.truncate() / log_length_sum.z).exp() * surface.scale / tiling,
        };
        let values = motion.iter().zip(&surface.vertices).map(|(motion, vertex)| {
            clamp_motion(motion / full_scale, 1.0).extend(self.foam[vertex.node as usize])
        });
        ScaledFlow { values: values.collect(), full_scale, metrics }
    }
}

pub fn pad_islands(baked: &mut Baked, is_covered: &mut [bool]) {
    let padding = (PADDING_FRACTION * baked.size.min_element() as f32) as usize;
    dilate_field(baked, is_covered, padding.max(DILATION_RADIUS), |_| true);
}

/// Sides that are powers of two, in about the ratio of `uv_lengths`.
fn choose_size(uv_lengths: Vec2) -> UVec2 {
    let factor = ((uv_lengths.x / uv_lengths.y).log2() / 2.0).round().exp2();
    let [min, max] = DEFAULT_SIDE_RANGE.map(Vec2::splat);
    (DEFAULT_MAP_SIDE as f32 * vec2(factor, factor.recip())).max(min).min(max).as_uvec2()
}

/// The value below which `quantile` of the total weight of the positive `values` lies, to within 1%.
fn find_quantile(values: impl Iterator<Item = f32>, weights: &[f32], quantile: f32) -> f32 {
    const BIN_SHIFT: u32 = 16;
    let mut histogram = vec![0.0f32; 1 << (31 - BIN_SHIFT)];
    for (value, weight) in values.zip(weights).filter(|&(value, _)| value > 0.0 && value.is_finite()) {
        histogram[(value.to_bits() >> BIN_SHIFT) as usize] += weight;
    }
    let mut remaining_weight = quantile * histogram.iter().sum::<f32>();
    for (bin, weight) in histogram.into_iter().enumerate() {
        remaining_weight -= weight;
        if remaining_weight <= 0.0 {
            return f32::from_bits((bin as u32 + 1) << BIN_SHIFT);
        }
    }
    0.0
}
