//! The built-in images that fill the empty detail slots of a `terrain` material.

use std::sync::{Arc, LazyLock};

use super::import::images::read_image;
use super::model::{SceneMaterial, TextureFile};
use super::source::Source;
use crate::material::{Pixels, Slot};

const FILE_NAMES: [(Slot, &str); 2] =
    [(Slot::GroundDetail, "ground-detail.png"), (Slot::RockDetail, "rock-detail.png")];

type DefaultTexture = (Slot, TextureFile, Arc<Pixels>);

static TEXTURES: LazyLock<Vec<DefaultTexture>> = LazyLock::new(|| {
    let decode = |&(slot, name): &(Slot, &str)| {
        let file = TextureFile::new(slot, Source::Builtin(name.into()));
        let pixels = read_image(&file.source).ok()?;
        Some((slot, file, Arc::new(pixels)))
    };
    FILE_NAMES.iter().filter_map(decode).collect()
});

/// The textures for the slots that `material` leaves empty.
pub fn list_default_textures(
    material: &SceneMaterial,
) -> impl Iterator<Item = (Slot, &'static TextureFile, &'static Arc<Pixels>)> {
    let has_detail_slots = material.material.slots().contains(&Slot::GroundDetail);
    let textures: &[DefaultTexture] = if has_detail_slots { &TEXTURES } else { &[] };
    let missing_textures = textures.iter().filter(|(slot, ..)| !material.textures.contains_key(slot));
    missing_textures.map(|(slot, file, pixels)| (*slot, file, pixels))
}
