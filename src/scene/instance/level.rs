//! The level of a scene instance.

use std::sync::{Arc, Weak};

use glam::Mat4;

use super::parts::{InstanceParts, PartResources};
use crate::scene::assets::Assets;
use crate::scene::model::Scene;
use crate::scene::parts::PartList;
use crate::{Error, Renderer, Result};

#[derive(Default)]
pub struct InstanceLevel {
    pub parts: InstanceParts,
    /// The list that `parts` holds, so that an edit of anything else does not visit its nodes.
    current_list: Weak<PartList>,
}

/// `None` if the level is unchanged.
pub type LevelUpdate = Option<(Arc<PartList>, PartResources)>;

impl InstanceLevel {
    /// Uploads what is missing or outdated of the level of `scene`.
    pub fn upload_resources(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
    ) -> Result<LevelUpdate> {
        match (&scene.level, &assets.level) {
            (Some(source), None) => Err(Error::Invalid(format!("`assets` lacks the level {source}"))),
            (source, list) => self.upload_list(renderer, list.as_ref().filter(|_| source.is_some())),
        }
    }

    /// The same for any list, such as a ribbon.
    pub fn upload_list(
        &mut self,
        renderer: &mut Renderer,
        list: Option<&Arc<PartList>>,
    ) -> Result<LevelUpdate> {
        if list.is_some_and(|list| Arc::as_ptr(list) == self.current_list.as_ptr()) {
            return Ok(None);
        }
        let list = list.cloned().unwrap_or_default();
        let resources = self.parts.upload_resources(renderer, &list)?;
        Ok(Some((list, resources)))
    }

    pub fn set_level(
        &mut self,
        renderer: &mut Renderer,
        update: LevelUpdate,
        root_transform: Mat4,
    ) -> Result<()> {
        let Some((list, resources)) = update else { return Ok(()) };
        self.current_list = Weak::new();
        self.parts.set_parts(renderer, &list, resources, None, root_transform)?;
        self.current_list = Arc::downgrade(&list);
        Ok(())
    }
}
