//! A texture's import settings, from its `.meta` file.

use super::yaml::Node;
use crate::material::{Filter, Sampling, Wrap};
use crate::scene::error::{FileError, Problem};
use crate::scene::import::images::Swizzle;
use crate::scene::model::TextureFile;
use crate::scene::source::Source;

/// The value of `textureType`.
const NORMAL_MAP_TYPE: u32 = 1;
/// Values of `alphaUsage`. The default takes alpha from the file.
const ALPHA_NONE: u32 = 0;
const ALPHA_FROM_GRAYSCALE: u32 = 2;
/// The value of `swizzle` that changes nothing: one byte for each channel, red lowest.
const IDENTITY_SWIZZLE: u32 = 0x0302_0100;

pub fn get_meta_source(asset: &Source) -> Source {
    asset.with_tree_path(&asset.tree_path().with_added_extension("meta"))
}

/// The texture `asset` as its import settings make Unity read it.
pub fn read_texture_settings(asset: &Source) -> Result<TextureFile, FileError> {
    let meta = get_meta_source(asset);
    let importer = Node::parse_object(&meta.read_text()?, "TextureImporter")
        .map_err(|problem| problem.in_file(&meta))?
        .unwrap_or_default();
    let mipmaps = importer.get("mipmaps");
    let is_srgb = match read_integer(mipmaps, "sRGBTexture") {
        Some(value) => value != 0,
        None => read_integer(mipmaps, "linearTexture") != Some(1),
    };
    let is_normal_map = read_integer(&importer, "textureType") == Some(NORMAL_MAP_TYPE);
    Ok(TextureFile {
        source: asset.clone(),
        sampling: read_sampling(importer.get("textureSettings")),
        srgb: is_srgb && !is_normal_map,
        swizzle: read_swizzle(&importer, is_normal_map).map_err(|problem| problem.in_file(&meta))?,
    })
}

/// `None` also for -1, which means that the setting has its default.
fn read_integer(parent: &Node, key: &str) -> Option<u32> {
    parent.get(key).text.parse().ok()
}

fn read_sampling(settings: &Node) -> Sampling {
    let read_wrap = |key| match read_integer(settings, key).or(read_integer(settings, "wrapMode")) {
        Some(1) => Wrap::Clamp,
        Some(2 | 3) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let filter = match read_integer(settings, "filterMode") {
        Some(0) => Filter::Point,
        Some(2) => Filter::Linear,
        _ => Filter::Bilinear,
    };
    Sampling { wrap: ["wrapU", "wrapV"].map(read_wrap), filter }
}

/// Combines "Alpha Source" and "Flip Green Channel" with "Swizzle", which reads their result.
fn read_swizzle(importer: &Node, is_normal_map: bool) -> Result<Swizzle, Problem> {
    let alpha = match read_integer(importer, "alphaUsage") {
        Some(ALPHA_NONE) => "1",
        Some(ALPHA_FROM_GRAYSCALE) => "gray",
        // The key of Unity 5.4 and earlier.
        None if read_integer(importer, "grayScaleToAlpha") == Some(1) => "gray",
        _ => "a",
    };
    let mut inputs =
        ["r", "g", "b", alpha, "1-r", "1-g", "1-b", &format!("1-{alpha}"), "0", "1"].map(str::to_owned);
    if is_normal_map && read_integer(importer.get("bumpmap"), "flipGreenChannel") == Some(1) {
        inputs.swap(1, 5);
    }
    let codes = read_integer(importer, "swizzle").unwrap_or(IDENTITY_SWIZZLE);
    let components: Option<Vec<_>> =
        codes.to_le_bytes().iter().map(|&code| inputs.get(usize::from(code))).collect();
    components.and_then(|components| Swizzle::from_components(&components)).ok_or_else(|| {
        Problem::Invalid(format!(
            "`swizzle` is {codes}; expected four bytes from 0 to 9; save it again from Unity"
        ))
    })
}
