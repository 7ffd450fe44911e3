//! DDS and KTX2 files of BC5 data, whose mip levels are given consecutively, largest first.

use std::io;

use flowmat::material::Codec;
use glam::UVec2;

/// The size of a BC5 block, to which KTX2 aligns each level.
const BLOCK_SIZE: usize = 16;

pub fn encode_dds(size: UVec2, level_count: u32, blocks: &[u8]) -> io::Result<Vec<u8>> {
    let header = dds::header::Header::new_image(size.x, size.y, dds::Format::BC5_UNORM);
    let mut file = Vec::new();
    header.with_mipmap_count(level_count).write(&mut file)?;
    file.extend(blocks);
    Ok(file)
}

pub fn encode_ktx2(size: UVec2, level_count: u32, mut blocks: &[u8]) -> io::Result<Vec<u8>> {
    let format = ktx2::Format::BC5_UNORM_BLOCK;
    let (basic_descriptor, type_size) = ktx2::dfd::Basic::from_format(format).map_err(io::Error::other)?;
    let descriptor = ktx2::dfd::Block::Basic(basic_descriptor).to_vec();
    // The descriptor starts with its own total length.
    let descriptor_length = size_of::<u32>() + descriptor.len();
    let descriptor_offset = ktx2::Header::LENGTH + level_count as usize * ktx2::LevelIndex::LENGTH;
    let header = ktx2::Header {
        format: Some(format),
        type_size,
        pixel_width: size.x,
        pixel_height: size.y,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count,
        supercompression_scheme: None,
        index: ktx2::Index {
            dfd_byte_offset: descriptor_offset as u32,
            dfd_byte_length: descriptor_length as u32,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };

    // The index lists the largest level first, and the file stores it last.
    let data_offset = (descriptor_offset + descriptor_length).next_multiple_of(BLOCK_SIZE);
    let mut file = header.as_bytes().to_vec();
    let mut levels = Vec::new();
    for level in 0..level_count {
        let level_blocks;
        (level_blocks, blocks) = blocks.split_at(Codec::Bc5.level_bytes(size, level));
        let byte_length = level_blocks.len() as u64;
        let byte_offset = (data_offset + blocks.len()) as u64;
        file.extend(
            ktx2::LevelIndex { byte_offset, byte_length, uncompressed_byte_length: byte_length }.as_bytes(),
        );
        levels.push(level_blocks);
    }
    file.extend((descriptor_length as u32).to_le_bytes());
    file.extend(descriptor);
    file.resize(data_offset, 0);
    file.extend(levels.into_iter().rev().flatten());
    Ok(file)
}
