//! Adds a heightmap, a mesh or a texture to the open scene.

use glam::Vec3;

use super::error::EditError;
use super::item::Item;
use super::model::Document;
use super::scene_edits::{add_object, edit_settings, find_or_add_stone_material};
use super::session::EditSession;
use super::textures::set_texture;
use flowmat::material::{Pixels, Slot, iter_coordinates};
use flowmat::scene::{FlowMapStatistics, Object, Origin, SceneMaterialId, SceneTerrain};

/// A word in a file's name, and the slot that it stands for.
const SLOT_KEYWORDS: &[(&str, &str)] =
    &[("flow", "flow"), ("normal", "normal"), ("foam", "foam"), ("noise", "noise"), ("mask", "mask")];
/// The samples along each side of an image by which it is classified.
const SAMPLE_COUNT: u32 = 32;

/// Where a file was dropped.
#[derive(Debug, Clone, Copy)]
pub struct ImportTarget {
    /// The world position of a new object.
    pub position: Vec3,
    /// The material that gets a texture.
    pub material: Option<SceneMaterialId>,
}

/// The slot that an image is meant for, by its name and else by its texels. `None` if it is no texture.
pub fn infer_slot(file: &Document) -> Option<Slot> {
    let name = file.source.stem().to_lowercase();
    let has_word = |keyword: &str| {
        let mut words = name.split(|letter: char| !letter.is_alphabetic());
        words.any(|word| word == keyword || word.strip_suffix("map") == Some(keyword))
    };
    let keyword = SLOT_KEYWORDS.iter().find(|(keyword, _)| has_word(keyword));
    let named_slot = keyword.and_then(|(_, slot)| Slot::named(slot));
    match file.origin {
        // Grey noise looks like a heightmap.
        Origin::Heightmap => named_slot,
        Origin::FlowMap => named_slot.or_else(|| Some(classify_image(file.assets.images.get(&file.source)?))),
        _ => None,
    }
}

fn classify_image(pixels: &Pixels) -> Slot {
    let statistics = FlowMapStatistics::measure(pixels);
    if statistics.is_normal_map {
        return Slot::Normal;
    }
    let mut mean = glam::Vec4::ZERO;
    for sample in iter_coordinates(glam::UVec2::splat(SAMPLE_COUNT)) {
        mean += pixels.at(sample * pixels.size() / SAMPLE_COUNT) / SAMPLE_COUNT.pow(2) as f32;
    }
    // A flow map varies around its midpoint in red and green, and not in blue.
    let range = statistics.high - statistics.low;
    let is_centered = (mean.x - 0.5).abs().max((mean.y - 0.5).abs()) < 0.25;
    if is_centered && range.z < 0.05 && range.x.max(range.y) > 0.05 { Slot::Flow } else { Slot::Main }
}

/// `file` is a bare heightmap, mesh or image that was opened by itself. Returns the item that it became.
pub fn import_file(
    session: &mut EditSession,
    file: &Document,
    target: ImportTarget,
) -> Result<Item, EditError> {
    if let Some(slot) = infer_slot(file) {
        let id = target.material.ok_or(EditError::NoMaterial)?;
        let material = session.document().scene.materials.get(id).ok_or(EditError::NoMaterial)?;
        if !material.material.slots().contains(&slot) {
            let kind = material.material.kind.name();
            return Err(EditError::NoSlot { material: material.name.clone(), kind, slot: slot.name() });
        }
        if let Some(pixels) = file.assets.images.get(&file.source)
            && session.document().find_image_key(&file.source).is_none()
        {
            let fingerprint = file.report.files.get(&file.source).copied().unwrap_or_default();
            session.load_image(file.source.clone(), pixels.clone(), fingerprint);
        }
        set_texture(session, id, slot, Some(file.source.clone()))?;
        return Ok(Item::Material(id));
    }
    if let Some(terrain) = &file.scene.terrain {
        edit_settings(session, |settings| {
            // The size of the present terrain is kept, so that what stands on it stays on it.
            let size = settings.terrain.as_ref().and_then(|previous| previous.settings.size);
            let mut replacement = SceneTerrain::new(terrain.source.clone(), terrain.settings);
            replacement.settings.size = size;
            settings.terrain = Some(replacement);
        });
        return Ok(Item::Terrain);
    }
    let (mesh_source, mesh) = file.assets.meshes.iter().next().ok_or(EditError::EmptyScene)?;
    let material = find_or_add_stone_material(session)?;
    let object = Object {
        name: Some(file.source.stem()),
        position: target.position,
        obstacle: session.document().scene.terrain.is_some(),
        ..Object::new(mesh_source.clone(), material)
    };
    Ok(Item::Object(add_object(session, object, mesh.clone())))
}
