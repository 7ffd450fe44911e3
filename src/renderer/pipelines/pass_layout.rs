//! The host's passes, as far as pipelines depend on them.

use ash::vk;

use super::target_options::{Attachments, TargetOptions};
use crate::error::{Result, ensure};
use crate::renderer::encoding::Encoding;
use crate::vulkan::Context;

/// The kind of pass that draws are recorded in.
#[derive(Debug, Clone, PartialEq)]
pub enum Pass {
    /// A subpass of a classic render pass, or of any compatible one.
    Subpass {
        /// Stays valid until the target is removed.
        render_pass: vk::RenderPass,
        /// The subpass's index.
        subpass: u32,
        /// How many colour attachments the subpass has.
        color_attachments: u32,
    },
    /// Dynamic rendering, which the host has enabled.
    Dynamic {
        /// The format of each colour attachment.
        color_formats: Vec<vk::Format>,
        /// `UNDEFINED` if there is no depth attachment.
        depth_format: vk::Format,
        /// `UNDEFINED` if there is no stencil attachment.
        stencil_format: vk::Format,
    },
}

/// How a pass uses depth. A pass without a depth attachment ignores the test, but an orthographic
/// view is still sorted and lit by which end is near.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Near is 0.
    Normal,
    /// Near is 1.
    Reversed,
    /// Depth is neither tested nor written. Near is 0.
    None,
}

/// Describes a pass of the host's. Colour attachment 0 is written and any others are left alone, unless
/// [`TargetOptions`] say otherwise. A pass without colour attachments writes only depth.
#[derive(Debug, Clone)]
pub struct TargetDesc {
    /// Shown in debuggers.
    pub name: String,
    /// A render pass, or the formats of dynamic rendering.
    pub pass: Pass,
    /// What the written attachment holds.
    pub encoding: Encoding,
    /// Of the attachments.
    pub samples: vk::SampleCountFlags,
    /// The depth convention.
    pub depth: Depth,
    /// As in the host's own pipelines, for meshes that are counter-clockwise from the front.
    pub front_face: vk::FrontFace,
}

impl TargetDesc {
    /// One sample, normal depth and counter-clockwise front faces.
    pub fn new(pass: Pass, encoding: Encoding) -> Self {
        Self {
            name: "flowmat".into(),
            pass,
            encoding,
            samples: vk::SampleCountFlags::TYPE_1,
            depth: Depth::Normal,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
        }
    }
}

/// A `TargetDesc` without its name, and its options.
#[derive(PartialEq)]
pub struct PassLayout {
    pub pass: Pass,
    pub encoding: Encoding,
    pub samples: vk::SampleCountFlags,
    pub depth: Depth,
    pub front_face: vk::FrontFace,
    pub options: TargetOptions,
}

impl Pass {
    pub(super) fn color_attachment_count(&self) -> usize {
        match self {
            Self::Subpass { color_attachments, .. } => *color_attachments as usize,
            Self::Dynamic { color_formats, .. } => color_formats.len(),
        }
    }

    fn validate(&self, context: &Context, options: &TargetOptions) -> Result<()> {
        let count = self.color_attachment_count();
        let max_count = context.limits.max_color_attachments as usize;
        ensure!(
            count <= max_count,
            Invalid,
            "a target has at most {max_count} colour attachments, not {count}"
        );
        options.validate(count)?;
        let are_all_written = (0..count as u32).all(|index| options.attachments.is_written(index));
        ensure!(
            are_all_written || options.is_depth_only() || context.features.independent_blend,
            Unsupported,
            "to leave other colour attachments unwritten, enable independentBlend and declare it in the features"
        );
        match self {
            Self::Subpass { render_pass, .. } => {
                ensure!(*render_pass != vk::RenderPass::null(), Invalid, "the target's render pass is null");
            }
            Self::Dynamic { color_formats, depth_format, stencil_format } => {
                for &format in [depth_format, stencil_format] {
                    let is_supported = format == vk::Format::UNDEFINED
                        || context.supports(format, vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT);
                    ensure!(
                        is_supported,
                        Unsupported,
                        "this device has no depth or stencil attachment of {format:?}"
                    );
                }
                for index in options.attachments.list_indices() {
                    let format = color_formats[index as usize];
                    let supports_blending =
                        context.supports(format, vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND);
                    ensure!(supports_blending, Unsupported, "this device cannot blend into {format:?}");
                }
                ensure!(
                    options.stencil.is_none() || *stencil_format != vk::Format::UNDEFINED,
                    Invalid,
                    "the target has a stencil test, but its `stencil_format` is UNDEFINED"
                );
                ensure!(
                    count > 0 || [depth_format, stencil_format] != [&vk::Format::UNDEFINED; 2],
                    Invalid,
                    "the target has no colour, depth or stencil attachment"
                );
            }
        }
        Ok(())
    }
}

impl PassLayout {
    /// Fails if `desc` is invalid or the device does not support it.
    pub fn from_desc(context: &Context, desc: &TargetDesc, mut options: TargetOptions) -> Result<Self> {
        let &TargetDesc { ref pass, encoding, samples, depth, front_face, .. } = desc;
        if pass.color_attachment_count() == 0 && options.attachments == Attachments::default() {
            options.attachments = Attachments::NONE;
        }
        pass.validate(context, &options)?;
        let sample_count = samples.as_raw();
        ensure!(
            sample_count.is_power_of_two()
                && context.limits.framebuffer_color_sample_counts.contains(samples),
            Unsupported,
            "this device cannot draw with {sample_count} samples"
        );
        ensure!(
            [vk::FrontFace::CLOCKWISE, vk::FrontFace::COUNTER_CLOCKWISE].contains(&front_face),
            Invalid,
            "`front_face` is {}; expected CLOCKWISE or COUNTER_CLOCKWISE",
            front_face.as_raw()
        );
        Ok(Self { pass: pass.clone(), encoding, samples, depth, front_face, options })
    }
}
