//! The duration and the speeds of a seamless loop.

use std::collections::BTreeSet;

use flowmat::material::{Material, Slot, Value, Wrap, shortest_loop};
use flowmat::scene::{Scene, SceneMaterial, SceneMaterialId};
use glam::DVec2;

use crate::error::{AppError, Result};

/// A longer loop is exported only when its duration is given.
const MAX_AUTOMATIC_LOOP_SECONDS: f64 = 120.0;
const MAX_SUGGESTED_SECONDS: u32 = 60;
/// The relative change of speed that a suggestion accepts to be one second shorter.
const SPEED_CHANGE_PER_SECOND: f64 = 0.002;

fn collect_visible_materials(scene: &Scene) -> BTreeSet<SceneMaterialId> {
    let terrain_material = scene.terrain.as_ref().and_then(|terrain| terrain.material);
    scene.objects.values().map(|object| object.material).chain(terrain_material).collect()
}

/// The tiles of scroll after which the main texture repeats along u and v.
fn get_scroll_period(entry: &SceneMaterial) -> DVec2 {
    let wraps = entry.textures.get(&Slot::Main).map_or([Wrap::Repeat; 2], |texture| texture.sampling.wrap);
    DVec2::from(wraps.map(|wrap| if wrap == Wrap::Repeat { 1.0 } else { 2.0 }))
}

/// Returns the material with its scroll in periods a second, as the library's loop functions take it.
fn normalize_scroll(entry: &SceneMaterial) -> Material {
    let mut material = entry.material;
    material.surface.effects.scroll /= get_scroll_period(entry);
    material
}

/// The shortest time in seconds after which every visible material repeats.
pub fn find_loop_duration(scene: &Scene) -> Result<f64> {
    let materials = Vec::from_iter(
        collect_visible_materials(scene).into_iter().map(|id| normalize_scroll(&scene.materials[id])),
    );
    shortest_loop(&materials, MAX_AUTOMATIC_LOOP_SECONDS).ok_or_else(|| {
        AppError::Usage(format!(
            "the materials do not repeat together within {MAX_AUTOMATIC_LOOP_SECONDS} s; add --duration {}, \
             and their speeds are adjusted to fit",
            suggest_duration(&materials)
        ))
    })
}

/// The whole number of seconds that changes the materials' main speeds least.
fn suggest_duration(materials: &[Material]) -> u32 {
    let compute_cost = |seconds: u32| {
        let mut max_change = 0f64;
        for material in materials {
            let rate = material.primary_rate();
            if rate != 0.0 {
                max_change =
                    max_change.max((material.looped(seconds.into()).primary_rate() / rate - 1.0).abs());
            }
        }
        max_change + SPEED_CHANGE_PER_SECOND * f64::from(seconds)
    };
    let best = (1..=MAX_SUGGESTED_SECONDS).min_by(|&a, &b| compute_cost(a).total_cmp(&compute_cost(b)));
    best.unwrap_or(MAX_SUGGESTED_SECONDS)
}

fn format_numbers(numbers: &[f64]) -> String {
    let texts = Vec::from_iter(numbers.iter().map(|&number| (number as f32).to_string()));
    if let [text] = texts.as_slice() { text.clone() } else { format!("[{}]", texts.join(", ")) }
}

/// Adjusts the speeds of the visible materials so that they repeat after `seconds`. Returns a note
/// for each change.
pub fn close_loop(scene: &mut Scene, seconds: f64) -> Vec<String> {
    let mut notes = vec![];
    for id in collect_visible_materials(scene) {
        let entry = &mut scene.materials[id];
        let original = entry.material;
        entry.material = normalize_scroll(entry).looped(seconds);
        let scroll_period = get_scroll_period(entry);
        entry.material.surface.effects.scroll *= scroll_period;
        for parameter in original.parameters() {
            let name = parameter.name;
            if let (Ok(Value::Numbers(old)), Ok(Value::Numbers(new))) =
                (original.get(name), entry.material.get(name))
                && old != new
            {
                let material_name = &entry.name;
                notes.push(format!(
                    "to close the loop, {name} of `{material_name}` goes from {} to {}",
                    format_numbers(&old),
                    format_numbers(&new)
                ));
            }
        }
    }
    notes
}
