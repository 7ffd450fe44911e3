//! The sky behind a scene.

use std::f32::consts::PI;
use std::sync::Arc;

use ash::vk;
use flowmat::Result;
use flowmat::material::{ColorSpace, Environment, Pixels};
use flowmat::vulkan::{Access, Buffer, Commands, Context, Image, ImageDesc};
use glam::{Mat3, Mat4, UVec2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;

use super::screen_pass::{ScreenPass, ScreenPassDesc, include_preview_shader};
use super::target_formats::TargetFormats;

const BYTES_PER_TEXEL: u64 = 8;

/// `Sky` in shaders/preview/sky.frag.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct SkyConstants {
    direction_from_screen: [Vec4; 3],
    sun_direction: Vec4,
    sun_color: Vec4,
    sky_color: Vec4,
    horizon_color: Vec4,
    fog_color: Vec3,
    fog_density: f32,
}

pub struct Sky {
    pass: ScreenPass,
    map: Image,
    staging_buffer: Buffer,
    is_uploaded: bool,
    has_map: bool,
    constants: SkyConstants,
}

impl Sky {
    pub fn new(context: &Arc<Context>, formats: TargetFormats, map: Option<&Pixels>) -> Result<Self> {
        let size = map.map_or(UVec2::ONE, Pixels::size);
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let image =
            Image::new(context, &ImageDesc::new("sky map", size, vk::Format::R16G16B16A16_SFLOAT, usage))?;
        let byte_count = BYTES_PER_TEXEL * size.as_u64vec2().element_product();
        let mut staging_buffer = Buffer::staging(context, "sky map", byte_count)?;
        if let Some(pixels) = map {
            write_half_floats(&pixels.decompressed(), formats.color_space, staging_buffer.mapped());
        }

        let desc = ScreenPassDesc {
            name: "sky",
            fragment_shader: include_preview_shader!("sky.frag"),
            specialization: &[map.is_some().into()],
            push_constant_size: size_of::<SkyConstants>(),
            input: &image,
            color_format: formats.scene_color,
            depth_format: formats.depth,
            samples: formats.samples,
        };
        let pass = ScreenPass::new(context, &desc)?;
        let has_map = map.is_some();
        Ok(Self {
            pass,
            map: image,
            staging_buffer,
            is_uploaded: false,
            has_map,
            constants: SkyConstants::default(),
        })
    }

    pub fn set_environment(&mut self, environment: &Environment, color_space: ColorSpace) {
        let sky_color = if self.has_map { Vec4::ONE } else { color_space.decode(environment.sky_color) };
        self.constants = SkyConstants {
            sun_direction: environment.sun_direction.normalize_or(Vec3::Y).extend(0.0),
            sun_color: color_space.decode(environment.sun_color) * environment.sun_intensity / PI,
            sky_color: sky_color * environment.sky_intensity,
            horizon_color: color_space.decode(environment.horizon_color) * environment.sky_intensity,
            fog_color: color_space.decode(environment.fog_color).truncate(),
            fog_density: environment.fog_density,
            ..self.constants
        };
    }

    /// Sets the camera, and records the upload of the map in the first frame.
    pub fn prepare(&mut self, commands: Commands, view: Mat4, projection: Mat4) {
        let is_perspective = projection.z_axis.w != 0.0;
        let spread = if is_perspective { 1.0 } else { 0.0 };
        let scale = Vec3::new(spread / projection.x_axis.x, spread / projection.y_axis.y, -1.0);
        let matrix = Mat3::from_mat4(view).transpose() * Mat3::from_diagonal(scale);
        self.constants.direction_from_screen = [0, 1, 2].map(|column| matrix.col(column).extend(0.0));
        if self.is_uploaded {
            return;
        }
        let _label = commands.label(c"upload the sky map");
        let levels = &self.map.levels;
        let region =
            vk::BufferImageCopy::default().image_subresource(levels.layer(0)).image_extent(levels.extent(0));
        commands.transition(levels, Access::NEW, Access::COPY_TARGET);
        commands.copy_buffer_to_image(
            self.staging_buffer.handle(),
            levels.image,
            Access::COPY_TARGET.layout,
            &[region],
        );
        commands.transition(levels, Access::COPY_TARGET, Access::SAMPLED);
        self.is_uploaded = true;
    }

    /// Records the draw, inside a pass of the scene.
    pub fn draw(&self, commands: Commands, extent: vk::Extent2D) {
        let _label = commands.label(c"sky");
        self.pass.draw(commands, extent, bytemuck::bytes_of(&self.constants));
    }
}

/// Integer texels are colours, which `color_space` decodes; float texels are radiance.
fn write_half_floats(pixels: &Pixels, color_space: ColorSpace, bytes: &mut [u8]) {
    bytes.par_chunks_mut(BYTES_PER_TEXEL as usize).enumerate().for_each(|(index, texel_bytes)| {
        let texel = pixels.texel(index);
        let radiance = if pixels.is_float() { texel } else { color_space.decode(texel) };
        let channels = radiance.to_array().map(|value| f16::from_f32(value.clamp(0.0, f16::MAX.to_f32())));
        texel_bytes.copy_from_slice(bytemuck::bytes_of(&channels));
    });
}
