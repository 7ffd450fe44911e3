//! One repeat of a material, evaluated once a frame so that surfaces can draw it with one fetch.

use ash::vk::{self, ImageUsageFlags};
use glam::UVec2;

use crate::error::Result;
use crate::image::{ColorSpace, Sampling};
use crate::renderer::device::RenderDevice;
use crate::renderer::encoding::Encoding;
use crate::renderer::pipelines::cache::PipelineCache;
use crate::renderer::resources::materials::{GpuMaterial, MaterialBindings, PipelineState, TextureBinding};
use crate::renderer::resources::meshes::Geometry;
use crate::renderer::resources::outputs::{Method, Output, OutputLayout};
use crate::renderer::resources::textures::Textures;
use crate::renderer::samplers::SamplerMode;
use crate::renderer::view::target::Target;
use crate::vulkan::{DescriptorSet, Image, ImageDesc};

/// Every device can write, filter and make mips of it, and it clips no tint or bright texture.
const FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

pub struct Tile {
    /// The material's set, with the tile in place of its textures.
    pub set: DescriptorSet,
    pub output: Output,
    _image: Image,
}

/// A tile holds what the material shades, unconverted.
fn get_tile_layout(device: &RenderDevice) -> OutputLayout {
    OutputLayout {
        format: FORMAT,
        encoding: if device.color_space == ColorSpace::Linear { Encoding::Linear } else { Encoding::Encoded },
        method: if device.context.software { Method::Fragment } else { Method::Compute },
    }
}

/// Whether one tile, evaluated before the host's pass, is equivalent to the material.
pub fn is_tileable(material: &GpuMaterial, state: PipelineState, textures: &Textures) -> bool {
    let mut filled = material.list_textures().map(|id| &textures.entries[id]);
    // The host may still write a texture of its own after `prepare`.
    material.material.kind.definition().is_tileable()
        && state.effects.is_tileable()
        && filled.all(|texture| texture.image.is_some() && texture.sampling == Sampling::default())
}

/// Compiles the pipeline that fills a material's tile, and returns the one that draws from it.
pub fn compile_tile_pipelines(
    device: &mut RenderDevice,
    pipelines: &mut PipelineCache,
    target: &Target,
    state: PipelineState,
    geometry: &Geometry,
    is_mirrored: bool,
) -> Result<vk::Pipeline> {
    pipelines.fill.ensure_compiled(device, get_tile_layout(device), state.without_effects())?;
    let tile_state = PipelineState { kind_index: None, options: 0, ..state };
    let key = target.create_pipeline_key(tile_state, geometry, is_mirrored);
    pipelines.forward.get_or_compile(device, target.pass_layout, key)
}

impl Tile {
    pub fn new(device: &mut RenderDevice, material: &GpuMaterial, side: u32) -> Result<Self> {
        let layout = get_tile_layout(device);
        let name = &format!("{} tile", material.name.to_string_lossy());
        let write_usage = match layout.method {
            Method::Compute => ImageUsageFlags::STORAGE,
            Method::Fragment => ImageUsageFlags::COLOR_ATTACHMENT,
        };
        let desc = ImageDesc::new(name, UVec2::splat(side), FORMAT, ImageUsageFlags::SAMPLED | write_usage);
        let image = Image::new(&device.context, &desc.with_mips())?;
        let sampler = device.samplers.get_or_create(Sampling::default(), SamplerMode::Full)?;
        let uniforms = material.uniform_buffer.handle();
        let binding = TextureBinding { view: *image.view, sampler, unwarped: None };
        Ok(Self {
            set: MaterialBindings {
                uniforms,
                textures: [binding; _],
                statistics: uniforms,
                effect_textures: [binding; _],
            }
            .allocate_set(&device.layouts, name)?,
            output: Output::new(device, name, image.levels, layout)?,
            _image: image,
        })
    }

    pub fn side(&self) -> u32 {
        self.output.mip_chain.size.x
    }
}
