//! Evaluates materials into images: the host's outputs and the shading cache's tiles.

use std::ffi::CStr;

use ash::vk::{self, PipelineBindPoint};
use glam::{Vec2, vec2};

use crate::material::environment::{Environment, EnvironmentUniforms};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::MaterialId;
use crate::renderer::layouts::FILL_STAGES;
use crate::renderer::pipelines::render_to_texture::FillPipelines;
use crate::renderer::resources::materials::Materials;
use crate::renderer::resources::outputs::{Output, OutputBinding};
use crate::renderer::shader_interface::FillConstants;
use crate::renderer::shading_cache::ShadingCache;
use crate::shader_constants::passes::render_to_storage::WORKGROUP_SIDE;
use crate::vulkan::{Access, Commands};

/// A material to evaluate into an output, over the rectangle of uv space from `offset` to `offset + tiling`.
#[derive(Clone, Copy)]
pub struct Fill<'a> {
    pub output: &'a Output,
    pub material: MaterialId,
    pub tiling: Vec2,
    pub offset: Vec2,
    /// False for a tile, to which the pipeline that draws it applies the effects.
    pub has_effects: bool,
}

/// The inputs of one recording of the pass.
pub struct RenderToTexturePass<'a> {
    pub commands: Commands<'a>,
    pub device: &'a RenderDevice,
    pub pipelines: &'a FillPipelines,
    pub materials: &'a Materials,
    pub shading_cache: &'a ShadingCache,
    pub time: f64,
}

impl RenderToTexturePass<'_> {
    /// Records `fills`, whose materials are prepared and whose pipelines are compiled.
    pub fn record<'a>(&self, label: &CStr, fills: impl Iterator<Item = Fill<'a>> + Clone) {
        if fills.clone().next().is_none() {
            return;
        }
        let _label = self.commands.label(label);
        let environment = Environment::default().create_uniforms(self.device.color_space);
        let images = fills.clone().map(|fill| (&fill.output.mip_chain, fill.output.get_write_access()));
        // The barriers precede and follow all the work, so that the fills can overlap.
        for (mip_chain, write_access) in images.clone() {
            self.commands.transition_levels(mip_chain, 0..1, Access::SAMPLED.discarded(), write_access);
        }
        for fill in fills {
            self.record_fill(fill, environment);
        }
        self.commands.generate_mipmaps_batched(images, Access::SAMPLED);
    }

    fn record_fill(&self, fill: Fill, environment: EnvironmentUniforms) {
        let commands = self.commands;
        let material = &self.materials.entries[fill.material];
        let Some(prepared) = &material.prepared else { return };
        let state = if fill.has_effects { prepared.state } else { prepared.state.without_effects() };
        let Some(pipeline) = self.pipelines.find_pipeline(fill.output.layout, state) else { return };
        let _output_label = commands.label(&fill.output.label);
        let _material_label = commands.label(&material.name);

        let size = fill.output.mip_chain.size;
        let constants = FillConstants {
            time: material.get_phases(self.time),
            uv_per_texel: fill.tiling * vec2(1.0, -1.0) / size.as_vec2(),
            uv_at_origin: fill.tiling * Vec2::Y + fill.offset,
            mesh_uv_per_texel: vec2(1.0, -1.0) / size.as_vec2(),
            scroll: material.get_scroll(self.time),
            environment,
        };
        let uv_step = constants.uv_per_texel.abs().max_element().into();
        let material_set = self.shading_cache.select_fill_set(fill.material, prepared, uv_step);
        let layout = *self.device.layouts.fill;
        let bind_material = |bind_point| {
            commands.bind_pipeline(bind_point, pipeline);
            commands.bind_sets(bind_point, layout, 1, &[material_set.handle], &[]);
            commands.push(layout, FILL_STAGES, 0, bytemuck::bytes_of(&constants));
        };
        match &fill.output.binding {
            OutputBinding::Storage(output_set) => {
                bind_material(PipelineBindPoint::COMPUTE);
                commands.bind_sets(PipelineBindPoint::COMPUTE, layout, 0, &[output_set.handle], &[]);
                commands.dispatch(size.x.div_ceil(WORKGROUP_SIDE), size.y.div_ceil(WORKGROUP_SIDE), 1);
            }
            OutputBinding::Framebuffer(framebuffer, render_pass) => {
                let info = vk::RenderPassBeginInfo::default()
                    .render_pass(*render_pass)
                    .framebuffer(**framebuffer)
                    .render_area(vk::Extent2D { width: size.x, height: size.y }.into());
                commands.begin_pass(&info, vk::SubpassContents::INLINE);
                bind_material(PipelineBindPoint::GRAPHICS);
                commands.set_viewport(vk::Viewport::default().width(size.x as f32).height(size.y as f32));
                commands.draw(3, 1, 0, 0);
                commands.end_pass();
            }
        }
    }
}
