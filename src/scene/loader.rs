//! Opens any file that stands for a scene, with all the files that it references.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::assets::Assets;
use super::error::{FileError, Problem};
use super::fingerprint::FileFingerprint;
use super::flow_statistics::{FlowMapStatistics, SrgbError, is_signed_flow_map};
use super::format::{self, ParsedScene};
use super::import::heightmap::{has_heightmap_format, is_heightmap_file};
use super::import::images::{self, ImageOptions};
use super::import::{meshes, unity};
use super::initial_water::InitialWaterLoader;
use super::level_loader::LevelLoader;
use super::model::{MeshSource, Scene, TextureFile};
use super::report::LoadReport;
use super::showcase;
use super::source::Source;
use super::terrain_loader::TerrainLoader;
use crate::material::{ColorSpace, Pixels, Slot};
use crate::mesh::Mesh;
use crate::parallel;
use crate::terrain::is_heightmap;

/// The kind of file that a scene was opened from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A scene file.
    SceneFile,
    /// A Unity material, shown on a quad over black.
    UnityMaterial,
    /// A bare flow map, shown with a built-in texture.
    FlowMap,
    /// A bare mesh, shown with a built-in material.
    Mesh,
    /// A bare heightmap, shown as a shaded terrain.
    Heightmap,
}

/// Loads scenes. A repeated load decodes only the files that changed.
#[derive(Debug, Clone, Default)]
pub struct Loader {
    unity_names: Vec<(String, String)>,
    scene_source: Option<Source>,
    report: LoadReport,
    image_cache: ImageCache,
    mesh_cache: MeshCache,
    terrain_loader: TerrainLoader,
    initial_water_loader: InitialWaterLoader,
    level_loader: LevelLoader,
}

type ImageCache = HashMap<Source, ((FileFingerprint, ImageOptions), Arc<Pixels>)>;
/// A mesh may have side files, so it has a whole report.
/// Keyed by the source, and by whether a material gives it uvs from the world.
type MeshCache = HashMap<(MeshSource, bool), (LoadReport, Arc<Mesh>)>;

impl Loader {
    /// Creates a loader that also knows these pairs of a Unity property and a material key.
    pub fn with_unity_names(unity_names: Vec<(String, String)>) -> Self {
        Self { unity_names, ..Self::default() }
    }

    /// The files and notes of the last load.
    pub fn report(&self) -> &LoadReport {
        &self.report
    }

    /// Reads a scene with [`read_scene`](Self::read_scene), and loads its assets. A material that
    /// has a signed flow map and no `flow_midpoint` key gets a midpoint of 0.
    pub fn open(&mut self, source: &Source) -> Result<(Scene, Assets, Origin), FileError> {
        let (mut parsed, origin) = self.parse_scene(source)?;
        let assets = self.decode_assets(&parsed.scene)?;
        infer_midpoints(&mut parsed, &assets);
        self.report.notes.extend(find_misread_flow_maps(&parsed.scene, &assets));
        Ok((parsed.scene, assets, origin))
    }

    /// Reads a scene file or a Unity material, or creates the scene that shows a bare flow map,
    /// heightmap or mesh. It starts a new report, and decodes none of the files that a scene file
    /// references.
    pub fn read_scene(&mut self, source: &Source) -> Result<(Scene, Origin), FileError> {
        let (parsed, origin) = self.parse_scene(source)?;
        Ok((parsed.scene, origin))
    }

    fn parse_scene(&mut self, source: &Source) -> Result<(ParsedScene, Origin), FileError> {
        self.scene_source = Some(source.clone());
        self.report = LoadReport::default();
        self.report.record_file(source);
        let header = source.read_header()?;
        if has_heightmap_format(source) {
            Ok((showcase::create_heightmap_scene(source).into(), Origin::Heightmap))
        } else if images::is_image(source, &header) {
            let texture = TextureFile::new(Slot::Flow, source.clone());
            let images = load_images([(Slot::Flow, &texture)], &mut self.image_cache, &mut self.report);
            // A texture may not contain NaN, which is no-data in a heightmap.
            if images
                .as_ref()
                .map_or_else(|_| is_heightmap_file(source), |images| is_heightmap(&images[source]))
            {
                self.image_cache.remove(source);
                return Ok((showcase::create_heightmap_scene(source).into(), Origin::Heightmap));
            }
            let scene = showcase::create_flow_map_scene(source, &images?[source], &mut self.report.notes);
            Ok((scene.into(), Origin::FlowMap))
        } else if meshes::is_mesh(source, &header) {
            Ok((showcase::create_mesh_scene(source).into(), Origin::Mesh))
        } else if unity::is_material(source, &header) {
            let mut importer = unity::Importer::default();
            let (material, color_space) = importer.import(source, &self.unity_names, &mut self.report)?;
            Ok((Scene { color_space, ..Scene::flat(material) }.into(), Origin::UnityMaterial))
        } else {
            let scene =
                format::read_scene(source, &source.read_text()?, &self.unity_names, &mut self.report)?;
            Ok((scene, Origin::SceneFile))
        }
    }

    /// Loads the images, the meshes and the terrain of `scene`.
    pub fn load_assets(&mut self, scene: &Scene) -> Result<Assets, FileError> {
        let assets = self.decode_assets(scene)?;
        self.report.notes.extend(find_misread_flow_maps(scene, &assets));
        Ok(assets)
    }

    /// The file to which an error in the scene's own values is attributed.
    fn get_scene_source(&self) -> Source {
        self.scene_source.clone().unwrap_or_else(|| Source::new("the scene"))
    }

    fn decode_assets(&mut self, scene: &Scene) -> Result<Assets, FileError> {
        for link in &scene.flow_maps {
            for source in link.mask.iter().chain(&link.land) {
                self.report.record_file(source);
            }
        }
        let mut textures = Vec::new();
        for entry in scene.materials.values() {
            textures.extend(entry.textures.iter().map(|(&slot, texture)| (slot, texture)));
        }
        let map_source = scene.environment.as_ref().and_then(|environment| environment.map.clone());
        let map_file = map_source.map(|source| TextureFile::new(Slot::Main, source));
        textures.extend(map_file.iter().map(|file| (Slot::Main, file)));
        let mut mesh_report = LoadReport::default();
        let (images, meshes) = rayon::join(
            || load_images(textures, &mut self.image_cache, &mut self.report),
            || load_meshes(scene, &mut self.mesh_cache, &mut mesh_report),
        );
        self.report.merge(&mesh_report);
        let images = images?;
        let meshes = meshes?;
        let terrain = self.terrain_loader.load_terrain(scene, &mut self.report)?;
        let level = self.level_loader.load_level(scene, &mut self.report)?;
        let environment_map = map_file.map(|file| images[&file.source].clone());
        let initial_water = self.initial_water_loader.load_water(scene, &mut self.report)?;
        let mut assets =
            Assets { images, meshes, terrain, initial_water, level, ribbon: None, environment_map };
        self.report.notes.extend(scene.list_river_notes());
        assets
            .update_rivers(scene)
            .map_err(|error| Problem::from(error).in_file(&self.get_scene_source()))?;
        self.image_cache.retain(|source, _| assets.images.contains_key(source));
        Ok(assets)
    }
}

impl MeshSource {
    /// Reads all its triangles, with or without uvs, as an obstacle needs.
    pub fn read_geometry(&self, report: &mut LoadReport) -> Result<Mesh, FileError> {
        match self {
            Self::Primitive(primitive) => Ok(Mesh::from(*primitive)),
            Self::File { source, .. } => meshes::read_geometry(source, report),
            Self::Node { source, name, .. } => meshes::read_node(source, 0, name, report),
        }
    }
}

/// One image file with the paths by which a scene references it.
struct ImageUse<'a> {
    aliases: BTreeSet<&'a Source>,
    options: ImageOptions,
}

fn load_images<'a>(
    textures: impl IntoIterator<Item = (Slot, &'a TextureFile)>,
    cache: &mut ImageCache,
    report: &mut LoadReport,
) -> Result<HashMap<Source, Arc<Pixels>>, FileError> {
    let mut canonical_sources = HashMap::new();
    let mut uses_by_file = BTreeMap::<Source, ImageUse>::new();
    for (slot, texture) in textures {
        let source = &texture.source;
        report.record_file(source);
        let options = ImageOptions { is_color: slot.is_color(), swizzle: texture.swizzle };
        let file = canonical_sources.entry(source).or_insert_with(|| source.canonical()).clone();
        let image_use = uses_by_file.entry(file).or_insert(ImageUse { aliases: BTreeSet::new(), options });
        image_use.options = image_use.options.merge(options).map_err(|problem| problem.in_file(source))?;
        image_use.aliases.insert(source);
    }
    let mut files = Vec::new();
    for image_use in uses_by_file.values() {
        files.extend(image_use.aliases.first().map(|&source| (source, image_use)));
    }
    images::check_texture_budget(files.iter().map(|&(source, _)| source))?;

    let load_image = |source: &Source, options: ImageOptions| match cache.get(source) {
        Some((key, pixels)) if *key == (report.files[source], options) => Ok(pixels.clone()),
        _ => images::read_image_with_options(source, options).map(Arc::new),
    };
    // The results are collected in order, so that the same error is reported on every run.
    let results: Vec<_> =
        parallel::map(files.iter(), |(source, image_use)| load_image(source, image_use.options));
    let mut images = HashMap::new();
    for ((source, image_use), result) in files.into_iter().zip(results) {
        let pixels = result?;
        cache.insert(source.clone(), ((report.files[source], image_use.options), pixels.clone()));
        for &alias in &image_use.aliases {
            images.insert(alias.clone(), pixels.clone());
        }
    }
    Ok(images)
}

fn load_meshes(
    scene: &Scene,
    cache: &mut MeshCache,
    report: &mut LoadReport,
) -> Result<HashMap<MeshSource, Arc<Mesh>>, FileError> {
    let load_mesh = |source: &MeshSource, has_world_uvs: bool| {
        if let Some((mesh_report, mesh)) = cache.get(&(source.clone(), has_world_uvs))
            && mesh_report.is_current()
        {
            return (mesh_report.clone(), Ok(mesh.clone()));
        }
        let mut mesh_report = LoadReport::default();
        let result = match source {
            MeshSource::Primitive(primitive) => Ok(Mesh::from(*primitive)),
            MeshSource::File { source, uv_set: 0 } if has_world_uvs => {
                meshes::read_geometry(source, &mut mesh_report)
            }
            MeshSource::File { source, uv_set } => meshes::read(source, *uv_set, &mut mesh_report),
            MeshSource::Node { source, uv_set, name } => {
                meshes::read_node(source, *uv_set, name, &mut mesh_report)
            }
        };
        (mesh_report, result.map(Arc::new))
    };
    let mut sources = BTreeMap::<&MeshSource, bool>::new();
    for object in scene.objects.values() {
        let entry = scene.materials.get(object.material);
        *sources.entry(&object.mesh).or_default() |=
            entry.is_some_and(|entry| entry.material.surface.effects.has_world_uvs());
    }
    let results: Vec<_> =
        parallel::map(sources.iter(), |(source, &has_world_uvs)| load_mesh(source, has_world_uvs));
    cache.clear();
    let mut meshes = Vec::new();
    for ((source, has_world_uvs), (mesh_report, result)) in sources.into_iter().zip(results) {
        report.merge(&mesh_report);
        if let Ok(mesh) = &result {
            cache.insert((source.clone(), has_world_uvs), (mesh_report, mesh.clone()));
        }
        meshes.push(result.map(|mesh| (source.clone(), mesh)));
    }
    meshes.into_iter().collect()
}

/// Sets `flow_midpoint` to 0 where it has its default and the flow map is signed.
fn infer_midpoints(parsed: &mut ParsedScene, assets: &Assets) {
    let mut is_signed_by_source = HashMap::new();
    for entry in parsed.scene.materials.values_mut() {
        if let Some(flow) = entry.material.flow_mut()
            && let Some(TextureFile { source, .. }) = entry.textures.get(&Slot::Flow)
            && flow.flow_midpoint == 0.5
            && !parsed.explicit_midpoints.contains(&entry.name)
            && *is_signed_by_source
                .entry(source)
                .or_insert_with(|| is_signed_flow_map(&assets.images[source]))
        {
            flow.flow_midpoint = 0.0;
        }
    }
}

/// Returns a note for each flow map whose still water the scene decodes as a fast current.
fn find_misread_flow_maps(scene: &Scene, assets: &Assets) -> BTreeSet<String> {
    let mut flow_maps = HashSet::new();
    for entry in scene.materials.values() {
        if entry.material.flow().is_some_and(|flow| flow.flow_midpoint == 0.5) {
            flow_maps.extend(entry.textures.get(&Slot::Flow));
        }
    }
    let mut notes = BTreeSet::new();
    for file in flow_maps {
        let source = &file.source;
        let pixels = &assets.images[source];
        if pixels.is_float() {
            if is_signed_flow_map(pixels) {
                notes.insert(format!(
                    "{source}: has negative values, so still water is probably 0; set flow_midpoint = 0"
                ));
            }
        } else if file.srgb
            && scene.color_space == ColorSpace::Linear
            && FlowMapStatistics::measure(pixels).srgb_error != Some(SrgbError::Encoded)
        {
            notes.insert(format!(
                "{source}: this flow map is decoded as sRGB, which turns still water into a drift of -0.57; \
                 untick \"sRGB (Color Texture)\" in Unity's import settings, or set srgb = false"
            ));
        }
    }
    notes
}
