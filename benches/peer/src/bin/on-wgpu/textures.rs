//! Textures, with mips made on the GPU.

use std::collections::HashMap;

use anyhow::{Result, bail};
use flowmat::material::Texels;
use peer::scene::Image;
use wgpu::util::TextureBlitterBuilder;
use wgpu::*;

use crate::gpu::{COLOR, Gpu};

/// Submits the uploads, and does not wait for them.
pub fn upload(gpu: &Gpu, images: &[Image]) -> Result<Vec<TextureView>> {
    let textures: Vec<_> = images.iter().map(|image| top_level(gpu, image)).collect::<Result<_>>()?;
    let mut blitters = HashMap::new();
    gpu.submit(|encoder| {
        for texture in &textures {
            let blitter = blitters.entry(texture.format()).or_insert_with(|| {
                TextureBlitterBuilder::new(&gpu.device, texture.format())
                    .sample_type(FilterMode::Linear)
                    .build()
            });
            let level = |base_mip_level| {
                texture.create_view(&TextureViewDescriptor {
                    base_mip_level,
                    mip_level_count: Some(1),
                    ..Default::default()
                })
            };
            let levels: Vec<_> = (0..texture.mip_level_count()).map(level).collect();
            for [larger, smaller] in levels.array_windows() {
                blitter.copy(&gpu.device, encoder, larger, smaller);
            }
        }
    });
    Ok(textures.iter().map(|texture| texture.create_view(&Default::default())).collect())
}

fn top_level(gpu: &Gpu, image: &Image) -> Result<Texture> {
    let Texels::U8(texels) = image.pixels.texels() else { bail!("the scenes' images have 8 bits") };
    let (size, format) = (image.pixels.size(), if image.srgb { COLOR } else { TextureFormat::Rgba8Unorm });
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::RENDER_ATTACHMENT;
    let texture = gpu.texture(size, size.max_element().ilog2() + 1, format, usage);
    let layout = TexelCopyBufferLayout { bytes_per_row: Some(4 * size.x), ..Default::default() };
    gpu.queue.write_texture(texture.as_image_copy(), texels.as_flattened(), layout, texture.size());
    Ok(texture)
}
