//! The device, and the few lines of wgpu that everything else repeats.

use std::time::Instant;

use anyhow::{Context, Result};
use glam::UVec2;
use image::RgbaImage;
use peer::run::choose_device;
use wgpu::util::DeviceExt;
use wgpu::*;

pub const COLOR: TextureFormat = TextureFormat::Rgba8UnormSrgb;

pub(crate) struct Gpu {
    pub name: String,
    pub device: Device,
    pub queue: Queue,
}

impl Gpu {
    pub fn new(device_name: &str) -> Result<Self> {
        let (name, adapter) = Self::select_adapter(device_name)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { name, device, queue })
    }

    /// Returns the adapter that has `device_name` in its name, with its full name.
    pub fn select_adapter(device_name: &str) -> Result<(String, Adapter)> {
        let instance = Instance::new(InstanceDescriptor {
            backends: Backends::VULKAN,
            flags: InstanceFlags::empty(),
            ..InstanceDescriptor::new_without_display_handle()
        });
        let describe = |adapter: Adapter| {
            let info = adapter.get_info();
            (info.name, info.device_type == DeviceType::Cpu, adapter)
        };
        let adapters = pollster::block_on(instance.enumerate_adapters(Backends::VULKAN));
        choose_device(device_name, adapters.into_iter().map(describe).collect())
    }

    /// Records commands and submits them. Returns when the recording was done.
    pub fn submit(&self, record: impl FnOnce(&mut CommandEncoder)) -> Instant {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        let recorded = Instant::now();
        self.queue.submit([commands]);
        recorded
    }

    pub fn wait(&self) -> Result<()> {
        self.device.poll(PollType::wait_indefinitely())?;
        Ok(())
    }

    pub fn buffer(&self, contents: &[impl bytemuck::Pod], usage: BufferUsages) -> Buffer {
        let contents = bytemuck::cast_slice(contents);
        self.device.create_buffer_init(&util::BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn texture(&self, size: UVec2, levels: u32, format: TextureFormat, usage: TextureUsages) -> Texture {
        self.device.create_texture(&TextureDescriptor {
            label: None,
            size: Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: levels,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    pub fn group_layout(&self, visibility: ShaderStages, types: &[BindingType]) -> BindGroupLayout {
        let entry = |(binding, &ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        self.device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub fn group<const N: usize>(
        &self,
        layout: &BindGroupLayout,
        resources: [BindingResource; N],
    ) -> BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub fn read(&self, texture: &Texture) -> Result<RgbaImage> {
        let (width, height) = (texture.width(), texture.height());
        let stride = (4 * width).next_multiple_of(COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.device.create_buffer(&BufferDescriptor {
            label: None,
            size: (stride * height).into(),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let destination = TexelCopyBufferInfo { buffer: &buffer, layout };
        self.submit(|encoder| {
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size())
        });
        // If the mapping fails, so does taking its range.
        buffer.map_async(MapMode::Read, .., drop);
        self.wait()?;
        let mapped = buffer.get_mapped_range(..)?;
        let rows: Vec<_> = mapped.chunks(stride as usize).map(|row| &row[..4 * width as usize]).collect();
        RgbaImage::from_raw(width, height, rows.concat()).context("the screenshot is too short")
    }
}

/// Begins a pass that clears its attachments and keeps the colour.
pub fn begin_pass<'a>(
    encoder: &'a mut CommandEncoder,
    color: &TextureView,
    depth: Option<&TextureView>,
) -> RenderPass<'a> {
    let [r, g, b, a] = peer::scene::BACKGROUND.map(f64::from);
    encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: &[Some(RenderPassColorAttachment {
            view: color,
            depth_slice: None,
            resolve_target: None,
            ops: Operations { load: LoadOp::Clear(Color { r, g, b, a }), store: StoreOp::Store },
        })],
        depth_stencil_attachment: depth.map(|view| RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load: LoadOp::Clear(1.0), store: StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
