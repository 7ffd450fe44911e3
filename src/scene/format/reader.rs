//! Converts the text of a scene file to a [`Scene`]: resolves its paths and names, and checks the
//! rules that involve several keys.

use std::collections::{BTreeMap, HashSet};

use super::deserializer::{Entry, FormatError, TomlFile};
use super::fragment::Fragment;
use super::material_table::{MaterialTable, TextureValue, get_material_keys};
use super::object_batches::find_object_batches;
use super::object_reader::{MaterialIds, ObjectReader, find_material};
use super::river_tables::read_rivers;
use super::tables::{CameraTable, FlowMapTable, SceneFile, Version};
use super::terrain_tables::{BedStrokeTable, BoundariesTable, SimulationTable, TerrainTable};
use super::values::{Checked, FilePath, ScalarOrTable, convert_to_value, get_optional};
use crate::material::{ColorSpace, Kind, Material, Slot, Terrain};
use crate::mesh::Primitive;
use crate::scene::error::{FileError, Problem};
use crate::scene::id_list::IdList;
use crate::scene::import::unity::Importer;
use crate::scene::model::{
    Camera, FlowMapLink, MeshSource, Object, Scene, SceneMaterial, SceneMaterialId, SceneSimulation,
    SceneTerrain, TerrainSource, TextureFile,
};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;
use crate::terrain::TerrainError;

type Result<T> = std::result::Result<T, FileError>;

const MAX_MATERIAL_COUNT: usize = 100_000;

impl Scene {
    /// Parses `text` as the scene file `source`. It reads no other file but Unity materials.
    pub fn from_toml(text: &str, source: &Source) -> Result<Self> {
        Ok(read_scene(source, text, &[], &mut LoadReport::default())?.scene)
    }
}

/// A scene, and what its text states that the scene cannot represent.
pub struct ParsedScene {
    pub scene: Scene,
    /// The names of the materials whose table has a `flow_midpoint` key.
    pub explicit_midpoints: HashSet<String>,
}

impl From<Scene> for ParsedScene {
    fn from(scene: Scene) -> Self {
        Self { scene, explicit_midpoints: HashSet::new() }
    }
}

/// Parses `text`. `unity_names` applies to the Unity materials that have no `map` of their own.
pub fn read_scene(
    source: &Source,
    text: &str,
    unity_names: &[(String, String)],
    report: &mut LoadReport,
) -> Result<ParsedScene> {
    let batches = find_object_batches(text);
    let remainder = Fragment::from_remainder(source, text, &batches);
    let file = TomlFile::parse(&remainder)?;
    let root = file.root();
    // The version is checked first, since a later one may have keys that this one does not know.
    if let Some(version) = root.get("version") {
        version.read::<Checked<Version>>()?;
    }
    let mut reader = SceneReader {
        source,
        object_reader: ObjectReader { source, text, batches: &batches },
        unity_names,
        report,
        unity_importer: Importer::default(),
        unity_color_space: None,
        explicit_midpoints: HashSet::new(),
    };
    // A damaged header moves its table into a batch, whose error then names the cause of any other.
    let scene = reader.read_root(root.read()?, root);
    let scene = scene.map_err(|error| reader.object_reader.find_format_error().unwrap_or(error))?;
    Ok(ParsedScene { scene, explicit_midpoints: reader.explicit_midpoints })
}

/// Each method takes a deserialized table, and its [`Entry`] for the location of errors.
struct SceneReader<'a> {
    source: &'a Source,
    object_reader: ObjectReader<'a>,
    unity_names: &'a [(String, String)],
    report: &'a mut LoadReport,
    unity_importer: Importer,
    /// The colour space of the first Unity material's project.
    unity_color_space: Option<ColorSpace>,
    explicit_midpoints: HashSet<String>,
}

impl SceneReader<'_> {
    fn read_root(&mut self, file: SceneFile, root: Entry) -> Result<Scene> {
        let has_terrain = file.terrain.is_some();
        let rivers = read_rivers(file.rivers.unwrap_or_default(), root.at_key("rivers"))?;
        let has_land = has_terrain || file.level.is_some() || !rivers.is_empty();
        let material_tables = file.materials.unwrap_or_default().0;
        let mut materials = self.read_materials(material_tables, root.at_key("materials"))?;
        if materials.is_empty() && !has_land {
            let message =
                "the scene has no material; add a [materials.NAME] table with a `kind`, or a [terrain]";
            return Err(Problem::Invalid(message.into()).in_file(self.source));
        }
        if materials.is_empty() && file.objects.as_ref().is_some_and(|objects| !objects.is_empty()) {
            materials.push(create_obstacle_material());
        }
        let material_ids: MaterialIds =
            materials.iter().map(|(id, entry)| (entry.name.as_str(), id)).collect();

        let mut scene = Scene {
            color_space: get_optional(file.color_space).or(self.unity_color_space).unwrap_or_default(),
            background: file.background.0.0,
            flow_maps: self
                .read_flow_map_links(file.flow_maps.unwrap_or_default(), root.at_key("flow_maps"))?,
            level: self.resolve_path(file.level),
            ..Scene::default()
        };
        if let Some(mut table) = file.environment {
            let map = self.resolve_path(table.map.take());
            let environment = table.into_environment(map);
            if environment.lighting.sun_direction.try_normalize().is_none() {
                let entry = root.at_key("environment").at_key("sun_direction");
                return Err(entry.create_error("`sun_direction` is zero; expected a vector towards the sun"));
            }
            scene.environment = Some(environment);
        }
        if let Some(tables) = file.objects {
            scene.objects = self.object_reader.read_objects(tables, &material_ids, root.at_key("objects"))?;
        } else if !has_land {
            if materials.len() > 1 {
                let message = "the scene has several materials but no [[objects]] to say where each goes";
                return Err(Problem::Invalid(message.into()).in_file(self.source));
            }
            scene.objects =
                materials.ids().map(|id| Object::new(MeshSource::Primitive(Primitive::Quad), id)).collect();
        }
        if let Some(table) = file.camera {
            scene.camera = Some(read_camera(table, root.at_key("camera"))?);
        }
        if let Some(table) = file.terrain {
            scene.terrain = Some(self.read_terrain(table, &material_ids, root.at_key("terrain"))?);
        }
        if let Some(table) = file.simulation {
            let entry = root.at_key("simulation");
            if !has_terrain {
                return Err(
                    entry.create_error("[simulation] needs a [terrain] table with a `heightmap` or a `mesh`")
                );
            }
            scene.simulation = Some(self.read_simulation(table, &material_ids, entry)?);
        }
        scene.materials = materials;
        scene.rivers = rivers;
        Ok(scene)
    }

    fn resolve_path(&self, path: Option<Checked<FilePath>>) -> Option<Source> {
        Some(self.source.sibling(&path?.0))
    }

    fn read_materials(
        &mut self,
        tables: Vec<(String, MaterialTable)>,
        entry: Entry,
    ) -> Result<IdList<SceneMaterialId, SceneMaterial>> {
        if tables.len() > MAX_MATERIAL_COUNT {
            let message =
                format!("a scene holds at most {MAX_MATERIAL_COUNT} materials; got {}", tables.len());
            return Err(entry.create_error(message));
        }
        let mut materials = IdList::with_capacity(tables.len());
        for (name, table) in tables {
            let material_entry = entry.at_key(&name);
            materials.push(self.read_material(name, table, material_entry)?);
        }
        Ok(materials)
    }

    fn read_material(&mut self, name: String, table: MaterialTable, entry: Entry) -> Result<SceneMaterial> {
        let (mut material, mut textures) = self.read_base_material(&name, &table, entry)?;
        for (key, value) in table.textures {
            let Some(&slot) = material.slots().iter().find(|slot| slot.name() == key) else {
                return Err(entry.at_key(&key).create_unknown_key_error(get_material_keys(&material)));
            };
            match self.read_texture(slot, value) {
                Some(texture) => textures.insert(slot, texture),
                None => textures.remove(&slot),
            };
        }
        for (key, literal) in table.parameters {
            let Some(parameter) = material.parameters().find(|parameter| parameter.name == key) else {
                return Err(entry.at_key(&key).create_unknown_key_error(get_material_keys(&material)));
            };
            if material.set(&key, &convert_to_value(literal, parameter.shape)).is_err() {
                return Err(entry
                    .at_key(&key)
                    .report(FormatError::TypeMismatch(parameter.shape.to_string())));
            }
            if key == "flow_midpoint" {
                self.explicit_midpoints.insert(name.clone());
            }
        }
        Ok(SceneMaterial { name, material, textures })
    }

    /// Returns what the keys of `table` override: the defaults of a kind, or a Unity material.
    fn read_base_material(
        &mut self,
        name: &str,
        table: &MaterialTable,
        entry: Entry,
    ) -> Result<(Material, BTreeMap<Slot, TextureFile>)> {
        let list_kinds = || format!("one of \"{}\"", Kind::NAMES.join("\", \""));
        match (&table.kind, &table.unity) {
            (None, None) => {
                Err(entry.create_error(format!("material `{name}` needs a `kind`: {}", list_kinds())))
            }
            (Some(_), Some(_)) => {
                let message = "a Unity material decides the kind, so leave out `kind` or `unity`";
                Err(entry.at_key("unity").create_error(message))
            }
            (Some(_), None) if table.unity_names.is_some() => {
                let message = "`map` names the properties of a `unity` material; did you mean `flow`?";
                Err(entry.at_key("map").create_error(message))
            }
            (Some(kind_name), None) => match Kind::named(kind_name) {
                Some(kind) => Ok((kind.into(), BTreeMap::new())),
                None => Err(entry.at_key("kind").create_error(format!("`kind` must be {}", list_kinds()))),
            },
            (None, Some(path)) => {
                let names = table.unity_names.as_deref().unwrap_or(self.unity_names);
                let (imported, color_space) =
                    self.unity_importer.import(&self.source.sibling(path), names, self.report)?;
                self.unity_color_space.get_or_insert(color_space);
                Ok((imported.material, imported.textures))
            }
        }
    }

    fn read_texture(&self, slot: Slot, value: TextureValue) -> Option<TextureFile> {
        let table = match value {
            ScalarOrTable::Scalar(path) => {
                return Some(TextureFile::new(slot, self.source.sibling(&path.0?)));
            }
            ScalarOrTable::Table(table) => table,
        };
        let mut texture = TextureFile::new(slot, self.source.sibling(&table.path.0));
        texture.sampling.wrap = get_optional(table.wrap).unwrap_or(texture.sampling.wrap);
        texture.sampling.filter = get_optional(table.filter).unwrap_or(texture.sampling.filter);
        texture.srgb = get_optional(table.srgb).unwrap_or(texture.srgb);
        texture.swizzle = get_optional(table.swizzle).unwrap_or_default();
        Some(texture)
    }

    fn read_flow_map_links(&self, tables: Vec<FlowMapTable>, entry: Entry) -> Result<Vec<FlowMapLink>> {
        let mut links = Vec::new();
        let mut flow_maps = HashSet::new();
        for (index, table) in tables.into_iter().enumerate() {
            let flow_map = self.source.sibling(&table.path.0);
            if !flow_maps.insert(flow_map.canonical()) {
                let message = format!("an earlier [[flow_maps]] entry also has the path `{}`", table.path.0);
                return Err(entry.at_index(index).at_key("path").create_error(message));
            }
            links.push(FlowMapLink {
                flow_map,
                mask: self.resolve_path(table.mask),
                land: self.resolve_path(table.land),
                strokes: table
                    .strokes
                    .into_iter()
                    .flatten()
                    .map(|table| table.into_stroke().into())
                    .collect(),
            });
        }
        Ok(links)
    }

    fn read_terrain(
        &self,
        mut table: TerrainTable,
        material_ids: &MaterialIds,
        entry: Entry,
    ) -> Result<SceneTerrain> {
        let source = match (self.resolve_path(table.heightmap.take()), self.resolve_path(table.mesh.take())) {
            (Some(heightmap), None) => TerrainSource::Heightmap(heightmap),
            (None, Some(mesh)) => TerrainSource::Mesh(mesh),
            (None, None) => return Err(entry.create_error("`terrain` needs a `heightmap` or a `mesh`")),
            (Some(_), Some(_)) => {
                return Err(entry
                    .at_key("mesh")
                    .create_error("`terrain` takes `heightmap` or `mesh`, not both"));
            }
        };
        let material = match table.material.take() {
            Some(name) => Some(find_material(&name.0, material_ids, entry)?),
            None => None,
        };
        let water_depth = self.resolve_path(table.water_depth.take());
        let strokes = table.strokes.take().into_iter().flatten().map(BedStrokeTable::into_stroke).collect();
        let settings = table.into_settings();
        match settings.validate() {
            Ok(()) => Ok(SceneTerrain { source, settings, material, water_depth, strokes }),
            Err(error @ TerrainError::Parameter { name, .. }) => {
                Err(entry.at_key(name).create_error(error.to_string()))
            }
            Err(error) => Err(entry.create_error(error.to_string())),
        }
    }

    fn read_simulation(
        &self,
        mut table: SimulationTable,
        material_ids: &MaterialIds,
        entry: Entry,
    ) -> Result<SceneSimulation> {
        if table.initial_level.is_some() && table.initial_depth.is_some() {
            let message = "`simulation` takes `initial_level` or `initial_depth`, not both";
            return Err(entry.at_key("initial_depth").create_error(message));
        }
        if let Some(edge) = table.boundaries.as_ref().and_then(BoundariesTable::find_ambiguous_edge) {
            let message = format!("`{edge}` needs exactly one of `discharge` and `level`");
            return Err(entry.at_key("boundaries").at_key(edge).create_error(message));
        }
        let initial_depth = self.resolve_path(table.initial_depth.take());
        let mut initial_velocity = None;
        if let Some(velocity) = table.initial_velocity.take() {
            if initial_depth.is_none() {
                return Err(entry
                    .at_key("initial_velocity")
                    .create_error("`initial_velocity` needs `initial_depth`"));
            }
            initial_velocity =
                self.resolve_path(Some(velocity.x)).zip(self.resolve_path(Some(velocity.z))).map(Into::into);
        }
        let material =
            table.material.take().map(|name| find_material(&name.0, material_ids, entry)).transpose()?;
        let live = table.live.take().is_some_and(|live| live.0);
        let time_scale = table.time_scale.take().map_or(1.0, |time_scale| time_scale.0);
        Ok(SceneSimulation {
            settings: table.into_settings(),
            initial_depth,
            initial_velocity,
            live,
            material,
            time_scale,
        })
    }
}

/// Creates the material of the objects in a terrain scene that declares none.
fn create_obstacle_material() -> SceneMaterial {
    let stone = Terrain { rock_slope: 0.0, ..Terrain::default() };
    SceneMaterial { name: "stone".into(), material: stone.into(), textures: BTreeMap::new() }
}

fn read_camera(table: CameraTable, entry: Entry) -> Result<Camera> {
    let camera = Camera {
        position: table.position.0,
        target: table.target.0,
        fov: table.fov.0,
        height: get_optional(table.height),
    };
    if camera.position.distance(camera.target) < 1e-9 {
        return Err(entry.create_error("the camera's `position` and `target` are the same point; move one"));
    }
    Ok(camera)
}
