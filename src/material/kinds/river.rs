//! The `river` kind.

use glam::{Vec2, Vec3, Vec4, vec4};

use super::flow::FlowUniforms;
use crate::material::definition::{
    AutocorrelationSource, ChannelPacking, EmbeddedTexture, KindDeclaration, KindDefinition, Preprocessing,
    Refraction, ShadingContext, TextureSource, VertexAttributes, combine_options,
};
use crate::material::environment::Environment;
use crate::material::flow::{Crossfade, Flow, FlowBlue};
use crate::material::slot::{Slot, declare_slots};
use crate::parameter::{choice, parameters};
use crate::shader_block::shader_block;
use crate::shader_constants::flowmat::flow::{FLOWMAT_DATA_CHANNELS, FLOWMAT_LINEAR_LIGHT};
use crate::shader_constants::flowmat::river_surface as glsl;
use crate::shader_constants::river::bed::CAUSTICS_SIDE;

choice! {
    /// Which way a normal map's green points.
    pub enum NormalY {
        /// Towards the top of the image, as in OpenGL, Blender and Unity.
        Up = "up",
        /// Towards the bottom of the image, as in DirectX and Unreal.
        Down = "down",
    }
}

parameters! {
    /// Lit water or lava. Every slot but `flow` is optional.
    pub struct River {
        /// What a little water tints its bed with.
        shallow_color: Vec4 = vec4(0.42, 0.78, 0.74, 1.0), group "Color";
        /// The colour of water that hides its bed.
        deep_color: Vec4 = vec4(0.0, 0.22, 0.33, 1.0), group "Color";
        /// The thickness, in world units, at which half of the bed shows. At 0 the scene is not read.
        clarity: f32 = 0.3, usually 0.0..=3.0, unit "m", group "Transparency";
        /// How far ripples displace the bed, as a share of its depth.
        refraction: f32 = 0.5, usually 0.0..=2.0, group "Transparency";
        /// The depth, in world units, over which the water fades in at the shore.
        shore: f32 = 0.04, usually 0.0..=0.5, unit "m", label "Shore depth", group "Transparency";
        /// Whether it reads a copy of the scene. Without one, the depth slot and an alpha blend make it translucent.
        backdrop: bool = true, label "Read the scene", group "Transparency";
        /// How strongly the ripples focus sunlight on the bed.
        caustics: f32 = 0.7, usually 0.0..=2.0, group "Transparency";
        /// How far above the water the bank is dark and wet, in world units.
        wet_height: f32 = 0.08, usually 0.0..=0.5, unit "m", label "Wet bank", group "Transparency";
        /// How steep the ripples are.
        ripples: f32 = 0.7, usually 0.0..=2.0, label "Steepness", group "Ripples";
        /// The weight of the fine ripples beside the coarse ones.
        detail: f32 = 0.6, usually 0.0..=2.0, group "Ripples";
        /// How many times the fine ripples repeat across the coarse ones. It is rounded.
        detail_tiling: f32 = 3.0, usually 1.0..=8.0, group "Ripples";
        /// How many times longer directional ripples and foam are along the current than across it.
        ripple_stretch: f32 = 1.5, usually 0.5..=4.0, label "Stretch", group "Ripples";
        /// The height of standing waves in fast water, in world units. They displace a mesh that is fine enough.
        wave_height: f32 = 0.04, usually 0.0..=0.3, unit "m", group "Ripples";
        /// How far water that runs steeply downhill turns into a streaked, foaming sheet.
        falls: f32 = 1.0, usually 0.0..=1.0, label "Waterfalls", group "Ripples";
        /// Which way the normal map's green points.
        normal_y: NormalY = NormalY::Up, label "Normal map green", group "Ripples";
        /// The length of flow vector that counts as fast, for ripples, foam and heat.
        fast: f32 = 1.0, usually 0.05..=1.5, label "Fast flow", group "Ripples";
        /// How wide highlights are, and how blurred and dim the reflection is.
        roughness: f32 = 0.06, usually 0.02..=1.0, group "Reflection";
        /// The share of the sky that is reflected straight up. Real water has 0.02.
        reflectance: f32 = 0.03, usually 0.0..=0.5, group "Reflection";
        /// The weight of the scene in the reflection. At 0 only the sky is reflected.
        scene_reflection: f32 = 1.0, usually 0.0..=1.0, group "Reflection";
        /// How much foam there is.
        foam_amount: f32 = 1.0, usually 0.0..=3.0, group "Foam";
        /// The foam's colour.
        foam_color: Vec4 = vec4(0.95, 0.98, 1.0, 1.0), group "Foam";
        /// Multiplies the main texture, or the built-in cracks, to give the emitted light.
        emission: Vec4 = Vec4::W, group "Emission";
        /// Multiplies `emission`.
        emission_strength: f32 = 1.0, usually 0.0..=20.0, group "Emission";
        /// Towards the sun, in the world. All zeros take the view's.
        sun_direction: Vec3 = Vec3::ZERO, usually -1.0..=1.0, group "Lighting";
        /// The colour of sunlight. All zeros, alpha included, take the view's.
        sun_color: Vec4 = Vec4::ZERO, group "Lighting";
        /// The sky overhead. All zeros, alpha included, take the view's.
        sky_color: Vec4 = Vec4::ZERO, group "Lighting";
        /// The sky at the horizon. All zeros, alpha included, take the view's.
        horizon_color: Vec4 = Vec4::ZERO, group "Lighting";
        ..
        /// How it moves. In scene files its keys stand beside the river's own.
        flow: Flow = Flow {
            speed: 0.6,
            strength: 0.08,
            main_tiling: Vec2::splat(2.0),
            crossfade: Crossfade::Steady,
            centered: true,
            direction_count: 16.0,
            ..Flow::default()
        };
    }
}

declare_slots! {
    /// A river's ripples: a normal map.
    Normal { name: "normal", is_color: false, sort_key: 3 }
    /// A river's foam, which appears first where this is bright.
    Foam { name: "foam", is_color: false, sort_key: 4 }
    /// A river's depth in world units, in red, where the flow map is read. It has no water where this is not positive.
    Depth { name: "depth", is_color: false, sort_key: 5 }
}

pub const DECLARATION: KindDeclaration = KindDeclaration {
    slots: &[Slot::Flow, Slot::Normal, Slot::Foam, Slot::Main, Slot::Depth],
    textures: &[
        TextureSource::Packed,
        TextureSource::UnwarpedSlot(Slot::Flow),
        TextureSource::SteadyTable,
        TextureSource::Slot(Slot::Depth),
        TextureSource::Slot(Slot::Main),
        TextureSource::Embedded,
    ],
    attributes: VertexAttributes { normal: true, ..VertexAttributes::NONE },
    is_lit: true,
    ..KindDeclaration::DEFAULT
};

/// Ripples in red and green, foam in blue and heat in alpha.
static DEFAULT_PATTERNS: EmbeddedTexture = EmbeddedTexture {
    name: "flowmat river defaults",
    side: 512,
    bytes: include_bytes!("../../../assets/river.rgba"),
};

static CAUSTICS: EmbeddedTexture = EmbeddedTexture {
    name: "flowmat caustics",
    side: CAUSTICS_SIDE,
    bytes: include_bytes!("../../../assets/river-caustics.rgba"),
};

shader_block! {
    /// `FlowmatRiver` in shaders/flowmat/river_surface.glsl.
    pub struct RiverUniforms {
        flow: FlowUniforms,
        shallow_color: Vec3,
        ripples: f32,
        deep_color: Vec3,
        roughness: f32,
        sun_color: Vec3,
        foam_amount: f32,
        sun_direction: Vec3,
        extinction: f32,
        sky_color: Vec3,
        refraction: f32,
        horizon_color: Vec3,
        inverse_shore_depth: f32,
        foam_color: Vec3,
        reflectance: f32,
        emission: Vec3,
        inverse_reference_speed: f32,
        caustics: f32,
        wave_height: f32,
        wet_height: f32,
        scene_reflection: f32,
        falls: f32,
        ripple_stretch: f32,
        _padding: Vec2,
    }
}

impl River {
    /// Water without ripples is a mirror, however fast it is.
    fn has_waves(&self) -> bool {
        self.wave_height > 0.0 && self.ripples != 0.0
    }
}

impl KindDefinition for River {
    type Uniforms = RiverUniforms;

    fn create_uniforms(&self, context: ShadingContext) -> RiverUniforms {
        let decode_color = |color| context.color_space.decode(color).truncate();
        let invert = |value: f32| 1.0 / value.max(1e-6);
        // Shaders without a view use the default daylight where the river has no light of its own.
        let daylight = Environment::default();
        let select_color = |own, default| decode_color(if own == Vec4::ZERO { default } else { own });
        RiverUniforms {
            flow: self.flow.create_uniforms(context),
            shallow_color: decode_color(self.shallow_color),
            ripples: self.ripples,
            deep_color: decode_color(self.deep_color),
            roughness: self.roughness.clamp(0.02, 1.0),
            sun_color: select_color(self.sun_color, daylight.sun_color),
            foam_amount: self.foam_amount.max(0.0),
            sun_direction: self.sun_direction.normalize_or(daylight.sun_direction.normalize()),
            extinction: invert(self.clarity),
            sky_color: select_color(self.sky_color, daylight.sky_color),
            refraction: self.refraction,
            horizon_color: select_color(self.horizon_color, daylight.horizon_color),
            inverse_shore_depth: invert(self.shore),
            foam_color: decode_color(self.foam_color),
            reflectance: self.reflectance.clamp(0.0, 1.0),
            emission: decode_color(self.emission) * self.emission_strength,
            inverse_reference_speed: invert(self.fast),
            caustics: self.caustics.max(0.0),
            wave_height: self.wave_height.max(0.0),
            wet_height: self.wet_height.max(0.0),
            scene_reflection: self.scene_reflection.clamp(0.0, 1.0),
            falls: self.falls.clamp(0.0, 1.0),
            ripple_stretch: self.ripple_stretch.max(0.01),
            _padding: Vec2::ZERO,
        }
    }

    fn select_variant(&self, context: ShadingContext) -> u32 {
        // These two bits describe the main texture, and the river cross-fades the packed one.
        let flow_options =
            self.flow.select_variant(context) & !(FLOWMAT_LINEAR_LIGHT | FLOWMAT_DATA_CHANNELS);
        let has_texture = |slot| (context.find_texture)(slot).is_some();
        let is_emissive = self.emission.truncate() * self.emission_strength != Vec3::ZERO;
        let river_options = combine_options(&[
            (glsl::FLOWMAT_BLUE_IS_FOAM, self.flow.flow_blue == FlowBlue::Foam),
            (glsl::FLOWMAT_EMISSION, is_emissive),
            (glsl::FLOWMAT_EMISSION_TEXTURE, is_emissive && has_texture(Slot::Main)),
            (glsl::FLOWMAT_DEPTH_MAP, has_texture(Slot::Depth)),
            (glsl::FLOWMAT_FALLS, self.falls > 0.0),
            (glsl::FLOWMAT_STANDING_WAVES, self.has_waves()),
            (glsl::FLOWMAT_CAUSTICS, self.caustics > 0.0),
            (glsl::FLOWMAT_WET_BANKS, self.wet_height > 0.0),
            (glsl::FLOWMAT_SCENE_REFLECTION, self.scene_reflection > 0.0),
            (glsl::FLOWMAT_ISOTROPIC, context.anisotropy <= 1.0),
            (glsl::FLOWMAT_STANDARD_FLOW, self.flow.centered && self.flow.flow_midpoint == 0.5),
            (glsl::FLOWMAT_OWN_SUN_DIRECTION, self.sun_direction != Vec3::ZERO),
            (glsl::FLOWMAT_OWN_SUN_COLOR, self.sun_color != Vec4::ZERO),
            (glsl::FLOWMAT_OWN_SKY_COLOR, self.sky_color != Vec4::ZERO),
            (glsl::FLOWMAT_OWN_HORIZON_COLOR, self.horizon_color != Vec4::ZERO),
        ]);
        flow_options | river_options
    }

    fn get_preprocessing(&self) -> Preprocessing {
        let packing = ChannelPacking {
            slots: [Slot::Normal, Slot::Foam, Slot::Main],
            fallback: &DEFAULT_PATTERNS,
            detail: self.detail,
            detail_tiling: self.detail_tiling.round().max(1.0),
            is_green_down: self.normal_y == NormalY::Down,
        };
        Preprocessing {
            packing: Some(packing),
            autocorrelation: Some(AutocorrelationSource::PackedSlopes),
            embedded: Some(&CAUSTICS),
        }
    }

    fn reads_backdrop(&self) -> bool {
        self.backdrop && self.clarity > 0.0
    }

    fn get_refraction(&self) -> Option<Refraction> {
        (self.clarity > 0.0).then_some(Refraction { has_wet_banks: self.wet_height > 0.0 })
    }

    fn get_max_displacement(&self) -> f32 {
        self.wave_height.max(0.0) + self.wet_height.max(0.0)
    }

    fn flow(&self) -> Option<&Flow> {
        Some(&self.flow)
    }

    fn flow_mut(&mut self) -> Option<&mut Flow> {
        Some(&mut self.flow)
    }
}
