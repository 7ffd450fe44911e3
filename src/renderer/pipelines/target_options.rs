//! What a target writes besides one colour, and its stencil and depth bias state.

use ash::vk;

use crate::error::{Result, ensure};
use crate::material::Blend;
use crate::material::definition::combine_options;
use crate::shader_constants::passes::output_layout as glsl;

/// The properties of a target beyond its [`TargetDesc`](crate::renderer::TargetDesc). Fill the fields that
/// you do not set with `..TargetOptions::default()`, since releases may add some.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TargetOptions {
    /// The attachment of each output.
    pub attachments: Attachments,
    /// How the normal attachment stores a normal.
    pub normal_encoding: NormalEncoding,
    /// The stencil test of every draw.
    pub stencil: Option<Stencil>,
    /// The depth bias of every draw.
    pub depth_bias: DepthBias,
    /// The view mask of a multiview pass, or 0.
    pub view_mask: u32,
}

/// The index of the colour attachment that gets each output. By default, attachment 0 gets the colour.
///
/// A pass with attachments that are not named here needs `independentBlend`, unless none is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attachments {
    /// The shaded colour, in the target's encoding.
    pub color: Option<u32>,
    /// The diffuse colour, in the renderer's colour space. For an unlit kind it is black if there is an
    /// `emission` attachment, and otherwise the material's colour.
    pub albedo: Option<u32>,
    /// The unit normal in the world, in red, green and blue.
    pub normal: Option<u32>,
    /// GGX alpha, in red; or in alpha, if this is the attachment of `normal`.
    pub roughness: Option<u32>,
    /// The emitted light, in the renderer's colour space. For an unlit kind it is the material's colour.
    pub emission: Option<u32>,
    /// In red and green, the current minus the previous position of what a pixel shows, in fractions of the
    /// viewport along the framebuffer's x and y. It holds the motion of the camera, the object and the flow.
    pub motion: Option<u32>,
}

/// How a normal's components are stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NormalEncoding {
    /// From -1 to 1, for float and SNORM formats.
    #[default]
    Signed,
    /// From 0 to 1, for UNORM formats.
    Unsigned,
}

/// The stencil state of front and back faces. A mirroring transform does not exchange the two.
#[derive(Debug, Clone, Copy)]
pub struct Stencil {
    /// For front faces.
    pub front: vk::StencilOpState,
    /// For back faces.
    pub back: vk::StencilOpState,
}

/// Vulkan's depth bias. Positive factors increase the stored depth.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DepthBias {
    /// `depthBiasConstantFactor`.
    pub constant: f32,
    /// `depthBiasSlopeFactor`.
    pub slope: f32,
}

impl Default for Attachments {
    fn default() -> Self {
        Self { color: Some(0), ..Self::NONE }
    }
}

impl Attachments {
    /// No colour output: the target writes only depth and stencil, and draws only opaque blends.
    pub const NONE: Self =
        Self { color: None, albedo: None, normal: None, roughness: None, emission: None, motion: None };

    /// Yields the name, the field of `OUTPUTS` and the attachment index of each output that is written.
    fn list_outputs(&self) -> impl Iterator<Item = (&'static str, u32, u32)> {
        let outputs = [
            ("color", glsl::OUTPUT_COLOR, self.color),
            ("albedo", glsl::OUTPUT_ALBEDO, self.albedo),
            ("normal", glsl::OUTPUT_NORMAL, self.normal),
            ("roughness", glsl::OUTPUT_ROUGHNESS, self.roughness),
            ("emission", glsl::OUTPUT_EMISSION, self.emission),
            ("motion", glsl::OUTPUT_MOTION, self.motion),
        ];
        outputs.into_iter().filter_map(|(name, field, index)| Some((name, field, index?)))
    }

    pub(crate) fn list_indices(&self) -> impl Iterator<Item = u32> {
        self.list_outputs().map(|(_, _, index)| index)
    }

    pub(crate) fn is_written(&self, index: u32) -> bool {
        self.list_indices().any(|written_index| written_index == index)
    }

    pub(crate) fn is_roughness_packed(&self) -> bool {
        self.roughness.is_some() && self.roughness == self.normal
    }

    fn validate(&self, attachment_count: usize) -> Result<()> {
        let index_limit = attachment_count.min((1 << glsl::OUTPUT_FIELD_WIDTH) - 1);
        for (name, field, index) in self.list_outputs() {
            ensure!(
                (index as usize) < index_limit,
                Invalid,
                "the `{name}` attachment is {index}; expected an index below {index_limit}"
            );
            for (other_name, other_field, other_index) in self.list_outputs() {
                let can_share = field == glsl::OUTPUT_NORMAL && other_field == glsl::OUTPUT_ROUGHNESS;
                ensure!(
                    other_field <= field || other_index != index || can_share,
                    Invalid,
                    "`{name}` and `{other_name}` are both attachment {index}; only normal and roughness can share one"
                );
            }
        }
        Ok(())
    }
}

impl Stencil {
    /// The same state for both faces.
    pub fn new(state: vk::StencilOpState) -> Self {
        Self { front: state, back: state }
    }

    /// The three operations, the comparison, the two masks and the reference of each face.
    fn to_words(self) -> [[u32; 7]; 2] {
        [self.front, self.back].map(|face| {
            [
                face.fail_op.as_raw() as u32,
                face.pass_op.as_raw() as u32,
                face.depth_fail_op.as_raw() as u32,
                face.compare_op.as_raw() as u32,
                face.compare_mask,
                face.write_mask,
                face.reference,
            ]
        })
    }

    fn validate(self) -> Result<()> {
        // VkStencilOp and VkCompareOp both have the values 0 to 7.
        for words in self.to_words() {
            for (name, value) in ["fail_op", "pass_op", "depth_fail_op", "compare_op"].into_iter().zip(words)
            {
                ensure!(value <= 7, Invalid, "the stencil's `{name}` is {}; expected 0 to 7", value as i32);
            }
        }
        Ok(())
    }
}

impl PartialEq for Stencil {
    fn eq(&self, other: &Self) -> bool {
        self.to_words() == other.to_words()
    }
}

impl TargetOptions {
    pub(crate) fn is_depth_only(&self) -> bool {
        self.attachments == Attachments::NONE
    }

    pub(super) fn validate(&self, attachment_count: usize) -> Result<()> {
        self.attachments.validate(attachment_count)?;
        if let Some(stencil) = self.stencil {
            stencil.validate()?;
        }
        let DepthBias { constant, slope } = self.depth_bias;
        ensure!(
            constant.is_finite() && slope.is_finite(),
            Invalid,
            "`depth_bias` must be finite; got constant {constant} and slope {slope}"
        );
        Ok(())
    }

    /// Returns the specialization constant `OUTPUTS`.
    pub(super) fn encode_outputs(&self, blend: Blend) -> u32 {
        let mut outputs = combine_options(&[
            (glsl::OUTPUTS_UNSIGNED_NORMALS, self.normal_encoding == NormalEncoding::Unsigned),
            (glsl::OUTPUTS_ARE_ADDED, blend == Blend::Additive),
            (glsl::OUTPUTS_ARE_MULTIPLIED, blend == Blend::Multiply),
        ]);
        for (_, field, index) in self.attachments.list_outputs() {
            outputs |= (index + 1) << (field * glsl::OUTPUT_FIELD_WIDTH);
        }
        outputs
    }
}
