//! Copies or resolves a target's attachments into a backdrop that the renderer owns.

use std::sync::Arc;

use ash::vk::{self, AccessFlags, DescriptorType, ImageAspectFlags, PipelineStageFlags};
use glam::{UVec2, uvec2};
use slotmap::SecondaryMap;

use crate::error::{Error, Result, ensure};
use crate::image::{Filter, Sampling};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::TargetId;
use crate::renderer::pipelines::pass_layout::Depth;
use crate::renderer::preprocess::lazy_pipeline::get_or_compile;
use crate::renderer::resources::formats::ensure_float;
use crate::renderer::samplers::SamplerMode;
use crate::renderer::view::inputs::Backdrop;
use crate::renderer::view::target::Target;
use crate::shader_block::shader_block;
use crate::vulkan::{
    Access, Commands, ComputePipeline, ComputePipelineDesc, Context, Descriptor, DescriptorSet, Image,
    ImageDesc, Owned, Workgroups, compute_scissor, include_spirv,
};

shader_block! {
    pub struct CopyConstants {
        origin: UVec2,
        end: UVec2,
        sample_count: u32,
        is_depth_reversed: u32,
    }
}

pub const COPY_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat copy backdrop",
    spirv: include_spirv!("backdrop_copy.comp"),
    bindings: &[
        DescriptorType::STORAGE_IMAGE,
        DescriptorType::STORAGE_IMAGE,
        DescriptorType::COMBINED_IMAGE_SAMPLER,
        DescriptorType::COMBINED_IMAGE_SAMPLER,
    ],
    push_constant_size: size_of::<CopyConstants>(),
    specialization: &[],
};

const RESOLVE_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat resolve backdrop",
    spirv: include_spirv!("backdrop_resolve.comp"),
    ..COPY_PIPELINE
};

/// One of the host's attachments, with sampled usage and the sample count of its target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BackdropAttachment {
    /// Its first mip level is read.
    pub image: vk::Image,
    /// The format of the attachment's view.
    pub format: vk::Format,
    /// The layout that it has before the copy, and is returned to.
    pub layout: vk::ImageLayout,
}

/// The attachments that [`Renderer::copy_backdrop`](crate::Renderer::copy_backdrop) reads.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BackdropSource {
    /// The lit colour.
    pub color: BackdropAttachment,
    /// The depth, with or without stencil.
    pub depth: BackdropAttachment,
    /// The size of both images.
    pub size: vk::Extent2D,
}

impl BackdropAttachment {
    /// In `COLOR_ATTACHMENT_OPTIMAL`.
    pub fn color(image: vk::Image, format: vk::Format) -> Self {
        Self { image, format, layout: vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL }
    }

    /// In `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`.
    pub fn depth(image: vk::Image, format: vk::Format) -> Self {
        Self { image, format, layout: vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL }
    }

    fn get_aspects(&self) -> ImageAspectFlags {
        use vk::Format as F;
        match self.format {
            F::D16_UNORM | F::X8_D24_UNORM_PACK32 | F::D32_SFLOAT => ImageAspectFlags::DEPTH,
            F::D16_UNORM_S8_UINT | F::D24_UNORM_S8_UINT | F::D32_SFLOAT_S8_UINT => {
                ImageAspectFlags::DEPTH | ImageAspectFlags::STENCIL
            }
            _ => ImageAspectFlags::COLOR,
        }
    }

    fn validate(&self, context: &Context, name: &str, aspect: ImageAspectFlags) -> Result<()> {
        let Self { image, format, layout } = *self;
        ensure!(image != vk::Image::null(), Invalid, "the `{name}` image of the backdrop source is null");
        ensure!(
            self.get_aspects().contains(aspect) && format != vk::Format::UNDEFINED,
            Invalid,
            "the `{name}` format of the backdrop source is {format:?}; expected a {name} format"
        );
        ensure!(
            ![vk::ImageLayout::UNDEFINED, vk::ImageLayout::PREINITIALIZED].contains(&layout),
            Invalid,
            "the `{name}` layout of the backdrop source is {layout:?}; expected the layout after the opaque pass"
        );
        ensure_float(format)?;
        let is_supported = context.supports(format, vk::FormatFeatureFlags::SAMPLED_IMAGE);
        ensure!(is_supported, Unsupported, "this device cannot sample {format:?}");
        Ok(())
    }
}

/// What the copy depends on in a target's description.
#[derive(Clone, Copy)]
pub struct BackdropShape {
    pub samples: vk::SampleCountFlags,
    /// Zero without multiview.
    pub view_mask: u32,
}

/// The resources of one target.
struct BackdropCopy {
    set: DescriptorSet,
    _views: Vec<Owned<vk::ImageView>>,
    /// Colour and depth.
    images: [Image; 2],
    source: BackdropSource,
    samples: vk::SampleCountFlags,
    layer_count: u32,
    workgroup_size: UVec2,
}

#[derive(Default)]
pub struct BackdropCopies {
    copy_pipeline: Option<ComputePipeline>,
    resolve_pipeline: Option<ComputePipeline>,
    /// What the next `prepare` of each target binds.
    latest: SecondaryMap<TargetId, Arc<BackdropCopy>>,
    /// What the last one bound.
    prepared: SecondaryMap<TargetId, Arc<BackdropCopy>>,
}

/// A GPU stores images in tiles. A software device stores them in rows, which it then reads in order.
fn select_workgroup_size(context: &Context) -> [u32; 2] {
    if context.software { [128, 1] } else { [8, 8] }
}

fn create_range(aspects: ImageAspectFlags, layer_count: u32) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(1).layer_count(layer_count)
}

/// Creates a view without the stencil aspect.
fn create_view(
    context: &Arc<Context>,
    attachment: &BackdropAttachment,
    view_type: vk::ImageViewType,
    layer_count: u32,
) -> Result<Owned<vk::ImageView>> {
    let info = vk::ImageViewCreateInfo::default()
        .image(attachment.image)
        .view_type(view_type)
        .format(attachment.format)
        .subresource_range(create_range(attachment.get_aspects() & !ImageAspectFlags::STENCIL, layer_count));
    Owned::new(context, "flowmat backdrop", &info)
}

impl BackdropCopies {
    /// Replaces the copy of the target `id`, and returns the backdrop that it will fill.
    pub fn insert(
        &mut self,
        device: &mut RenderDevice,
        id: TargetId,
        source: BackdropSource,
        shape: BackdropShape,
    ) -> Result<Backdrop> {
        let context = &device.context.clone();
        source.color.validate(context, "color", ImageAspectFlags::COLOR)?;
        source.depth.validate(context, "depth", ImageAspectFlags::DEPTH)?;
        let workgroup_size = select_workgroup_size(context);
        let specialize = |desc| ComputePipelineDesc { specialization: &workgroup_size, ..desc };
        let pipeline = if shape.samples == vk::SampleCountFlags::TYPE_1 {
            get_or_compile(&mut self.copy_pipeline, context, &specialize(COPY_PIPELINE))?
        } else {
            let limits = &context.limits;
            let supported =
                limits.sampled_image_color_sample_counts & limits.sampled_image_depth_sample_counts;
            let sample_count = shape.samples.as_raw();
            ensure!(
                supported.contains(shape.samples),
                Unsupported,
                "this device cannot sample an image of {sample_count} samples"
            );
            get_or_compile(&mut self.resolve_pipeline, context, &specialize(RESOLVE_PIPELINE))?
        };

        let layer_count = shape.view_mask.bit_width().max(1);
        let create_image = |name, format| {
            let size = uvec2(source.size.width, source.size.height);
            let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
            Image::with_layers(context, &ImageDesc::new(name, size, format, usage), layer_count)
        };
        let images = [
            create_image("flowmat backdrop color", vk::Format::R16G16B16A16_SFLOAT)?,
            create_image("flowmat backdrop depth", vk::Format::R32_SFLOAT)?,
        ];
        let [color, depth] =
            images.each_ref().map(|image| BackdropAttachment::color(image.levels.image, image.format));
        let mut views = Vec::new();
        for attachment in [&color, &depth, &source.color, &source.depth] {
            views.push(create_view(context, attachment, vk::ImageViewType::TYPE_2D_ARRAY, layer_count)?);
        }
        let sampling = Sampling { filter: Filter::Point, ..Sampling::default() };
        let sampler = device.samplers.get_or_create(sampling, SamplerMode::Full)?;
        let describe_source = |image_view| {
            Descriptor::Image(vk::DescriptorImageInfo {
                sampler,
                image_view,
                image_layout: Access::SAMPLED.layout,
            })
        };
        let descriptors = [
            Descriptor::from_storage_image(*views[0]),
            Descriptor::from_storage_image(*views[1]),
            describe_source(*views[2]),
            describe_source(*views[3]),
        ];
        let set = pipeline.allocate_set("flowmat backdrop", &descriptors)?;
        let backdrop = if shape.view_mask == 0 {
            Backdrop::new(*images[0].view, *images[1].view)
        } else {
            Backdrop::new(*views[0], *views[1])
        };
        let copy = BackdropCopy {
            set,
            _views: views,
            images,
            source,
            samples: shape.samples,
            layer_count,
            workgroup_size: workgroup_size.into(),
        };
        self.latest.insert(id, Arc::new(copy));
        Ok(backdrop)
    }

    /// Takes effect at the next `prepare`.
    pub fn remove_source(&mut self, id: TargetId) {
        self.latest.remove(id);
    }

    /// Makes the latest source of the target `id` the one that is copied.
    pub fn activate_source(&mut self, device: &mut RenderDevice, id: TargetId) {
        let latest = self.latest.get(id);
        if latest.map(Arc::as_ptr) == self.prepared.get(id).map(Arc::as_ptr) {
            return;
        }
        if let Some(previous) = self.prepared.remove(id) {
            device.deletion_queue.push(previous);
        }
        self.prepared.extend(latest.map(|copy| (id, copy.clone())));
    }

    /// Records the copy of the viewport that `target` was last prepared with.
    pub fn record(&self, commands: Commands, id: TargetId, target: &Target) -> Result<()> {
        let Some(copy) = self.prepared.get(id) else {
            return Err(Error::Invalid("the target has no backdrop source; set one before `prepare`".into()));
        };
        let Some(view) = target.view.filter(|_| target.is_prepared) else {
            return Err(Error::Invalid("no view of this target was prepared for this frame".into()));
        };
        let scissor = compute_scissor(view.viewport);
        let origin = uvec2(scissor.offset.x as u32, scissor.offset.y as u32);
        let size = uvec2(scissor.extent.width, scissor.extent.height);
        let end = origin + size;
        let source_size = copy.images[0].levels.size;
        ensure!(
            end.cmple(source_size).all(),
            Invalid,
            "the viewport ends at {end}, outside the backdrop source's size of {source_size}; set the source again after a resize"
        );
        let is_multisampled = copy.samples != vk::SampleCountFlags::TYPE_1;
        let pipeline = if is_multisampled { &self.resolve_pipeline } else { &self.copy_pipeline };
        let pipeline = pipeline.as_ref().ok_or(Error::Stale("target"))?;
        let constants = CopyConstants {
            origin,
            end,
            sample_count: copy.samples.as_raw(),
            is_depth_reversed: (target.depth == Depth::Reversed).into(),
        };
        let workgroups = ((size + copy.workgroup_size - 1) / copy.workgroup_size).extend(copy.layer_count);

        let _label = commands.label(c"flowmat backdrop");
        copy.record_barriers(commands, false);
        pipeline.dispatch(commands, &copy.set, &constants, Workgroups::Direct(workgroups));
        copy.record_barriers(commands, true);
        Ok(())
    }
}

impl BackdropCopy {
    /// The host may have used its attachments in any way, and may do so next.
    fn record_barriers(&self, commands: Commands, is_after_copy: bool) {
        let any_access = AccessFlags::MEMORY_READ | AccessFlags::MEMORY_WRITE;
        let all_stages = PipelineStageFlags::ALL_COMMANDS;
        let source_barrier = |attachment: BackdropAttachment| {
            let host_access = Access::new(all_stages, any_access, attachment.layout);
            let range = create_range(attachment.get_aspects(), self.layer_count);
            if is_after_copy {
                Access::SAMPLED.image_barrier(host_access, attachment.image, range)
            } else {
                host_access.image_barrier(Access::SAMPLED, attachment.image, range)
            }
        };
        let destination_barrier = |image: &Image| {
            let range = create_range(ImageAspectFlags::COLOR, self.layer_count);
            if is_after_copy {
                Access::STORAGE.image_barrier(Access::SAMPLED, image.levels.image, range)
            } else {
                Access::SAMPLED.discarded().image_barrier(Access::STORAGE, image.levels.image, range)
            }
        };
        let barriers = [
            source_barrier(self.source.color),
            source_barrier(self.source.depth),
            destination_barrier(&self.images[0]),
            destination_barrier(&self.images[1]),
        ];
        let compute_stage = PipelineStageFlags::COMPUTE_SHADER;
        let source_stages = if is_after_copy { compute_stage } else { all_stages };
        let destination_stages = if is_after_copy { all_stages } else { compute_stage };
        commands.pipeline_barrier(source_stages, destination_stages, Default::default(), &[], &[], &barriers);
    }
}
