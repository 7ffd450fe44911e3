//! The files of `--output`: maps, the water mesh and the scene that shows them.

use std::sync::Arc;

use flowmat::material::FlowAxes;
use flowmat::scene::{Scene, SimulatedRiver, Source, WATER_OBJECT_NAME};
use flowmat::simulation::{FlowField, FlowMap, RunResult};
use flowmat::terrain::{WaterMeshSettings, compute_shore_distances, create_water_mesh, encode_glb};

use super::carved_files::{HASHES_KEYWORD, encode_carved_files, format_hashes, is_unmodified_carved_file};
use super::flow_map_file::{FLOW_MAP, FULL_SCALE_KEYWORD, encode_flow_map, read_previous_scale};
use super::input::SimulationInput;
use super::output_directory::{OutputDirectory, OutputFile, WATER_MESH};
use crate::document::{NewBake, has_painting, replay_painting};
use crate::error::{AppError, Result};
use crate::output::print_stderr;

const DEPTH_MAP: &str = "depth.tif";
const SHORE_MAP: &str = "shore.tif";

pub struct RiverFiles {
    directory: OutputDirectory,
    carved_files: Vec<OutputFile>,
}

impl RiverFiles {
    /// Fails if a file could not be written later.
    pub fn new(directory: OutputDirectory, input: &SimulationInput) -> Result<Self> {
        let inputs = input.list_data_files();
        directory.check_files(&[FLOW_MAP, WATER_MESH, DEPTH_MAP, SHORE_MAP], &inputs)?;
        directory.check_scene(input.scene_file.as_ref(), &inputs)?;
        Ok(Self { carved_files: encode_carved_files(&directory, input)?, directory })
    }

    /// Returns the new scene too.
    pub fn encode(&self, input: &SimulationInput, result: &RunResult) -> Result<(Scene, Vec<OutputFile>)> {
        let ((mesh_file, distance_files), flow_files) = rayon::join(
            || rayon::join(|| self.encode_water_mesh(result), || self.encode_distance_maps(&result.field)),
            || self.encode_flow_map_and_scene(input, result),
        );
        let mesh_file = mesh_file?;
        let (scene, flow_files) = flow_files?;
        let files = [mesh_file].into_iter().chain(distance_files?).chain(flow_files);
        Ok((scene, files.chain(self.carved_files.iter().cloned()).collect()))
    }

    fn encode_water_mesh(&self, result: &RunResult) -> Result<OutputFile> {
        let settings = WaterMeshSettings::for_grid(result.field.grid);
        let mesh = create_water_mesh(&result.bed, &result.field.depth, &settings)?;
        let mesh = mesh.ok_or(AppError::NoWater { min_depth: settings.min_depth })?;
        Ok(self.directory.create_file(WATER_MESH, encode_glb(&mesh, WATER_OBJECT_NAME)))
    }

    fn encode_distance_maps(&self, field: &FlowField) -> Result<[OutputFile; 2]> {
        let is_wet = Vec::from_iter(field.depth.iter().map(|&depth| depth > FlowField::WET_DEPTH));
        let shore_distances = compute_shore_distances(field.grid, &is_wet)?;
        Ok([
            self.directory.create_tiff(DEPTH_MAP, field.grid, &field.depth, "Water depth in metres.")?,
            self.directory.create_tiff(
                SHORE_MAP,
                field.grid,
                &shore_distances,
                "Distance to the shore in metres.",
            )?,
        ])
    }

    fn encode_flow_map_and_scene(
        &self,
        input: &SimulationInput,
        result: &RunResult,
    ) -> Result<(Scene, [OutputFile; 2])> {
        let mut flow_map = FlowMap::new(&result.field)?;
        let river = SimulatedRiver {
            bed: &result.bed,
            field: &result.field,
            flow_map: self.directory.get_source(FLOW_MAP),
            full_scale: flow_map.full_scale,
            water_mesh: self.directory.get_source(WATER_MESH),
            depth_map: self.directory.get_source(DEPTH_MAP),
        };
        let mut scene = input.scene.clone();
        river.add_to_scene(&mut scene, read_previous_scale(&input.scene, FULL_SCALE_KEYWORD));

        let map = self.directory.get_source(FLOW_MAP);
        if has_painting(&scene, &map) {
            let settings = WaterMeshSettings::for_grid(result.field.grid);
            let mesh = create_water_mesh(&result.bed, &result.field.depth, &settings)?.map(Arc::new);
            let bake =
                NewBake { scene: &scene, map: &map, axes: FlowAxes::LeftDown, mesh, solved_mask: None };
            for note in replay_painting(&bake, &mut flow_map.pixels) {
                print_stderr!("{note}");
            }
        }

        let mut chunks = vec![(FULL_SCALE_KEYWORD, flow_map.full_scale.to_string())];
        if !self.carved_files.is_empty() {
            chunks.push((HASHES_KEYWORD, format_hashes(&self.carved_files)));
        }
        let files = [
            self.directory.create_file(FLOW_MAP, encode_flow_map(&flow_map.pixels, &chunks)?),
            self.directory.create_scene_file(input.scene_file.as_ref(), &scene)?,
        ];
        Ok((scene, files))
    }
}

/// The shore map and the carved heightmap that the simulation which wrote `depth_map` put beside it.
pub fn list_companion_maps(depth_map: &Source) -> Vec<Source> {
    let mut maps = vec![depth_map.sibling(SHORE_MAP)];
    let entries = depth_map.path().and_then(|path| path.parent()?.read_dir().ok());
    for entry in entries.into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().contains("-carved") && is_unmodified_carved_file(&entry.path())
        {
            maps.push(Source::File(entry.path()));
        }
    }
    maps.retain(|map| depth_map.name() == DEPTH_MAP && map.exists());
    maps
}
