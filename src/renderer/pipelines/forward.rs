//! The pipelines of the forward pass. Targets with equal pass layouts share them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ash::vk;
use slotmap::SlotMap;

use super::blend::create_attachment_states;
use super::pass_layout::{Depth, Pass, PassLayout};
use super::shaders::{find_merged_shaders, get_shaders};
use super::spirv_patch::{ShaderModule, StorageClass};
use super::stage::{RasterState, Stage};
use super::target_options::{DepthBias, TargetOptions};
use super::varyings::find_unused_varyings;
use crate::error::Result;
use crate::material::Blend;
use crate::material::definition::{VertexAttributes, combine_options};
use crate::renderer::device::RenderDevice;
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::resources::meshes::{Geometry, VertexLayout};
use crate::renderer::resources::objects::reads_transform_texels;
use crate::renderer::shader_interface::SpecializationConstants;
use crate::shader_constants::passes::attachments::ATTACHMENT_COUNT_ID;
use crate::shader_constants::passes::view as glsl;
use crate::vulkan::{Context, Output, Owned, PipelineDesc, PipelineExtras};

slotmap::new_key_type! {
    pub struct PassLayoutId;
}

/// Identifies a pipeline within a pass layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ForwardPipelineKey {
    state: PipelineState,
    vertex_layout: VertexLayout,
    is_mirrored: bool,
    view_options: u32,
    stage: Stage,
}

struct PassPipelines {
    layout: PassLayout,
    target_count: usize,
    pipelines: HashMap<ForwardPipelineKey, Owned<vk::Pipeline>>,
}

#[derive(Default)]
pub struct ForwardPipelines {
    passes: SlotMap<PassLayoutId, PassPipelines>,
    /// What `compile_requested` will compile.
    requests: Vec<(PassLayoutId, ForwardPipelineKey)>,
    /// The threads that it may start besides the caller's.
    pub worker_count: usize,
}

impl ForwardPipelines {
    /// Registers one more target of `layout`.
    pub fn acquire_layout(&mut self, layout: PassLayout) -> PassLayoutId {
        if let Some((id, pass)) = self.passes.iter_mut().find(|(_, pass)| pass.layout == layout) {
            pass.target_count += 1;
            return id;
        }
        self.passes.insert(PassPipelines { layout, target_count: 1, pipelines: HashMap::new() })
    }

    /// Unregisters a target. The pipelines go with the last, since the host may then destroy the render pass.
    pub fn release_layout(&mut self, device: &mut RenderDevice, id: PassLayoutId) {
        self.passes[id].target_count -= 1;
        if self.passes[id].target_count == 0 {
            device.deletion_queue.push(self.passes.remove(id));
        }
    }

    /// Queues the deletion of the pipelines of the material kind named `kind`.
    pub fn discard_kind(&mut self, device: &mut RenderDevice, kind: &str) {
        for pass in self.passes.values_mut() {
            let pipelines =
                pass.pipelines.extract_if(|key, _| get_shaders(key.state.kind_index).name == kind);
            device.deletion_queue.push(Vec::from_iter(pipelines));
        }
    }

    pub fn get_layout(&self, id: PassLayoutId) -> &PassLayout {
        &self.passes[id].layout
    }

    /// Returns a null handle for a pipeline that does not exist yet, and requests it.
    pub fn get_or_request(&mut self, id: PassLayoutId, key: ForwardPipelineKey) -> vk::Pipeline {
        if let Some(pipeline) = self.passes[id].pipelines.get(&key) {
            return **pipeline;
        }
        if !self.requests.contains(&(id, key)) {
            self.requests.push((id, key));
        }
        vk::Pipeline::null()
    }

    /// Compiles the requested pipelines, and returns whether there were any. A failure drops the other requests.
    pub fn compile_requested(&mut self, device: &RenderDevice) -> Result<bool> {
        let mut requests = std::mem::take(&mut self.requests);
        requests.retain(|&(id, _)| self.passes.contains_key(id));
        if requests.is_empty() {
            return Ok(false);
        }
        let next_index = AtomicUsize::new(0);
        let compile_queue = || -> Result<Vec<_>> {
            let mut pipelines = vec![];
            while let Some(&(id, key)) = requests.get(next_index.fetch_add(1, Ordering::Relaxed)) {
                pipelines.push((id, key, key.compile_pipeline(device, &self.passes[id].layout)?));
            }
            Ok(pipelines)
        };
        let results = thread::scope(|scope| {
            // The other threads take over from one that cannot be started.
            let spawn_worker = |_| thread::Builder::new().spawn_scoped(scope, compile_queue).ok();
            let workers =
                Vec::from_iter((0..self.worker_count.min(requests.len() - 1)).filter_map(spawn_worker));
            let mut results = vec![compile_queue()];
            for worker in workers {
                results.push(worker.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)));
            }
            results
        });
        for result in results {
            for (id, key, pipeline) in result? {
                self.passes[id].pipelines.insert(key, pipeline);
            }
        }
        Ok(true)
    }

    pub fn get_or_compile(
        &mut self,
        device: &RenderDevice,
        id: PassLayoutId,
        key: ForwardPipelineKey,
    ) -> Result<vk::Pipeline> {
        let pipeline = self.get_or_request(id, key);
        Ok(if self.compile_requested(device)? { self.get_or_request(id, key) } else { pipeline })
    }
}

impl ForwardPipelineKey {
    pub fn new(
        state: PipelineState,
        geometry: &Geometry,
        is_mirrored: bool,
        has_backdrop: bool,
        view_options: u32,
        options: &TargetOptions,
    ) -> Self {
        let reads_normals = state.attributes.normal || options.attachments.normal.is_some();
        // The stencil state and the stages depend on the facing even where no face is culled.
        let needs_facing = !state.is_double_sided || options.stencil.is_some() || state.refraction.is_some();
        let is_displaced = state.is_displaced && geometry.is_fine();
        Self {
            state: PipelineState { reads_backdrop: state.reads_backdrop && has_backdrop, ..state },
            vertex_layout: geometry
                .get_layout(VertexAttributes { normal: reads_normals, ..state.attributes }),
            is_mirrored: is_mirrored && needs_facing,
            view_options: view_options
                | combine_options(&[
                    (glsl::VIEW_FINE_MESH, is_displaced),
                    (
                        glsl::VIEW_PLANAR_MESH,
                        state.refraction.is_some() && geometry.is_planar && !is_displaced,
                    ),
                    (glsl::VIEW_MESH_RISE, geometry.has_rise && options.attachments.motion.is_some()),
                ]),
            stage: Stage::Surface,
        }
    }

    /// With `blends_sheets`, the stages that draw the surface itself blend it over the hidden stage.
    pub fn with_stage(self, stage: Stage, blends_sheets: bool) -> Self {
        let stage_options = combine_options(&[
            (glsl::VIEW_BLENDED_SHEETS, blends_sheets && stage.is_surface()),
            (glsl::VIEW_MULTIPLY, stage == Stage::Submerged && self.state.blend == Blend::Multiply),
        ]);
        Self { stage, view_options: self.view_options | stage_options, ..self }
    }

    /// Whether its draws must set the fragment shading rate. Only the upper side of opaque, refractive water gains
    /// from a coarse one. Blending over the backdrop needs every pixel's own, and a headset magnifies pixels.
    pub fn has_dynamic_shading_rate(self, context: &Context, options: &TargetOptions) -> bool {
        context.features.pipeline_shading_rate
            && self.state.is_occluder()
            && matches!(self.stage, Stage::FrontFaces | Stage::Surface)
            && self.view_options & glsl::VIEW_BLENDED_SHEETS == 0
            && options.view_mask == 0
    }

    fn compile_pipeline(self, device: &RenderDevice, layout: &PassLayout) -> Result<Owned<vk::Pipeline>> {
        let Self { state, vertex_layout, is_mirrored, view_options, stage } = self;
        let is_opaque = state.blend == Blend::Opaque;
        let has_dynamic_shading_rate = self.has_dynamic_shading_rate(&device.context, &layout.options);
        let device_options = combine_options(&[
            (glsl::VIEW_TRANSFORM_TEXELS, reads_transform_texels(&device.context)),
            (glsl::VIEW_COARSE_FRAGMENTS, has_dynamic_shading_rate),
        ]);
        let constants = SpecializationConstants {
            options: state.options,
            color_conversion: layout.encoding.select_conversion(device.color_space),
            is_opaque: is_opaque.into(),
            v_runs_down: vertex_layout.v_runs_down.into(),
            has_normals: vertex_layout.present.normal.into(),
            has_colors: vertex_layout.present.color.into(),
            has_second_uvs: vertex_layout.present.second_uv.into(),
            has_backdrop: state.reads_backdrop.into(),
            view_options: view_options | device_options | stage.get_options(),
            effects: state.effects.bits,
            uv_sources: state.effects.uv_sources,
            outputs: layout.options.encode_outputs(if stage.is_overlay() {
                Blend::Additive
            } else {
                state.blend
            }),
        };

        let (bindings, attributes) = describe_vertex_input(vertex_layout, state.is_merged);
        let attachments = create_attachment_states(state.blend, layout);
        let is_clockwise = (layout.front_face == vk::FrontFace::CLOCKWISE) != is_mirrored;
        let has_depth = layout.depth != Depth::None;
        let depth_compare_op = match layout.depth {
            Depth::Reversed => vk::CompareOp::GREATER_OR_EQUAL,
            Depth::Normal | Depth::None => vk::CompareOp::LESS_OR_EQUAL,
        };
        let mut depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(has_depth)
            .depth_write_enable(has_depth && is_opaque)
            .depth_compare_op(depth_compare_op);
        if let Some(stencil) = layout.options.stencil {
            depth = depth.stencil_test_enable(true).front(stencil.front).back(stencil.back);
        }
        let cull_mode = if state.is_double_sided { vk::CullModeFlags::NONE } else { vk::CullModeFlags::BACK };
        let mut raster = RasterState { cull_mode, depth, attachments };
        stage.adjust_state(&mut raster, view_options & glsl::VIEW_BLENDED_SHEETS != 0);
        let kind_shaders = get_shaders(state.kind_index);
        let [single_view, multiview] = match find_merged_shaders(state.kind_index) {
            Some(merged) if state.is_merged => [&merged.single_view, &merged.multiview],
            _ => [&kind_shaders.single_view, &kind_shaders.multiview],
        };
        let shaders = if layout.options.view_mask == 0 { single_view } else { multiview };
        let last_attachment =
            layout.options.attachments.list_indices().max().filter(|_| stage != Stage::Depth);
        let mut vertex = ShaderModule::new(shaders.vertex);
        let mut fragment = ShaderModule::new(if last_attachment.is_some() {
            shaders.fragment
        } else {
            shaders.depth_fragment
        });
        if let Some(last_index @ 1..) = last_attachment {
            fragment.freeze_constant(ATTACHMENT_COUNT_ID, last_index + 1);
        }
        let unused_locations = find_unused_varyings(state, &constants, layout.options.attachments);
        vertex.remove_variables(StorageClass::Output, unused_locations);
        fragment.remove_variables(StorageClass::Input, unused_locations);
        let suffix = if state.is_merged { ", merged" } else { "" };
        let desc = PipelineDesc {
            name: &format!("flowmat draw: {}, {}{suffix}", kind_shaders.name, state.blend.name()),
            layout: *device.layouts.forward,
            vertex: vertex.as_bytes(),
            fragment: fragment.as_bytes(),
            constants: constants.as_words(),
            vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
                .vertex_binding_descriptions(&bindings)
                .vertex_attribute_descriptions(&attributes),
            cull_mode: raster.cull_mode,
            front_face: if is_clockwise {
                vk::FrontFace::CLOCKWISE
            } else {
                vk::FrontFace::COUNTER_CLOCKWISE
            },
            samples: layout.samples,
            depth: raster.depth,
            attachments: &raster.attachments,
            output: match layout.pass {
                Pass::Subpass { render_pass, subpass, .. } => Output::Subpass(render_pass, subpass),
                Pass::Dynamic { ref color_formats, depth_format, stencil_format } => {
                    Output::Formats { colors: color_formats, depth: depth_format, stencil: stencil_format }
                }
            },
        };
        let DepthBias { constant, slope } = layout.options.depth_bias;
        desc.build_with(
            &device.context,
            PipelineExtras {
                depth_bias: [constant, slope],
                view_mask: layout.options.view_mask,
                has_dynamic_shading_rate,
            },
        )
    }
}

/// Binding 0 holds each instance's object index, and in a merged draw its material index too. Every attribute
/// that is read has a binding of its own. The shader also declares the others, which share the binding and
/// format of the positions.
fn describe_vertex_input(
    layout: VertexLayout,
    is_merged: bool,
) -> (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>) {
    const POSITION_LOCATION: usize = 1;
    const INDEX_SIZE: u32 = size_of::<u32>() as u32;
    let instance_stride = if is_merged { 2 * INDEX_SIZE } else { INDEX_SIZE };
    let object_index = Some((instance_stride, vk::Format::R32_UINT));
    let mut bindings = vec![];
    let mut attributes: Vec<vk::VertexInputAttributeDescription> = vec![];
    for (location, input) in (0..).zip([object_index].into_iter().chain(layout.bindings)) {
        let Some((stride, format)) = input else {
            attributes.push(attributes[POSITION_LOCATION].location(location));
            continue;
        };
        let input_rate =
            if location == 0 { vk::VertexInputRate::INSTANCE } else { vk::VertexInputRate::VERTEX };
        bindings.push(vk::VertexInputBindingDescription { binding: location, stride, input_rate });
        attributes.push(vk::VertexInputAttributeDescription {
            location,
            binding: location,
            format,
            offset: 0,
        });
    }
    if is_merged {
        attributes.push(attributes[0].location(attributes.len() as u32).offset(INDEX_SIZE));
    }
    (bindings, attributes)
}
