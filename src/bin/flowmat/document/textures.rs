//! Edits that fill a material's texture slots.

use std::sync::Arc;

use glam::UVec2;

use super::command::Command;
use super::error::EditError;
use super::model::Document;
use super::session::EditSession;
use flowmat::material::{Pixels, Slot, Texels};
use flowmat::scene::{SceneMaterial, SceneMaterialId, Source, TextureFile, is_signed_flow_map, read_image};

/// The longer side of a new flow map, in texels.
pub const NEW_MAP_SIZE: u32 = 512;

/// A 16-bit flow map of still water.
pub fn create_blank_map(size: UVec2) -> flowmat::Result<Pixels> {
    let texels = vec![[32768, 32768, 0, u16::MAX]; size.element_product() as usize];
    Pixels::new(size.x, size.y, Texels::U16(texels))
}

/// Puts the image file `source` in `slot`, or empties the slot.
pub fn set_texture(
    session: &mut EditSession,
    id: SceneMaterialId,
    slot: Slot,
    source: Option<Source>,
) -> Result<(), EditError> {
    let mut material = session.document().scene.materials.get(id).ok_or(EditError::NoMaterial)?.clone();
    match source {
        Some(source) => {
            let source = load_current_image(session, source)?;
            if slot == Slot::Flow {
                adapt_midpoint(session.document(), &mut material, &source);
            }
            // A file is decoded once, so all its textures have one swizzle.
            let other_texture = session.document().scene.textures().find(|texture| texture.source == source);
            fill_slot(&mut material, slot, source.clone()).swizzle =
                other_texture.map_or_default(|texture| texture.swizzle);
        }
        None => drop(material.textures.remove(&slot)),
    }
    session.execute([Command::set_material(id, material)]);
    Ok(())
}

/// Reads the textures of `material` that the document lacks.
pub(super) fn load_textures(
    session: &mut EditSession,
    material: &mut SceneMaterial,
) -> Result<(), EditError> {
    for texture in material.textures.values_mut() {
        if !session.document().assets.images.contains_key(&texture.source) {
            texture.source = load_current_image(session, texture.source.clone())?;
        }
    }
    Ok(())
}

/// Updates `flow_midpoint` if only one of the present map and `new_map` is signed.
fn adapt_midpoint(document: &Document, material: &mut SceneMaterial, new_map: &Source) {
    let was_signed = document.flow_map(material).is_some_and(|map| is_signed_flow_map(map.pixels));
    let is_signed = is_signed_flow_map(&document.assets.images[new_map]);
    if let Some(flow) = material.material.flow_mut()
        && is_signed != was_signed
    {
        flow.flow_midpoint = if is_signed { 0.0 } else { 0.5 };
    }
}

/// Gives a material a blank flow map, which gets a file when it is saved.
pub fn add_blank_map(session: &mut EditSession, id: SceneMaterialId) -> Result<(), EditError> {
    let document = session.document();
    let mut material = document.scene.materials.get(id).ok_or(EditError::NoMaterial)?.clone();
    let Some(flow) = material.material.flow_mut() else {
        return Err(EditError::NoFlowSlot { material: material.name, kind: material.material.kind.name() });
    };
    flow.flow_midpoint = 0.5;
    let source = document.find_unused_source(&document.source, "-flow", "png");
    let pixels = Arc::new(create_blank_map(UVec2::splat(NEW_MAP_SIZE))?);
    fill_slot(&mut material, Slot::Flow, source.clone());
    session.execute([Command::Image(source, Some(pixels)), Command::set_material(id, material)]);
    Ok(())
}

/// Reads `source` unless the document has it, either unchanged on disk or with unsaved edits. Returns its
/// key in the assets.
fn load_current_image(session: &mut EditSession, source: Source) -> Result<Source, EditError> {
    let fingerprint = source.fingerprint();
    let Some(key) = session.document().find_image_key(&source).cloned() else {
        session.load_image(source.clone(), Arc::new(read_image(&source)?), fingerprint);
        return Ok(source);
    };
    let save_state = session.save_state();
    let is_stale = save_state.images.get(&key).is_some_and(|saved| !saved.is_current(&key));
    if is_stale && !save_state.is_image_modified(&key) {
        let pixels = Arc::new(read_image(&key)?);
        session.clear_history();
        session.load_image(key.clone(), pixels, fingerprint);
    }
    Ok(key)
}

/// The slot keeps its sampling.
fn fill_slot(material: &mut SceneMaterial, slot: Slot, source: Source) -> &mut TextureFile {
    let sampling = material.textures.get(&slot).map_or_default(|texture| texture.sampling);
    let texture = TextureFile { sampling, ..TextureFile::new(slot, source) };
    material.textures.entry(slot).insert_entry(texture).into_mut()
}
