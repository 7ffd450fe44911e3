//! Packs a normal map and two masks into one texture, so that a material reads all three in one fetch.

use std::collections::HashMap;

use ash::vk::{self, DescriptorType};
use glam::{UVec2, Vec2, Vec4, vec2};

use super::autocorrelation::BRIGHTNESS_WEIGHTS;
use super::lazy_pipeline::get_or_compile;
use crate::error::Result;
use crate::image::{PixelView, Sampling, Storage};
use crate::material::definition::{ChannelPacking, EmbeddedTexture};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::TextureId;
use crate::renderer::resources::textures::{Texture, Textures};
use crate::shader_block::shader_block;
use crate::shader_constants::compute::pack_channels::WORKGROUP_SIDE;
use crate::vulkan::{
    Access, Commands, ComputePipeline, ComputePipelineDesc, Descriptor, DescriptorSet, Image, ImageDesc,
    MipChain, Owned, Workgroups, include_spirv,
};

const NAME: &str = "flowmat packed texture";
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const MAX_SIDE: u32 = 2048;
/// The weight of a fine copy of the fallback's blue mask, which has fewer texels than the packed texture.
const FALLBACK_BLUE_DETAIL: f32 = 0.5;

shader_block! {
    pub struct PackConstants {
        blue_weights: Vec4,
        alpha_weights: Vec4,
        normal_scale: Vec2,
        normal_bias: Vec2,
        detail: f32,
        detail_tiling: f32,
        blue_detail: f32,
        _padding: f32,
    }
}

pub const PACK_PIPELINE: ComputePipelineDesc = ComputePipelineDesc {
    name: "flowmat pack channels",
    spirv: include_spirv!("pack_channels.comp"),
    bindings: &[
        DescriptorType::STORAGE_IMAGE,
        DescriptorType::COMBINED_IMAGE_SAMPLER,
        DescriptorType::COMBINED_IMAGE_SAMPLER,
        DescriptorType::COMBINED_IMAGE_SAMPLER,
    ],
    push_constant_size: size_of::<PackConstants>(),
    specialization: &[],
};

/// Materials with equal keys share one packed texture.
#[derive(Clone, Copy, PartialEq)]
struct PackedTextureKey {
    sources: [TextureId; 3],
    constants: PackConstants,
}

struct PackedTexture {
    key: PackedTextureKey,
    texture: TextureId,
    mip_chain: MipChain,
    set: DescriptorSet,
    /// Its dispatch has been recorded at least once.
    is_initialized: bool,
    _storage_view: Owned<vk::ImageView>,
}

#[derive(Default)]
pub struct ChannelPacker {
    pipeline: Option<ComputePipeline>,
    /// The uploaded `EmbeddedTexture`s, by name.
    embedded_textures: HashMap<&'static str, TextureId>,
    packed_textures: Vec<PackedTexture>,
}

impl ChannelPacker {
    /// Returns the packed texture of `slot_textures`, which are those in `packing.slots`.
    pub fn get_or_create(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        packing: &ChannelPacking,
        slot_textures: [Option<TextureId>; 3],
    ) -> Result<TextureId> {
        let fallback = self.get_embedded(device, textures, packing.fallback)?;
        let [normal_map, blue_mask, alpha_mask] = slot_textures;
        let is_signed = normal_map.is_some_and(|id| textures.entries[id].properties.is_signed);
        let signs = vec2(1.0, if packing.is_green_down && normal_map.is_some() { -1.0 } else { 1.0 });
        let key = PackedTextureKey {
            sources: slot_textures.map(|texture| texture.unwrap_or(fallback)),
            constants: PackConstants {
                blue_weights: if blue_mask.is_some() { BRIGHTNESS_WEIGHTS } else { Vec4::Z },
                alpha_weights: if alpha_mask.is_some() { BRIGHTNESS_WEIGHTS } else { Vec4::W },
                normal_scale: if is_signed { 0.5 * signs } else { signs },
                normal_bias: if is_signed { Vec2::ZERO } else { -0.5 * signs },
                detail: packing.detail,
                detail_tiling: packing.detail_tiling,
                blue_detail: if blue_mask.is_some() { 0.0 } else { FALLBACK_BLUE_DETAIL },
                _padding: 0.0,
            },
        };
        if let Some(packed) = self.packed_textures.iter().find(|packed| packed.key == key) {
            return Ok(packed.texture);
        }

        let sources = key.sources.map(|id| &textures.entries[id]);
        // The size of a host's texture is unknown.
        let [normal_side, blue_side, alpha_side] =
            sources.map(|source| source.max_side().unwrap_or(MAX_SIDE));
        // Twice the normal map's size resolves its finer copy.
        let side = (2 * normal_side).max(blue_side).max(alpha_side).next_power_of_two().min(MAX_SIDE);
        let pipeline = get_or_compile(&mut self.pipeline, &device.context, &PACK_PIPELINE)?;
        let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
        let image = Image::new(
            &device.context,
            &ImageDesc::new(NAME, UVec2::splat(side), FORMAT, usage).with_mips(),
        )?;
        let mip_chain = image.levels;
        let storage_view = mip_chain.view(&device.context, NAME, FORMAT, 0..1)?;
        let mut descriptors = vec![Descriptor::from_storage_image(*storage_view)];
        for source in sources {
            descriptors.push(Descriptor::Image(source.create_isotropic_descriptor(device)?));
        }
        let set = pipeline.allocate_set(NAME, &descriptors)?;
        let texture = textures.entries.insert(Texture::from_image(device, image, Sampling::default())?);
        self.packed_textures.push(PackedTexture {
            key,
            texture,
            mip_chain,
            set,
            is_initialized: false,
            _storage_view: storage_view,
        });
        Ok(texture)
    }

    /// Returns the texture of `embedded`, which it uploads on first use.
    pub fn get_embedded(
        &mut self,
        device: &mut RenderDevice,
        textures: &mut Textures,
        embedded: &'static EmbeddedTexture,
    ) -> Result<TextureId> {
        if let Some(&texture) = self.embedded_textures.get(embedded.name) {
            return Ok(texture);
        }
        let pixels =
            PixelView { size: UVec2::splat(embedded.side), storage: Storage::U8, bytes: embedded.bytes };
        let texture = textures.add(device, embedded.name, pixels, false, Sampling::default())?;
        self.embedded_textures.insert(embedded.name, texture);
        Ok(texture)
    }

    /// Removes one packed texture that no material uses, if there is one, and returns its former id.
    pub fn pop_unused(&mut self, device: &mut RenderDevice, textures: &mut Textures) -> Option<TextureId> {
        let index =
            self.packed_textures.iter().position(|packed| textures.entries[packed.texture].use_count == 0)?;
        let packed = self.packed_textures.swap_remove(index);
        let texture = packed.texture;
        device.deletion_queue.push((packed, textures.entries.remove(texture)));
        Some(texture)
    }

    /// Packs each texture that is new or has a source in `modified`, and appends it to `modified`.
    pub fn record(&mut self, commands: Commands, modified: &mut Vec<TextureId>) {
        let Some(pipeline) = &self.pipeline else { return };
        for packed in &mut self.packed_textures {
            if packed.is_initialized && !packed.key.sources.iter().any(|source| modified.contains(source)) {
                continue;
            }
            let _label = commands.label(c"pack texture channels");
            let workgroup_count = packed.mip_chain.size.x.div_ceil(WORKGROUP_SIDE);
            let workgroups = Workgroups::Direct(UVec2::splat(workgroup_count).extend(1));
            commands.transition_levels(&packed.mip_chain, 0..1, Access::SAMPLED.discarded(), Access::STORAGE);
            pipeline.dispatch(commands, &packed.set, &packed.key.constants, workgroups);
            commands.generate_mipmaps(&packed.mip_chain, Access::STORAGE, Access::SAMPLED);
            packed.is_initialized = true;
            modified.push(packed.texture);
        }
    }
}
