//! The `.meta` files that give Unity each texture's import settings.

use std::path::Path;

use flowmat::material::{Filter, Wrap};
use twox_hash::XxHash64;

use super::model::TextureSettings;

/// Returns the contents for the file at `path`. Unity rewrites a `.meta` file on import, and other assets
/// refer to its GUID; so one that exists stays as it is if it has these settings, and else keeps its GUID.
pub fn generate_meta(path: &Path, settings: TextureSettings, anisotropy: u8) -> String {
    let existing_text = std::fs::read_to_string(path).unwrap_or_default();
    let [wrap_u, wrap_v] = settings.sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 0,
        Wrap::Clamp => 1,
        Wrap::Mirror => 2,
    });
    let filter_mode = match settings.sampling.filter {
        Filter::Point => 0,
        Filter::Bilinear => 1,
        Filter::Linear => 2,
    };
    let mip_lines = format!(
        "    enableMipMap: {}\n    sRGBTexture: {}",
        u8::from(settings.has_mips),
        u8::from(settings.is_srgb)
    );
    let sampler_lines = format!("    filterMode: {filter_mode}\n    wrapU: {wrap_u}\n    wrapV: {wrap_v}");
    let has_line = |line: &str| existing_text.lines().any(|existing_line| existing_line == line);
    if mip_lines.lines().chain(sampler_lines.lines()).all(has_line) {
        return existing_text;
    }

    let absolute_path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let [high, low] =
        [0, 1].map(|seed| XxHash64::oneshot(seed, absolute_path.as_os_str().as_encoded_bytes()));
    let existing_guid = existing_text.lines().find_map(|line| line.strip_prefix("guid: "));
    let guid = existing_guid.map_or(format!("{high:016x}{low:016x}"), str::to_owned);
    let anisotropy = if settings.has_mips && filter_mode == 2 { anisotropy } else { 0 };
    // 0 is no compression, and 2 the highest quality.
    let compression = if settings.is_data || filter_mode == 0 { 0 } else { 2 };
    format!(
        "fileFormatVersion: 2
guid: {guid}
TextureImporter:
  serializedVersion: 13
  mipmaps:
{mip_lines}
  maxTextureSize: 16384
  textureSettings:
    serializedVersion: 2
{sampler_lines}
    aniso: {anisotropy}
  nPOTScale: 0
  alphaUsage: 1
  alphaIsTransparency: 0
  textureType: 0
  textureShape: 1
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: 16384
    textureFormat: -1
    textureCompression: {compression}
"
    )
}
