//! The extra draws of a mesh that a refractive surface needs, and their fixed-function state.

use std::ffi::CStr;

use ash::vk::{self, BlendFactor, CompareOp, CullModeFlags};

use crate::shader_constants::passes::view as glsl;

/// What one draw of a batch contributes. Stages are recorded in this order, but for opaque back faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// The distance, extinction and opacity of refractive surfaces, into the refraction layer.
    Layer,
    /// The medium around a camera under the surface. The point above the camera is magnified to fill the viewport,
    /// so nothing is drawn unless there is one.
    Volume,
    /// Darkens the scene just above the surface.
    Banks,
    /// The depth of the nearest refractive surface, for `Hidden`.
    Depth,
    /// Refractive surfaces behind the nearest, which is then blended over them.
    Hidden,
    /// The two sides of a refractive surface, so that the front does not pay for the underside's shader.
    BackFaces,
    FrontFaces,
    /// The only stage of most batches.
    Surface,
    /// The part of a transparent surface that lies behind a refractive one, dimmed by the refraction layer.
    Submerged,
}

/// The state that a stage may override.
pub struct RasterState<'a> {
    pub cull_mode: CullModeFlags,
    pub depth: vk::PipelineDepthStencilStateCreateInfo<'a>,
    pub attachments: Vec<vk::PipelineColorBlendAttachmentState>,
}

impl Stage {
    pub fn get_label(self) -> &'static CStr {
        match self {
            Self::Layer => c"refraction layer",
            Self::Volume => c"underwater volume",
            Self::Banks => c"wet banks",
            Self::Depth => c"refractive depth",
            Self::Hidden => c"behind a sheet",
            Self::BackFaces => c"back faces",
            Self::FrontFaces => c"front faces",
            Self::Surface => c"surface",
            Self::Submerged => c"submerged",
        }
    }

    /// Its field of the specialization constant `VIEW_OPTIONS`.
    pub fn get_options(self) -> u32 {
        let value = match self {
            Self::Layer => glsl::STAGE_LAYER,
            Self::Volume => glsl::STAGE_VOLUME,
            Self::Banks => glsl::STAGE_BANKS,
            Self::Depth => glsl::STAGE_DEPTH,
            Self::Hidden => glsl::STAGE_HIDDEN,
            Self::BackFaces => glsl::STAGE_BACK_FACES,
            Self::FrontFaces => glsl::STAGE_FRONT_FACES,
            Self::Surface => glsl::STAGE_SURFACE,
            Self::Submerged => glsl::STAGE_SUBMERGED,
        };
        value << glsl::STAGE_SHIFT
    }

    /// Whether it draws the nearest surface itself.
    pub fn is_surface(self) -> bool {
        matches!(self, Self::BackFaces | Self::FrontFaces | Self::Surface)
    }

    /// Whether it must leave a motion attachment as it is.
    pub fn is_overlay(self) -> bool {
        matches!(self, Self::Volume | Self::Banks)
    }

    /// Turns the state of a material's ordinary draw into this stage's.
    pub fn adjust_state(self, state: &mut RasterState, blends_sheets: bool) {
        if !self.is_surface() {
            state.depth.depth_write_enable &= vk::Bool32::from(self == Self::Depth);
            state.depth.front.write_mask = 0;
            state.depth.back.write_mask = 0;
        }
        match self {
            Self::Layer | Self::Volume => {
                state.cull_mode = CullModeFlags::NONE;
                state.depth.depth_test_enable = vk::FALSE;
            }
            Self::Banks | Self::FrontFaces => state.cull_mode = CullModeFlags::BACK,
            Self::BackFaces => state.cull_mode = CullModeFlags::FRONT,
            Self::Hidden | Self::Submerged => {
                let is_reversed = state.depth.depth_compare_op == CompareOp::GREATER_OR_EQUAL;
                state.depth.depth_compare_op = if is_reversed { CompareOp::LESS } else { CompareOp::GREATER };
            }
            Self::Depth | Self::Surface => {}
        }
        for attachment in &mut state.attachments {
            if self == Self::Depth {
                attachment.color_write_mask = vk::ColorComponentFlags::empty();
            } else if self == Self::Layer {
                // Red is the inverse of the distance, so the maxima are those of the nearest, most opaque surface.
                *attachment = attachment
                    .blend_enable(true)
                    .color_blend_op(vk::BlendOp::MAX)
                    .alpha_blend_op(vk::BlendOp::MAX);
            } else if (self.is_overlay() || blends_sheets) && !attachment.color_write_mask.is_empty() {
                *attachment = attachment
                    .blend_enable(true)
                    .src_color_blend_factor(BlendFactor::ONE)
                    .dst_color_blend_factor(BlendFactor::ONE_MINUS_SRC_ALPHA)
                    .src_alpha_blend_factor(BlendFactor::ONE)
                    .dst_alpha_blend_factor(BlendFactor::ONE_MINUS_SRC_ALPHA);
            }
        }
    }
}
