//! The SPIR-V that is committed for builds without shaderc. It equals that of a release build.
//!
//! The modules share most of their code, so they are compressed together, as one LZMA2 stream. Each follows
//! its length, a little-endian `u32`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::files::Result;
use super::manifest::Manifest;
use super::shader_list::Shader;

pub const SHIPPED_DIRECTORY: &str = "spirv";
const ARCHIVE_NAME: &str = "modules.lzma2";
const DICTIONARY_SIZE: u32 = 8 << 20;

fn read_archive(path: &Path) -> std::io::Result<Vec<Vec<u8>>> {
    let mut bytes = Vec::new();
    lzma_rust2::Lzma2Reader::new(BufReader::new(File::open(path)?), DICTIONARY_SIZE, None)
        .read_to_end(&mut bytes)?;
    let mut modules = Vec::new();
    let mut remainder = bytes.as_slice();
    while let Some((length, tail)) = remainder.split_first_chunk()
        && let Some((module, tail)) = tail.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        modules.push(module.to_vec());
        remainder = tail;
    }
    Ok(modules)
}

fn read_shipped(shaders: &[Shader]) -> Result<Vec<Vec<u8>>> {
    let manifest = Manifest::read(Path::new(SHIPPED_DIRECTORY));
    let path = Path::new(SHIPPED_DIRECTORY).join(ARCHIVE_NAME);
    let modules = read_archive(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    for (index, shader) in shaders.iter().enumerate() {
        if !modules.get(index).is_some_and(|spirv| manifest.is_current(shader, spirv)) {
            let message = format!(
                "{SHIPPED_DIRECTORY}/{} does not match its GLSL; enable the feature `compile-shaders`, \
                 or run FLOWMAT_WRITE_SPIRV=1 cargo test --test quick spirv",
                shader.name
            );
            return Err(message.into());
        }
    }
    Ok(modules)
}

pub fn check_shipped(shaders: &[Shader]) -> Result<()> {
    read_shipped(shaders).map(drop)
}

#[cfg(not(feature = "compile-shaders"))]
pub fn copy_shipped(output_directory: &Path, shaders: &[Shader]) -> Result<()> {
    let mut manifest = Manifest::read(output_directory);
    for (shader, spirv) in shaders.iter().zip(read_shipped(shaders)?) {
        manifest.write_spirv(shader, &spirv)?;
    }
    manifest.save()
}

/// Moves the modules of `shaders` in `directory` into its archive.
#[cfg(feature = "compile-shaders")]
fn pack_modules(directory: &Path, shaders: &[Shader]) -> Result<()> {
    use std::io::Write;

    let manifest = Manifest::read(directory);
    let mut options = lzma_rust2::Lzma2Options::with_preset(2);
    options.lzma_options.dict_size = DICTIONARY_SIZE;
    let mut writer = lzma_rust2::Lzma2Writer::new(Vec::new(), options);
    for shader in shaders {
        let path = manifest.get_spirv_path(shader);
        let spirv = std::fs::read(&path)?;
        writer.write_all(&u32::try_from(spirv.len())?.to_le_bytes())?;
        writer.write_all(&spirv)?;
        std::fs::remove_file(path)?;
    }
    Ok(std::fs::write(directory.join(ARCHIVE_NAME), writer.finish()?)?)
}

/// Replaces the whole directory, once the new one is complete.
#[cfg(feature = "compile-shaders")]
pub fn write_shipped(shaders: &[Shader]) -> Result<()> {
    let directory = Path::new(SHIPPED_DIRECTORY);
    let new_directory = directory.with_extension("tmp");
    super::compiler::compile_outdated(&new_directory, shaders)?;
    pack_modules(&new_directory, shaders)?;
    if directory.exists() {
        std::fs::remove_dir_all(directory)?;
    }
    Ok(std::fs::rename(new_directory, directory)?)
}
