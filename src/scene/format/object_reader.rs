//! Converts the `objects` list of a scene file: its batches in parallel, each with a short-lived tree.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::deserializer::{Entry, TomlFile};
use super::fragment::Fragment;
use super::object_batches::ObjectBatch;
use super::tables::{MeshReference, ObjectTable};
use super::values::get_optional;
use crate::material::ObjectEffects;
use crate::parallel;
use crate::scene::error::{FileError, suggest_name};
use crate::scene::id_list::IdList;
use crate::scene::model::{MeshSource, Object, SceneMaterialId, SceneObjectId};
use crate::scene::source::Source;

type Result<T> = std::result::Result<T, FileError>;
pub type MaterialIds<'a> = HashMap<&'a str, SceneMaterialId>;

const MAX_OBJECT_COUNT: usize = 2_000_000;
/// The number of batches whose objects are held twice, between conversion and their move into the list.
const BATCHES_PER_ROUND: usize = 256;

pub struct ObjectReader<'a> {
    pub source: &'a Source,
    /// The whole file.
    pub text: &'a str,
    /// The objects that follow those of the remainder.
    pub batches: &'a [ObjectBatch],
}

impl ObjectReader<'_> {
    /// Returns all objects. `tables` are those of the remainder, and `entry` is their list.
    pub fn read_objects(
        &self,
        tables: Vec<ObjectTable>,
        material_ids: &MaterialIds,
        entry: Entry,
    ) -> Result<IdList<SceneObjectId, Object>> {
        let object_count = tables.len() + self.batches.iter().map(|batch| batch.indices.len()).sum::<usize>();
        if object_count > MAX_OBJECT_COUNT {
            let message = format!("a scene holds at most {MAX_OBJECT_COUNT} objects; got {object_count}");
            return Err(entry.create_error(message));
        }
        let mut objects = Vec::with_capacity(object_count);
        objects.extend(self.convert_tables(tables, material_ids, entry)?);
        let read_batch = |batch: &ObjectBatch| {
            self.parse_batch(batch, |list| self.convert_tables(list.read()?, material_ids, list))
        };
        for batches in self.batches.chunks(BATCHES_PER_ROUND) {
            // The results are collected in order, so that the first error in the file is reported.
            let results = parallel::map(batches.iter(), read_batch);
            for result in results {
                objects.extend(result?);
            }
        }
        self.check_unique_names(&objects, entry)?;
        Ok(objects.into_iter().collect())
    }

    /// Returns the first error of syntax, keys or types in the batches.
    pub fn find_format_error(&self) -> Option<FileError> {
        let check_list = |list: Entry| list.read::<Vec<ObjectTable>>();
        self.batches.par_iter().find_map_first(|batch| self.parse_batch(batch, check_list).err())
    }

    /// Calls `read` with the list of the objects in `batch`.
    fn parse_batch<T>(&self, batch: &ObjectBatch, read: impl FnOnce(Entry) -> Result<T>) -> Result<T> {
        let fragment = Fragment::from_batch(self.source, self.text, batch);
        read(TomlFile::parse(&fragment)?.root().at_key("objects"))
    }

    fn check_unique_names(&self, objects: &[Object], entry: Entry) -> Result<()> {
        let mut names = HashSet::new();
        for (index, object) in objects.iter().enumerate() {
            let Some(name) = object.name.as_deref().filter(|&name| !names.insert(name)) else { continue };
            let message = format!("an earlier object is also named `{name}`; each `name` must be unique");
            let report = |list: Entry, index| Err(list.at_index(index).at_key("name").create_error(message));
            return match self.batches.iter().find(|batch| batch.indices.contains(&index)) {
                Some(batch) => self.parse_batch(batch, |list| report(list, index - batch.indices.start)),
                None => report(entry, index),
            };
        }
        Ok(())
    }

    fn convert_tables(
        &self,
        tables: Vec<ObjectTable>,
        material_ids: &MaterialIds,
        list: Entry,
    ) -> Result<Vec<Object>> {
        let mut objects = Vec::with_capacity(tables.len());
        for (index, table) in tables.into_iter().enumerate() {
            objects.push(self.convert_table(table, material_ids, list.at_index(index))?);
        }
        Ok(objects)
    }

    fn convert_table(&self, table: ObjectTable, material_ids: &MaterialIds, entry: Entry) -> Result<Object> {
        let uv_set = table.uv_set.0;
        let mesh = match table.mesh.0 {
            MeshReference::Path(path) => {
                let source = self.source.sibling(&path);
                match table.node {
                    Some(name) => MeshSource::Node { source, uv_set, name: name.0 },
                    None => MeshSource::File { source, uv_set },
                }
            }
            MeshReference::Shape(_) if table.node.is_some() => {
                return Err(entry.at_key("node").create_error("`node` needs a glTF or GLB file as `mesh`"));
            }
            MeshReference::Shape(primitive) if uv_set == 0 => MeshSource::Primitive(primitive),
            MeshReference::Shape(_) => {
                let message =
                    format!("`uv_set` counts from 0, and built-in shapes have only one; got {uv_set}");
                return Err(entry.at_key("uv_set").create_error(message));
            }
        };
        let material = match (table.material, material_ids.values().next()) {
            (Some(name), _) => find_material(&name.0, material_ids, entry)?,
            (None, Some(&only_id)) if material_ids.len() == 1 => only_id,
            (None, _) => return Err(entry.create_error("this object needs a `material`")),
        };
        Ok(Object {
            name: get_optional(table.name),
            mesh,
            material,
            position: table.position.0,
            rotation: table.rotation.0,
            scale: table.scale.0,
            obstacle: table.obstacle.0,
            effects: ObjectEffects {
                tint: table.tint.0,
                opacity: table.opacity.0,
                dissolve: table.dissolve.0,
                phase: table.phase.0,
            },
        })
    }
}

/// Resolves the `material` key of the table `entry`.
pub fn find_material(name: &str, material_ids: &MaterialIds, entry: Entry) -> Result<SceneMaterialId> {
    material_ids.get(name).copied().ok_or_else(|| {
        let suggestion = suggest_name(name, material_ids.keys().copied());
        entry.at_key("material").create_error(format!("no material is named `{name}`{suggestion}"))
    })
}
