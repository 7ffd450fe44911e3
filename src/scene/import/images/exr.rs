//! OpenEXR. Read block by block, so that only the selected layer takes memory.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::{Compression, FlatSamples, MetaData, ReadChannels, ReadLayers, Vec2, WritableImage, f16};
use glam::{I64Vec2, UVec2};

use super::texels::{DecodedImage, allocate_texels, count_texels, create_pixels};
use super::validation::{damaged_error, decoder_io_error, encoder_error, validate_size};
use crate::material::Pixels;
use crate::scene::error::Problem;

/// The names of red, green, blue and alpha after a layer's prefix. The first two must be present.
const CHANNEL_NAMINGS: [[&str; 4]; 4] =
    [["r", "g", "b", "a"], ["x", "y", "z", "a"], ["u", "v", "", "a"], ["y", "y", "y", "a"]];
/// What renderers and compositors call the finished image, in order of preference.
const MAIN_LAYER_NAMES: [&str; 11] =
    ["composite", "combined", "beauty", "finalimage", "rgba", "rgb", "c", "image", "color", "colour", "flow"];
/// A block is decompressed with all its channels.
const MAX_BLOCK_BYTES: usize = 1 << 30;
const MAX_NAMES_SHOWN: usize = 12;

/// Channels of one part that form an image.
struct Layer {
    part_index: usize,
    /// The part's name and the channels' prefix, joined by dots.
    name: String,
    has_prefix: bool,
    /// The channels for red, green, blue and alpha.
    channel_indices: [Option<usize>; 4],
}

pub fn read_decoded_size(reader: impl Read) -> Result<u64, Problem> {
    let metadata = MetaData::read_from_buffered(reader, false)?;
    let layer = select_layer(&metadata.headers)?;
    Ok(count_texels(validate_header(&metadata.headers[layer.part_index])?) * size_of::<[f32; 4]>() as u64)
}

pub fn decode(bytes: &[u8]) -> Result<DecodedImage, Problem> {
    // Before the block reader, which allocates a table whose size follows from the headers.
    let headers = MetaData::read_from_buffered(bytes, false)?.headers;
    for header in &headers {
        validate_header(header)?;
    }
    let layer = select_layer(&headers)?;
    let header = &headers[layer.part_index];
    let size = validate_header(header)?;

    let data_origin = get_data_origin(header);
    let mut texels = allocate_texels::<f32>(size)?;
    let blocks = exr::block::read(Cursor::new(bytes), false)?
        .filter_chunks(false, |_, _, block| block.layer == layer.part_index && block.level == Vec2(0, 0))?;
    blocks.decompress_parallel(false, |_, block| {
        if block.index.layer != layer.part_index {
            return Err(exr::error::Error::Invalid("a block belongs to another part".into()));
        }
        for line in block.lines(&header.channels) {
            let Vec2(x, y) = line.location.position;
            let start = data_origin + I64Vec2::new(x as i64, y as i64);
            let channel_index = line.location.channel;
            if !(0..i64::from(size.y)).contains(&start.y)
                || !layer.channel_indices.contains(&Some(channel_index))
            {
                continue;
            }
            let values = read_line(line, header.channels.list[channel_index].sample_type)?;
            let row = &mut texels[start.y as usize * size.x as usize..][..size.x as usize];
            for component in
                (0..4).filter(|&component| layer.channel_indices[component] == Some(channel_index))
            {
                let visible_values = values.iter().skip((-start.x).max(0) as usize);
                for (texel, &value) in row.iter_mut().skip(start.x.max(0) as usize).zip(visible_values) {
                    texel[component] = value;
                }
            }
        }
        Ok(())
    })?;

    let has_alpha = layer.channel_indices[3].is_some();
    if !has_alpha {
        for texel in &mut texels {
            texel[3] = 1.0;
        }
    }
    Ok(DecodedImage { pixels: create_pixels(size, texels)?, is_premultiplied: has_alpha })
}

/// The data window may cover less or more than the display window.
fn get_data_origin(header: &Header) -> I64Vec2 {
    let to_vector = |Vec2(x, y): Vec2<i32>| I64Vec2::new(x.into(), y.into());
    to_vector(header.own_attributes.layer_position)
        - to_vector(header.shared_attributes.display_window.position)
}

/// Returns the file `original` with the colours that `pixels` has at `indices`. Its other layers,
/// channels and attributes stay, and a lossy compression becomes ZIP.
pub fn replace_texels(
    original: &[u8],
    pixels: &Pixels,
    indices: impl Iterator<Item = usize>,
) -> Result<Vec<u8>, Problem> {
    let headers = MetaData::read_from_buffered(original, false)?.headers;
    let layer = select_layer(&headers)?;
    let data_origin = get_data_origin(&headers[layer.part_index]);
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
    let mut image = reader.all_layers().all_attributes().from_buffered(Cursor::new(original))?;
    for part in &mut image.layer_data {
        if part.encoding.compression.may_loose_data() {
            part.encoding.compression = Compression::ZIP16;
        }
    }
    let part = &mut image.layer_data[layer.part_index];
    let data_size = I64Vec2::new(part.size.0 as i64, part.size.1 as i64);
    let column_count = pixels.size().x as usize;
    for index in indices {
        let position =
            I64Vec2::new((index % column_count) as i64, (index / column_count) as i64) - data_origin;
        if position.min_element() < 0 || position.cmpge(data_size).any() {
            continue;
        }
        let sample_index = (position.y * data_size.x + position.x) as usize;
        for (channel_index, value) in
            layer.channel_indices.into_iter().zip(pixels.texel(index).truncate().to_array())
        {
            match channel_index.map(|index| &mut part.channel_data.list[index].sample_data) {
                Some(FlatSamples::F16(samples)) => samples[sample_index] = f16::from_f32(value),
                Some(FlatSamples::F32(samples)) => samples[sample_index] = value,
                Some(FlatSamples::U32(samples)) => samples[sample_index] = value.round() as u32,
                None => {}
            }
        }
    }
    let mut file = Cursor::new(Vec::new());
    image.write().non_parallel().to_buffered(&mut file).map_err(encoder_error)?;
    Ok(file.into_inner())
}

/// Returns the size of the display window.
fn validate_header(header: &Header) -> Result<UVec2, Problem> {
    let to_size =
        |Vec2(x, y): Vec2<usize>| UVec2::from([x, y].map(|side| side.try_into().unwrap_or(u32::MAX)));
    validate_size(to_size(header.layer_size))?;
    let block_size = header.max_block_pixel_size().min(header.layer_size);
    if block_size.area().saturating_mul(header.channels.bytes_per_pixel) > MAX_BLOCK_BYTES {
        let limit = MAX_BLOCK_BYTES >> 20;
        return Err(Problem::TooLarge(format!("has blocks over the limit of {limit} MiB; export one layer")));
    }
    validate_size(to_size(header.shared_attributes.display_window.size))
}

fn read_line(line: LineRef, sample_type: SampleType) -> exr::error::Result<Vec<f32>> {
    match sample_type {
        SampleType::F16 => line.read_samples::<f16>().map(|sample| Ok(sample?.to_f32())).collect(),
        SampleType::F32 => line.read_samples::<f32>().collect(),
        SampleType::U32 => line.read_samples::<u32>().map(|sample| Ok(sample? as f32)).collect(),
    }
}

fn find_layers(part_index: usize, header: &Header) -> Vec<Layer> {
    let mut channels_by_prefix = BTreeMap::<String, BTreeMap<String, usize>>::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let full_name = channel.name.to_string();
        let (prefix, name) = full_name.rsplit_once('.').unwrap_or(("", &full_name));
        let name = match name.to_lowercase().as_str() {
            word @ ("red" | "green" | "blue" | "alpha") => word[..1].to_owned(),
            other => other.to_owned(),
        };
        channels_by_prefix.entry(prefix.into()).or_default().insert(name, index);
    }
    let part_name = header.own_attributes.layer_name.as_ref().map_or_default(|name| name.to_string());
    let mut layers = vec![];
    for (prefix, channels) in channels_by_prefix {
        let mut candidates =
            CHANNEL_NAMINGS.iter().map(|naming| naming.map(|name| channels.get(name).copied()));
        if let Some(channel_indices) = candidates.find(|indices| indices[0].is_some() && indices[1].is_some())
        {
            let name =
                if prefix.starts_with(&part_name) { prefix.clone() } else { format!("{part_name}.{prefix}") };
            let name = name.trim_matches('.').to_owned();
            layers.push(Layer { part_index, name, has_prefix: !prefix.is_empty(), channel_indices });
        }
    }
    layers
}

impl Layer {
    /// Lower is better.
    fn rank(&self) -> usize {
        if self.name.is_empty() {
            return 0;
        }
        let has_word = |known: &&str| self.name.split('.').any(|word| word.eq_ignore_ascii_case(known));
        match MAIN_LAYER_NAMES.iter().position(has_word) {
            Some(index) => 1 + index,
            // The default layer by OpenEXR's convention.
            None if self.part_index == 0 && !self.has_prefix => usize::MAX - 1,
            None => usize::MAX,
        }
    }
}

/// Selects the finished image. Fails where the names do not tell which that is.
fn select_layer(headers: &[Header]) -> Result<Layer, Problem> {
    let mut layers = vec![];
    for (part_index, header) in headers.iter().enumerate() {
        layers.extend(find_layers(part_index, header));
    }
    layers.sort_by_key(Layer::rank);
    if let [best, second, ..] = &layers[..]
        && best.rank() == second.rank()
        && (best.has_prefix || best.rank() == usize::MAX)
    {
        let names = join_names(layers.iter().map(|layer| layer.name.clone()));
        return Err(Problem::Unsupported(format!(
            "has several layers ({names}) and no single main one; export one layer as R, G and B"
        )));
    }
    if let Some(layer) = layers.into_iter().next() {
        return Ok(layer);
    }
    let channels = headers.first().map_or(&[][..], |header| &header.channels.list);
    if channels.len() == 1 {
        let channel_indices = [Some(0), Some(0), Some(0), None];
        return Ok(Layer { part_index: 0, name: String::new(), has_prefix: false, channel_indices });
    }
    let names = join_names(channels.iter().map(|channel| channel.name.to_string()));
    Err(Problem::Unsupported(format!("has the channels {names}; export them as R, G and B")))
}

fn join_names(names: impl ExactSizeIterator<Item = String>) -> String {
    let suffix = if names.len() > MAX_NAMES_SHOWN { " and more" } else { "" };
    Vec::from_iter(names.take(MAX_NAMES_SHOWN)).join(", ") + suffix
}

impl From<exr::error::Error> for Problem {
    fn from(error: exr::error::Error) -> Self {
        match error {
            exr::error::Error::NotSupported(kind) => Self::Unsupported(format!(
                "is a kind of EXR that flowmat does not read ({kind}); export flat RGB with ZIP compression"
            )),
            exr::error::Error::Io(cause) => decoder_io_error(cause),
            cause => damaged_error(cause),
        }
    }
}
