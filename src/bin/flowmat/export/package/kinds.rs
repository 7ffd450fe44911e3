//! How each kind of material is called in `shaders/flowmat/evaluate.glsl`.

use flowmat::material::{Blend, Crossfade, Kind, Material, Slot, VertexColor};

/// What one texture parameter of a kind's function takes.
#[derive(Clone, Copy)]
pub enum TextureRole {
    /// White stands in for an empty slot.
    Required(Slot),
    /// The shader reads it only if the slot is filled.
    Optional(Slot),
    FlowMap,
    /// The main slot of a river that emits light.
    Emission,
    PackedRipples,
    SteadyTable,
}

pub struct KindInterface {
    pub function_name: &'static str,
    /// The struct of `controls` and `parameters`.
    pub struct_name: &'static str,
    /// In the order of the function's parameters, each with the name of the node's input.
    pub textures: &'static [(&'static str, TextureRole)],
    /// The engine lights it.
    pub is_lit: bool,
}

const MAIN: (&str, TextureRole) = ("main", TextureRole::Required(Slot::Main));
const FLOW: (&str, TextureRole) = ("flow", TextureRole::FlowMap);
const TABLE: (&str, TextureRole) = ("table", TextureRole::SteadyTable);
const MASK: (&str, TextureRole) = ("mask", TextureRole::Optional(Slot::Mask));
const DISSOLVE: (&str, TextureRole) = ("dissolve", TextureRole::Optional(Slot::DissolveNoise));

/// Returns `None` for land and props, which an engine has materials of its own for.
pub fn find_interface(material: &Material) -> Option<&'static KindInterface> {
    let is_spray =
        material.surface.blend != Blend::Opaque || material.surface.effects.scroll != glam::DVec2::ZERO;
    Some(match material.kind {
        Kind::Lit(_) if is_spray => &KindInterface {
            function_name: "flowmat_evaluate_lit",
            struct_name: "FlowmatLitMaterial",
            textures: &[MAIN, MASK, DISSOLVE],
            is_lit: true,
        },
        Kind::Texture(_) => &KindInterface {
            function_name: "flowmat_evaluate_texture",
            struct_name: "FlowmatTextureMaterial",
            textures: &[MAIN, MASK, DISSOLVE],
            is_lit: false,
        },
        Kind::Flow(_) => &KindInterface {
            function_name: "flowmat_evaluate_flow",
            struct_name: "FlowmatFlowMaterial",
            textures: &[MAIN, FLOW, ("noise", TextureRole::Optional(Slot::Noise)), TABLE, MASK, DISSOLVE],
            is_lit: false,
        },
        Kind::Water(_) => &KindInterface {
            function_name: "flowmat_evaluate_water",
            struct_name: "FlowmatWaterMaterial",
            textures: &[MAIN, ("noise", TextureRole::Required(Slot::Noise)), MASK, DISSOLVE],
            is_lit: false,
        },
        Kind::River(_) => &KindInterface {
            function_name: "flowmat_evaluate_river",
            struct_name: "FlowmatRiverMaterial",
            textures: &[
                ("ripples", TextureRole::PackedRipples),
                FLOW,
                TABLE,
                ("depth", TextureRole::Optional(Slot::Depth)),
                ("main", TextureRole::Emission),
                MASK,
                DISSOLVE,
            ],
            is_lit: true,
        },
        _ => return None,
    })
}

pub fn is_steady(material: &Material) -> bool {
    material.flow().is_some_and(|flow| flow.crossfade == Crossfade::Steady)
}

pub fn is_emissive(material: &Material) -> bool {
    matches!(&material.kind, Kind::River(river) if river.emission.truncate() * river.emission_strength != glam::Vec3::ZERO)
}

pub fn has_vertex_flow(material: &Material) -> bool {
    material.surface.effects.vertex_color == VertexColor::Flow
}
