//! flowmat on wgpu's device. It draws its river, and the ground and the shadow map that both rivers read.

use std::sync::Arc;

use anyhow::{Context, Result};
use flowmat::Renderer;
use flowmat::ash::vk;
use flowmat::material::{Lit, Material, Slot, Wrap};
use flowmat::renderer::{
    self, Backdrop, Depth, DepthBias, Encoding, EnvironmentMap, Frame, MaterialId, PackedTexture, Queues,
    RendererDesc, SunShadow, TargetDesc, TargetId, TargetOptions, TextureDesc, View,
};
use flowmat::vulkan::{self, Features};
use glam::Mat4;
use peer::run::anisotropy;
use wgpu::hal::api::Vulkan;
use wgpu::{TextureTransition, TextureUses};

use crate::attachments::Attachments;
use crate::gallery::{Camera, Gallery, SHADOW_NORMAL_OFFSET};
use crate::gpu::Gpu;
use crate::raw_pass::{RawPass, get_raw_view};

/// The layout that wgpu gives a depth texture for sampling.
const SAMPLED_DEPTH_LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL;

/// Every method that records also waits for the device, so nothing is in use between calls.
pub struct FlowmatRiver<'a> {
    renderer: Renderer,
    main_pass: RawPass,
    main_target: TargetId,
    /// The pass of the shadow's target.
    shadow_pass: RawPass,
    material: MaterialId,
    frame_number: u64,
    context: Arc<vulkan::Context>,
    attachments: &'a Attachments,
    gpu: &'a Gpu,
}

impl<'a> FlowmatRiver<'a> {
    /// Also draws the shadow map.
    pub fn new(
        gpu: &'a Gpu,
        attachments: &'a Attachments,
        gallery: &Gallery,
        pipeline_shading_rate: bool,
    ) -> Result<Self> {
        // SAFETY: nothing destroys the handles.
        let device = unsafe { gpu.device.as_hal::<Vulkan>() }.context("the back end is not Vulkan")?;
        let instance = device.shared_instance().raw_instance();
        let physical_device = device.raw_physical_device();
        let features = Features {
            anisotropy: anisotropy(&gpu.name).into(),
            pipeline_shading_rate,
            ..Features::default()
        };
        let desc =
            RendererDesc { features, ..RendererDesc::new(instance, physical_device, device.raw_device()) };
        // SAFETY: `gpu` outlives both, and its device has the features: wgpu enables anisotropy wherever it can.
        let mut renderer = unsafe { Renderer::new(&desc) }?;
        // SAFETY: as above.
        let context = unsafe {
            vulkan::Context::new(
                instance,
                physical_device,
                device.raw_device(),
                vk::PipelineCache::null(),
                features,
            )
        }?;
        drop(device);
        let material = add_objects(&mut renderer, gallery)?;

        let main_pass = RawPass::new(&context, Some(&attachments.color), &attachments.depth)?;
        let shadow_pass = RawPass::new(&context, None, &attachments.shadow_map)?;
        let describe_target = |pass: &RawPass| TargetDesc {
            depth: Depth::Reversed,
            ..TargetDesc::new(pass.describe(), Encoding::Linear)
        };
        let shadow_options = TargetOptions {
            attachments: renderer::Attachments::NONE,
            depth_bias: DepthBias { constant: -4.0, slope: -1.5 },
            ..TargetOptions::default()
        };
        // SAFETY: it describes the render pass, which outlives the renderer.
        let main_target = unsafe { renderer.add_target(describe_target(&main_pass)) }?;
        // SAFETY: as above.
        let shadow_target =
            unsafe { renderer.add_target_with_options(describe_target(&shadow_pass), shadow_options) }?;

        let (sun_view, sun_projection) = gallery.compute_sun_matrices();
        let shadow_view = get_raw_view(&attachments.shadow_map)?;
        let mut shadow = SunShadow::from_map(shadow_view, sun_projection * sun_view, Depth::Reversed);
        shadow.layout = SAMPLED_DEPTH_LAYOUT;
        shadow.normal_offset = SHADOW_NORMAL_OFFSET;
        let backdrop = Backdrop {
            color: get_raw_view(&attachments.backdrop_color)?,
            depth: get_raw_view(&attachments.backdrop_depth)?,
            depth_layout: SAMPLED_DEPTH_LAYOUT,
        };
        let sky = renderer.add_texture(&TextureDesc::data("sky", &gallery.sky))?;
        renderer.set_environment(main_target, &gallery.environment)?;
        // SAFETY: `attachments` outlives the renderer, and `transition_textures` gives its images these layouts.
        unsafe {
            renderer.set_environment_map(main_target, Some(EnvironmentMap::Equirectangular(sky)))?;
            renderer.set_sun_shadow(main_target, Some(shadow))?;
            renderer.set_backdrop(main_target, Some(backdrop))?;
        }
        renderer.request_packed_texture(material)?;

        let view = View::new(shadow_target, sun_view, sun_projection, shadow_pass.extent);
        let mut river = Self {
            renderer,
            main_pass,
            main_target,
            shadow_pass,
            material,
            frame_number: 0,
            context,
            attachments,
            gpu,
        };
        river.transition_textures(TextureUses::DEPTH_WRITE)?;
        river.draw_view(view, Queues::Opaque, 0.0)?;
        Ok(river)
    }

    /// Returns the foam mask and the steady table, which the conventional river also uses. Call it once, after
    /// `draw_ground`.
    pub fn take_packed_texture(&mut self) -> Result<PackedTexture> {
        self.renderer.take_packed_texture(self.material)?.context("the packed texture has not been read back")
    }

    /// Puts the textures in the layouts that the raw commands expect, which wgpu does not see.
    pub fn transition_textures(&self, shadow_map_state: TextureUses) -> Result<()> {
        let Attachments { color, depth, backdrop_color, backdrop_depth, shadow_map, .. } = self.attachments;
        let states = [
            (color, TextureUses::COLOR_TARGET),
            (depth, TextureUses::DEPTH_WRITE),
            (backdrop_color, TextureUses::RESOURCE),
            (backdrop_depth, TextureUses::RESOURCE),
            (shadow_map, shadow_map_state),
        ];
        let transitions =
            states.map(|(view, state)| TextureTransition { texture: view.texture(), selector: None, state });
        self.gpu.submit(|encoder| encoder.transition_resources(std::iter::empty(), transitions.into_iter()));
        self.gpu.wait()
    }

    /// Fills the backdrop.
    pub fn draw_ground(&mut self, camera: &Camera) -> Result<()> {
        self.attachments.clear(self.gpu);
        self.transition_textures(TextureUses::RESOURCE)?;
        self.draw_view(self.create_view(camera), Queues::Opaque, 0.0)?;
        self.attachments.save_backdrop(self.gpu);
        Ok(())
    }

    /// Call `transition_textures` first.
    pub fn draw_water(&mut self, camera: &Camera, time: f64) -> Result<()> {
        self.draw_view(self.create_view(camera), Queues::Transparent, time)
    }

    fn create_view(&self, camera: &Camera) -> View {
        let projection = camera.compute_projection(self.attachments.size);
        View::new(self.main_target, camera.compute_view(), projection, self.main_pass.extent)
    }

    fn draw_view(&mut self, view: View, queues: Queues, time: f64) -> Result<()> {
        let frame = Frame { number: self.frame_number, completed: self.frame_number.checked_sub(1), time };
        self.frame_number += 1;
        let pass = if view.target == self.main_target { &self.main_pass } else { &self.shadow_pass };
        let device = &self.context.device;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        // SAFETY: the encoder is recording outside any pass, and all earlier frames have finished.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, Result<u32>>(|encoder| {
                let commands = encoder.context("the back end is not Vulkan")?.raw_handle();
                self.renderer.prepare(commands, frame, &[view])?;
                device.cmd_begin_render_pass(
                    commands,
                    &pass.create_begin_info(),
                    vk::SubpassContents::INLINE,
                );
                let result = self.renderer.draw(commands, view.target, queues);
                device.cmd_end_render_pass(commands);
                Ok(result?)
            })
        }?;
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.wait()
    }
}

/// Returns the river's material.
fn add_objects(renderer: &mut Renderer, gallery: &Gallery) -> Result<MaterialId> {
    let stone = renderer.add_texture(&TextureDesc::color("stone", &gallery.stone))?;
    let ground_material = renderer.add_material("ground", Lit::default(), &[(Slot::Main, stone)])?;
    let ground = renderer.add_mesh("ground", &gallery.ground)?;
    renderer.add_object(ground, ground_material, Mat4::IDENTITY)?;

    let mut flow_desc = TextureDesc::data("flow map", &gallery.flow_map);
    flow_desc.sampling.wrap = [Wrap::Clamp; 2];
    let flow_map = renderer.add_texture(&flow_desc)?;
    let mut river = Material::from(gallery.river);
    river.surface.double_sided = true;
    let material = renderer.add_material("river", river, &[(Slot::Flow, flow_map)])?;
    let water = renderer.add_mesh("water", &gallery.water)?;
    renderer.add_object(water, material, Mat4::IDENTITY)?;
    Ok(material)
}
