//! A copy of egui's textures, from which a new device gets them again.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::ImageDelta;
use egui::{ImageData, TextureId, TexturesDelta};

pub struct UiTexture {
    /// The whole image.
    pub image: ImageDelta,
    /// Increases with each change.
    pub version: u64,
}

#[derive(Default)]
pub struct UiTextures {
    textures: HashMap<TextureId, UiTexture>,
    /// The textures that the previous frame drew for the last time.
    freed_ids: Vec<TextureId>,
}

impl UiTextures {
    pub fn textures(&self) -> &HashMap<TextureId, UiTexture> {
        &self.textures
    }

    /// Applies and empties one frame's `delta`.
    pub fn apply_delta(&mut self, delta: &mut TexturesDelta) {
        for id in self.freed_ids.drain(..) {
            self.textures.remove(&id);
        }
        self.freed_ids.extend(delta.free.drain());
        for (id, images) in delta.set.drain() {
            for image in images {
                self.update_texture(id, image);
            }
        }
    }

    fn update_texture(&mut self, id: TextureId, image: ImageDelta) {
        let Some(texture) = self.textures.get_mut(&id) else {
            self.textures.insert(id, UiTexture { image, version: 0 });
            return;
        };
        texture.version += 1;
        let Some([column, row]) = image.pos else {
            texture.image = image;
            return;
        };
        let ImageData::Color(patch) = &image.image;
        let ImageData::Color(target) = &mut texture.image.image;
        let target = Arc::make_mut(target);
        for (patch_row, pixels) in patch.pixels.chunks(patch.width().max(1)).enumerate() {
            let start = (row + patch_row) * target.width() + column;
            target.pixels[start..][..pixels.len()].copy_from_slice(pixels);
        }
    }
}
