//! Targets: the state that a renderer keeps for each camera.

use std::ffi::CString;

use ash::vk;
use glam::Vec2;

use super::batch_merging::MergeCriteria;
use super::camera::View;
use super::camera_history::CameraHistory;
use super::draw_list::DrawList;
use super::eyes::Eyes;
use super::frustum::Frustum;
use super::inputs::{SetUsage, ViewInputs};
use super::lighting::select_material_options;
use super::object_set::ObjectSet;
use super::stage_list::StageList;
use crate::error::{Result, ensure};
use crate::material::Blend;
use crate::renderer::device::RenderDevice;
use crate::renderer::frame::Frame;
use crate::renderer::layouts::VIEW_BINDINGS;
use crate::renderer::pipelines::forward::{ForwardPipelineKey, ForwardPipelines, PassLayoutId};
use crate::renderer::pipelines::pass_layout::{Depth, PassLayout, TargetDesc};
use crate::renderer::pipelines::target_options::TargetOptions;
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::resources::meshes::Geometry;
use crate::renderer::resources::objects::create_transform_view;
use crate::renderer::resources::store::Resources;
use crate::renderer::shader_interface::ViewUniforms;
use crate::vulkan::{Buffer, Context, Descriptor, DescriptorSet, Owned};

/// `MergeCriteria::max_vertex_count` on a GPU.
const MAX_MERGED_VERTEX_COUNT: usize = 16_384;
/// On lavapipe a draw costs about as much as loading the material for 40 quads.
const MAX_SOFTWARE_MERGED_VERTEX_COUNT: usize = 256;

/// Set 0 of the forward pass.
pub struct ViewSets {
    pub layer: Option<DescriptorSet>,
    pub opaque: DescriptorSet,
    pub transparent: DescriptorSet,
    _transform_texels: Owned<vk::BufferView>,
}

pub struct Target {
    name: String,
    pub label: CString,
    pub pass_layout: PassLayoutId,
    pub depth: Depth,
    pub inputs: ViewInputs,
    /// The view options, and the presence of a backdrop, that the batches' pipelines were selected for.
    prepared_options: (u32, bool),
    pub options: TargetOptions,
    pub eyes: Eyes,
    /// Present if the target has motion vectors.
    pub history: Option<CameraHistory>,
    /// The view that `uniform_buffer` and `draw_list` were last updated for.
    pub view: Option<View>,
    pub draw_list: DrawList,
    pub stages: StageList,
    /// The draw list has missed changes, and must be rebuilt before it is drawn again.
    pub is_stale: bool,
    /// The last prepared frame had a view of this target.
    pub is_prepared: bool,
    /// The last `prepare` may have changed the screen coverage or the pipeline of every group.
    pub has_view_changed: bool,
    uniform_buffer: Buffer,
    pub instance_buffer: Option<Buffer>,
    pub sets: Option<ViewSets>,
    pub object_set: ObjectSet,
    /// The `Objects::buffer_revision` that `sets` refer to; `None` if they must be written again.
    bound_buffer_revision: Option<u64>,
}

impl Target {
    pub fn new(
        device: &RenderDevice,
        pipelines: &mut ForwardPipelines,
        desc: TargetDesc,
        options: TargetOptions,
    ) -> Result<Self> {
        let layout = PassLayout::from_desc(&device.context, &desc, options)?;
        let options = layout.options;
        let eyes = Eyes::new(options.view_mask)?;
        let view_count = eyes.get_array_length();
        let history = options
            .attachments
            .motion
            .map(|_| CameraHistory::new(device, &desc.name, view_count))
            .transpose()?;
        let buffer_name = format!("{} camera", desc.name);
        let size = (view_count * size_of::<ViewUniforms>()) as u64;
        let uniform_buffer =
            Buffer::device_local(&device.context, &buffer_name, size, vk::BufferUsageFlags::UNIFORM_BUFFER)?;
        Ok(Self {
            label: Context::create_label(&desc.name),
            name: desc.name,
            pass_layout: pipelines.acquire_layout(layout),
            depth: desc.depth,
            inputs: ViewInputs::default(),
            prepared_options: (0, false),
            options,
            eyes,
            history,
            view: None,
            draw_list: DrawList::default(),
            stages: StageList::default(),
            is_stale: true,
            is_prepared: false,
            has_view_changed: true,
            uniform_buffer,
            instance_buffer: None,
            sets: None,
            object_set: ObjectSet::default(),
            bound_buffer_revision: None,
        })
    }

    pub fn set_jitter(&mut self, jitter: Vec2) -> Result<()> {
        ensure!(jitter.is_finite(), Invalid, "the jitter must be finite; got {jitter}");
        if let Some(history) = &mut self.history {
            history.jitter = jitter;
        }
        Ok(())
    }

    pub fn reset_motion(&mut self) {
        if let Some(history) = &mut self.history {
            history.reset();
        }
    }

    /// Blended surfaces write no depth, so a depth-only target skips them.
    pub fn draws_blend(&self, blend: Blend) -> bool {
        blend == Blend::Opaque || !self.options.is_depth_only()
    }

    pub fn create_pipeline_key(
        &self,
        state: PipelineState,
        geometry: &Geometry,
        is_mirrored: bool,
    ) -> ForwardPipelineKey {
        let view_options = select_material_options(self.inputs.lighting.get_options(), state);
        ForwardPipelineKey::new(
            state,
            geometry,
            is_mirrored,
            self.inputs.backdrop.is_some(),
            view_options,
            &self.options,
        )
    }

    /// Lists the buffers that uploads may be queued for.
    pub fn list_buffers(&self) -> impl Iterator<Item = vk::Buffer> {
        let history_buffer = self.history.as_ref().map(|history| &history.uniform_buffer);
        self.instance_buffer.iter().chain([&self.uniform_buffer]).chain(history_buffer).map(Buffer::handle)
    }

    /// Updates the uniforms and the draw list for `view`. Returns whether the batches are new, and need pipelines.
    /// `is_cacheable` is as in `MergeCriteria`.
    pub fn update_view(
        &mut self,
        device: &mut RenderDevice,
        resources: &Resources,
        view: &View,
        is_cacheable: impl Fn(&[u32]) -> bool,
    ) -> Result<bool> {
        let has_camera_moved = self.eyes.have_changed
            || self.view.is_none_or(|old| old.view != view.view || old.projection != view.projection);
        let has_viewport_changed = self.view.is_none_or(|old| !old.has_same_viewport(view));
        let options = (self.inputs.lighting.get_options(), self.inputs.backdrop.is_some());
        self.is_stale |= std::mem::replace(&mut self.prepared_options, options) != options;
        let is_outdated = self.is_stale || resources.objects.are_batches_outdated;
        if has_camera_moved || has_viewport_changed || self.inputs.are_uniforms_dirty {
            for (index, eye_view) in self.eyes.list_views(view).enumerate() {
                let camera = eye_view.create_uniforms(self.depth);
                let lighting = self.inputs.lighting.create_uniforms(camera.origin, device.color_space);
                device.uploads.write_buffer(
                    &self.uniform_buffer,
                    index,
                    &[ViewUniforms { camera, lighting }],
                )?;
            }
            self.eyes.have_changed = false;
            self.inputs.are_uniforms_dirty = false;
        }
        self.view = Some(*view);
        self.has_view_changed = has_camera_moved || has_viewport_changed || is_outdated;

        let frustum = Frustum::new(view, self.eyes.list_views(view), self.depth);
        let needs_rebuild = has_camera_moved || is_outdated;
        let max_vertex_count =
            if device.context.software { MAX_SOFTWARE_MERGED_VERTEX_COUNT } else { MAX_MERGED_VERTEX_COUNT };
        let criteria = MergeCriteria { resources, max_vertex_count, is_cacheable: &is_cacheable };
        Ok(self.draw_list.update(&criteria, &frustum, needs_rebuild))
    }

    /// Queues the uploads and writes the descriptor sets that drawing the updated `view` needs.
    pub fn finish_preparing(
        &mut self,
        device: &mut RenderDevice,
        resources: &Resources,
        view: &View,
        frame: Frame,
    ) -> Result<()> {
        self.stage_instances(device)?;
        if self.inputs.are_images_dirty
            || self.bound_buffer_revision != Some(resources.objects.buffer_revision)
        {
            self.write_sets(device, resources)?;
        }
        if let Some(history) = &mut self.history {
            history.update(device, self.eyes.list_views(view), frame)?;
        }
        self.object_set.update(device, &self.name, resources, self.history.as_ref(), &self.uniform_buffer)?;
        self.is_stale = false;
        self.is_prepared = true;
        Ok(())
    }

    fn stage_instances(&mut self, device: &mut RenderDevice) -> Result<()> {
        let instances = &mut self.draw_list.instances;
        let name = format_args!("{} instances", self.name);
        let size = size_of_val(&*instances.object_indices);
        if device.grow_buffer(&mut self.instance_buffer, name, size, vk::BufferUsageFlags::VERTEX_BUFFER)? {
            instances.mark_all_dirty();
        }
        let Some(buffer) = &self.instance_buffer else { return Ok(()) };
        for (first_instance, object_indices) in instances.drain_dirty_ranges() {
            device.uploads.write_buffer(buffer, first_instance, object_indices)?;
        }
        Ok(())
    }

    fn write_sets(&mut self, device: &mut RenderDevice, resources: &Resources) -> Result<()> {
        let Some(transform_buffer) = &resources.objects.transform_buffer else { return Ok(()) };
        let placeholder = resources.textures.get_or_white(None).view;
        let screen_placeholder = self.eyes.get_screen_placeholder(device, &resources.textures)?;
        let transform_texels = create_transform_view(&device.context, transform_buffer)?;
        let mut allocate_set = |usage| {
            // The refraction layer is not a multiview pass.
            let screen_placeholder = if usage == SetUsage::Layer { placeholder } else { screen_placeholder };
            let mut descriptors = [Descriptor::TexelBuffer(*transform_texels); VIEW_BINDINGS.len()];
            descriptors[0] = Descriptor::Buffer(self.uniform_buffer.handle());
            descriptors[1] = Descriptor::Buffer(transform_buffer.handle());
            let images = self.inputs.list_descriptors(device, placeholder, screen_placeholder, usage)?;
            descriptors[2..][..images.len()].copy_from_slice(&images);
            device.layouts.view_sets.allocate_set(&self.name, &descriptors)
        };
        let sets = ViewSets {
            layer: self
                .inputs
                .refraction_layer
                .as_ref()
                .map(|_| allocate_set(SetUsage::Layer))
                .transpose()?,
            opaque: allocate_set(SetUsage::Opaque)?,
            transparent: allocate_set(SetUsage::Transparent)?,
            _transform_texels: transform_texels,
        };
        self.inputs.are_images_dirty = false;
        device.deletion_queue.replace(&mut self.sets, Some(sets));
        self.bound_buffer_revision = Some(resources.objects.buffer_revision);
        Ok(())
    }
}
