//! Finds and reads the mask of a flow map, and the mask that the map was solved for.

use std::sync::Arc;

use glam::UVec2;

use super::error::EditError;
use super::land::reconstruct_mask;
use super::linked_files::{infer_link, read_embedded_mask};
use super::model::{Document, get_solved_mask_key};
use flowmat::bake::Mask;
use flowmat::material::Pixels;
use flowmat::scene::{FileFingerprint, FlowMapLink, Source, read_image};

pub struct LoadedImage {
    pub source: Source,
    pub pixels: Arc<Pixels>,
    pub fingerprint: FileFingerprint,
}

impl LoadedImage {
    pub fn from_mask(source: Source, mask: &Mask) -> Self {
        Self { fingerprint: source.fingerprint(), source, pixels: Arc::new(mask.to_pixels()) }
    }
}

pub struct LoadedMasks {
    /// The link that file names imply, if the scene has none for this map.
    pub inferred_link: Option<FlowMapLink>,
    /// The mask and the solved mask, as far as they are known.
    pub images: Vec<LoadedImage>,
}

/// Fails if the scene links `map` to a mask that exists and cannot be used.
pub fn read_masks(document: &Document, map: &Source) -> Result<LoadedMasks, EditError> {
    let size = document.assets.images[map].size();
    let mut solved_mask = read_embedded_mask(map, size);
    let mut masks = LoadedMasks { inferred_link: None, images: vec![] };
    let scene_link = document.scene.find_flow_map_link(map);
    let link = scene_link.cloned().unwrap_or_else(|| infer_link(&document.scene, &document.source, map));
    if let Some(source) = link.mask.as_ref().filter(|source| source.path().is_some_and(|path| path.exists()))
    {
        let fingerprint = source.fingerprint();
        let mask = match scene_link {
            Some(_) => Some(read_mask(source, size)?),
            // A file that only has the conventional name may belong to an earlier map, or to none.
            None => read_mask(source, size)
                .ok()
                .filter(|mask| solved_mask.as_ref().is_none_or(|solved| solved == mask)),
        };
        if let Some(mask) = mask {
            masks.images.push(LoadedImage { fingerprint, ..LoadedImage::from_mask(source.clone(), &mask) });
            solved_mask = solved_mask.or_else(|| estimate_solved_mask(document, &link, &mask)).or(Some(mask));
            if scene_link.is_none() {
                masks.inferred_link = Some(link);
            }
        }
    }
    if let Some(solved_mask) = solved_mask {
        masks.images.push(LoadedImage::from_mask(get_solved_mask_key(map), &solved_mask));
    }
    Ok(masks)
}

pub fn read_mask(source: &Source, expected: UVec2) -> Result<Mask, EditError> {
    let pixels = read_image(source)?;
    if pixels.size() != expected {
        return Err(EditError::MaskSize { mask: source.clone(), actual: pixels.size(), expected });
    }
    Ok(Mask::from_pixels(&pixels))
}

/// For a map that embeds no mask: if the mask file is newer than both the map and the land image, the land
/// image still shows the mask that the map was solved for.
fn estimate_solved_mask(document: &Document, link: &FlowMapLink, mask: &Mask) -> Option<Mask> {
    let get_modified_time = |source: &Source| source.path()?.metadata().ok()?.modified().ok();
    let land = document.find_image_key(link.land.as_ref()?)?;
    let mask_time = get_modified_time(link.mask.as_ref()?)?;
    if mask_time <= get_modified_time(&link.flow_map)?.max(get_modified_time(land)?) {
        return None;
    }
    reconstruct_mask(&document.assets.images[land], mask)
}
