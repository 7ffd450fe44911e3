//! The inputs and outputs of a material's node, which both its shader and its import steps list.

use flowmat::material::SlotUv;

use super::groups::{MeshAttributes, list_uv_sources};
use super::model::PackagedMaterial;

/// A value that flows into or out of a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Uv,
    Time,
    SecondUv,
    VertexColor,
    Position,
    Normal,
    Thickness,
    Color,
    Alpha,
    WorldNormal,
    Roughness,
    Smoothness,
    Emission,
}

impl Port {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uv => "UV",
            Self::Time => "Time",
            Self::SecondUv => "SecondUV",
            Self::VertexColor => "VertexColor",
            Self::Position => "Position",
            Self::Normal => "Normal",
            Self::Thickness => "Thickness",
            Self::Color => "Color",
            Self::Alpha => "Alpha",
            Self::WorldNormal => "WorldNormal",
            Self::Roughness => "Roughness",
            Self::Smoothness => "Smoothness",
            Self::Emission => "Emission",
        }
    }

    pub fn component_count(self) -> usize {
        match self {
            Self::Time | Self::Thickness | Self::Alpha | Self::Roughness | Self::Smoothness => 1,
            Self::Uv | Self::SecondUv => 2,
            Self::Position | Self::Normal | Self::Color | Self::WorldNormal | Self::Emission => 3,
            Self::VertexColor => 4,
        }
    }
}

/// The inputs other than textures.
pub fn list_inputs(packaged: &PackagedMaterial) -> Vec<Port> {
    let effects = &packaged.material.surface.effects;
    let attributes = MeshAttributes::from_effects(effects);
    let has_world_uvs =
        list_uv_sources(effects).iter().any(|source| matches!(source, SlotUv::World | SlotUv::Box));
    let needs_geometry = packaged.interface.is_lit || has_world_uvs;
    let candidates = [
        (Port::Uv, true),
        (Port::Time, true),
        (Port::SecondUv, attributes.has_second_uvs),
        (Port::VertexColor, attributes.has_colors),
        (Port::Position, needs_geometry),
        (Port::Normal, needs_geometry),
        (Port::Thickness, packaged.material.has_soft_edge()),
    ];
    candidates.into_iter().filter_map(|(port, is_needed)| is_needed.then_some(port)).collect()
}

/// `gloss_port` is the engine's choice of roughness or smoothness.
pub fn list_outputs(packaged: &PackagedMaterial, gloss_port: Port) -> Vec<Port> {
    let mut outputs = vec![Port::Color, Port::Alpha];
    if packaged.interface.is_lit {
        outputs.extend([Port::WorldNormal, gloss_port, Port::Emission]);
    }
    outputs
}

/// The name of a texture's port, such as `FlowTexture`.
pub fn format_texture_port(input_name: &str) -> String {
    let (initial, rest) = input_name.split_at(1);
    format!("{}{rest}Texture", initial.to_ascii_uppercase())
}
