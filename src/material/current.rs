//! How fast the picture moves, worked out on the CPU for gameplay.

use std::ops::{Add, Mul};

use glam::{Mat2, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4, vec2, vec3};

use super::effects::{SlotUv, VertexColor};
use super::instance::Material;
use crate::image::{ColorSpace, Pixels, Sampling};
use crate::mesh::{Locator, Mesh, Spot, inverse_of_placement};

/// The motion that a material shows with a flow map.
///
/// ```
/// use flowmat::glam::vec2;
/// use flowmat::material::{Current, Flow, Pixels};
///
/// let map = Pixels::rgba8(1, 1, &[0, 128, 0, 255])?;
/// let current = Current::new(Flow { speed: 0.5, ..Flow::default() }, &map);
/// assert_eq!(current.at_uv(vec2(0.3, 0.7)), vec2(0.5, 0.0));
/// # Ok::<(), flowmat::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Current<'a> {
    /// A kind without a flow map moves only by its scroll.
    pub material: Material,
    /// What is in the material's flow slot.
    pub flow_map: &'a Pixels,
    /// How that texture is sampled.
    pub sampling: Sampling,
    /// The texture is decoded from sRGB, which for a flow map is nearly always a mistake.
    pub srgb: bool,
}

impl<'a> Current<'a> {
    /// For a flow map that is sampled as by default.
    pub fn new(material: impl Into<Material>, flow_map: &'a Pixels) -> Self {
        Self { material: material.into(), flow_map, sampling: Sampling::default(), srgb: false }
    }

    /// The velocity at a uv of the mesh, in the mesh's uv a second. Without the mesh, every source of
    /// coordinates is taken to be `uv`, and vertex colours are ignored.
    pub fn at_uv(&self, uv: Vec2) -> Vec2 {
        let surface = &self.material.surface;
        let flow_uv = if surface.effects.flow_uv == SlotUv::Material {
            uv * surface.tiling + surface.offset
        } else {
            uv
        };
        let main_tiling =
            if surface.effects.main_uv == SlotUv::Material { surface.tiling } else { Vec2::ONE };
        let velocity = self.compute_main_velocity(self.sample_map(flow_uv)) / main_tiling;
        Vec2::select(velocity.is_finite_mask(), velocity, Vec2::ZERO)
    }

    /// The velocity in world units a second, where an object's surface is nearest to a point of
    /// the world. `transform` is the object's, and nearness is judged before it is applied.
    pub fn at_point(&self, mesh: &Locator, transform: Mat4, point: Vec3) -> Vec3 {
        let local_point = inverse_of_placement(transform).map(|inverse| inverse.transform_point3(point));
        let spot = local_point.and_then(|local_point| mesh.nearest(local_point));
        spot.map_or(Vec3::ZERO, |spot| self.at_spot(mesh.mesh(), transform, &spot))
    }

    /// The velocity in world units a second at a spot of `mesh`.
    pub(crate) fn at_spot(&self, mesh: &Mesh, transform: Mat4, spot: &Spot) -> Vec3 {
        let effects = &self.material.surface.effects;
        let indices = spot.vertex_indices.map(|index| index as usize);
        let positions = indices.map(|index| transform.transform_point3(mesh.vertices()[index].position));
        let triangle = WorldTriangle { mesh, indices, positions };
        let texel = match mesh.colors() {
            Some(colors) if effects.vertex_color == VertexColor::Flow => {
                interpolate(indices.map(|index| colors[index]), spot.weights)
            }
            _ => {
                self.sample_map(interpolate(triangle.get_uvs(&self.material, effects.flow_uv), spot.weights))
            }
        };
        let main_uvs = triangle.get_uvs(&self.material, effects.main_uv);
        let uv_edges = Mat2::from_cols(main_uvs[1] - main_uvs[0], main_uvs[2] - main_uvs[0]);
        let edge_rates = uv_edges.try_inverse().unwrap_or(Mat2::ZERO) * self.compute_main_velocity(texel);
        let velocity =
            (positions[1] - positions[0]) * edge_rates.x + (positions[2] - positions[0]) * edge_rates.y;
        if velocity.is_finite() { velocity } else { Vec3::ZERO }
    }

    fn sample_map(&self, uv: Vec2) -> Vec4 {
        let space = if self.srgb { ColorSpace::Linear } else { ColorSpace::Gamma };
        self.flow_map.sample(uv, self.sampling, space)
    }

    /// The velocity in the coordinates of the main slot, where the flow map holds `texel`.
    fn compute_main_velocity(&self, texel: Vec4) -> Vec2 {
        let mut scroll = self.material.surface.effects.scroll.as_vec2();
        let Some(flow) = self.material.flow() else { return -scroll };
        let drag = flow.motion(texel, self.flow_map.is_coarse()) * flow.strength;
        if flow.directional {
            scroll = (drag * flow.main_tiling).normalize_or(Vec2::X).rotate(scroll);
        }
        let scroll_velocity =
            Vec2::select(flow.main_tiling.cmpeq(Vec2::ZERO), Vec2::ZERO, -scroll / flow.main_tiling);
        drag * flow.speed as f32 + scroll_velocity
    }
}

struct WorldTriangle<'a> {
    mesh: &'a Mesh,
    indices: [usize; 3],
    positions: [Vec3; 3],
}

impl WorldTriangle<'_> {
    /// The coordinates of its corners, as `select_uv` in shaders/passes/pixel_effects.glsl gives them.
    fn get_uvs(&self, material: &Material, source: SlotUv) -> [Vec2; 3] {
        let surface = &material.surface;
        match source {
            SlotUv::Material => self
                .get_uvs(material, surface.effects.uv_source.into())
                .map(|uv| uv * surface.tiling + surface.offset),
            SlotUv::Second if let Some(second_uvs) = self.mesh.second_uvs() => {
                self.indices.map(|index| second_uvs[index])
            }
            SlotUv::First | SlotUv::Second => self.indices.map(|index| self.mesh.vertices()[index].uv),
            SlotUv::World => self.positions.map(|position| vec2(position.x, -position.z)),
            SlotUv::Box => {
                let [first, second, third] = self.positions;
                let alignment = (second - first).cross(third - first).abs() * vec3(1.0, 1.04, 1.02);
                match alignment.max_position() {
                    0 => self.positions.map(|position| vec2(-position.z, position.y)),
                    1 => self.get_uvs(material, SlotUv::World),
                    _ => self.positions.map(Vec3Swizzles::xy),
                }
            }
        }
    }
}

fn interpolate<Value: Mul<f32, Output = Value> + Add<Output = Value>>(
    corners: [Value; 3],
    weights: Vec3,
) -> Value {
    let [first, second, third] = corners;
    first * weights.x + second * weights.y + third * weights.z
}
