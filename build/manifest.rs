//! The record of what a directory of SPIR-V was compiled from.
//!
//! Each line of the file has a shader's name, its source hash and the XXH64 of its SPIR-V, in hexadecimal.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::files::{Result, hash_bytes, write_if_changed};
use super::shader_list::Shader;

const FILE_NAME: &str = "manifest.txt";

pub struct Manifest {
    directory: PathBuf,
    hashes_by_name: BTreeMap<String, String>,
}

fn format_hashes(shader: &Shader, spirv: &[u8]) -> String {
    format!("{:016x} {:016x}", shader.source_hash, hash_bytes(spirv))
}

impl Manifest {
    /// A missing file gives an empty manifest.
    pub fn read(directory: &Path) -> Self {
        let text = fs::read_to_string(directory.join(FILE_NAME)).unwrap_or_default();
        let mut hashes_by_name = BTreeMap::new();
        for (name, hashes) in text.lines().filter_map(|line| line.split_once(' ')) {
            hashes_by_name.insert(name.into(), hashes.into());
        }
        Self { directory: directory.into(), hashes_by_name }
    }

    pub fn get_spirv_path(&self, shader: &Shader) -> PathBuf {
        self.directory.join(format!("{}.spv", shader.name))
    }

    /// Returns the file of `shader` if it is current.
    #[cfg(feature = "compile-shaders")]
    pub fn read_current_spirv(&self, shader: &Shader) -> Option<Vec<u8>> {
        let spirv = fs::read(self.get_spirv_path(shader)).ok()?;
        self.is_current(shader, &spirv).then_some(spirv)
    }

    /// Whether `spirv` is intact and was compiled from the present sources of `shader`.
    pub fn is_current(&self, shader: &Shader, spirv: &[u8]) -> bool {
        self.hashes_by_name.get(&shader.name) == Some(&format_hashes(shader, spirv))
    }

    pub fn write_spirv(&mut self, shader: &Shader, spirv: &[u8]) -> Result<()> {
        self.hashes_by_name.insert(shader.name.clone(), format_hashes(shader, spirv));
        write_if_changed(&self.get_spirv_path(shader), spirv)
    }

    pub fn save(&self) -> Result<()> {
        let mut text = String::new();
        for (name, hashes) in &self.hashes_by_name {
            text += &format!("{name} {hashes}\n");
        }
        write_if_changed(&self.directory.join(FILE_NAME), text.as_bytes())
    }
}
