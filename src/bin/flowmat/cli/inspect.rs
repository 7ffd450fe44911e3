//! `flowmat inspect`: reports what a flow map, material or scene holds, and what looks wrong with it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use flowmat::material::{Flow, FlowAxes, FlowBlue, Pixels, Texels, Value};
use flowmat::scene::{FlowMapStatistics, MotionField, Origin, SceneMaterial, Source, validate_simulation};

use super::inspect_heightmap::print_heightmap_report;
use super::inspect_report::{FlowMapReport, MaterialReport, SceneReport, TerrainReport};
use super::scene_arguments::SceneArgs;
use crate::diagram;
use crate::document::{Document, FlowMap};
use crate::error::{AppError, Result};
use crate::output::{self, Overwrite};

/// The largest difference between a map's still value and `flow_midpoint` that is not reported.
const MIDPOINT_TOLERANCE: f32 = 0.02;

#[derive(clap::Args)]
pub struct InspectArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also draw the first flow map's streamlines
    #[arg(short, long, visible_alias = "streamlines", value_name = "OUT.png")]
    output: Option<PathBuf>,
}

/// Measurements of a map under one decoding.
struct MotionStatistics {
    folding_strength: f32,
    recommended_strength_and_speed: Option<(f32, f64)>,
    has_flipped_axis: bool,
    is_still: bool,
}

/// Whether a map is read as sRGB, and the result of `Flow::decoding`.
type DecodingKey = (bool, (u32, bool, FlowBlue, FlowAxes));

/// Measures each map once, however many materials share it.
#[derive(Default)]
struct Inspector {
    map_statistics: HashMap<Source, FlowMapStatistics>,
    motion_statistics: HashMap<(Source, DecodingKey), MotionStatistics>,
    problems: Vec<String>,
}

pub fn run(args: &InspectArgs) -> Result<()> {
    if let Some(path) = &args.output {
        output::require_extension(path, "png")?;
    }
    let source = args.input.source();
    let mut loader = args.input.loader();
    // The loader keeps a bare image, so it is decoded once.
    if args.output.is_none()
        && source.extension() != "toml"
        && loader.read_scene(&source)?.1 == Origin::Heightmap
    {
        return print_heightmap_report(&source, args.json);
    }
    let document = Document::load(&mut loader, source)?;
    if let Some(path) = &args.output {
        write_streamlines(&document, path)?;
    }
    let report = create_scene_report(&document);
    if args.json { output::print_json(&report) } else { output::print(&report.format_text(document.origin)) }
}

fn write_streamlines(document: &Document, path: &Path) -> Result<()> {
    output::reject_input_overwrite(path, &document.inputs())?;
    let first_map = document.scene.materials.values().find_map(|entry| document.flow_map(entry));
    let Some(pixels) = first_map.and_then(diagram::draw_streamlines) else {
        return Err(AppError::Usage(format!("{} has no flow map to draw", document.source)));
    };
    output::write_file(path, &output::encode_pixels(path, &pixels)?, Overwrite::Always)
}

fn create_scene_report(document: &Document) -> SceneReport {
    let scene = &document.scene;
    let mut inspector = Inspector::default();
    let materials =
        scene.materials.values().map(|entry| inspector.inspect_material(document, entry)).collect();
    let mut seen_problems = HashSet::new();
    inspector.problems.retain(|problem| seen_problems.insert(problem.clone()));
    inspector
        .problems
        .extend(validate_simulation(scene, &document.assets).err().map(|error| error.to_string()));
    let terrain = document.assets.terrain.as_ref().map(|terrain| TerrainReport {
        cells: terrain.heightfield.grid().size().into(),
        size: terrain.heightfield.grid().extent().into(),
        live_water: scene.simulation.as_ref().is_some_and(|simulation| simulation.live),
    });
    let meshes = scene.objects.values().map(|object| &document.assets.meshes[&object.mesh]);
    SceneReport {
        file: document.source.to_string(),
        color_space: scene.color_space.name(),
        objects: scene.objects.len(),
        triangles: meshes.map(|mesh| mesh.triangles().len()).sum(),
        terrain,
        rivers: scene.rivers.len(),
        materials,
        problems: [document.report.notes.clone(), inspector.problems].concat(),
    }
}

impl Inspector {
    fn inspect_material(&mut self, document: &Document, entry: &SceneMaterial) -> MaterialReport {
        let mut textures = serde_json::Map::new();
        for (slot, texture) in &entry.textures {
            textures.insert(slot.name().into(), texture.source.to_string().into());
        }
        let mut parameters = serde_json::Map::new();
        for parameter in entry.material.parameters() {
            if let Ok(value) = entry.material.get(parameter.name) {
                parameters.insert(parameter.name.into(), convert_to_json(value));
            }
        }
        let flow_map = document.flow_map(entry).map(|map| self.inspect_flow_map(map));
        MaterialReport {
            name: entry.name.clone(),
            kind: entry.material.kind.name(),
            textures,
            parameters,
            flow_map,
        }
    }

    fn inspect_flow_map(&mut self, map: FlowMap) -> FlowMapReport {
        let source = &map.file.source;
        let statistics = self
            .map_statistics
            .entry(source.clone())
            .or_insert_with(|| FlowMapStatistics::measure(map.pixels));
        let decoding_key = (map.srgb, map.flow.get_decoding_key(map.pixels.is_coarse()));
        let motion = self
            .motion_statistics
            .entry((source.clone(), decoding_key))
            .or_insert_with(|| MotionStatistics::measure(&map.field()));
        for problem in find_problems(&map.flow, statistics, motion) {
            self.problems.push(format!("{source}: {problem}"));
        }
        let (suited_strength, suited_speed) = motion.recommend(&map.flow);
        FlowMapReport {
            file: source.to_string(),
            size: map.pixels.size().into(),
            precision: describe_precision(map.pixels),
            range: std::array::from_fn(|channel| [statistics.low[channel], statistics.high[channel]]),
            still_value: statistics.still_value,
            still_share: statistics.still_fraction,
            folds_at_strength: Some(motion.folding_strength).filter(|strength| strength.is_finite()),
            suited_strength,
            suited_speed,
            tiles: statistics.is_tileable,
            srgb_curve: statistics.srgb_error.is_some(),
            normal_map: statistics.is_normal_map,
        }
    }
}

impl MotionStatistics {
    fn measure(field: &MotionField) -> Self {
        Self {
            folding_strength: field.folding_strength(),
            recommended_strength_and_speed: field.recommend_strength_and_speed(),
            has_flipped_axis: field.has_flipped_axis(),
            is_still: field.speed_p90() == 0.0,
        }
    }

    /// The recommended strength and speed, or those of `flow` if there are none.
    fn recommend(&self, flow: &Flow) -> (f32, f64) {
        self.recommended_strength_and_speed.unwrap_or((flow.strength, flow.speed))
    }
}

fn find_problems(flow: &Flow, statistics: &FlowMapStatistics, motion: &MotionStatistics) -> Vec<String> {
    let still_value = statistics.still_value;
    let mut problems = vec![];
    if motion.has_flipped_axis {
        problems.push(MotionField::describe_flipped_axis(flow.flow_axes));
    }
    if statistics.is_normal_map {
        problems.push(
            "this looks like a normal map, not a flow map: its texels are unit vectors that point out in blue".into(),
        );
    }
    if statistics.srgb_error.is_some() {
        problems.push(format!(
            "still water lies at {still_value:.2}, where the sRGB curve puts 0.5; \
             export the map as linear or non-colour data"
        ));
    } else if (still_value - flow.flow_midpoint).abs() > MIDPOINT_TOLERANCE {
        problems.push(format!(
            "still water seems to be {still_value:.3}, so everything drifts; set flow_midpoint = {still_value:.3}"
        ));
    }
    if flow.strength.abs() > motion.folding_strength {
        let (strength, speed) = motion.recommend(flow);
        problems.push(format!(
            "the texture folds at strength {}; try strength = {strength} and speed = {speed}",
            flow.strength
        ));
    }
    if motion.is_still {
        problems.push("nothing moves: the map is still everywhere".into());
    }
    problems
}

fn describe_precision(pixels: &Pixels) -> String {
    match pixels.texels() {
        Texels::U8(_) => "8-bit".into(),
        Texels::U16(_) => "16-bit".into(),
        Texels::F32(_) => "float".into(),
        Texels::Blocks { codec, .. } => format!("{codec:?}").replace("Bc", "BC"),
        _ => "unknown".into(),
    }
}

fn convert_to_json(value: Value) -> serde_json::Value {
    match value {
        Value::Numbers(numbers) if numbers.len() == 1 => numbers[0].into(),
        Value::Numbers(numbers) => numbers.into(),
        Value::Switch(is_on) => is_on.into(),
        Value::Name(name) => name.into(),
    }
}
