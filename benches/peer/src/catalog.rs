//! The scenes, each described once for both programs.

use anyhow::Result;
use clap::ValueEnum;
use flowmat::mesh::{Mesh, Primitive, Vertex};
use glam::camera::rh::proj::directx::{orthographic, perspective};
use glam::camera::rh::view::look_at_mat4;
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec2, vec3, vec4};

use crate::images::{self, CAUSTICS, ENERGY, NOISE, STONE, SWIRL, WATER, color, data};
use crate::scene::{Image, Kind, Material, Object, Scene};

const MATERIALS: usize = 64;
const FIELD_OF_VIEW: f32 = 60f32.to_radians();

const FLOW: Material = Material {
    kind: Kind::Flow { main_tiling: Vec2::ONE },
    main: 0,
    map: 1,
    tiling: 1.0,
    offset: Vec2::ZERO,
    speed: 0.5,
    reach: 0.1,
    is_alpha_blended: false,
};
const RIPPLES: Material = Material { kind: Kind::Water { tint: Vec4::splat(0.5) }, speed: 0.1, ..FLOW };

/// Names a scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Name {
    /// One quad of flow fills the frame
    QuadFlow,
    /// One quad of water fills the frame
    QuadWater,
    /// A plane of flow, tiled 16x16, runs to the horizon
    GroundFlow,
    /// A plane of water, tiled 16x16, runs to the horizon
    GroundWater,
    /// The plane of flow, seen from a hill
    GroundRaised,
    /// A long river with one untiled flow map
    River,
    /// 10,000 surfaces of 64 materials
    Surfaces,
    /// The same, with 1% of them moving
    SurfacesMoving,
    /// The same, with 90% of them out of view
    SurfacesHidden,
    /// 5,000 surfaces, each with a material of its own on the same textures
    Materials,
    /// 20,000 surfaces of 8 such materials, blended far to near
    Sorted,
    /// 32 overlapping additive layers
    Layers,
    /// 64 materials rendered to textures
    Fill,
    /// From nothing to the first frame of quad-flow
    Start,
    /// From nothing to 64 textures with mips
    Load,
}

impl Name {
    /// Whether it happens once in a process, so that there are no frames to time.
    pub fn is_one_off(self) -> bool {
        matches!(self, Self::Start | Self::Load)
    }

    /// Builds the scene for a screenshot of this width over height.
    pub fn scene(self, aspect: f32) -> Result<Scene> {
        let flow = || anyhow::Ok(single(vec![color(WATER)?, data(SWIRL)?], FLOW));
        let water = || anyhow::Ok(single(vec![color(WATER)?, data(NOISE)?], RIPPLES));
        Ok(match self {
            Self::QuadFlow | Self::Start => flow()?,
            Self::QuadWater => water()?,
            Self::GroundFlow => ground(flow()?, aspect),
            Self::GroundWater => ground(water()?, aspect),
            Self::GroundRaised => {
                seen_from(ground(flow()?, aspect), vec3(0.0, 20.0, 60.0), vec3(5.0, 0.0, 20.0), aspect)
            }
            Self::River => river(aspect)?,
            Self::Surfaces => surfaces(aspect, 0, 1.0)?,
            Self::SurfacesMoving => surfaces(aspect, 100, 1.0)?,
            Self::SurfacesHidden => surfaces(aspect, 0, 0.1)?,
            Self::Materials => scatter(flow()?, 5000, 5000, false),
            Self::Sorted => scatter(flow()?, 8, 20_000, true),
            Self::Layers => layers(water()?),
            Self::Fill => assortment()?,
            Self::Load => gallery()?,
        })
    }
}

/// One quad that fills the frame.
fn single(images: Vec<Image>, material: Material) -> Scene {
    Scene {
        images,
        materials: vec![material],
        mesh: Primitive::Quad.into(),
        objects: vec![Object { material: 0, transform: Mat4::IDENTITY }],
        first_mover: 1,
        view: Mat4::IDENTITY,
        projection: orthographic(-0.5, 0.5, -0.5, 0.5, -1.0, 1.0),
    }
}

fn seen_from(scene: Scene, eye: Vec3, target: Vec3, aspect: f32) -> Scene {
    let projection = perspective(FIELD_OF_VIEW, aspect, 0.1, 1000.0);
    Scene { view: look_at_mat4(eye, target, Vec3::Y), projection, ..scene }
}

/// Someone stands in the middle of a field 128 m wide, and looks a little down and across the tiles.
fn ground(mut scene: Scene, aspect: f32) -> Scene {
    scene.mesh = Primitive::Plane.into();
    scene.materials[0].tiling = 16.0;
    scene.objects[0].transform = Mat4::from_scale(Vec3::splat(128.0));
    seen_from(scene, vec3(0.0, 1.7, 0.0), vec3(3.0, 0.0, -10.0), aspect)
}

/// A winding ribbon of 20 by 320 m, seen from a bridge.
fn river(aspect: f32) -> Result<Scene> {
    const SEGMENTS: u32 = 256;
    let vertex = |index: u32| {
        let uv = vec2((index % 2) as f32, (index / 2) as f32 / SEGMENTS as f32);
        let position = vec3(20.0 * (uv.x - 0.5) + 12.0 * (1.0 - (uv.y * 20.0).cos()), 0.0, -320.0 * uv.y);
        Vertex { position, normal: Vec3::Y, uv }
    };
    let triangles =
        (0..SEGMENTS).flat_map(|n| [[0, 1, 2], [2, 1, 3]].map(|t| t.map(|corner| 2 * n + corner)));
    let mesh = Mesh::new((0..2 * SEGMENTS + 2).map(vertex).collect(), triangles.collect())?;
    let material = Material { kind: Kind::Flow { main_tiling: vec2(2.0, 32.0) }, reach: 0.01, ..FLOW };
    let scene = Scene { mesh, ..single(vec![color(WATER)?, images::river_flow()?], material) };
    Ok(seen_from(scene, vec3(0.0, 6.0, -2.0), vec3(3.0, 0.0, -18.0), aspect))
}

/// 48 materials of flow and 16 of water, no two alike, on four main textures.
fn assortment() -> Result<Scene> {
    let images =
        vec![color(WATER)?, color(CAUSTICS)?, color(ENERGY)?, color(STONE)?, data(SWIRL)?, data(NOISE)?];
    let material = |index: usize| {
        let base = if index < 48 { Material { map: 4, ..FLOW } } else { Material { map: 5, ..RIPPLES } };
        Material { main: index % 4, ..varied(base, index) }
    };
    Ok(Scene { materials: (0..MATERIALS).map(material).collect(), ..single(images, FLOW) })
}

/// A wall of 100 by 100 quads, of which the camera sees a share.
fn surfaces(aspect: f32, movers: usize, share_in_view: f32) -> Result<Scene> {
    const SIDE: usize = 100;
    let object = |index: usize| {
        // A stride that is coprime to the count visits every cell, and scatters the movers.
        let cell = index * 3571 % (SIDE * SIDE);
        let center = (vec2((cell % SIDE) as f32, (cell / SIDE) as f32) + 0.5) - SIDE as f32 / 2.0;
        let place = vec3(center.x * aspect, center.y, -random(cell, 0));
        Object {
            material: (random(cell, 1) * MATERIALS as f32) as usize,
            transform: Mat4::from_scale_rotation_translation(
                vec3(0.9 * aspect, 0.9, 1.0),
                Quat::IDENTITY,
                place,
            ),
        }
    };
    let objects: Vec<_> = (0..SIDE * SIDE).map(object).collect();
    let scene = Scene { first_mover: objects.len() - movers, objects, ..assortment()? };
    let distance = SIDE as f32 / 2.0 * share_in_view.sqrt() / (FIELD_OF_VIEW / 2.0).tan();
    Ok(seen_from(scene, Vec3::Z * distance, Vec3::ZERO, aspect))
}

/// Small quads at random positions and depths, whose materials differ only in parameters.
fn scatter(scene: Scene, material_count: usize, object_count: usize, is_alpha_blended: bool) -> Scene {
    let scale = Vec3::splat((object_count as f32).sqrt().recip());
    let mut generator = fastrand::Rng::with_seed(1);
    let create_object = |index: usize| {
        let position = vec3(generator.f32(), generator.f32(), generator.f32()) - 0.5;
        let transform = Mat4::from_translation(position) * Mat4::from_scale(scale);
        Object { material: index % material_count, transform }
    };
    let base_material = Material { is_alpha_blended, ..FLOW };
    Scene {
        materials: (0..material_count).map(|index| varied(base_material, index)).collect(),
        objects: (0..object_count).map(create_object).collect(),
        first_mover: object_count,
        ..scene
    }
}

/// Each layer fills the frame, at its own depth and with its own material. Their sum does not clip.
fn layers(scene: Scene) -> Scene {
    const LAYERS: usize = 32;
    let faint = Material { kind: Kind::Water { tint: vec4(0.5, 0.5, 0.5, 0.04) }, ..RIPPLES };
    let object =
        |index| Object { material: index, transform: Mat4::from_translation(Vec3::Z * index as f32 / 64.0) };
    Scene {
        materials: (0..LAYERS).map(|index| varied(faint, index)).collect(),
        objects: (0..LAYERS).map(object).collect(),
        first_mover: LAYERS,
        ..scene
    }
}

/// 64 textures side by side, small enough that the screenshot checks their mips.
fn gallery() -> Result<Scene> {
    let object = |index: usize| {
        let center = (vec2((index % 8) as f32, (index / 8) as f32) - 3.5) / 8.0;
        let transform = Mat4::from_translation(center.extend(0.0)) * Mat4::from_scale(Vec3::splat(1.0 / 8.0));
        Object { material: index, transform }
    };
    Ok(Scene {
        // Without reach, any texture serves as the flow map.
        materials: (0..MATERIALS).map(|main| Material { main, reach: 0.0, ..FLOW }).collect(),
        objects: (0..MATERIALS).map(object).collect(),
        first_mover: MATERIALS,
        ..single(images::variations(WATER, MATERIALS)?, FLOW)
    })
}

fn varied(base: Material, index: usize) -> Material {
    Material {
        offset: vec2(random(index, 2), random(index, 3)),
        speed: base.speed * (0.5 + random(index, 4)),
        reach: base.reach * (0.5 + random(index, 5)),
        ..base
    }
}

/// From 0 up to 1, and the same in every run.
fn random(index: usize, stream: u64) -> f32 {
    fastrand::Rng::with_seed(index as u64 * 8 + stream).f32()
}
