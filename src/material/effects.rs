//! The effect controls that every kind has, and those that can differ for each object.

use glam::{DVec2, Vec2, Vec4, vec4};

use crate::parameter::{choice, parameter_methods, parameters};

choice! {
    /// What a mesh's vertex colours do.
    pub enum VertexColor {
        /// Nothing.
        None = "none",
        /// They multiply the colour and alpha.
        Tint = "tint",
        /// They stand in for the flow map.
        Flow = "flow",
    }
}

choice! {
    /// The coordinates to which a material's `tiling` and `offset` apply.
    pub enum UvSource {
        /// The mesh's first uv.
        First = "first",
        /// The mesh's second uv, or its first if it has only one.
        Second = "second",
        /// The world position seen from above: u is X, and v is -Z.
        World = "world",
        /// The world position seen along the axis that is nearest to each face's normal.
        Box = "box",
    }
}

choice! {
    /// The coordinates at which one slot is read. Only `material` has the tiling and offset.
    pub enum SlotUv {
        /// The material's uv.
        Material = "material",
        /// The mesh's first uv.
        First = "first",
        /// The mesh's second uv, or its first if it has only one.
        Second = "second",
        /// The world position seen from above: u is X, and v is -Z.
        World = "world",
        /// The world position seen along the axis that is nearest to each face's normal.
        Box = "box",
    }
}

impl From<UvSource> for SlotUv {
    fn from(source: UvSource) -> Self {
        match source {
            UvSource::First => Self::First,
            UvSource::Second => Self::Second,
            UvSource::World => Self::World,
            UvSource::Box => Self::Box,
        }
    }
}

parameters! {
    /// The effect controls of a material. The defaults have no effect, and are compiled out.
    pub struct Effects {
        /// Multiplies the colour and alpha. It may exceed 1.
        tint: Vec4 = Vec4::ONE, group "Color";
        /// What the mesh's vertex colours do.
        vertex_color: VertexColor = VertexColor::None, group "Color";
        /// Multiplies alpha. It shows with every blend but opaque.
        opacity: f32 = 1.0, usually 0.0..=1.0, group "Transparency";
        /// The distance from the opaque scene over which alpha fades in.
        soft_edge: f32 = 0.0, usually 0.0..=2.0, unit "m", group "Transparency";
        /// Removes the surface where `dissolve_noise` is below this value.
        dissolve: f32 = 0.0, usually 0.0..=1.0, group "Transparency";
        /// The width of the glowing edge of a dissolve, in values of the noise.
        dissolve_edge: f32 = 0.0, usually 0.0..=0.5, group "Transparency";
        /// The colour of that edge. Its alpha is the edge's strength.
        dissolve_color: Vec4 = vec4(1.0, 0.6, 0.15, 1.0), group "Transparency";
        /// Added to the coordinates of the main texture each second.
        scroll: DVec2 = DVec2::ZERO, usually -2.0..=2.0, unit "tiles/s", group "Motion";
        /// The coordinates to which the tiling and offset apply.
        uv_source: UvSource = UvSource::First, label "UV source", group "Texture mapping";
        /// The coordinates of the main slot.
        main_uv: SlotUv = SlotUv::Material, label "Main UV", group "Texture mapping";
        /// The coordinates of the flow slot.
        flow_uv: SlotUv = SlotUv::Material, label "Flow UV", group "Texture mapping";
        /// The coordinates of the noise slot.
        noise_uv: SlotUv = SlotUv::Material, label "Noise UV", group "Texture mapping";
        /// The coordinates of the mask slot.
        mask_uv: SlotUv = SlotUv::Material, label "Mask UV", group "Texture mapping";
        /// The coordinates of the dissolve's noise.
        dissolve_uv: SlotUv = SlotUv::Material, label "Dissolve UV", group "Texture mapping";
        /// For pixel art: coordinates snap to this many cells across the uv square. 0 does not snap.
        pixel_grid: Vec2 = Vec2::ZERO, usually 0.0..=256.0, unit "cells", group "Texture mapping";
    }
}

parameters! {
    /// The effect controls of one object. Objects that differ in them still share an instanced draw.
    pub struct ObjectEffects {
        /// Multiplies the material's colour and alpha.
        tint: Vec4 = Vec4::ONE, group "Color";
        /// Multiplies the material's alpha.
        opacity: f32 = 1.0, usually 0.0..=1.0, group "Transparency";
        /// Added to the material's dissolve.
        dissolve: f32 = 0.0, usually 0.0..=1.0, group "Transparency";
        /// Advances the material's animation and scroll.
        phase: f32 = 0.0, usually 0.0..=1.0, unit "cycles", group "Motion";
    }
}

impl Effects {
    /// Whether the material's uv comes from the world, so that a mesh needs none.
    pub fn has_world_uvs(&self) -> bool {
        matches!(self.uv_source, UvSource::World | UvSource::Box)
    }
}

parameter_methods!(ObjectEffects);
