//! A material's uniforms by name, for a shader in another engine that includes `evaluate.glsl`.

use glam::{DVec2, Vec2};

use super::preprocess::autocorrelation::SteadyStatistics;
use super::resources::textures::{TextureDesc, describe_pixels};
use crate::image::ColorSpace;
use crate::material::definition::ShadingContext;
use crate::material::effect_variant::{
    EffectUniforms, EffectVariant, ObjectEffectRecord, select_object_effect_bits,
};
use crate::material::{Material, ObjectEffects, Slot};
use crate::shader_block::{BlockMember, ShaderType, shader_block};
use crate::shader_constants::flowmat::effects::{FLOWMAT_EFFECT_DISSOLVE, FLOWMAT_EFFECT_OBJECT_DISSOLVE};

shader_block! {
    /// `FlowmatControls` in shaders/flowmat/evaluate.glsl, which is matched by name and not by offset.
    struct Controls {
        statistics: SteadyStatistics,
        effects: EffectUniforms,
        object: ObjectEffectRecord,
        tiling: Vec2,
        offset: Vec2,
        clock_rates: Vec2,
        start_phases: Vec2,
        scroll_rate: Vec2,
        options: u32,
        effect_bits: u32,
        uv_sources: u32,
        _padding: [f32; 2],
        _last_padding: f32,
    }
}

/// The value of a scalar or a vector.
#[derive(Debug, Clone, PartialEq)]
pub enum ShaderData {
    /// One to four components.
    Floats(Vec<f32>),
    /// A `uint`.
    Bits(u32),
}

/// One member of a struct such as `FlowmatFlowMaterial`.
#[derive(Debug, Clone, PartialEq)]
pub struct ShaderValue {
    /// The field names, as in `parameters.flow.reach`.
    pub path: String,
    /// Its value.
    pub data: ShaderData,
}

/// What a material gives its struct in `evaluate.glsl`. It needs no device.
#[derive(Debug, Clone)]
pub struct ShaderValues {
    /// The rates of the two clocks in cycles a second, for wrapping time in double precision.
    pub clock_rates: [f64; 2],
    /// The two clocks at time zero.
    pub start_phases: [f64; 2],
    controls: Controls,
    parameters: Vec<ShaderValue>,
}

impl ShaderValues {
    /// For `material` with `textures` in its slots, filtered with at most `anisotropy`.
    pub fn new(
        material: &Material,
        textures: &[(Slot, TextureDesc)],
        color_space: ColorSpace,
        anisotropy: f32,
    ) -> Self {
        let find_texture = |slot| {
            let (_, desc) = textures
                .iter()
                .find(|(filled_slot, _)| *filled_slot == slot && material.slots().contains(&slot))?;
            Some(describe_pixels(desc.pixels.view(), desc.srgb, color_space))
        };
        let context = ShadingContext { color_space, anisotropy, find_texture: &find_texture };
        let definition = material.kind.definition();
        let variant = EffectVariant::new(material, context, 0);
        let clock_rates = definition.get_clock_rates();
        let start_phases = definition.get_start_phases();
        let controls = Controls {
            effects: EffectUniforms::new(material, color_space),
            object: ObjectEffectRecord::NEUTRAL,
            tiling: material.surface.tiling,
            offset: material.surface.offset,
            clock_rates: DVec2::from(clock_rates).as_vec2(),
            start_phases: DVec2::from(start_phases).as_vec2(),
            scroll_rate: material.surface.effects.scroll.as_vec2(),
            options: definition.select_variant(context),
            effect_bits: variant.bits,
            uv_sources: variant.uv_sources,
            ..Controls::default()
        };
        let members = material.kind.list_uniform_members("parameters", 0);
        let parameters = read_members(members, &material.kind.encode_uniforms(context));
        Self { clock_rates, start_phases, controls, parameters }
    }

    /// Sets the effect controls of the object that is drawn.
    pub fn set_object_effects(&mut self, effects: &ObjectEffects, color_space: ColorSpace) {
        self.controls.object = ObjectEffectRecord::new(effects, color_space);
        self.controls.effect_bits |= select_object_effect_bits(effects);
    }

    /// Sets the statistics that go with the material's steady table.
    pub fn set_statistics(&mut self, statistics: SteadyStatistics) {
        self.controls.statistics = statistics;
    }

    /// Whether a dissolve removes pixels.
    pub fn is_dissolved(&self) -> bool {
        self.controls.effect_bits & (FLOWMAT_EFFECT_DISSOLVE | FLOWMAT_EFFECT_OBJECT_DISSOLVE) != 0
    }

    /// Lists every member: the kind's parameters, then the controls.
    pub fn list_values(&self) -> Vec<ShaderValue> {
        let controls =
            read_members(Controls::list_members("controls", 0), bytemuck::bytes_of(&self.controls));
        [self.parameters.clone(), controls].concat()
    }
}

fn read_members(members: Vec<BlockMember>, block: &[u8]) -> Vec<ShaderValue> {
    let mut values = Vec::new();
    for member in members {
        let bytes = &block[member.offset..][..member.size];
        let data = match member.is_float {
            true => ShaderData::Floats(bytemuck::pod_collect_to_vec(bytes)),
            false => ShaderData::Bits(bytemuck::pod_read_unaligned(bytes)),
        };
        values.push(ShaderValue { path: member.path, data });
    }
    values
}
