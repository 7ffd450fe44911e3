//! The files that the bake of a mesh writes: the map or vertex colours, the unwrapped mesh and the scene.

use std::path::Path;

use flowmat::bake::{FlowMetrics, MeshMap};
use flowmat::material::{Kind, Material, Slot};
use flowmat::mesh::Mesh;
use flowmat::scene::{
    Camera, MeshSource, Source, TextureFile, create_mesh_river_camera, create_mesh_river_material,
    create_mesh_river_scene, create_vertex_river_material,
};
use flowmat::terrain::encode_glb;
use glam::{Vec2, Vec3};

use super::arguments::BakeArgs;
use super::mesh_solving::{MeshSolution, explain_error};
use super::target::{BakeInput, MapTarget, OutputFile, SceneAction};
use crate::error::Result;
use crate::output::{self, Overwrite, print_stderr};

/// A wider channel is taken to be modelled in centimetres, unless `--speed` says how fast it is.
const MAX_WIDTH_IN_METRES: f32 = 50.0;
/// Under gravity, speeds scale with the square root of the unit.
const CENTIMETRE_SPEED_FACTOR: f32 = 10.0;

pub fn write_files(args: &BakeArgs, target: &MapTarget, solution: MeshSolution) -> Result<()> {
    let input = Source::new(&args.input);
    let camera = create_mesh_river_camera(solution.mesh.bounds(), &solution.flow);
    if target.has_vertex_colors() {
        let mut flow =
            solution.flow.create_vertex_colors(target.axes).map_err(|error| explain_error(error, &input))?;
        adapt_to_unit(args, &mut flow.full_scale, &mut flow.metrics);
        let material = create_vertex_river_material(&flow);
        let mesh = solution.mesh.with_colors(flow.colors)?;
        let scene_text =
            create_scene_text(args, target, locate_mesh(&target.path, 0), material, None, camera);
        return target.commit(
            args,
            vec![create_mesh_file(&target.path, &mesh, target.overwrite)],
            scene_text,
        );
    }

    let mut map = solution.flow.create_map().map_err(|error| explain_error(error, &input))?;
    adapt_to_unit(args, &mut map.full_scale, &mut map.metrics);
    if !has_mesh_uvs(&map) {
        print_stderr!(
            "note: the uvs repeat, so the map covers their bounds; read it at uv * {} + {}, \
             which are a material's tiling and offset",
            map.tiling,
            map.offset
        );
    }
    let mut files = vec![];
    let mut mesh = locate_mesh(&args.input, args.uv_set.unwrap_or(0));
    if solution.is_unwrapped {
        let path = target.path.with_extension("glb");
        output::reject_input_overwrite(&path, &args.list_inputs())?;
        mesh = locate_mesh(&path, 0);
        files.push(create_mesh_file(&path, &solution.mesh, Overwrite::IfUnmodified));
    }
    files.push(target.encode_map(&map.baked, BakeInput::Mesh(&solution.mesh, &map))?);
    let scene_text = match &target.scene_action {
        SceneAction::Update(scene, old_map) => {
            scene.update_mesh_text(old_map, &Source::new(&target.path), target.axes, &map)?
        }
        _ => {
            let material = create_mesh_river_material(&map);
            let mut texture = TextureFile::new(Slot::Flow, Source::new(&target.path));
            texture.sampling.wrap = [map.wrap; 2];
            create_scene_text(args, target, mesh, material, Some(texture), camera)
        }
    };
    target.commit(args, files, scene_text)
}

fn has_mesh_uvs(map: &MeshMap) -> bool {
    map.tiling == Vec2::ONE && map.offset == Vec2::ZERO
}

fn locate_mesh(path: &Path, uv_set: u32) -> MeshSource {
    MeshSource::File { source: Source::new(path), uv_set }
}

fn create_mesh_file(path: &Path, mesh: &Mesh, overwrite: Overwrite) -> OutputFile {
    OutputFile { path: path.into(), contents: encode_glb(mesh, &Source::new(path).stem()), overwrite }
}

/// Speeds up the scene of a mesh that seems to be in centimetres.
fn adapt_to_unit(args: &BakeArgs, full_scale: &mut f32, metrics: &mut FlowMetrics) {
    if metrics.width > MAX_WIDTH_IN_METRES && args.speed.is_none() {
        for speed in [full_scale, &mut metrics.fast_speed, &mut metrics.level_speed] {
            *speed *= CENTIMETRE_SPEED_FACTOR;
        }
    }
}

/// Returns `None` unless a new scene is to be written.
fn create_scene_text(
    args: &BakeArgs,
    target: &MapTarget,
    mesh: MeshSource,
    mut material: Material,
    flow_map: Option<TextureFile>,
    camera: Camera,
) -> Option<String> {
    let SceneAction::Create(path) = &target.scene_action else { return None };
    let obstacles = Vec::from_iter(args.obstacle.iter().map(Source::new));
    material.flow_mut()?.flow_axes = target.axes;
    if let Kind::River(river) = &mut material.kind {
        // The sun stands behind the camera, so that falls are not in their own shade.
        let direction = (camera.position - camera.target).with_y(0.0).normalize_or_zero().rotate_y(0.6);
        river.sun_direction = ((direction + Vec3::Y) * 100.0).round() / 100.0;
    }
    let mut scene = create_mesh_river_scene(mesh, material, flow_map, &obstacles);
    scene.camera = Some(camera);
    Some(scene.to_toml(output::parent_directory(path)))
}
