//! The texture files of a package.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use flowmat::material::Pixels;
use glam::Vec2;

use super::model::{PackageFiles, PackagedTexture, TextureSettings};
use crate::error::Result;
use crate::export::flow_map::StorageFormat;
use crate::output::encode_pixels;

/// Encodes each distinct image once.
#[derive(Default)]
pub struct TextureFiles {
    pub files: PackageFiles,
    pub textures: Vec<PackagedTexture>,
    indices_by_hash: HashMap<u64, usize>,
    hasher: RandomState,
}

impl TextureFiles {
    /// Adds `pixels` as a PNG or, if they are floats, an EXR. Returns the earlier file if there is an equal one.
    pub fn add_texture(
        &mut self,
        stem: &str,
        pixels: &Pixels,
        mut settings: TextureSettings,
    ) -> Result<PackagedTexture> {
        let hash = self.hasher.hash_one((pixels.size().to_array(), pixels.bytes(), settings));
        if let Some(&index) = self.indices_by_hash.get(&hash) {
            return Ok(self.textures[index].clone());
        }
        let mut pixels = pixels.decompressed();
        if settings.is_srgb && !pixels.is_coarse() {
            // GPUs decode sRGB only from 8-bit formats.
            pixels = Cow::Owned(StorageFormat::Bits8.create_pixels(
                pixels.size(),
                &|index| pixels.texel(index),
                Vec2::NAN,
            )?);
        }
        settings.is_coarse = pixels.is_coarse();
        let file = format!("{stem}.{}", if pixels.is_float() { "exr" } else { "png" });
        self.files.insert(file.clone(), encode_pixels(Path::new(&file), &pixels)?);
        self.indices_by_hash.insert(hash, self.textures.len());
        let texture = PackagedTexture { file, settings };
        self.textures.push(texture.clone());
        Ok(texture)
    }
}
