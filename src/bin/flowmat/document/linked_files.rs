//! The files that belong to a flow map: its mask and its land image.
//!
//! A PNG flow map also embeds the mask that it was solved for. Comparing that with the mask file shows
//! whether, and where, another program has edited the file since.

use std::collections::BTreeSet;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use glam::UVec2;

use flowmat::bake::{Cell, Mask};
use flowmat::material::Slot;
use flowmat::scene::{FlowMapLink, Scene, Source};

use crate::output::{PNG_SIGNATURE, insert_png_chunk};

const LAND_SUFFIX: &str = "-land.png";
const BAKE_KEYWORD_PREFIX: &str = "flowmat ";

/// Ancillary, private and unsafe to copy, so a program that changes the pixels drops it.
/// The data is a zlib stream of one index into [`CELLS`] a texel, top row first.
const MASK_CHUNK: &[u8; 4] = b"flMK";
const CELLS: [Cell; 4] = [Cell::Land, Cell::Water, Cell::Inflow, Cell::Outflow];

/// `MAP.mask.png` beside `map`.
pub fn default_mask_source(map: &Source) -> Source {
    map.sibling(&format!("{}.mask.png", map.stem()))
}

/// `SCENE-land.png` beside `scene`.
pub fn default_land_source(scene: &Source) -> Source {
    scene.sibling(&format!("{}{LAND_SUFFIX}", scene.stem()))
}

/// The link that file names imply for `map`, in a scene that states none. The mask may not exist. The land
/// image is the texture `SCENE-land.png`, or after the scene was renamed, its only texture of that form.
pub fn infer_link(scene: &Scene, scene_source: &Source, map: &Source) -> FlowMapLink {
    let sources = scene.textures().map(|texture| &texture.source);
    let candidates: BTreeSet<&Source> =
        sources.filter(|source| source.name().ends_with(LAND_SUFFIX)).collect();
    let default_land = default_land_source(scene_source);
    let mut land = candidates.iter().find(|source| source.is_same_file(&default_land));
    let mut maps = scene.materials.values().filter_map(|material| material.textures.get(&Slot::Flow));
    if candidates.len() == 1 && maps.all(|other| other.source == *map) {
        land = candidates.first();
    }
    FlowMapLink {
        mask: Some(default_mask_source(map)),
        land: land.copied().cloned(),
        ..FlowMapLink::new(map.clone())
    }
}

/// Embeds `mask` in the encoded flow map `png`. A file of another format is returned unchanged.
pub fn embed_mask(png: Vec<u8>, mask: &Mask) -> Vec<u8> {
    if !png.starts_with(PNG_SIGNATURE) {
        return png;
    }
    let to_index = |cell: &Cell| CELLS.iter().position(|known| known == cell).unwrap_or(0) as u8;
    let indices: Vec<u8> = mask.cells().iter().map(to_index).collect();
    let mut encoder = ZlibEncoder::new(MASK_CHUNK.to_vec(), Compression::fast());
    let body =
        encoder.write_all(&indices).and_then(|()| encoder.finish()).expect("writing to a Vec succeeds");
    insert_png_chunk(&png, &body).unwrap_or(png)
}

/// Copies into the encoded flow map `png` the text chunks in which a bake described the file `map`. The next
/// bake reads its scale from them.
pub fn copy_bake_chunks(mut png: Vec<u8>, map: &Source) -> Vec<u8> {
    let Some(reader) = map.open().ok().and_then(|file| png::Decoder::new(file).read_info().ok()) else {
        return png;
    };
    for chunk in &reader.info().uncompressed_latin1_text {
        if chunk.keyword.starts_with(BAKE_KEYWORD_PREFIX) {
            let body = format!("tEXt{}\0{}", chunk.keyword, chunk.text);
            png = insert_png_chunk(&png, body.as_bytes()).unwrap_or(png);
        }
    }
    png
}

/// Returns `None` unless `map` is a PNG that embeds a valid mask of `size`.
pub fn read_embedded_mask(map: &Source, size: UVec2) -> Option<Mask> {
    let mut file = std::io::BufReader::new(std::fs::File::open(map.path()?).ok()?);
    if read_array::<8>(&mut file)? != PNG_SIGNATURE {
        return None;
    }
    loop {
        let length = u32::from_be_bytes(read_array(&mut file)?);
        match &read_array(&mut file)? {
            MASK_CHUNK => return decode_mask(file.take(length.into()), size),
            b"IDAT" => return None,
            // The data and its CRC.
            _ => file.seek_relative(i64::from(length) + 4).ok()?,
        }
    }
}

fn read_array<const N: usize>(reader: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

fn decode_mask(chunk: impl Read, size: UVec2) -> Option<Mask> {
    let mut mask = Mask::new(size, Cell::Land);
    let cell_count = mask.cells().len();
    let mut indices = Vec::with_capacity(cell_count);
    ZlibDecoder::new(chunk).take(cell_count as u64 + 1).read_to_end(&mut indices).ok()?;
    if indices.len() != cell_count {
        return None;
    }
    for (cell, index) in mask.cells_mut().iter_mut().zip(indices) {
        *cell = *CELLS.get(usize::from(index))?;
    }
    Some(mask)
}
