//! The masks of the flow maps that are being painted, including those that the scene does not link yet.

use std::collections::HashMap;
use std::sync::Arc;

use super::command::Command;
use super::linked_files::infer_link;
use super::mask_loading::{LoadedImage, LoadedMasks};
use super::model::{Document, get_solved_mask_key};
use super::paint_layer::get_strokes;
use super::session::EditSession;
use flowmat::material::Pixels;
use flowmat::scene::{FlowMapLink, Source};

/// A mask that the scene does not link yet. The first stroke on it adds the link.
struct UnlinkedMask {
    link: FlowMapLink,
    /// It was guessed from the map and never painted, so it may be guessed again.
    is_provisional: bool,
}

#[derive(Default)]
pub struct MaskLinks(HashMap<Source, UnlinkedMask>);

impl MaskLinks {
    /// The link of `map`, if its mask and its solved mask are among the document's images.
    pub fn find_loaded_link<'a>(&'a self, document: &'a Document, map: &Source) -> Option<&'a FlowMapLink> {
        let images = &document.assets.images;
        let size = images.get(map)?.size();
        let is_loaded = |source: &Source| images.get(source).is_some_and(|image| image.size() == size);
        let links = [document.scene.find_flow_map_link(map), self.0.get(map).map(|mask| &mask.link)];
        let mut links = links.into_iter().flatten();
        links.find(|link| link.mask.as_ref().is_some_and(is_loaded) && is_loaded(&get_solved_mask_key(map)))
    }

    fn is_provisional(&self, map: &Source) -> bool {
        self.0.get(map).is_some_and(|mask| mask.is_provisional)
    }

    /// The mask that `map` was solved for, unless that is only a guess.
    pub fn find_known_mask<'a>(&self, document: &'a Document, map: &Source) -> Option<&'a Pixels> {
        let images = &document.assets.images;
        let mask = images.get(&get_solved_mask_key(map)).filter(|_| !self.is_provisional(map))?;
        Some(&**mask).filter(|mask| images.get(map).is_some_and(|map| map.size() == mask.size()))
    }

    /// Whether the mask of `map` is loaded, and is not a guess that the map may have outdated.
    pub fn is_current(&self, document: &Document, map: &Source) -> bool {
        !self.is_provisional(map) && self.find_loaded_link(document, map).is_some()
    }

    /// Adds the masks that were read for `map`. This is not an edit.
    pub fn add_masks(&mut self, session: &mut EditSession, map: &Source, masks: LoadedMasks) {
        self.add_images(session, map, masks.inferred_link, masks.images, false);
    }

    pub fn add_guess(&mut self, session: &mut EditSession, map: &Source, guess: Arc<Pixels>) {
        let source = get_solved_mask_key(map);
        let image = LoadedImage { fingerprint: source.fingerprint(), source, pixels: guess };
        self.add_images(session, map, None, vec![image], true);
    }

    fn add_images(
        &mut self,
        session: &mut EditSession,
        map: &Source,
        inferred_link: Option<FlowMapLink>,
        mut images: Vec<LoadedImage>,
        is_provisional: bool,
    ) {
        let document = session.document();
        let links = [
            inferred_link.as_ref(),
            document.scene.find_flow_map_link(map),
            self.0.get(map).map(|mask| &mask.link),
        ];
        let known_link = links.into_iter().flatten().find(|link| link.mask.is_some() || link.land.is_some());
        let mut link = known_link.cloned().unwrap_or_else(|| FlowMapLink {
            mask: None,
            ..infer_link(&document.scene, &document.source, map)
        });
        let source =
            link.mask.get_or_insert_with(|| document.find_unused_source(map, ".mask", "png")).clone();
        if let [solved_mask] = images.as_slice() {
            images.push(LoadedImage {
                fingerprint: source.fingerprint(),
                source,
                pixels: solved_mask.pixels.clone(),
            });
        }
        for image in images {
            session.load_image(image.source, image.pixels, image.fingerprint);
        }
        self.0.insert(map.clone(), UnlinkedMask { link, is_provisional });
    }

    /// Puts `link` in the scene, because its mask is being painted.
    pub fn confirm_link(&mut self, session: &mut EditSession, link: &FlowMapLink) {
        if let Some(mask) = self.0.get_mut(&link.flow_map) {
            mask.is_provisional = false;
        }
        let scene = &session.document().scene;
        let link = FlowMapLink { strokes: get_strokes(scene, &link.flow_map).to_vec(), ..link.clone() };
        session.execute([Command::set_link(scene, link)]);
    }
}
