//! The images that both rivers read and write.

use anyhow::Result;
use glam::UVec2;
use image::RgbaImage;
use wgpu::*;

use crate::gallery::SHADOW_SIDE;
use crate::gpu::{COLOR, Gpu};

pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
const SKY_COLOR: Color = Color { r: 0.5, g: 0.65, b: 0.9, a: 1.0 };

pub struct Attachments {
    pub size: UVec2,
    pub color: TextureView,
    pub depth: TextureView,
    pub backdrop_color: TextureView,
    pub backdrop_depth: TextureView,
    pub shadow_map: TextureView,
    display_color: TextureView,
    tone_mapping: RenderPipeline,
}

/// Begins a pass that stores its attachments. It clears them if `is_cleared`, and otherwise loads them.
pub fn begin_pass<'a>(
    encoder: &'a mut CommandEncoder,
    color: Option<&TextureView>,
    depth: Option<&TextureView>,
    is_cleared: bool,
) -> RenderPass<'a> {
    let color_load = if is_cleared { LoadOp::Clear(SKY_COLOR) } else { LoadOp::Load };
    let depth_load = if is_cleared { LoadOp::Clear(0.0) } else { LoadOp::Load };
    let color_attachment = color.map(|view| {
        let ops = Operations { load: color_load, store: StoreOp::Store };
        Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: color_attachment.as_slice(),
        depth_stencil_attachment: depth.map(|view| RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load: depth_load, store: StoreOp::Store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

impl Attachments {
    pub fn new(gpu: &Gpu, size: UVec2) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST;
        let create_view = |size, format| gpu.texture(size, 1, format, usage).create_view(&Default::default());
        let module = &gpu.device.create_shader_module(include_wgsl!("tone_mapping.wgsl"));
        let tone_mapping = gpu.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some("tone mapping"),
            layout: None,
            vertex: VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(COLOR.into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        let attachments = Self {
            size,
            color: create_view(size, COLOR_FORMAT),
            depth: create_view(size, DEPTH_FORMAT),
            backdrop_color: create_view(size, COLOR_FORMAT),
            backdrop_depth: create_view(size, DEPTH_FORMAT),
            shadow_map: create_view(UVec2::splat(SHADOW_SIDE), DEPTH_FORMAT),
            display_color: create_view(size, COLOR),
            tone_mapping,
        };
        gpu.submit(|encoder| drop(begin_pass(encoder, None, Some(&attachments.shadow_map), true)));
        attachments
    }

    pub fn clear(&self, gpu: &Gpu) {
        gpu.submit(|encoder| drop(begin_pass(encoder, Some(&self.color), Some(&self.depth), true)));
    }

    /// Copies the attachments to the backdrop.
    pub fn save_backdrop(&self, gpu: &Gpu) {
        copy_textures(gpu, [(&self.color, &self.backdrop_color), (&self.depth, &self.backdrop_depth)]);
    }

    /// Removes the water from the attachments.
    pub fn restore_backdrop(&self, gpu: &Gpu) {
        copy_textures(gpu, [(&self.backdrop_color, &self.color), (&self.backdrop_depth, &self.depth)]);
    }

    pub fn read_tone_mapped(&self, gpu: &Gpu) -> Result<RgbaImage> {
        let layout = self.tone_mapping.get_bind_group_layout(0);
        let group = gpu.group(&layout, [BindingResource::TextureView(&self.color)]);
        gpu.submit(|encoder| {
            let mut pass = begin_pass(encoder, Some(&self.display_color), None, true);
            pass.set_pipeline(&self.tone_mapping);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
        });
        gpu.read(self.display_color.texture())
    }
}

fn copy_textures(gpu: &Gpu, pairs: [(&TextureView, &TextureView); 2]) {
    gpu.submit(|encoder| {
        for (source, destination) in pairs {
            let source = source.texture();
            encoder.copy_texture_to_texture(
                source.as_image_copy(),
                destination.texture().as_image_copy(),
                source.size(),
            );
        }
    });
}
