//! The selected items of the scene.

use crate::document::Item;
use flowmat::scene::{Scene, SceneObjectId};

/// The last item is the active one, whose properties are shown.
#[derive(Default)]
pub struct Selection {
    items: Vec<Item>,
}

impl Selection {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn active_item(&self) -> Option<Item> {
        self.items.last().copied()
    }

    pub fn contains(&self, item: Item) -> bool {
        self.items.contains(&item)
    }

    pub fn list_objects(&self) -> Vec<SceneObjectId> {
        let to_object = |item: &Item| if let Item::Object(id) = item { Some(*id) } else { None };
        self.items.iter().filter_map(to_object).collect()
    }

    pub fn replace(&mut self, items: impl IntoIterator<Item = Item>) {
        self.items = items.into_iter().collect();
    }

    pub fn toggle(&mut self, item: Item) {
        if self.contains(item) {
            self.items.retain(|other| *other != item);
        } else {
            self.items.push(item);
        }
    }

    /// Drops the items that an edit, an undo or a reload has removed.
    pub fn retain_existing(&mut self, scene: &Scene) {
        self.items.retain(|item| item.exists_in(scene));
    }
}
