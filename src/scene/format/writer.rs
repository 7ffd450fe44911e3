//! Writes a [`Scene`] as a new scene file, or its changes into an existing one.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::elision::ElidedObjects;
use super::material_table::get_default_materials;
use super::merge::{
    Keys, create_table, format_keys, get_list_length, merge_keys, merge_root_keys, merge_table_item,
    store_elements, take_elements,
};
use super::serializer::{SceneSerializer, serialize_keys};
use super::tables::{ObjectTable, SceneFile};
use crate::mesh::Primitive;
use crate::scene::error::Problem;
use crate::scene::model::{MeshSource, Object, Scene, SceneMaterial};

impl Scene {
    /// Returns the text of a scene file in `directory`. Materials and objects omit the keys that
    /// have their default value.
    pub fn to_toml(&self, directory: &Path) -> String {
        let writer = SceneWriter::new(self, directory);
        let mut document = DocumentMut::new();
        let mut leading_keys = writer.serializer.serialize_root();
        let mut trailing_keys = Keys::new();
        for key in ["camera", "flow_maps"] {
            trailing_keys.extend(leading_keys.shift_remove_entry(key));
        }
        let mut defaults = serialize_keys(SceneFile::default());
        defaults.shift_remove("version");
        merge_root_keys(&mut document, &defaults, &leading_keys);
        writer.write_all_materials(&mut document);
        let lists_objects = !has_default_objects(self);
        if lists_objects && self.objects.is_empty() {
            writer.write_all_objects(&mut document);
        }
        let mut text = document.to_string();
        if lists_objects {
            writer.append_objects(&mut text);
        }
        let mut trailer = DocumentMut::new();
        merge_root_keys(&mut trailer, &Keys::new(), &trailing_keys);
        if !trailer.is_empty() {
            text += &format!("\n{trailer}");
        }
        text
    }

    /// Returns `text`, a scene file in `directory`, with every difference between `saved` and this
    /// scene applied. Its other keys, comments, order and line endings stay, and so do changes that
    /// another program made to other keys.
    ///
    /// `saved` is the scene as it was last read from or written to that file, and this scene is an
    /// edited copy of it: materials and objects correspond by id.
    pub fn update_toml(&self, text: &str, saved: &Scene, directory: &Path) -> Result<String, Problem> {
        let (file_comment, body) = split_file_comment(text);
        let writer = SceneWriter::new(self, directory);
        let new_names = writer.find_new_material_names(saved);
        let elided = if new_names.is_empty() {
            ElidedObjects::select(body, saved, self)
        } else {
            ElidedObjects::none(body)
        };
        let document = elided.create_shortened_text().parse::<DocumentMut>();
        let mut document = document.map_err(|_| create_conflict_error("it is not valid TOML at present"))?;
        let saved_keys = SceneSerializer::new(saved, directory).serialize_root();
        merge_root_keys(&mut document, &saved_keys, &writer.serializer.serialize_root());
        writer.update_materials(&mut document, saved)?;
        writer.update_objects(&mut document, saved, &new_names, &elided)?;
        let updated_text = elided.restore(&format!("{file_comment}{document}"));
        let updated_text =
            updated_text.ok_or_else(|| create_conflict_error("its objects are not one list"))?;
        let updated_text = updated_text.replace("\r\n", "\n");
        Ok(if text.contains("\r\n") { updated_text.replace('\n', "\r\n") } else { updated_text })
    }
}

fn create_conflict_error(cause: &str) -> Problem {
    Problem::Invalid(format!("{cause}; correct the file and save again"))
}

/// Splits off the leading comments that belong to the file, not to its first key or table: those
/// before a blank line, and a `#:schema` directive.
fn split_file_comment(text: &str) -> (&str, &str) {
    let mut comment_length = 0;
    let mut line_end = 0;
    for line in text.split_inclusive('\n') {
        line_end += line.len();
        let line = line.trim();
        if line.is_empty() || line.starts_with("#:") {
            comment_length = line_end;
        } else if !line.starts_with('#') {
            break;
        }
    }
    text.split_at(comment_length)
}

/// Whether `scene` has the objects that the reader gives a file without an `objects` key.
fn has_default_objects(scene: &Scene) -> bool {
    if scene.terrain.is_some() || scene.level.is_some() || !scene.rivers.is_empty() {
        return scene.objects.is_empty();
    }
    let quads = scene.materials.ids().map(|id| Object::new(MeshSource::Primitive(Primitive::Quad), id));
    scene.materials.len() == 1 && scene.objects.values().cloned().eq(quads)
}

/// The new name for each `material` value of an object's table. `None` stands for a table without the key.
type NewMaterialNames<'a> = HashMap<Option<String>, &'a str>;

struct SceneWriter<'a> {
    scene: &'a Scene,
    serializer: SceneSerializer<'a>,
    /// The keys that a new object's table omits.
    object_defaults: Keys,
    /// The keys that a new material's table omits, by the name of its kind.
    material_defaults: HashMap<&'static str, Keys>,
}

impl<'a> SceneWriter<'a> {
    fn new(scene: &'a Scene, directory: &'a Path) -> Self {
        let mut object_defaults = serialize_keys(ObjectTable::default());
        object_defaults.shift_remove("mesh");
        let serializer = SceneSerializer::new(scene, directory);
        let mut material_defaults = HashMap::new();
        for material in get_default_materials() {
            let entry = SceneMaterial { name: String::new(), material, textures: BTreeMap::new() };
            let mut keys = serializer.serialize_material(&entry, |_| false);
            keys.shift_remove("kind");
            material_defaults.insert(material.kind.name(), keys);
        }
        Self { scene, serializer, object_defaults, material_defaults }
    }

    fn get_material_defaults(&self, entry: &SceneMaterial) -> &Keys {
        &self.material_defaults[entry.material.kind.name()]
    }

    fn create_material_table(&self, entry: &SceneMaterial) -> Item {
        let keys = self.serializer.serialize_material(entry, |_| false);
        create_table(self.get_material_defaults(entry), &keys).into()
    }

    fn create_object_table(&self, object: &Object) -> Table {
        create_table(&self.object_defaults, &self.serializer.serialize_object(object))
    }

    fn write_all_materials(&self, root: &mut Table) {
        let mut tables = Table::new();
        tables.set_implicit(true);
        for entry in self.scene.materials.values() {
            tables.insert(&entry.name, self.create_material_table(entry));
        }
        root.insert("materials", tables.into());
    }

    /// Appends the tables of all objects. It builds no document, which takes 40 times the memory of its text.
    fn append_objects(&self, text: &mut String) {
        const OBJECTS_PER_ROUND: usize = 16384;
        let format_object =
            |object: &&Object| format_keys(&self.object_defaults, &self.serializer.serialize_object(object));
        for objects in Vec::from_iter(self.scene.objects.values()).chunks(OBJECTS_PER_ROUND) {
            for keys in objects.par_iter().map(format_object).collect::<Vec<_>>() {
                text.extend(["\n[[objects]]\n", &keys]);
            }
        }
    }

    fn write_all_objects(&self, root: &mut Table) {
        root.remove("objects");
        let tables: ArrayOfTables =
            self.scene.objects.values().map(|object| self.create_object_table(object)).collect();
        root.insert("objects", if tables.is_empty() { Array::new().into() } else { tables.into() });
    }

    fn update_materials(&self, root: &mut Table, saved: &Scene) -> Result<(), Problem> {
        let scene = self.scene;
        let Some(tables) = root.get_mut("materials").and_then(Item::as_table_like_mut) else {
            // A file with a terrain may declare no material. The reader's default for its objects
            // is written out as soon as anything may refer to it by name.
            if scene.materials != saved.materials
                || scene.objects != saved.objects
                || scene.terrain != saved.terrain
            {
                self.write_all_materials(root);
            }
            return Ok(());
        };
        let mut has_removed_unity_reference = false;
        let mut added_tables = Vec::new();
        for (id, old) in saved.materials.iter() {
            let new = scene.materials.get(id);
            if new == Some(old) {
                continue;
            }
            let had_unity_reference = tables.get(&old.name).is_some_and(has_unity_reference);
            let Some(new) = new else {
                tables.remove(&old.name);
                has_removed_unity_reference |= had_unity_reference;
                continue;
            };
            let Some(item) = tables.get_mut(&old.name).filter(|item| item.is_table_like()) else {
                return Err(create_conflict_error(&format!("it no longer has the material `{}`", old.name)));
            };
            self.update_material(item, old, new);
            has_removed_unity_reference |= had_unity_reference && !has_unity_reference(item);
            if new.name != old.name {
                added_tables.extend(tables.remove(&old.name).map(|item| (&new.name, item)));
            }
        }
        for (id, new) in scene.materials.iter() {
            if saved.materials.get(id).is_none() {
                added_tables.push((&new.name, self.create_material_table(new)));
            }
        }
        for (name, item) in added_tables {
            if tables.insert(name, item).is_some() {
                return Err(create_conflict_error(&format!("it already has a material `{name}`")));
            }
        }
        // The colour space may have come from the Unity project.
        if has_removed_unity_reference && !root.contains_key("color_space") {
            root.insert("color_space", scene.color_space.name().into());
        }
        Ok(())
    }

    fn update_material(&self, item: &mut Item, old: &SceneMaterial, new: &SceneMaterial) {
        let is_table = |key: &str| item.get(key).is_some_and(Item::is_table_like);
        let mut old_keys = self.serializer.serialize_material(old, is_table);
        let mut new_keys = self.serializer.serialize_material(new, is_table);
        if old.material.kind.name() != new.material.kind.name() {
            // The defaults change with the kind, so every key of the table is rewritten or removed.
            old_keys = self.get_material_defaults(new).clone();
            for (key, _) in item.as_table_like().into_iter().flat_map(TableLike::iter) {
                old_keys.insert(key.into(), Json::Null);
            }
        } else if has_unity_reference(item) {
            // Removing the key of an emptied slot would bring back the Unity material's texture.
            for key in old_keys.keys() {
                new_keys.entry(key).or_insert(false.into());
            }
        }
        merge_table_item(item, &old_keys, &new_keys);
    }

    fn update_objects(
        &self,
        root: &mut Table,
        saved: &Scene,
        new_names: &NewMaterialNames,
        elided: &ElidedObjects,
    ) -> Result<(), Problem> {
        let scene = self.scene;
        let has_changed_objects = scene.objects != saved.objects;
        let Some(list) = root.get_mut("objects") else {
            if (has_changed_objects || has_default_objects(saved)) && !has_default_objects(scene) {
                self.write_all_objects(root);
            }
            return Ok(());
        };
        let table_count = get_list_length(list).unwrap_or_default() + elided.count;
        if has_changed_objects && table_count != saved.objects.len() {
            let expected = saved.objects.len();
            return Err(create_conflict_error(&format!(
                "it now has {table_count} objects; expected {expected}"
            )));
        }
        if has_changed_objects && (table_count == 0 || scene.objects.is_empty()) {
            // An empty list is written `objects = []`, and any other with headers.
            self.write_all_objects(root);
            return Ok(());
        }
        let mut tables = take_elements(list);
        update_material_references(&mut tables, new_names);
        if has_changed_objects {
            tables = self.merge_objects(tables, saved, elided);
        }
        store_elements(list, tables);
        Ok(())
    }

    /// Finds the materials that were renamed, or are no longer the only one.
    fn find_new_material_names(&self, saved: &Scene) -> NewMaterialNames<'a> {
        let mut new_names = HashMap::new();
        for (id, old) in saved.materials.iter() {
            let Some(new) = self.scene.materials.get(id) else { continue };
            if new.name != old.name {
                new_names.insert(Some(old.name.clone()), new.name.as_str());
            }
            if saved.materials.len() == 1 && self.scene.materials.len() > 1 {
                new_names.insert(None, new.name.as_str());
            }
        }
        new_names
    }

    /// Returns a table for each object of the scene that is not `elided`. `old_tables` has those of `saved`.
    fn merge_objects(&self, old_tables: Vec<Item>, saved: &Scene, elided: &ElidedObjects) -> Vec<Item> {
        let old_ids = saved.objects.ids().filter(|&id| !elided.contains(id));
        let mut old_tables: HashMap<_, _> = old_ids.zip(old_tables).collect();
        let mut new_tables = Vec::new();
        for (id, new) in self.scene.objects.iter().filter(|&(id, _)| !elided.contains(id)) {
            let Some(mut table) = old_tables.remove(&id) else {
                new_tables.push(self.create_object_table(new).into());
                continue;
            };
            let old = &saved.objects[id];
            if old != new {
                let old_keys = self.serializer.serialize_object(old);
                merge_table_item(&mut table, &old_keys, &self.serializer.serialize_object(new));
            }
            new_tables.push(table);
        }
        new_tables
    }
}

fn update_material_references(object_tables: &mut [Item], new_names: &NewMaterialNames) {
    for table in object_tables.iter_mut().filter_map(Item::as_table_like_mut) {
        let old_name = table.get("material").and_then(Item::as_str).map(String::from);
        if let Some(&new_name) = new_names.get(&old_name) {
            merge_keys(table, &Keys::new(), &Keys::from_iter([("material".into(), new_name.into())]));
        }
    }
}

fn has_unity_reference(material_table: &Item) -> bool {
    material_table.get("unity").is_some()
}
