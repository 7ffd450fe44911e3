//! The flow map that a bake writes, the scenes that show it, and the transaction that writes all files or none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flowmat::bake::{Baked, Mask, MeshMap};
use flowmat::material::FlowAxes;
use flowmat::mesh::Mesh;
use flowmat::scene::{Scene, Source};

use super::arguments::BakeArgs;
use super::encoding::{convert_field, encode_flow_map, select_format};
use super::scene_update::{ExistingScene, apply_uv_layout};
use crate::document::{NewBake, has_painting, replay_painting};
use crate::error::{AppError, Result};
use crate::export::flow_map::StorageFormat;
use crate::output::{self, Overwrite, Transaction, embed_digest, print_stderr};

pub enum SceneAction {
    None,
    Create(PathBuf),
    /// With the flow map that the scene shows now.
    Update(Box<ExistingScene>, Source),
}

pub enum BakeInput<'a> {
    Mask(&'a Mask),
    Mesh(&'a Mesh, &'a MeshMap),
}

pub struct OutputFile {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    pub overwrite: Overwrite,
}

pub struct MapTarget {
    pub path: PathBuf,
    pub overwrite: Overwrite,
    pub axes: FlowAxes,
    /// `None` if the file is a mesh with vertex colours.
    format: Option<StorageFormat>,
    pub scene_action: SceneAction,
    /// The scenes that show the map and were not named. They are never changed.
    pub other_scenes: Vec<ExistingScene>,
}

impl MapTarget {
    /// Chooses the output. It fails for most that cannot be written, before the solver runs.
    pub fn new(args: &BakeArgs, is_mesh: bool) -> Result<Self> {
        let scene_action = choose_scene_action(args)?;
        let scene_map = match &scene_action {
            SceneAction::Update(_, flow_map) => flow_map.path().map(Path::to_owned),
            _ => None,
        };
        let path = args.output.clone().or(scene_map).unwrap_or_else(|| get_default_flow_map(&args.input));
        let overwrite = if args.output.is_some() { Overwrite::Always } else { Overwrite::IfUnmodified };
        let has_vertex_colors = is_mesh && output::get_extension(&path) == "glb";
        let format = if has_vertex_colors { None } else { Some(select_format(&path, args.bits)?) };
        output::reject_input_overwrite(&path, &args.list_inputs())?;
        if args.output.is_none() && path.exists() && !output::is_unmodified(&path) {
            let reason = "and may have been painted on; to replace it, name it with -o";
            return Err(AppError::OutputExists { path, reason });
        }
        output::check_writable(&path, overwrite)?;

        let mut other_scenes = ExistingScene::find_all(&path);
        if let Some(path) = &args.scene {
            other_scenes.retain(|other| !Source::new(&other.path).is_same_file(&Source::new(path)));
        }
        let axes = choose_axes(args, &scene_action, &other_scenes, &Source::new(&path))?;
        Ok(Self { path, overwrite, axes, format, scene_action, other_scenes })
    }

    pub fn has_vertex_colors(&self) -> bool {
        self.format.is_none()
    }

    /// The first scene that has painted on the map, with the name that the map has there.
    fn find_painted_scene(&self) -> Option<(&Scene, Source)> {
        let named_scene = match &self.scene_action {
            SceneAction::Update(existing, old_map) => Some((&existing.scene, old_map.clone())),
            _ => None,
        };
        let other_scenes = self.other_scenes.iter().map(|other| (&other.scene, Source::new(&self.path)));
        named_scene.into_iter().chain(other_scenes).find(|(scene, map)| has_painting(scene, map))
    }

    /// Encodes what was baked from `input`, with the painting that lay over the previous bake.
    pub fn encode_map(&self, baked: &Baked, input: BakeInput) -> Result<OutputFile> {
        let mut pixels = convert_field(baked, self.axes, self.format.unwrap_or(StorageFormat::Bits16))?;
        if let Some((scene, map)) = self.find_painted_scene() {
            let mut scene = scene.clone();
            let mut mesh = None;
            let mut solved_mask = None;
            match input {
                BakeInput::Mask(mask) => solved_mask = Some(mask),
                BakeInput::Mesh(baked_mesh, mesh_map) => {
                    mesh = Some(Arc::new(baked_mesh.clone()));
                    apply_uv_layout(&mut scene, &map, mesh_map);
                }
            }
            for note in replay_painting(
                &NewBake { scene: &scene, map: &map, axes: self.axes, mesh, solved_mask },
                &mut pixels,
            ) {
                print_stderr!("{note}");
            }
        }
        let contents = encode_flow_map(&self.path, pixels)?;
        Ok(OutputFile { path: self.path.clone(), contents, overwrite: self.overwrite })
    }

    /// Writes `files`, of which the map is the last, and the scene if it has a new text.
    pub fn commit(&self, args: &BakeArgs, files: Vec<OutputFile>, scene_text: Option<String>) -> Result<()> {
        let mut transaction = Transaction::new();
        for file in &files {
            // EXR and TGA get no digest, so a later bake replaces them only if they are named.
            let with_digest = embed_digest(&file.path, &file.contents);
            transaction.write(&file.path, with_digest.as_ref().unwrap_or(&file.contents), file.overwrite)?;
        }
        if let Some(text) = &scene_text
            && let Some(path) = &args.scene
        {
            let is_update = matches!(self.scene_action, SceneAction::Update(..));
            transaction.write(path, text.as_bytes(), Overwrite::IfForced(args.force || is_update))?;
        }
        transaction.commit()?;

        let mut names = Vec::from_iter(files.iter().rev().map(|file| file.path.display().to_string()));
        match (&self.scene_action, scene_text) {
            (SceneAction::Create(path), _) => names.push(path.display().to_string()),
            (SceneAction::Update(scene, _), Some(_)) => {
                print_stderr!(
                    "updated {} for the new map, and kept its other settings",
                    scene.path.display()
                );
            }
            (SceneAction::Update(scene, _), None) => print_stderr!("kept {} as it is", scene.path.display()),
            (SceneAction::None, _) => {}
        }
        print_stderr!("wrote {}", names.join(", "));
        Ok(())
    }
}

fn choose_scene_action(args: &BakeArgs) -> Result<SceneAction> {
    let Some(path) = &args.scene else { return Ok(SceneAction::None) };
    output::require_extension(path, "toml")?;
    if args.force || !path.exists() {
        output::check_writable(path, Overwrite::IfForced(args.force))?;
        return Ok(SceneAction::Create(path.clone()));
    }
    if let Ok(scene) = ExistingScene::read(path) {
        let output = Source::new(args.output.clone().unwrap_or_else(|| get_default_flow_map(&args.input)));
        let shown_output = scene.get_axes(&output).map(|_| output);
        if let Some(flow_map) = shown_output.or_else(|| scene.find_baked_flow_map()) {
            return Ok(SceneAction::Update(Box::new(scene), flow_map));
        }
    }
    let reason = "and is not a scene of this flow map; add --force to replace it, or choose another name";
    Err(AppError::OutputExists { path: path.clone(), reason })
}

/// Without `--axes`, the map keeps the axes that its scenes expect. Scenes that were not named are
/// never changed, so they must agree.
fn choose_axes(
    args: &BakeArgs,
    scene_action: &SceneAction,
    other_scenes: &[ExistingScene],
    flow_map: &Source,
) -> Result<FlowAxes> {
    let mut axes = args.axes;
    if let SceneAction::Update(scene, old_map) = scene_action {
        axes = axes.or(scene.get_axes(old_map));
    }
    for scene in other_scenes {
        let expected = scene.get_axes(flow_map).unwrap_or_default();
        let actual = *axes.get_or_insert(expected);
        if actual != expected {
            let path = scene.path.display();
            return Err(AppError::Usage(format!(
                "{path} shows {flow_map} with flow_axes {}, but the new map would have {}; \
                 update it with --scene {path}, or choose another output",
                expected.name(),
                actual.name()
            )));
        }
    }
    Ok(axes.unwrap_or_default())
}

/// `INPUT-flow.png` beside `input`.
fn get_default_flow_map(input: &Path) -> PathBuf {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    name.push("-flow.png");
    input.with_file_name(name)
}
