//! Encodes a flow map as PNG, EXR or TGA.

use std::path::Path;

use flowmat::bake::Baked;
use flowmat::material::{FlowAxes, Pixels, Texels};
use rayon::prelude::*;

use crate::error::{AppError, Result};
use crate::export::flow_map::StorageFormat;
use crate::output::{encode_pixels, encode_png, get_extension};

/// The format for the extension of `path` and the value of `--bits`.
pub fn select_format(path: &Path, bit_count: Option<u8>) -> Result<StorageFormat> {
    if !["png", "exr", "tga"].contains(&get_extension(path).as_str()) {
        return Err(AppError::Usage(format!(
            "{}: the name of this output must end in .png, .exr or .tga, or for a mesh's vertex colours in .glb",
            path.display()
        )));
    }
    StorageFormat::select(path, bit_count, false)
}

pub fn convert_field(baked: &Baked, axes: FlowAxes, format: StorageFormat) -> Result<Pixels> {
    if format == StorageFormat::Bits16 {
        // Without a copy in floats, which would be twice as large.
        return Ok(baked.to_pixels(axes)?);
    }
    let values = baked.encode_texels(axes, |color| color);
    format.create_pixels(baked.size, &|index| values[index], glam::Vec2::NAN)
}

pub fn encode_flow_map(path: &Path, pixels: Pixels) -> Result<Vec<u8>> {
    let Texels::U16(texels) = pixels.texels() else { return encode_pixels(path, &pixels) };
    let samples: Vec<[u16; 4]> = texels.par_iter().map(|texel| texel.map(u16::to_be)).collect();
    let size = pixels.size();
    drop(pixels);
    Ok(encode_png(size, (png::ColorType::Rgba, png::BitDepth::Sixteen), bytemuck::cast_slice(&samples))?)
}
