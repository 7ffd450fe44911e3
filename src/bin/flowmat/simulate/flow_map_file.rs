//! flow.png, whose text chunks tell a later run how this one scaled it.

use flowmat::material::{Pixels, Slot};
use flowmat::scene::{Scene, Source, WATER_OBJECT_NAME};

use crate::error::Result;
use crate::output;

pub const FLOW_MAP: &str = "flow.png";
/// The keyword of the speed, in uv units a second, that the ends of the range stand for.
pub const FULL_SCALE_KEYWORD: &str = "flowmat full scale";

/// Encodes 16-bit `pixels`, with a text chunk for each keyword and text.
pub fn encode_flow_map(pixels: &Pixels, chunks: &[(&str, String)]) -> Result<Vec<u8>> {
    let mut samples = pixels.bytes().to_vec();
    for sample in samples.as_chunks_mut().0 {
        *sample = u16::from_ne_bytes(*sample).to_be_bytes();
    }
    let mut bytes = Vec::new();
    let layout = (png::ColorType::Rgba, png::BitDepth::Sixteen);
    let mut writer = output::create_png_writer(&mut bytes, pixels.size(), layout)?;
    for (keyword, text) in chunks {
        writer.write_text_chunk(&png::text_metadata::TEXtChunk::new(*keyword, text))?;
    }
    writer.write_image_data(&samples)?;
    writer.finish()?;
    Ok(bytes)
}

pub fn read_text_chunk(flow_map: &Source, keyword: &str) -> Option<String> {
    let reader = png::Decoder::new(flow_map.open().ok()?).read_info().ok()?;
    let chunk = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword)?;
    Some(chunk.text.clone())
}

/// A number in the flow map that an earlier run gave the scene's water.
pub fn read_previous_scale(scene: &Scene, keyword: &str) -> Option<f32> {
    let water = &scene.objects[scene.find_object(WATER_OBJECT_NAME)?];
    let texture = scene.materials[water.material].textures.get(&Slot::Flow)?;
    read_text_chunk(&texture.source, keyword)?.parse().ok().filter(|scale: &f32| scale.is_normal())
}
