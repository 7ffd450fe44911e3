//! A scene as plain data. Of flowmat it borrows only the containers for pixels and triangles.

use flowmat::material::Pixels;
use flowmat::mesh::Mesh;
use glam::{Mat4, Vec2, Vec3};

/// What frames are cleared to, in linear light.
pub const BACKGROUND: [f32; 4] = [0.01, 0.015, 0.03, 1.0];
/// The side of the textures that materials are rendered to.
pub const OUTPUT_SIDE: u32 = 512;

/// All that a program needs to draw.
pub struct Scene {
    /// The textures.
    pub images: Vec<Image>,
    /// Opaque ones come first.
    pub materials: Vec<Material>,
    /// Every object has this shape.
    pub mesh: Mesh,
    /// Those that stand still, then those that move.
    pub objects: Vec<Object>,
    /// The index of the first object that moves.
    pub first_mover: usize,
    /// From the world to the camera.
    pub view: Mat4,
    /// To a clip space with y up and depth from 0 to 1.
    pub projection: Mat4,
}

/// The top level of a texture.
pub struct Image {
    /// Always 8-bit RGBA.
    pub pixels: Pixels,
    /// Colours, as opposed to data.
    pub srgb: bool,
}

/// A shader with its parameters and textures.
#[derive(Clone, Copy)]
pub struct Material {
    /// The shader.
    pub kind: Kind,
    /// The index of the main texture.
    pub main: usize,
    /// The index of the flow map or the noise.
    pub map: usize,
    /// Repeats across the mesh's uv square.
    pub tiling: f32,
    /// Added to the uv after tiling.
    pub offset: Vec2,
    /// Of the flow's cycle, or of the noise's scroll.
    pub speed: f32,
    /// The flow's strength, or the water's force.
    pub reach: f32,
    /// Replaces the kind's blend. Only `on-flowmat` sorts, so only it draws such a material.
    pub is_alpha_blended: bool,
}

/// The two classic shaders.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Opaque, with back faces culled.
    Flow {
        /// Repeats of the main texture across the flow map.
        main_tiling: Vec2,
    },
    /// Additive and two-sided.
    Water {
        /// As a colour picker shows it.
        tint: glam::Vec4,
    },
}

/// One surface.
#[derive(Clone, Copy)]
pub struct Object {
    /// The index of its material.
    pub material: usize,
    /// Where it rests.
    pub transform: Mat4,
}

impl Scene {
    /// Where the moving objects are at a time, in their order.
    pub fn movers_at(&self, time: f64) -> impl Iterator<Item = Mat4> {
        let sway = Mat4::from_translation(Vec3::from((Vec2::from_angle(time as f32) * 0.5, 0.0)));
        self.objects[self.first_mover..].iter().map(move |object| sway * object.transform)
    }
}
