//! A small engine in plain wgpu, which knows nothing of flowmat.

use anyhow::{Context, Result};
use image::RgbaImage;
use wgpu::util::DeviceExt;
use wgpu::*;

/// Of the image, in pixels. Its rows are a multiple of `COPY_BYTES_PER_ROW_ALIGNMENT`.
pub const SIDE: u32 = 512;
const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

pub struct Engine {
    pub color: TextureView,
    pub depth: TextureView,
    pipeline: RenderPipeline,
    pub queue: Queue,
    pub device: Device,
}

impl Engine {
    pub fn new() -> Result<Self> {
        let instance = Instance::new(InstanceDescriptor {
            backends: Backends::VULKAN,
            flags: InstanceFlags::empty(),
            ..InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(util::initialize_adapter_from_env_or_default(&instance, None))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let create_attachment = |format, usage| {
            let descriptor = describe_texture(SIDE, SIDE, format, usage | TextureUsages::RENDER_ATTACHMENT);
            device.create_texture(&descriptor).create_view(&Default::default())
        };
        Ok(Self {
            color: create_attachment(COLOR_FORMAT, TextureUsages::COPY_SRC),
            depth: create_attachment(DEPTH_FORMAT, TextureUsages::empty()),
            pipeline: create_pipeline(&device),
            queue,
            device,
        })
    }

    pub fn upload_texture(&self, image: &RgbaImage) -> TextureView {
        let descriptor =
            describe_texture(image.width(), image.height(), COLOR_FORMAT, TextureUsages::TEXTURE_BINDING);
        let texture =
            self.device.create_texture_with_data(&self.queue, &descriptor, Default::default(), image);
        texture.create_view(&Default::default())
    }

    /// Clears the attachments and draws the slab.
    pub fn record_scene(&self) -> CommandBuffer {
        self.record_rectangle(0, LoadOp::Clear(Color::BLACK), LoadOp::Clear(1.0))
    }

    /// Draws the bar.
    pub fn record_overlay(&self) -> CommandBuffer {
        self.record_rectangle(1, LoadOp::Load, LoadOp::Load)
    }

    fn record_rectangle(
        &self,
        index: u32,
        color_load: LoadOp<Color>,
        depth_load: LoadOp<f32>,
    ) -> CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &[Some(RenderPassColorAttachment {
                view: &self.color,
                depth_slice: None,
                resolve_target: None,
                ops: Operations { load: color_load, store: StoreOp::Store },
            })],
            depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(Operations { load: depth_load, store: StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.draw(0..4, index..index + 1);
        drop(pass);
        encoder.finish()
    }

    /// Waits for all frames, and returns the last.
    pub fn read_image(&self) -> Result<RgbaImage> {
        let buffer = self.device.create_buffer(&BufferDescriptor {
            label: None,
            size: u64::from(4 * SIDE * SIDE),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        let texture = self.color.texture();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let destination = TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.queue.submit([encoder.finish()]);
        // If the mapping fails, so does `get_mapped_range`.
        buffer.map_async(MapMode::Read, .., drop);
        self.device.poll(PollType::wait_indefinitely())?;
        RgbaImage::from_raw(SIDE, SIDE, buffer.get_mapped_range(..)?.to_vec())
            .context("the buffer is too short")
    }
}

fn describe_texture(
    width: u32,
    height: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn create_pipeline(device: &Device) -> RenderPipeline {
    let module = &device.create_shader_module(include_wgsl!("rectangles.wgsl"));
    device.create_render_pipeline(&RenderPipelineDescriptor {
        label: Some("rectangles"),
        layout: None,
        vertex: VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: PrimitiveState { topology: PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: Some(DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR_FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
