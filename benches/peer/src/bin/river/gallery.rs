//! The water, the ground and the light of assets/river.toml, embedded so that the program needs no file.

use anyhow::{Context, Result};
use flowmat::material::{Environment, Flow, FlowBlue, Pixels, River, Texels};
use flowmat::mesh::{Mesh, Vertex};
use glam::camera::rh::proj::vulkan;
use glam::camera::rh::view::look_at_mat4;
use glam::{Mat4, UVec2, Vec2, Vec3, vec2, vec3, vec4};

macro_rules! include_asset {
    ($name:literal) => {
        include_bytes!(concat!("../../../../../assets/", $name))
    };
}

pub const NEAR: f32 = 0.1;
pub const SHADOW_SIDE: u32 = 2048;
const SHADOW_RADIUS: f32 = 32.0;
pub const SHADOW_NORMAL_OFFSET: f32 = 3.0 * SHADOW_RADIUS / SHADOW_SIDE as f32;

pub struct Camera {
    pub name: &'static str,
    pub position: Vec3,
    target: Vec3,
    fov_degrees: f32,
}

pub const CAMERAS: [Camera; 2] = [
    Camera {
        name: "gallery",
        position: vec3(2.2, 10.0, 19.0),
        target: vec3(-0.4, 0.0, 1.2),
        fov_degrees: 33.0,
    },
    Camera {
        name: "eye-level",
        position: vec3(-0.4, 1.7, 6.0),
        target: vec3(0.2, 0.3, -2.5),
        fov_degrees: 47.0,
    },
];

impl Camera {
    pub fn compute_view(&self) -> Mat4 {
        look_at_mat4(self.position, self.target, Vec3::Y)
    }

    pub fn compute_projection(&self, size: UVec2) -> Mat4 {
        vulkan::perspective_infinite_reverse(
            self.fov_degrees.to_radians(),
            size.x as f32 / size.y as f32,
            NEAR,
        )
    }
}

pub struct Gallery {
    pub river: River,
    pub environment: Environment,
    pub water: Mesh,
    pub ground: Mesh,
    pub flow_map: Pixels,
    pub sky: Pixels,
    pub stone: Pixels,
    /// The river's built-in patterns, with a normal map in red and green.
    pub patterns: Pixels,
    pub caustics: Pixels,
}

impl Gallery {
    pub fn load() -> Result<Self> {
        let flow_map = image::load_from_memory(include_asset!("river-flow.png"))?.into_rgba16();
        let sky = image::load_from_memory(include_asset!("sky.hdr"))?.into_rgba32f();
        let stone = image::load_from_memory(include_asset!("stone.jpg"))?.into_rgba8();
        let environment = Environment {
            sun_direction: vec3(-0.7, 0.66, 0.3).normalize(),
            sun_color: vec4(1.0, 0.95, 0.86, 1.0),
            sun_intensity: 7.5,
            fog_color: vec4(0.76, 0.84, 0.92, 1.0),
            fog_density: 0.0012,
            ..Environment::default()
        };
        Ok(Self {
            river: create_river(),
            environment,
            water: read_water_mesh()?,
            ground: create_ground_mesh()?,
            flow_map: Pixels::new(
                flow_map.width(),
                flow_map.height(),
                Texels::U16(flow_map.as_chunks().0.to_vec()),
            )?,
            sky: Pixels::new(sky.width(), sky.height(), Texels::F32(sky.as_chunks().0.to_vec()))?,
            stone: Pixels::rgba8(stone.width(), stone.height(), &stone)?,
            patterns: Pixels::rgba8(512, 512, include_asset!("river.rgba"))?,
            caustics: Pixels::rgba8(256, 256, include_asset!("river-caustics.rgba"))?,
        })
    }

    /// Returns the sun's view and its projection, which has reversed depth.
    pub fn compute_sun_matrices(&self) -> (Mat4, Mat4) {
        let view = look_at_mat4(Vec3::ZERO, -self.environment.sun_direction, Vec3::Y);
        let radius = SHADOW_RADIUS;
        (view, vulkan::orthographic(-radius, radius, -radius, radius, radius, -radius))
    }
}

fn create_river() -> River {
    let flow = Flow {
        speed: 2.0,
        strength: 0.071_254_03,
        main_tiling: Vec2::splat(13.0),
        flow_blue: FlowBlue::Foam,
        directional: true,
        ..River::default().flow
    };
    River {
        flow,
        shallow_color: vec4(0.6, 0.88, 0.8, 1.0),
        deep_color: vec4(0.03, 0.19, 0.21, 1.0),
        clarity: 1.2,
        refraction: 0.3,
        shore: 0.038,
        wet_height: 0.14,
        ripples: 0.4,
        roughness: 0.04,
        fast: 0.359_854_04,
        foam_amount: 0.55,
        foam_color: vec4(0.88, 0.92, 0.94, 1.0),
        ..River::default()
    }
}

/// `flowmat simulate` writes two buffer views: vertices laid out as `Vertex`, and 32-bit indices.
fn read_water_mesh() -> Result<Mesh> {
    const JSON_OFFSET: usize = 20;
    const CHUNK_HEADER_SIZE: usize = 8;
    let file = include_asset!("river-water.glb");
    let json_length = bytemuck::pod_read_unaligned::<u32>(&file[12..16]) as usize;
    let json: serde_json::Value = serde_json::from_slice(&file[JSON_OFFSET..][..json_length])?;
    let binary = &file[JSON_OFFSET + json_length + CHUNK_HEADER_SIZE..];
    let get_buffer_view = |index: usize| -> Result<&[u8]> {
        let view = &json["bufferViews"][index];
        let length =
            view["byteLength"].as_u64().with_context(|| format!("buffer view {index} is missing"))?;
        let offset = view["byteOffset"].as_u64().unwrap_or(0);
        Ok(&binary[offset as usize..][..length as usize])
    };
    let mut vertices: Vec<Vertex> = bytemuck::pod_collect_to_vec(get_buffer_view(0)?);
    for vertex in &mut vertices {
        vertex.uv.y = 1.0 - vertex.uv.y;
    }
    Ok(Mesh::new(vertices, bytemuck::pod_collect_to_vec(get_buffer_view(1)?))?)
}

fn create_ground_mesh() -> Result<Mesh> {
    const SIZE: f32 = 40.0;
    const MIN_HEIGHT: f32 = -3.0;
    const HEIGHT_RANGE: f32 = 12.0;
    const TILES_PER_METRE: f32 = 0.25;
    let heightmap = image::load_from_memory(include_asset!("river-terrain.png"))?.to_luma32f();
    let side = heightmap.width();
    let get_position = |column: u32, row: u32| {
        let height = MIN_HEIGHT + HEIGHT_RANGE * heightmap[(column.min(side - 1), row.min(side - 1))][0];
        let center = ((vec2(column as f32, row as f32) + 0.5) / side as f32 - 0.5) * SIZE;
        vec3(center.x, height, center.y)
    };
    let mut vertices = vec![];
    let mut triangles = vec![];
    for (column, row, _) in heightmap.enumerate_pixels() {
        let position = get_position(column, row);
        let along_x = get_position(column + 1, row) - get_position(column.saturating_sub(1), row);
        let along_z = get_position(column, row + 1) - get_position(column, row.saturating_sub(1));
        let uv = vec2(position.x, position.z) * TILES_PER_METRE;
        vertices.push(Vertex { position, normal: along_z.cross(along_x).normalize(), uv });
        if column + 1 < side && row + 1 < side {
            let index = row * side + column;
            triangles.extend([[index, index + side, index + 1], [index + 1, index + side, index + side + 1]]);
        }
    }
    Ok(Mesh::new(vertices, triangles)?)
}
