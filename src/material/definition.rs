//! What a material kind declares to the renderer: its slots, textures, variants and preprocessing.

use super::flow::Flow;
use super::slot::Slot;
use super::surface::Blend;
use crate::image::ColorSpace;
use crate::parameter::Parameters;
use crate::shader_block::ShaderType;

/// The properties of a kind that no parameter changes.
pub struct KindDeclaration {
    /// The slots that users can fill.
    pub slots: &'static [Slot],
    /// The source of each `MATERIAL_TEXTURE(index)` in the kind's GLSL.
    pub textures: &'static [TextureSource],
    pub attributes: VertexAttributes,
    /// Its GLSL defines `MATERIAL_LIT`.
    pub is_lit: bool,
    pub default_blend: Blend,
    pub is_double_sided_by_default: bool,
}

impl KindDeclaration {
    /// An opaque, single-sided kind without textures or optional attributes.
    pub const DEFAULT: Self = Self {
        slots: &[],
        textures: &[],
        attributes: VertexAttributes::NONE,
        is_lit: false,
        default_blend: Blend::Opaque,
        is_double_sided_by_default: false,
    };
}

/// What is bound to one sampler of a kind's shader.
#[derive(Debug, Clone, Copy)]
pub enum TextureSource {
    /// `<slot>_texture`, sampled at arbitrary coordinates.
    Slot(Slot),
    /// `<slot>_texture`, sampled at the material's uv plus a constant, so that its mip level is predictable.
    UnwarpedSlot(Slot),
    /// `packed_texture`, the result of `Preprocessing::packing`.
    Packed,
    /// `steady_table`, the result of `Preprocessing::autocorrelation`.
    SteadyTable,
    /// `embedded_texture`, which `Preprocessing::embedded` names.
    Embedded,
}

/// A set of the vertex attributes besides position and uv.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexAttributes {
    pub normal: bool,
    pub color: bool,
    pub second_uv: bool,
}

impl VertexAttributes {
    pub const NONE: Self = Self { normal: false, color: false, second_uv: false };
}

/// The properties of a texture that a variant or a uniform can depend on.
#[derive(Debug, Clone, Copy)]
pub struct TextureProperties {
    /// It has 8 bits a channel or fewer.
    pub is_coarse: bool,
    /// It is known to hold independent numbers, as opposed to colours.
    pub is_data: bool,
    /// Its format is normalised from -1 to 1.
    pub is_signed: bool,
}

/// What a material's shader depends on besides its parameters.
#[derive(Clone, Copy)]
pub struct ShadingContext<'a> {
    pub color_space: ColorSpace,
    pub anisotropy: f32,
    /// Returns `None` for a slot that is empty, or that the kind does not declare.
    pub find_texture: &'a dyn Fn(Slot) -> Option<TextureProperties>,
}

/// The textures that compute shaders derive for a material.
#[derive(Default)]
pub struct Preprocessing {
    pub packing: Option<ChannelPacking>,
    pub autocorrelation: Option<AutocorrelationSource>,
    pub embedded: Option<&'static EmbeddedTexture>,
}

/// Packs a normal map at two scales into red and green, and the brightness of two masks into blue and alpha.
#[derive(Clone, Copy)]
pub struct ChannelPacking {
    /// The normal map, the blue mask and the alpha mask.
    pub slots: [Slot; 3],
    /// Supplies the same channels for each empty slot.
    pub fallback: &'static EmbeddedTexture,
    /// The weight of the fine scale relative to the coarse one.
    pub detail: f32,
    /// The repeats of the fine scale across the coarse one; a whole number.
    pub detail_tiling: f32,
    /// The green of a normal map in the slot points down.
    pub is_green_down: bool,
}

/// A square RGBA8 texture in the executable.
pub struct EmbeddedTexture {
    /// Unique among embedded textures.
    pub name: &'static str,
    pub side: u32,
    pub bytes: &'static [u8],
}

/// The signal whose autocorrelation the steady table holds.
#[derive(Clone, Copy)]
pub enum AutocorrelationSource {
    /// The perceived brightness of the texture in a slot.
    Brightness(Slot),
    /// Red and green of the packed texture.
    PackedSlopes,
}

/// Describes a surface that has a transparent medium under it. Its GLSL implements the stages of passes/view.glsl.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Refraction {
    /// It darkens the scene just above it.
    pub has_wet_banks: bool,
}

/// The properties of a kind that follow from its parameters.
pub trait KindDefinition: Parameters {
    /// Mirrors `MATERIAL_PARAMETERS` in the kind's GLSL.
    type Uniforms: ShaderType
    where
        Self: Sized;

    fn create_uniforms(&self, context: ShadingContext) -> Self::Uniforms
    where
        Self: Sized;

    /// Returns the specialization constant `OPTIONS`. Each value has pipelines of its own.
    fn select_variant(&self, _context: ShadingContext) -> u32 {
        0
    }

    fn get_preprocessing(&self) -> Preprocessing {
        Preprocessing::default()
    }

    /// The farthest that `displace_vertex` moves a vertex, in world units. Culling allows for it.
    fn get_max_displacement(&self) -> f32 {
        0.0
    }

    /// Whether the shading cache may evaluate its uv square once for many repeats. That requires a result
    /// that is periodic in uv, and independent of the view, the mip level and the vertex attributes.
    fn is_tileable(&self) -> bool {
        false
    }

    /// Whether it samples the opaque scene, where a target has a backdrop.
    fn reads_backdrop(&self) -> bool {
        false
    }

    fn get_refraction(&self) -> Option<Refraction> {
        None
    }

    /// Its flow map parameters, if it has a flow map.
    fn flow(&self) -> Option<&Flow> {
        None
    }

    fn flow_mut(&mut self) -> Option<&mut Flow> {
        None
    }

    /// The rates of the kind's two clocks, in cycles a second.
    fn get_clock_rates(&self) -> [f64; 2] {
        [self.flow().map_or(0.0, |flow| flow.speed), 0.0]
    }

    /// The phases of the two clocks at time zero.
    fn get_start_phases(&self) -> [f64; 2] {
        [self.flow().map_or(0.0, |flow| flow.phase), 0.0]
    }

    /// The cycles by which one cycle of an object's phase advances each clock.
    fn get_clocks_per_phase(&self) -> [f32; 2] {
        [1.0, 0.0]
    }

    /// The frequencies, in hertz, at which the parts of its animation repeat.
    fn get_repeat_frequencies(&self) -> [f64; 2] {
        self.flow().map_or(self.get_clock_rates(), |flow| [flow.speed / flow.get_cycles_per_repeat(), 0.0])
    }

    /// Changes its speeds by the least that makes the animation repeat after `seconds`.
    fn close_loop(&mut self, seconds: f64) {
        if let Some(flow) = self.flow_mut() {
            let speed_step = flow.get_cycles_per_repeat() / seconds;
            flow.speed = round_to_nonzero(flow.speed / speed_step) * speed_step;
        }
    }
}

/// Rounds to the nearest whole number, but only zero to zero.
pub fn round_to_nonzero(count: f64) -> f64 {
    if count == 0.0 { 0.0 } else { count.abs().round().max(1.0).copysign(count) }
}

/// Returns the union of the bits whose condition holds.
pub fn combine_options(conditional_bits: &[(u32, bool)]) -> u32 {
    conditional_bits.iter().fold(0, |options, &(bit, is_set)| if is_set { options | bit } else { options })
}
