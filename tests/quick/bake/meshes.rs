//! Meshes to bake on, and reading a baked map back in world space.

use std::ops::ControlFlow;

use flowmat::bake::{Baked, MeshBakeError, MeshMap, MeshOptions, bake_mesh};
use flowmat::mesh::{Locator, Mesh, Vertex};
use glam::{UVec2, Vec2, Vec3, vec2, vec3};

pub const MAP_SIZE: UVec2 = UVec2::splat(256);

/// A grid of `counts` quads. `get_vertex` maps the unit square to a position and a uv.
pub fn create_patch(counts: [u32; 2], get_vertex: impl Fn(Vec2) -> (Vec3, Vec2)) -> Mesh {
    let mut vertices = vec![];
    let mut triangles = vec![];
    for row in 0..=counts[1] {
        for column in 0..=counts[0] {
            let (position, uv) = get_vertex(vec2(column as f32, row as f32) / UVec2::from(counts).as_vec2());
            vertices.push(Vertex { position, normal: Vec3::Y, uv });
            if row > 0 && column > 0 {
                let last = vertices.len() as u32 - 1;
                let below = last - counts[0] - 1;
                triangles.extend([[below - 1, below, last], [below - 1, last, last - 1]]);
            }
        }
    }
    Mesh::new(vertices, triangles).unwrap()
}

/// A strip along +X from the origin that is 4 wide, whose uvs fill the unit square.
pub fn create_strip(length: f32, get_height: impl Fn(f32) -> f32) -> Mesh {
    create_patch([40, 1], |uv| (vec3(length * uv.x, get_height(length * uv.x), 2.0 - 4.0 * uv.y), uv))
}

pub fn join_meshes(meshes: &[Mesh]) -> Mesh {
    let mut vertices = vec![];
    let mut triangles = vec![];
    for mesh in meshes {
        triangles.extend(
            mesh.triangles().iter().map(|corners| corners.map(|index| index + vertices.len() as u32)),
        );
        vertices.extend_from_slice(mesh.vertices());
    }
    Mesh::new(vertices, triangles).unwrap()
}

pub fn map_vertices(mesh: &Mesh, change: impl Fn(Vertex) -> Vertex) -> Mesh {
    Mesh::new(mesh.vertices().iter().copied().map(change).collect(), mesh.triangles().to_vec()).unwrap()
}

/// A vertical tube without caps.
pub fn create_pillar(center: Vec3, radius: f32) -> Mesh {
    create_patch([48, 1], |uv| {
        let offset = radius * Vec2::from_angle(std::f32::consts::TAU * uv.x);
        (center + vec3(offset.x, 10.0 * uv.y - 5.0, offset.y), uv)
    })
}

/// No drag, no gravity, and a speed of 1.
pub fn create_ideal_options() -> MeshOptions {
    MeshOptions { size: Some(MAP_SIZE), drag: 0.0, gravity: 0.0, speed: Some(1.0), ..MeshOptions::default() }
}

pub fn ignore_progress(_: f32) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub fn get_texel_index(baked: &Baked, uv: Vec2) -> usize {
    let texel = (vec2(uv.x, 1.0 - uv.y) * baked.size.as_vec2()).as_uvec2().min(baked.size - 1);
    (texel.y * baked.size.x + texel.x) as usize
}

pub struct BakedMesh {
    pub map: MeshMap,
    locator: Locator,
}

impl BakedMesh {
    pub fn new(mesh: &Mesh, options: &MeshOptions) -> Result<Self, MeshBakeError> {
        let map = bake_mesh(mesh, options, &ignore_progress)?.create_map()?;
        Ok(Self { map, locator: Locator::new(mesh.clone()) })
    }

    /// The world velocity and the foam at the point of the surface that is nearest to `point`.
    pub fn sample_flow(&self, point: Vec3) -> (Vec3, f32) {
        let map = &self.map;
        let hit = self.locator.nearest(point).unwrap();
        let index = get_texel_index(&map.baked, (hit.uv * map.tiling + map.offset).fract_gl());
        let motion = map.baked.motion[index] * map.full_scale / map.tiling;
        (hit.along_u * motion.x + hit.along_v * motion.y, map.baked.foam[index])
    }

    pub fn sample_velocity(&self, point: Vec3) -> Vec3 {
        self.sample_flow(point).0
    }

    #[track_caller]
    pub fn assert_velocity(&self, point: Vec3, expected: Vec3, tolerance: f32) {
        let actual = self.sample_velocity(point);
        assert!(
            actual.distance(expected) <= tolerance,
            "the velocity at {point} is {actual}; expected {expected}"
        );
    }
}
