//! The files of `--output` for rivers without a terrain: their ribbon, its flow map and a scene.

use std::ops::ControlFlow;
use std::sync::Arc;

use flowmat::material::FlowAxes;
use flowmat::scene::{LoadReport, PreviousRibbon, Scene, WATER_OBJECT_NAME, bake_ribbon};
use flowmat::terrain::encode_glb;
use glam::Vec2;

use super::flow_map_file::{FLOW_MAP, FULL_SCALE_KEYWORD, encode_flow_map, read_previous_scale};
use super::input::SceneInput;
use super::output_directory::{OutputDirectory, OutputFile, WATER_MESH};
use crate::document::{NewBake, has_painting, replay_painting};
use crate::error::Result;
use crate::output::print_stderr;

/// The keywords of the metres that u and v span.
const EXTENT_KEYWORDS: [&str; 2] = ["flowmat u extent", "flowmat v extent"];

/// Returns the new scene too. `progress` gets the fraction that is done, and may cancel the bake.
pub fn bake_ribbon_files(
    input: &SceneInput,
    directory: &OutputDirectory,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<(Scene, Vec<OutputFile>)> {
    let obstacles = input.scene.objects.values().filter(|object| object.obstacle);
    let inputs = Vec::from_iter(obstacles.filter_map(|object| Some(object.mesh.file()?.path()?.to_owned())));
    directory.check_files(&[FLOW_MAP, WATER_MESH], &inputs)?;
    directory.check_scene(input.scene_file.as_ref(), &inputs)?;

    let mut report = LoadReport::default();
    let baked = bake_ribbon(&input.scene, &mut report, progress)?;
    for note in input.scene.list_river_notes().iter().chain(&report.notes) {
        print_stderr!("note: {note}");
    }
    let read_previous = || {
        let [u, v] = EXTENT_KEYWORDS.map(|keyword| read_previous_scale(&input.scene, keyword));
        let full_scale = read_previous_scale(&input.scene, FULL_SCALE_KEYWORD)?;
        Some(PreviousRibbon { full_scale, uv_extent: Vec2::new(u?, v?) })
    };
    let mut scene = input.scene.clone();
    baked.add_to_scene(
        &mut scene,
        directory.get_source(WATER_MESH),
        directory.get_source(FLOW_MAP),
        read_previous(),
    );

    let chunks = [
        (FULL_SCALE_KEYWORD, baked.map.full_scale.to_string()),
        (EXTENT_KEYWORDS[0], baked.ribbon.uv_extent.x.to_string()),
        (EXTENT_KEYWORDS[1], baked.ribbon.uv_extent.y.to_string()),
    ];
    let mut pixels = baked.map.baked.to_pixels(FlowAxes::LeftDown)?;
    let map = directory.get_source(FLOW_MAP);
    if has_painting(&scene, &map) {
        let mesh = Some(Arc::new(baked.ribbon.mesh.clone()));
        let bake = NewBake { scene: &scene, map: &map, axes: FlowAxes::LeftDown, mesh, solved_mask: None };
        for note in replay_painting(&bake, &mut pixels) {
            print_stderr!("{note}");
        }
    }
    let files = vec![
        directory.create_file(WATER_MESH, encode_glb(&baked.ribbon.mesh, WATER_OBJECT_NAME)),
        directory.create_file(FLOW_MAP, encode_flow_map(&pixels, &chunks)?),
        directory.create_scene_file(input.scene_file.as_ref(), &scene)?,
    ];
    Ok((scene, files))
}
