//! The contents of a package, before they are written in an engine's syntax.

use std::collections::{BTreeMap, HashSet};

use flowmat::material::{Material, Sampling};
use flowmat::renderer::ShaderValues;

use super::kinds::KindInterface;

const MAX_IDENTIFIER_LENGTH: usize = 40;

/// The files by name.
pub type PackageFiles = BTreeMap<String, Vec<u8>>;

/// A material, with the mesh of all objects that use it with the same effect controls.
pub struct PackagedMaterial {
    /// The user's text, which is escaped wherever it is written.
    pub name: String,
    /// Unique in the package, and valid in file names and in every shading language.
    pub identifier: String,
    pub material: Material,
    pub interface: &'static KindInterface,
    pub values: ShaderValues,
    /// Only the textures that the shader reads, each with the name of its input.
    pub textures: Vec<(&'static str, PackagedTexture)>,
    pub mesh_file: String,
}

/// A texture file and its import settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackagedTexture {
    pub file: String,
    pub settings: TextureSettings,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureSettings {
    /// The sampler decodes it from sRGB.
    pub is_srgb: bool,
    /// It holds numbers, which compression would damage.
    pub is_data: bool,
    /// It has 8 bits a channel.
    pub is_coarse: bool,
    pub has_mips: bool,
    pub sampling: Sampling,
}

impl PackagedMaterial {
    pub fn function_name(&self) -> String {
        format!("flowmat_material_{}", self.identifier)
    }
}

/// Derives identifiers from users' names.
#[derive(Default)]
pub struct IdentifierSet(HashSet<String>);

impl IdentifierSet {
    /// Returns lower-case ASCII words joined by single underscores, with a number if they are taken.
    pub fn create_identifier(&mut self, name: &str) -> String {
        let words =
            name.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = Vec::from_iter(words).join("_").to_ascii_lowercase();
        stem.truncate(MAX_IDENTIFIER_LENGTH);
        let stem = if stem.is_empty() { "unnamed" } else { stem.trim_end_matches('_') };
        let mut identifier = stem.to_owned();
        let mut number = 1;
        while !self.0.insert(identifier.clone()) {
            number += 1;
            identifier = format!("{stem}_{number}");
        }
        identifier
    }
}
