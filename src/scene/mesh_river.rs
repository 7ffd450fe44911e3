//! The material and the scene that show a flow that was baked on a mesh.

use glam::{Vec3, Vec4};

use super::model::{Camera, MeshSource, Object, Scene, SceneMaterial, TextureFile};
use super::source::Source;
use crate::bake::{FlowMetrics, MeshFlow, MeshMap, VertexFlow};
use crate::material::{FlowBlue, Material, River, Slot, Texture, VertexColor};
use crate::mesh::Bounds;
use crate::terrain::{round_to_two_digits, round_to_two_digits_f64};

/// The side of one repeat of the ripple texture, in channel widths.
const RIPPLE_SIZE: f32 = 2.0;
/// On a mesh that is no channel, the ripples still repeat this often along the longer uv axis.
const MIN_REPEAT_COUNT: f32 = 4.0;
/// How far fast water drags the ripples in one cycle, in repeats.
const DRAG_PER_CYCLE: f32 = 0.35;
/// In cycles a second. A faster cross-fade flickers.
const CYCLE_RATE_RANGE: [f32; 2] = [0.25, 2.0];
const FIELD_OF_VIEW: f32 = 35.0;

/// A river that shows `map`, encoded with the default axes, at the true speed.
pub fn create_mesh_river_material(map: &MeshMap) -> Material {
    let mut material = create_material(map.full_scale, map.metrics);
    material.surface.tiling = map.tiling;
    material.surface.offset = map.offset;
    material
}

/// The same for a mesh that has the colours of `flow`.
pub fn create_vertex_river_material(flow: &VertexFlow) -> Material {
    let mut material = create_material(flow.full_scale, flow.metrics);
    material.surface.effects.vertex_color = VertexColor::Flow;
    material
}

fn create_material(full_scale: f32, metrics: FlowMetrics) -> Material {
    let ripple_size = (RIPPLE_SIZE * metrics.width).min(metrics.uv_lengths.max_element() / MIN_REPEAT_COUNT);
    let [min_rate, max_rate] = CYCLE_RATE_RANGE;
    let cycle_rate =
        round_to_two_digits(metrics.fast_speed / (DRAG_PER_CYCLE * ripple_size)).clamp(min_rate, max_rate);
    let mut river = River {
        // A mesh alone has no bed to show.
        clarity: 0.0,
        shallow_color: Vec4::new(0.45, 0.8, 0.78, 1.0),
        deep_color: Vec4::new(0.03, 0.33, 0.42, 1.0),
        fast: round_to_two_digits(metrics.fast_motion.clamp(0.01, 1.5)),
        ..River::default()
    };
    river.flow.flow_blue = FlowBlue::Foam;
    river.flow.main_tiling = (metrics.uv_lengths / ripple_size).map(round_to_two_digits);
    river.flow.speed = round_to_two_digits_f64(cycle_rate);
    river.flow.strength = full_scale / cycle_rate;
    let mut material = Material::from(river);
    material.surface.double_sided = true;
    material
}

/// A scene of `mesh` with `material`, which reads `flow_map` if there is one, among the meshes `obstacles`.
pub fn create_mesh_river_scene(
    mesh: MeshSource,
    material: Material,
    flow_map: Option<TextureFile>,
    obstacles: &[Source],
) -> Scene {
    let mut scene = Scene { background: Vec4::new(0.1, 0.11, 0.13, 1.0), ..Scene::default() };
    let textures = flow_map.map(|texture| (Slot::Flow, texture)).into_iter().collect();
    let river = scene.materials.push(SceneMaterial { name: "river".into(), material, textures });
    scene.objects.push(Object::new(mesh, river));
    if !obstacles.is_empty() {
        let texture = TextureFile::new(Slot::Main, Source::Builtin("stone.jpg".into()));
        let material = Texture::default().into();
        let stone = scene.materials.push(SceneMaterial {
            name: "stone".into(),
            material,
            textures: [(Slot::Main, texture)].into(),
        });
        for source in obstacles {
            let mesh = MeshSource::File { source: source.clone(), uv_set: 0 };
            scene.objects.push(Object { obstacle: true, ..Object::new(mesh, stone) });
        }
    }
    scene
}

/// A camera that shows all of `bounds` from downstream and above, so that falls face it.
pub fn create_mesh_river_camera(bounds: Bounds, flow: &MeshFlow) -> Camera {
    let find_mean = |points: &[Vec3]| points.iter().sum::<Vec3>() / points.len() as f32;
    let heading = (find_mean(flow.outflows()) - find_mean(flow.inflows())).with_y(0.0).normalize_or(Vec3::Z);
    let extent = bounds.max - bounds.min;
    // The flatter the mesh, the higher the camera.
    let elevation = 0.95 - 0.7 * extent.y / extent.length();
    let direction = heading.rotate_y(0.3) * elevation.cos() + Vec3::Y * elevation.sin();
    let distance = 0.52 * extent.length() / (FIELD_OF_VIEW.to_radians() / 2.0).tan();
    Camera {
        position: bounds.center() + distance * direction,
        target: bounds.center(),
        fov: FIELD_OF_VIEW,
        height: None,
    }
}
