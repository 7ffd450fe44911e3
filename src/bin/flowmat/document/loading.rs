//! Loads a document from its files.

use std::collections::BTreeSet;

use super::mask_loading::read_masks;
use super::mask_sync::{follow_mask, list_outdated_maps};
use super::model::{Document, create_revision};
use super::paint_target::SurfaceCache;
use crate::error::Result;
use flowmat::scene::{Assets, Loader, Origin, Scene, Source};

impl Document {
    /// Reads a document, and updates in memory the flow maps and land images whose mask was edited in
    /// another program.
    pub fn load(loader: &mut Loader, source: Source) -> Result<Self> {
        let mut document = Self::read(loader, source)?;
        for outdated_map in list_outdated_maps(&document) {
            let object = outdated_map.find_object(&document);
            let target = object.and_then(|object| SurfaceCache::default().get_target(&document, object));
            let update = follow_mask(&document, &outdated_map.map, target.map(|target| target.solver));
            for mut command in update.commands {
                command.apply(&mut document);
            }
            document.report.notes.push(outdated_map.describe_update(update.outcome));
        }
        Ok(document)
    }

    /// Reads a document as its files have it.
    pub fn read(loader: &mut Loader, source: Source) -> Result<Self> {
        let (scene, assets, origin) = loader.open(&source)?;
        let mut document = Self::new(source, origin, scene, assets, loader);
        document.attach_masks();
        Ok(document)
    }

    /// Loads the files of a scene that was built in memory.
    pub fn from_scene(scene: Scene, source: Source) -> Result<Self> {
        let mut loader = Loader::default();
        let assets = loader.load_assets(&scene)?;
        Ok(Self::new(source, Origin::FlowMap, scene, assets, &loader))
    }

    fn new(source: Source, origin: Origin, scene: Scene, assets: Assets, loader: &Loader) -> Self {
        Self {
            source,
            origin,
            scene,
            assets,
            report: loader.report().clone(),
            object_revision: create_revision(),
            inferred_links: BTreeSet::new(),
        }
    }

    /// Adds the masks of all flow maps to the assets. An unreadable mask is a note, not an error, because
    /// rendering does not need it.
    fn attach_masks(&mut self) {
        let maps: Vec<Source> = self.flow_maps().map(|map| map.file.source.clone()).collect();
        for map in maps {
            let masks = match read_masks(self, &map) {
                Ok(masks) => masks,
                Err(error) => {
                    self.report.notes.push(error.to_string());
                    continue;
                }
            };
            if let Some(link) = masks.inferred_link {
                self.scene.set_flow_map_link(link);
                self.inferred_links.insert(map);
            }
            for image in masks.images {
                if image.source.path().is_some() {
                    self.report.files.insert(image.source.clone(), image.fingerprint);
                }
                self.assets.images.insert(image.source, image.pixels);
            }
        }
    }
}
