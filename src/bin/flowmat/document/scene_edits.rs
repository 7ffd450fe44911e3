//! Edits that add, duplicate, rename and delete the items of a scene.

use std::collections::HashSet;
use std::sync::Arc;

use super::command::{Command, SceneSettings};
use super::error::EditError;
use super::item::Item;
use super::session::EditSession;
use super::textures::load_textures;
use flowmat::material::Terrain;
use flowmat::mesh::Mesh;
use flowmat::scene::{Object, Scene, SceneMaterial, SceneMaterialId, SceneObjectId, SceneSimulation};
use flowmat::terrain::RiverSpline;

const STONE_MATERIAL_NAME: &str = "stone";

pub fn edit_settings<Output>(
    session: &mut EditSession,
    edit: impl FnOnce(&mut SceneSettings) -> Output,
) -> Output {
    let mut settings = SceneSettings::from_scene(&session.document().scene);
    let output = edit(&mut settings);
    session.execute([Command::Settings(Box::new(settings))]);
    output
}

/// Creates the `[simulation]` table if the scene lacks it. The scene must have a terrain.
pub fn edit_simulation<Output>(
    session: &mut EditSession,
    edit: impl FnOnce(&mut SceneSimulation) -> Output,
) -> Output {
    edit_settings(session, |settings| edit(settings.simulation.get_or_insert_default()))
}

/// `name` itself if it is not in `used_names`, and otherwise with the lowest unused number.
fn find_unused_name(name: &str, used_names: &HashSet<&str>) -> String {
    let numbered = name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
    let stem = numbered.map_or(name, |(stem, _)| stem);
    let mut candidate = name.to_owned();
    let mut number = 1;
    while used_names.contains(candidate.as_str()) {
        number += 1;
        candidate = format!("{stem}-{number}");
    }
    candidate
}

fn list_object_names(scene: &Scene) -> HashSet<&str> {
    scene.objects.values().filter_map(|object| object.name.as_deref()).collect()
}

fn list_material_names(scene: &Scene) -> HashSet<&str> {
    scene.materials.values().map(|material| material.name.as_str()).collect()
}

/// Numbers the object's name if another object has it. `mesh` is used unless the document has that mesh.
pub fn add_object(session: &mut EditSession, mut object: Object, mesh: Arc<Mesh>) -> SceneObjectId {
    let document = session.document();
    object.name = object.name.map(|name| find_unused_name(&name, &list_object_names(&document.scene)));
    let id = document.scene.objects.next_id();
    if !document.assets.meshes.contains_key(&object.mesh) {
        session.execute([Command::Mesh(object.mesh.clone(), Some(mesh))]);
    }
    session.execute([Command::set_object(id, object)]);
    id
}

/// Numbers the material's name if another material has it.
pub fn add_material(
    session: &mut EditSession,
    mut material: SceneMaterial,
) -> Result<SceneMaterialId, EditError> {
    load_textures(session, &mut material)?;
    let scene = &session.document().scene;
    material.name = find_unused_name(&material.name, &list_material_names(scene));
    let id = scene.materials.next_id();
    session.execute([Command::set_material(id, material)]);
    Ok(id)
}

/// The material of new solid objects.
pub fn find_or_add_stone_material(session: &mut EditSession) -> Result<SceneMaterialId, EditError> {
    if let Some(id) = session.document().scene.find_material(STONE_MATERIAL_NAME) {
        return Ok(id);
    }
    let material = Terrain { rock_slope: 0.0, ..Terrain::default() }.into();
    let material = SceneMaterial { name: STONE_MATERIAL_NAME.into(), material, textures: Default::default() };
    add_material(session, material)
}

/// An empty `name` removes an object's name.
pub fn rename_item(session: &mut EditSession, item: Item, name: &str) -> Result<(), EditError> {
    let scene = &session.document().scene;
    let name = name.trim();
    if item.get_name(scene).is_none_or(|current| current == name) {
        return Ok(());
    }
    let optional_name = (!name.is_empty()).then(|| name.to_owned());
    let (command, used_names) = match item {
        Item::Object(id) => {
            let object = Object { name: optional_name, ..scene.objects[id].clone() };
            (Command::set_object(id, object), list_object_names(scene))
        }
        Item::Material(id) => {
            let name = optional_name.ok_or(EditError::EmptyName)?;
            let material = SceneMaterial { name, ..scene.materials[id].clone() };
            (Command::set_material(id, material), list_material_names(scene))
        }
        _ => return Ok(()),
    };
    if used_names.contains(name) {
        return Err(EditError::DuplicateName { name: name.into() });
    }
    session.execute([command]);
    Ok(())
}

/// Returns the copies. The scene, the terrain and a river's points have none.
pub fn duplicate_items(session: &mut EditSession, items: &[Item]) -> Result<Vec<Item>, EditError> {
    let mut copies = vec![];
    for &item in items {
        let document = session.document();
        if !item.exists_in(&document.scene) {
            continue;
        }
        copies.push(match item {
            Item::Scene | Item::Terrain | Item::RiverPoint(..) => continue,
            Item::River(id) => Item::River(edit_settings(session, |settings| {
                settings.rivers.push(RiverSpline { name: None, ..settings.rivers[id].clone() })
            })),
            Item::Spring(index) => Item::Spring(edit_simulation(session, |simulation| {
                let sources = &mut simulation.settings.sources;
                sources.push(sources[index]);
                sources.len() - 1
            })),
            Item::Sink(index) => Item::Sink(edit_simulation(session, |simulation| {
                let sinks = &mut simulation.settings.sinks;
                sinks.push(sinks[index]);
                sinks.len() - 1
            })),
            Item::Object(id) => {
                let object = document.scene.objects[id].clone();
                let Some(mesh) = document.assets.meshes.get(&object.mesh).cloned() else { continue };
                Item::Object(add_object(session, object, mesh))
            }
            Item::Material(id) => {
                let material = document.scene.materials[id].clone();
                Item::Material(add_material(session, material)?)
            }
        });
    }
    Ok(copies)
}

/// Deletes every item that the scene can do without, and returns the reason for keeping the last other one.
pub fn delete_items(session: &mut EditSession, items: &[Item]) -> Result<(), EditError> {
    let mut items = items.to_vec();
    // Later indices go first, and materials after their users.
    items.sort_by_key(|&item| (matches!(item, Item::Material(_)), std::cmp::Reverse(item)));
    items.dedup();
    let mut outcome = Ok(());
    for item in items {
        if item.exists_in(&session.document().scene) {
            outcome = delete_item(session, item).and(outcome);
        }
    }
    outcome
}

fn delete_item(session: &mut EditSession, item: Item) -> Result<(), EditError> {
    let scene = &session.document().scene;
    match item {
        Item::Scene => {}
        Item::Terrain if scene.materials.is_empty() => return Err(EditError::EmptyScene),
        Item::Terrain => edit_settings(session, |settings| {
            settings.terrain = None;
            settings.simulation = None;
        }),
        Item::Spring(index) => {
            edit_simulation(session, |simulation| simulation.settings.sources.remove(index));
        }
        Item::Sink(index) => {
            edit_simulation(session, |simulation| simulation.settings.sinks.remove(index));
        }
        Item::RiverPoint(id, index) if scene.rivers[id].points.len() > 1 => {
            edit_settings(session, |settings| settings.rivers[id].points.remove(index));
        }
        Item::River(_) | Item::RiverPoint(..)
            if scene.rivers.len() == 1 && scene.materials.is_empty() && scene.terrain.is_none() =>
        {
            return Err(EditError::EmptyScene);
        }
        Item::River(id) | Item::RiverPoint(id, _) => {
            drop(edit_settings(session, |settings| settings.rivers.remove(id)))
        }
        Item::Object(id) => session.execute([Command::Object(id, None)]),
        Item::Material(id) => {
            let user_count = count_material_users(scene, id);
            if user_count > 0 {
                return Err(EditError::MaterialInUse {
                    material: scene.materials[id].name.clone(),
                    user_count,
                });
            }
            if scene.materials.len() == 1 && scene.terrain.is_none() {
                return Err(EditError::EmptyScene);
            }
            session.execute([Command::Material(id, None)]);
        }
    }
    Ok(())
}

fn count_material_users(scene: &Scene, id: SceneMaterialId) -> usize {
    let object_count = scene.objects.values().filter(|object| object.material == id).count();
    let terrain_material = scene.terrain.as_ref().and_then(|terrain| terrain.material);
    let water_material = scene.simulation.as_ref().and_then(|simulation| simulation.material);
    object_count
        + [terrain_material, water_material].into_iter().filter(|&material| material == Some(id)).count()
}
