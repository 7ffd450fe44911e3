//! Writing new scene files, and merging edits into existing ones.

use std::collections::BTreeMap;

use flowmat::material::{Kind, ObjectEffects, Slot, Value, Wrap};
use flowmat::mesh::Primitive;
use flowmat::scene::{
    Camera, FlowMapLink, IdList, ListId, MeshSource, Object, Scene, SceneMaterial, SceneObjectId,
    SceneTerrain, Source, TerrainSource, TextureFile,
};
use flowmat::simulation::{Boundary, Sink, WaterSource};
use glam::{Vec3, Vec4, vec2};
use proptest::prelude::*;

use crate::scene_files::{TERRAIN, VERSION_1, create_version_1_directory};
use crate::support::directory::TestDirectory;
use crate::support::property::create_config;

/// Scene files in each syntax and with each implicit default that a save must handle.
const SCENE_TEXTS: [&str; 7] = [
    VERSION_1,
    TERRAIN,
    "[materials.only]\nkind = 'river'",
    "[terrain]\nmesh = 'a.glb'\n[[objects]]\nmesh = 'cube'\n",
    "materials = { a = { kind = 'flow' } }\nobjects = [{ scale = 2 }, {}]\ncamera = { fov = 20 }\n",
    "materials.a.kind = 'flow'\nmaterials.a.flow.path = 'map.png'\ncamera.fov = 20\nobjects = []\n",
    "[[objects]]\nmaterial = 'a'\n[materials.a]\nkind = 'water'\n[materials.a.main]\npath = 'map.png'\n\
     [[objects]]\nmaterial = 'b'\n[materials.b]\nunity = 'River.mat'\nmap._Current = 'flow'\n",
];

/// A scene file that is open in an editor.
struct OpenScene {
    directory: TestDirectory,
    text: String,
    saved: Scene,
    scene: Scene,
    removed_objects: Vec<(SceneObjectId, Object)>,
}

impl OpenScene {
    fn new(text: &str) -> Self {
        let directory = create_version_1_directory();
        let scene = Scene::from_toml(text, &Source::new(directory.path("s.toml")).absolute()).unwrap();
        Self { directory, text: text.into(), saved: scene.clone(), scene, removed_objects: Vec::new() }
    }

    fn get_source(&self, name: &str) -> Source {
        Source::new(self.directory.path("s.toml")).absolute().sibling(name)
    }

    fn get_material(&mut self, name: &str) -> &mut SceneMaterial {
        let id = self.scene.find_material(name).unwrap();
        &mut self.scene.materials[id]
    }

    /// Saves the edits into the text, and checks that it and a new file both read back as the scene.
    #[track_caller]
    fn save(&mut self) {
        let directory = self.directory.path("");
        self.text = self.scene.update_toml(&self.text, &self.saved, &directory).unwrap();
        self.saved = self.scene.clone();
        for text in [&self.text, &self.scene.to_toml(&directory)] {
            let actual = Scene::from_toml(text, &self.get_source("s.toml"))
                .unwrap_or_else(|error| panic!("{error}\n{text}"));
            assert_eq!(renumber_ids(&actual), renumber_ids(&self.scene), "{text}");
        }
    }

    fn apply_edit(&mut self, edit: &Edit, edit_index: usize) {
        let file =
            self.get_source(["a.png", "no extension", "new directory/b.png", "./builtin:c"][edit.choice % 4]);
        let unique_name = format!("{edit_index}{}", edit.name);
        let scene = &mut self.scene;
        let vector = Vec3::new(edit.number, 1.0, -edit.number);
        let kind = Kind::named(Kind::NAMES[edit.choice % Kind::NAMES.len()]).unwrap();
        let material_id = pick_id(&scene.materials, edit.target);
        let object_id = pick_id(&scene.objects, edit.target);
        match (edit.operation, material_id, object_id) {
            (0, _, _) => {
                scene.materials.push(SceneMaterial {
                    name: unique_name,
                    material: kind.into(),
                    textures: BTreeMap::new(),
                });
            }
            (1, Some(id), _) if scene.materials.len() > 1 => {
                scene.materials.remove(id);
                let users = scene.objects.iter().filter(|(_, object)| object.material == id);
                for object_id in Vec::from_iter(users.map(|(object_id, _)| object_id)) {
                    scene.objects.remove(object_id);
                }
                if let Some(terrain) = &mut scene.terrain {
                    terrain.material = terrain.material.filter(|&terrain_material| terrain_material != id);
                }
            }
            (2, Some(id), _) => scene.materials[id].name = unique_name,
            (3, Some(id), _) => {
                let entry = &mut scene.materials[id];
                entry.material.kind = kind;
                entry.textures.retain(|slot, _| entry.material.slots().contains(slot));
            }
            (4, Some(id), _) => {
                let material = &mut scene.materials[id].material;
                for parameter in material.parameters().skip(edit.choice % 3).step_by(3) {
                    if let Ok(Value::Numbers(numbers)) = material.get(parameter.name) {
                        // A parameter that rejects the value keeps its old one.
                        let _ = material
                            .set(parameter.name, &Value::Numbers(vec![edit.number.into(); numbers.len()]));
                    }
                }
            }
            (5, Some(id), _) => {
                let entry = &mut scene.materials[id];
                let slot = entry.material.slots()[edit.choice % entry.material.slots().len()];
                let mut texture = TextureFile::new(slot, file);
                texture.sampling.wrap[0] = Wrap::ALL[edit.target % Wrap::ALL.len()];
                texture.srgb = edit.number > 0.0;
                entry.textures.insert(slot, texture);
            }
            (6, Some(id), _) => drop(scene.materials[id].textures.pop_last()),
            (7, Some(id), _) => {
                scene.objects.push(Object::new(MeshSource::File { source: file, uv_set: 1 }, id));
            }
            (8, _, Some(id)) => {
                self.removed_objects.extend(scene.objects.remove(id).map(|object| (id, object)))
            }
            (9, Some(material), _) => {
                if let Some((id, object)) = self.removed_objects.pop() {
                    scene.objects.insert(id, Object { material, ..object });
                }
            }
            (10, Some(material), Some(id)) => {
                let mesh = MeshSource::Primitive(Primitive::Cube);
                let name = Some(unique_name);
                scene.objects[id] = Object {
                    name,
                    position: vector,
                    obstacle: true,
                    effects: ObjectEffects {
                        tint: vector.extend(0.5),
                        phase: vector.x,
                        ..ObjectEffects::default()
                    },
                    ..Object::new(mesh, material)
                };
            }
            (11, _, _) => {
                scene.camera = scene.camera.xor(Some(Camera {
                    position: vector,
                    target: Vec3::ZERO,
                    fov: 0.01,
                    height: None,
                }));
                scene.background = Vec4::splat(edit.number.abs().min(1.0));
            }
            (12, _, _) if edit.number > 0.0 => {
                scene.set_flow_map_link(FlowMapLink { land: Some(file.clone()), ..FlowMapLink::new(file) });
            }
            (12, _, _) => drop(scene.flow_maps.pop()),
            (13, material, _) => {
                let terrain = SceneTerrain::new(TerrainSource::Heightmap(file), Default::default());
                scene.terrain = Some(SceneTerrain { material, ..terrain });
            }
            (14, Some(_), _) => {
                scene.terrain = None;
                scene.simulation = None;
            }
            (15 | 16, _, _) if scene.terrain.is_some() => {
                let settings = &mut scene.simulation.get_or_insert_default().settings;
                let position = vec2(edit.number, 0.0);
                settings.boundaries.left =
                    [Boundary::Open, Boundary::Wall, Boundary::Discharge(0.1), Boundary::Level(-1.5)]
                        [edit.choice % 4];
                settings.sources.truncate(edit.target % 4);
                settings.sources.insert(0, WaterSource { position, radius: 0.0, discharge: 0.3 });
                settings.sinks.resize(edit.choice % 3, Sink { position, radius: 1.0 });
                settings.probes.resize(edit.target % 3, position);
            }
            (17.., _, _) => self.save(),
            _ => {}
        }
    }
}

#[derive(Debug)]
struct Edit {
    operation: u8,
    target: usize,
    choice: usize,
    number: f32,
    name: String,
}

fn generate_edit() -> impl Strategy<Value = Edit> {
    let number = (-1f32..1.0, -9..9).prop_map(|(mantissa, exponent)| mantissa * 10f32.powi(exponent));
    (0..21u8, 0..60usize, 0..60usize, number, "[^0-9]{0,3}").prop_map(
        |(operation, target, choice, number, name)| Edit { operation, target, choice, number, name },
    )
}

fn pick_id<Id: ListId, Element>(list: &IdList<Id, Element>, index: usize) -> Option<Id> {
    list.ids().nth(index.checked_rem(list.len())?)
}

/// Returns `scene` with consecutive ids, and its materials sorted by name.
fn renumber_ids(scene: &Scene) -> Scene {
    let materials: BTreeMap<_, _> =
        scene.materials.values().map(|entry| (&entry.name, entry.clone())).collect();
    let mut renumbered = Scene { materials: materials.into_values().collect(), ..scene.clone() };
    let convert_id = |id| renumbered.find_material(&scene.materials[id].name).unwrap();
    let objects = scene
        .objects
        .values()
        .map(|object| Object { material: convert_id(object.material), ..object.clone() })
        .collect();
    let terrain = scene
        .terrain
        .clone()
        .map(|terrain| SceneTerrain { material: terrain.material.map(convert_id), ..terrain });
    let water_material = scene.simulation.as_ref().and_then(|simulation| simulation.material).map(convert_id);
    if let Some(simulation) = &mut renumbered.simulation {
        simulation.material = water_material;
    }
    renumbered.objects = objects;
    renumbered.terrain = terrain;
    renumbered
}

proptest! {
    #![proptest_config(create_config(150))]

    #[test]
    fn saved_edits_read_back_exactly(text_index in 0..SCENE_TEXTS.len(), edits in prop::collection::vec(generate_edit(), 0..16)) {
        let mut open_scene = OpenScene::new(SCENE_TEXTS[text_index]);
        for (edit_index, edit) in edits.iter().enumerate() {
            open_scene.apply_edit(edit, edit_index);
        }
        open_scene.save();
    }
}

#[test]
fn a_save_without_edits_changes_no_byte() {
    for text in [VERSION_1, TERRAIN, &TERRAIN.replace('\n', "\r\n")] {
        let mut open_scene = OpenScene::new(text);
        open_scene.save();
        assert_eq!(open_scene.text, text);
    }
}

#[test]
fn a_save_keeps_comments_order_and_line_endings() {
    let before = "\
#:schema ./flowmat.schema.json
[materials.old] # to be removed
kind = 'texture'

# The main river.
[materials.river]
speed   = 0.5 # tuned
kind = 'Flow'
flow = { path = 'map.png' } # baked

# The first object.
[[objects]]
material = 'old'

# The second object.
[[objects]]
position = [0, 0, 0] # on the bank
material = 'river'
";
    let expected = "\
#:schema ./flowmat.schema.json
background = [1, 1, 1]

# The main river.
[materials.stream]
speed   = 0.1 # tuned
kind = 'Flow'
flow = { path = 'map.png', wrap = \"clamp\" } # baked

# The second object.
[[objects]]
position = [1, 0, 0] # on the bank
material = \"stream\"

[camera]
position = [0, 0, 1]
target = [0, 0, 0]
fov = 30
";
    for line_ending in ["\n", "\r\n"] {
        let mut open_scene = OpenScene::new(&before.replace('\n', line_ending));
        let river = open_scene.get_material("river");
        river.name = "stream".into();
        river.material.flow_mut().unwrap().speed = 0.1;
        river.textures.get_mut(&Slot::Flow).unwrap().sampling.wrap = [Wrap::Clamp; 2];
        let scene = &mut open_scene.scene;
        scene.materials.remove(ListId::from_index(0));
        scene.objects.remove(ListId::from_index(0));
        scene.objects[ListId::from_index(1)].position = Vec3::X;
        scene.camera = Some(Camera { position: Vec3::Z, target: Vec3::ZERO, fov: 30.0, height: None });
        scene.background = Vec4::ONE;
        open_scene.save();
        assert_eq!(open_scene.text, expected.replace('\n', line_ending));
    }
}

#[test]
fn a_save_keeps_the_comments_of_simulation_settings() {
    let mut open_scene = OpenScene::new(TERRAIN);
    let settings = &mut open_scene.scene.simulation.as_mut().unwrap().settings;
    settings.manning = 0.03;
    settings.sources[0].discharge = 7.5;
    open_scene.save();
    assert_eq!(
        open_scene.text,
        TERRAIN.replace("0.04", "0.03").replace("discharge = 5 ", "discharge = 7.5 ")
    );
}

#[test]
fn the_keys_of_live_water_are_saved_changed_and_removed() {
    let mut open_scene =
        OpenScene::new("[terrain]\nheightmap = 'a.png'\n[materials.water]\nkind = 'river'\n");
    let [depth, x, z] = ["depth.tif", "state/x.tif", "state/z.tif"].map(|name| open_scene.get_source(name));
    let material = open_scene.scene.find_material("water");
    let simulation = open_scene.scene.simulation.get_or_insert_default();
    simulation.live = true;
    simulation.material = material;
    simulation.time_scale = 2.5;
    simulation.initial_depth = Some(depth);
    simulation.initial_velocity = Some([x, z]);
    open_scene.save();
    for line in ["live = true", "material = \"water\"", "time_scale = 2.5", "\"state/z.tif\""] {
        assert!(open_scene.text.contains(line), "{line} is not in {}", open_scene.text);
    }

    open_scene.get_material("water").name = "flood".into();
    let simulation = open_scene.scene.simulation.as_mut().unwrap();
    simulation.time_scale = 0.25;
    simulation.initial_velocity.as_mut().unwrap().reverse();
    open_scene.save();
    assert!(open_scene.text.contains("material = \"flood\""), "{}", open_scene.text);

    open_scene.scene.simulation = Some(Default::default());
    open_scene.save();
    assert!(!["live", "time_scale", "initial"].iter().any(|key| open_scene.text.contains(key)));
}

#[test]
fn emptying_a_slot_of_a_unity_material_is_saved() {
    let mut open_scene = OpenScene::new(VERSION_1);
    open_scene.get_material("imported").textures.remove(&Slot::Flow).unwrap();
    open_scene.save();
    assert!(open_scene.text.contains("unity = \"River.mat\"\nmap = { _Current = \"flow\" }\nflow = false\n"));
}

#[test]
fn a_save_keeps_external_changes_or_reports_the_conflict() {
    let mut open_scene = OpenScene::new(VERSION_1);
    open_scene.get_material("bank").material.surface.double_sided = true;
    let save_into = |open_scene: &OpenScene, text: &str| {
        open_scene.scene.update_toml(text, &open_scene.saved, &open_scene.directory.path(""))
    };
    let with_third_object =
        format!("{VERSION_1}[[objects]]\nmaterial = 'bank'\n").replace("fov = 30", "fov = 60");
    let expected = with_third_object.replace("\"texture\"\n", "\"texture\"\ndouble_sided = true\n");
    assert_eq!(save_into(&open_scene, &with_third_object).unwrap(), expected);

    open_scene.scene.objects[ListId::from_index(0)].obstacle = true;
    for (text, expected) in [
        (with_third_object.as_str(), "it now has 3 objects; expected 2"),
        (&VERSION_1.replace("materials.bank", "materials.shore"), "no longer has the material `bank`"),
        ("[materials", "not valid TOML"),
    ] {
        let message = save_into(&open_scene, text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn ids_survive_removal_and_are_never_reused() {
    let mut scene = OpenScene::new(VERSION_1).scene;
    let original = scene.clone();
    let first_id = scene.find_material("river").unwrap();
    let last_id = scene.find_material("imported").unwrap();
    let first = scene.materials.remove(first_id).unwrap();
    let last = scene.materials.remove(last_id).unwrap();
    assert_eq!(scene.find_material("bank"), original.find_material("bank"));
    let new_id = scene.materials.push(first.clone());
    assert!(original.materials.get(new_id).is_none());
    scene.materials.remove(new_id);
    scene.materials.insert(last_id, last);
    scene.materials.insert(first_id, first);
    assert_eq!(scene, original);
}
