//! The conventional river's half-float textures: the flow map and the prefiltered sky.

use std::f32::consts::{PI, TAU};

use flowmat::material::{ColorSpace, Pixels, Sampling, Wrap, iter_coordinates};
use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec4, uvec2, vec2, vec3};
use half::f16;
use wgpu::util::DeviceExt;
use wgpu::*;

use crate::gpu::Gpu;

const ENVIRONMENT_SIDE: u32 = 1024;
const LEVEL_COUNT: usize = 8;

/// A square mip level.
struct Level {
    side: u32,
    texels: Vec<Vec4>,
}

impl Level {
    fn from_fn(side: u32, compute_texel: impl FnMut(UVec2) -> Vec4) -> Self {
        Self { side, texels: iter_coordinates(UVec2::splat(side)).map(compute_texel).collect() }
    }

    fn create_mip_chain(self) -> Vec<Self> {
        let mut levels = vec![self];
        for index in 1..LEVEL_COUNT {
            let Self { side, texels } = &levels[index - 1];
            let level = Self::from_fn(side / 2, |texel| {
                let corners = iter_coordinates(uvec2(2, 2)).map(|corner| 2 * texel + corner);
                corners.map(|corner| texels[(corner.y * side + corner.x) as usize]).sum::<Vec4>() / 4.0
            });
            levels.push(level);
        }
        levels
    }
}

fn upload_levels(gpu: &Gpu, levels: &[Level]) -> TextureView {
    let channels = levels.iter().flat_map(|level| &level.texels).flat_map(|texel| texel.to_array());
    let bytes = Vec::from_iter(channels.flat_map(|channel| f16::from_f32(channel).to_ne_bytes()));
    let descriptor = TextureDescriptor {
        label: None,
        size: Extent3d { width: levels[0].side, height: levels[0].side, depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Rgba16Float,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes);
    texture.create_view(&Default::default())
}

/// `flow_map` is square.
pub fn upload_flow_map(gpu: &Gpu, flow_map: &Pixels) -> TextureView {
    upload_levels(gpu, &Level::from_fn(flow_map.size().x, |texel| flow_map.at(texel)).create_mip_chain())
}

/// The point of the octahedron for a texel of an octahedral map, whose centre is +Y.
fn find_octahedron_point(texel: UVec2, side: u32) -> Vec3 {
    let point = 2.0 * (texel.as_vec2() + 0.5) / side as f32 - 1.0;
    let height = 1.0 - point.abs().element_sum();
    let folded = if height < 0.0 { (Vec2::ONE - point.yx().abs()) * point.signum() } else { point };
    vec3(folded.x, height, folded.y)
}

/// An octahedral map of the equirectangular `sky`. Its last level is the irradiance divided by pi.
pub fn upload_environment(gpu: &Gpu, sky: &Pixels) -> TextureView {
    const IRRADIANCE_SOURCE_LEVEL: usize = 4;
    let sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampling::default() };
    let first_level = Level::from_fn(ENVIRONMENT_SIDE, |texel| {
        let direction = find_octahedron_point(texel, ENVIRONMENT_SIDE).normalize();
        let uv = vec2(0.5 + direction.x.atan2(-direction.z) / TAU, 1.0 - direction.y.acos() / PI);
        sky.sample(uv, sampling, ColorSpace::Linear)
    });
    let mut levels = first_level.create_mip_chain();
    let source = &levels[IRRADIANCE_SOURCE_LEVEL];
    let side = levels[LEVEL_COUNT - 1].side;
    levels[LEVEL_COUNT - 1] = Level::from_fn(side, |texel| {
        let normal = find_octahedron_point(texel, side).normalize();
        let mut sum = Vec4::ZERO;
        for (source_texel, radiance) in iter_coordinates(UVec2::splat(source.side)).zip(&source.texels) {
            // A texel's solid angle is proportional to the inverse cube of its distance from the centre.
            let point = find_octahedron_point(source_texel, source.side);
            sum += radiance.with_w(1.0) * normal.dot(point).max(0.0) / point.length().powi(4);
        }
        sum / sum.w
    });
    upload_levels(gpu, &levels)
}
