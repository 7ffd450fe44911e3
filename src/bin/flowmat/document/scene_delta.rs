//! The unsaved changes to a scene, in a form that applies to another load of its file.
//!
//! Ids do not outlive a load, so materials are matched by name, and objects by name, contents or index.

use std::collections::{HashMap, HashSet, VecDeque};

use super::command::SceneSettings;
use flowmat::material::Slot;
use flowmat::scene::{ChangeSet, Object, Scene, SceneMaterial, SceneMaterialId, SceneObjectId};

pub struct SceneDelta {
    pub base: Scene,
    pub edited: Scene,
    /// For each material of `edited`, its index in `base`, or `None` if it was added.
    pub material_origins: Vec<Option<usize>>,
    /// Likewise for each object.
    pub object_origins: Vec<Option<usize>>,
}

type MaterialMapping = HashMap<SceneMaterialId, SceneMaterialId>;

impl SceneDelta {
    /// `edited` must have been derived from `base`, so that their ids agree.
    pub fn new(base: &Scene, edited: &Scene) -> Self {
        Self {
            material_origins: find_origins(base.materials.ids(), edited.materials.ids()),
            object_origins: find_origins(base.objects.ids(), edited.objects.ids()),
            base: base.clone(),
            edited: edited.clone(),
        }
    }

    /// Repeats the changes on `target`, as a three-way merge in which they win every conflict. Changes to
    /// a material that `target` no longer has are dropped.
    pub fn apply_delta(&self, target: &mut Scene) -> ChangeSet {
        let mut changes = ChangeSet::default();
        let base_mapping = map_materials_by_name(&self.base, target);
        let edited_mapping = self.merge_materials(target, &base_mapping, &mut changes);
        self.merge_objects(target, &base_mapping, &edited_mapping, &mut changes);
        self.merge_settings(target, &base_mapping, &edited_mapping);
        changes.settings = true;

        let mut retained_ids: HashSet<SceneMaterialId> = edited_mapping.into_values().collect();
        retained_ids.extend(target.objects.values().map(|object| object.material));
        retained_ids.extend(target.terrain.as_ref().and_then(|terrain| terrain.material));
        retained_ids.extend(target.simulation.as_ref().and_then(|simulation| simulation.material));
        for id in base_mapping.into_values().filter(|id| !retained_ids.contains(id)) {
            target.materials.remove(id);
            changes.materials.insert(id);
        }
        changes
    }

    /// Adds and modifies materials. Returns the ids in `target` of the materials of `edited`.
    fn merge_materials(
        &self,
        target: &mut Scene,
        base_mapping: &MaterialMapping,
        changes: &mut ChangeSet,
    ) -> MaterialMapping {
        let base_materials: Vec<_> = self.base.materials.iter().collect();
        let mut mapping = MaterialMapping::new();
        for ((edited_id, edited), origin) in self.edited.materials.iter().zip(&self.material_origins) {
            let base = origin.and_then(|index| base_materials.get(index));
            let target_id = match base {
                Some((base_id, base)) => {
                    let Some(&target_id) = base_mapping.get(base_id) else { continue };
                    merge_material(base, edited, &mut target.materials[target_id]);
                    target_id
                }
                None => match target.find_material(&edited.name) {
                    // Both sides added a material of this name.
                    Some(target_id) if !base_mapping.values().any(|&id| id == target_id) => {
                        target.materials[target_id] = edited.clone();
                        target_id
                    }
                    _ => target.materials.push(edited.clone()),
                },
            };
            if base.is_none_or(|(_, base)| *base != edited) {
                changes.materials.insert(target_id);
            }
            mapping.insert(edited_id, target_id);
        }
        mapping
    }

    fn merge_objects(
        &self,
        target: &mut Scene,
        base_mapping: &MaterialMapping,
        edited_mapping: &MaterialMapping,
        changes: &mut ChangeSet,
    ) {
        let base_objects: Vec<Option<Object>> =
            self.base.objects.values().map(|object| remap_object(object, base_mapping)).collect();
        let target_ids = match_objects(&base_objects, target);
        let mut is_retained = vec![false; base_objects.len()];
        for (edited, origin) in self.edited.objects.values().zip(&self.object_origins) {
            let origin = origin.filter(|&index| index < base_objects.len());
            if let Some(index) = origin {
                is_retained[index] = true;
            }
            let Some(edited) = remap_object(edited, edited_mapping) else { continue };
            if origin.is_some_and(|index| base_objects[index].as_ref() == Some(&edited)) {
                continue;
            }
            let id = match origin.and_then(|index| target_ids[index]) {
                Some(id) => {
                    target.objects[id] = edited;
                    id
                }
                None => target.objects.push(edited),
            };
            changes.objects.insert(id);
        }
        for (target_id, is_retained) in target_ids.into_iter().zip(is_retained) {
            if let (Some(id), false) = (target_id, is_retained) {
                target.objects.remove(id);
                changes.objects.insert(id);
            }
        }
    }

    fn merge_settings(
        &self,
        target: &mut Scene,
        base_mapping: &MaterialMapping,
        edited_mapping: &MaterialMapping,
    ) {
        let Self { base, edited, .. } = self;
        let mut base_settings = remap_settings(base, base_mapping);
        // Exhaustive, so that a new setting does not compile until it is merged.
        let SceneSettings {
            color_space,
            background,
            camera,
            environment,
            level,
            terrain,
            simulation,
            rivers,
            flow_maps: _,
        } = remap_settings(edited, edited_mapping);
        merge_value(&base.color_space, &color_space, &mut target.color_space);
        merge_value(&base.background, &background, &mut target.background);
        merge_value(&base.camera, &camera, &mut target.camera);
        merge_value(&base.environment, &environment, &mut target.environment);
        merge_value(&base.level, &level, &mut target.level);
        merge_value(&base_settings.simulation, &simulation, &mut target.simulation);
        match (base_settings.terrain.take(), terrain, &mut target.terrain) {
            // A bake sets `water_depth` while the user may be adding strokes.
            (Some(base), Some(edited), Some(target)) => {
                merge_value(&base.source, &edited.source, &mut target.source);
                merge_value(&base.settings, &edited.settings, &mut target.settings);
                merge_value(&base.material, &edited.material, &mut target.material);
                merge_value(&base.water_depth, &edited.water_depth, &mut target.water_depth);
                merge_value(&base.strokes, &edited.strokes, &mut target.strokes);
            }
            (base, edited, target) => merge_value(&base, &edited, target),
        }
        if base_settings.rivers != rivers {
            target.rivers = rivers;
        }
        target.flow_maps.retain(|link| {
            base.find_flow_map_link(&link.flow_map).is_none()
                || edited.find_flow_map_link(&link.flow_map).is_some()
        });
        for link in edited.flow_maps.iter().filter(|link| !base.flow_maps.contains(link)) {
            target.set_flow_map_link(link.clone());
        }
    }
}

/// Whether two scenes are equal but for their ids and the order of their materials.
pub fn have_equal_contents(first: &Scene, second: &Scene) -> bool {
    let mapping: MaterialMapping = map_materials_by_name(first, second);
    let first_objects = first.objects.values().map(|object| remap_object(object, &mapping));
    [mapping.len(), second.materials.len()] == [first.materials.len(); 2]
        && mapping
            .iter()
            .all(|(&first_id, &second_id)| first.materials[first_id] == second.materials[second_id])
        && first_objects.eq(second.objects.values().cloned().map(Some))
        && remap_settings(first, &mapping) == remap_settings(second, &map_materials_by_name(second, second))
}

/// The settings of `scene` with the material ids of `mapping`, and its rivers numbered from 0.
fn remap_settings(scene: &Scene, mapping: &MaterialMapping) -> SceneSettings {
    let mut settings = SceneSettings::from_scene(scene);
    let terrain_material = settings.terrain.as_mut().map(|terrain| &mut terrain.material);
    let water_material = settings.simulation.as_mut().map(|simulation| &mut simulation.material);
    for material in terrain_material.into_iter().chain(water_material) {
        *material = material.and_then(|id| mapping.get(&id).copied());
    }
    settings.rivers = scene.rivers.values().cloned().collect();
    settings
}

fn find_origins<Id: Eq + std::hash::Hash>(
    base_ids: impl Iterator<Item = Id>,
    edited_ids: impl Iterator<Item = Id>,
) -> Vec<Option<usize>> {
    let indices: HashMap<Id, usize> = base_ids.zip(0..).collect();
    edited_ids.map(|id| indices.get(&id).copied()).collect()
}

fn map_materials_by_name(from: &Scene, to: &Scene) -> MaterialMapping {
    let ids: HashMap<&str, SceneMaterialId> =
        to.materials.iter().map(|(id, material)| (material.name.as_str(), id)).collect();
    from.materials.iter().filter_map(|(id, material)| Some((id, *ids.get(material.name.as_str())?))).collect()
}

/// Returns `None` if `mapping` lacks the object's material.
fn remap_object(object: &Object, mapping: &MaterialMapping) -> Option<Object> {
    Some(Object { material: *mapping.get(&object.material)?, ..object.clone() })
}

/// The id in `target` of each of `base_objects`. The common prefix and suffix match in order. The rest
/// match by name or contents, and failing that by index if no object was added or removed.
fn match_objects(base_objects: &[Option<Object>], target: &Scene) -> Vec<Option<SceneObjectId>> {
    let mut candidates: VecDeque<(SceneObjectId, &Object)> = target.objects.iter().collect();
    let mut ids = vec![None; base_objects.len()];
    let mut unmatched = 0..base_objects.len();
    while let Some(index) = unmatched.clone().next()
        && let Some((id, _)) =
            candidates.pop_front_if(|(_, object)| base_objects[index].as_ref() == Some(object))
    {
        ids[index] = Some(id);
        unmatched.start += 1;
    }
    while let Some(index) = unmatched.clone().next_back()
        && let Some((id, _)) =
            candidates.pop_back_if(|(_, object)| base_objects[index].as_ref() == Some(object))
    {
        ids[index] = Some(id);
        unmatched.end -= 1;
    }
    for index in unmatched.clone() {
        let Some(base) = &base_objects[index] else { continue };
        let is_match =
            |(_, object): &(_, &Object)| *object == base || base.name.is_some() && object.name == base.name;
        if let Some(position) = candidates.iter().position(is_match) {
            ids[index] = candidates.remove(position).map(|(id, _)| id);
        }
    }
    if base_objects.len() == target.objects.len() {
        for id in ids[unmatched].iter_mut().filter(|id| id.is_none()) {
            *id = candidates.pop_front().map(|(id, _)| id);
        }
    }
    ids
}

fn merge_value<T: Clone + PartialEq>(base: &T, edited: &T, target: &mut T) {
    if base != edited {
        target.clone_from(edited);
    }
}

fn merge_material(base: &SceneMaterial, edited: &SceneMaterial, target: &mut SceneMaterial) {
    if base == edited {
        return;
    }
    if base.material.kind.name() != edited.material.kind.name() {
        return target.clone_from(edited);
    }
    merge_value(&base.name, &edited.name, &mut target.name);
    for parameter in edited.material.parameters() {
        if let Ok(value) = edited.material.get(parameter.name)
            && base.material.get(parameter.name).as_ref() != Ok(&value)
        {
            // Fails if the other side changed the kind to one without this parameter.
            let _ = target.material.set(parameter.name, &value);
        }
    }
    let slots: &[Slot] = target.material.slots();
    for slot in slots.iter().filter(|slot| base.textures.get(slot) != edited.textures.get(slot)) {
        match edited.textures.get(slot) {
            Some(texture) => target.textures.insert(*slot, texture.clone()),
            None => target.textures.remove(slot),
        };
    }
}
