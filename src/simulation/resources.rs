//! The images, buffers and descriptor sets of a simulation, and their first upload.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as BufferUsage, ImageUsageFlags as ImageUsage};
use glam::UVec2;

use super::domain::Domain;
use super::error::SimulationError;
use super::layout::{ControlHeader, ForcedCell, PADDING, SCHEDULE_HEADER_SIZE, VEC4_SIZE};
use crate::vulkan::{
    Access, Buffer, Commands, ComputePipeline, Context, Descriptor, DescriptorSet, Image, ImageDesc,
};

/// Two state images and the sums, of 16 bytes a texel, and two foam images of 4.
pub const DEVICE_BYTES_PER_CELL: u64 = 56;

#[derive(Clone, Copy)]
pub struct ResourceSizes {
    pub tile_count: u32,
    /// At least the domain's.
    pub forced_cell_count: u32,
    pub measurement_count: u32,
    pub field_sums: UVec2,
}

pub struct Resources {
    /// Set 0 reads state 0 and writes state 1; set 1 the reverse. A batch starts and ends in state 0.
    pub sets: [DescriptorSet; 2],
    /// The contents of `sets`.
    pub descriptors: [[Descriptor; 9]; 2],
    states: [Image; 2],
    pub field_sums: Image,
    foam: [Image; 2],
    pub control: Buffer,
    pub schedule: Buffer,
    pub forced_cells: Buffer,
    pub measurements: Buffer,
}

impl Resources {
    /// Fails at once if the device cannot hold a grid of `size`.
    pub fn check_capacity(context: &Context, size: UVec2, cell_size: f32) -> Result<(), SimulationError> {
        let max_side = context.limits.max_image_dimension2_d - 2 * PADDING;
        if size.max_element() > max_side {
            return Err(SimulationError::GridSize { cell_size, size: size.as_vec2(), max_side });
        }
        let required_bytes = (size + 2 * PADDING).as_u64vec2().element_product() * DEVICE_BYTES_PER_CELL;
        let available_bytes = context.device_local_heap_size();
        if required_bytes > available_bytes {
            return Err(SimulationError::DeviceMemory { size, required_bytes, available_bytes });
        }
        Ok(())
    }

    /// Returns the resources and the staging buffer that [`record_upload`](Self::record_upload) takes.
    pub fn new(
        context: &Arc<Context>,
        domain: &Domain,
        pipeline: &ComputePipeline,
        sizes: ResourceSizes,
    ) -> crate::Result<(Self, Buffer)> {
        let ResourceSizes { tile_count, measurement_count, .. } = sizes;
        let usage =
            ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::TRANSFER_SRC | ImageUsage::TRANSFER_DST;
        let create_image =
            |name, size, format| Image::new(context, &ImageDesc::new(name, size, format, usage));
        let create_state = |name| create_image(name, domain.image_size(), vk::Format::R32G32B32A32_SFLOAT);
        let create_foam = |name| create_image(name, domain.grid().size(), vk::Format::R32_SFLOAT);
        let states = [create_state("water state 0")?, create_state("water state 1")?];
        let field_sums = create_image("water field sums", sizes.field_sums, vk::Format::R32G32B32A32_SFLOAT)?;
        let foam = [create_foam("foam")?, create_foam("advected foam")?];

        // The blank entry keeps the buffer from being empty.
        let mut cells = Vec::from_iter(domain.forcing.cells.values().copied());
        cells.resize(sizes.forced_cell_count as usize + 1, ForcedCell::default());
        for &probe_cell in &domain.probe_cells {
            cells.push(ForcedCell { texel: (probe_cell + PADDING).to_array(), ..ForcedCell::default() });
        }
        let cell_bytes: &[u8] = bytemuck::cast_slice(&cells);

        let buffer_usage =
            BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::INDIRECT_BUFFER;
        let create_buffer = |name, size| Buffer::device_local(context, name, size, buffer_usage);
        let tile_list_size = 4 * u64::from(tile_count);
        let control =
            create_buffer("simulation control", size_of::<ControlHeader>() as u64 + tile_list_size)?;
        let schedule = create_buffer("simulation schedule", SCHEDULE_HEADER_SIZE + tile_list_size)?;
        let forced_cells = create_buffer("forced cells", cell_bytes.len() as u64)?;
        let measurements =
            create_buffer("simulation measurements", VEC4_SIZE * u64::from(measurement_count))?;

        let state_size = VEC4_SIZE * domain.image_size().as_u64vec2().element_product();
        let foam_bytes: &[u8] = bytemuck::cast_slice(&domain.foam);
        let staging_size = state_size + foam_bytes.len() as u64 + forced_cells.size;
        let mut staging = Buffer::staging(context, "initial water state", staging_size)?;
        let (state_bytes, other_bytes) = staging.mapped().split_at_mut(state_size as usize);
        domain.write_state(bytemuck::cast_slice_mut(state_bytes));
        other_bytes[..foam_bytes.len()].copy_from_slice(foam_bytes);
        other_bytes[foam_bytes.len()..].copy_from_slice(cell_bytes);

        let describe_image = |image: &Image| Descriptor::from_storage_image(*image.view);
        let descriptors = [0, 1].map(|parity| {
            [
                describe_image(&states[parity]),
                describe_image(&states[1 - parity]),
                Descriptor::Buffer(control.handle()),
                Descriptor::Buffer(schedule.handle()),
                Descriptor::Buffer(forced_cells.handle()),
                Descriptor::Buffer(measurements.handle()),
                describe_image(&field_sums),
                describe_image(&foam[0]),
                describe_image(&foam[1]),
            ]
        });
        let sets = [
            pipeline.allocate_set("even simulation step", &descriptors[0])?,
            pipeline.allocate_set("odd simulation step", &descriptors[1])?,
        ];
        let resources = Self {
            sets,
            descriptors,
            states,
            field_sums,
            foam,
            control,
            schedule,
            forced_cells,
            measurements,
        };
        Ok((resources, staging))
    }

    /// Initialises everything but state 0, which the first dispatch computes from state 1.
    pub fn record_upload(&self, commands: Commands, staging: &Buffer) {
        let _label = commands.label(c"upload water state");
        for image in self.foam.iter().chain([&self.field_sums]) {
            clear_image(commands, image, Access::NEW);
        }
        commands.transition(&self.states[0].levels, Access::NEW, Access::STORAGE_READ_WRITE);
        upload_image(commands, staging, 0, &self.states[1], Access::NEW);
        let size = self.forced_cells.size;
        let foam_offset = VEC4_SIZE * self.states[1].levels.size.as_u64vec2().element_product();
        if foam_offset + size < staging.size {
            upload_image(commands, staging, foam_offset, &self.foam[0], Access::STORAGE_READ_WRITE);
        }
        let region = vk::BufferCopy { src_offset: staging.size - size, dst_offset: 0, size };
        commands.copy_buffer(staging.handle(), self.forced_cells.handle(), &[region]);
        commands.fill_buffer(self.control.handle(), 0, vk::WHOLE_SIZE, 0);
        commands.fill_buffer(self.measurements.handle(), 0, vk::WHOLE_SIZE, 0);
        let empty_dispatches = [[0u32, 0, 1, 0]; 3];
        commands.update_buffer(self.schedule.handle(), 0, bytemuck::bytes_of(&empty_dispatches));
        commands.barrier(Access::COPY_TARGET, Access::STORAGE_READ_WRITE);
    }

    /// Sets the sums of the time average to zero.
    pub fn record_clear_sums(&self, commands: Commands) {
        clear_image(commands, &self.field_sums, Access::STORAGE_READ_WRITE);
    }
}

/// Replaces an image that was last used as `last_access`, and leaves it ready for compute shaders.
fn upload_image(commands: Commands, staging: &Buffer, offset: u64, image: &Image, last_access: Access) {
    let levels = &image.levels;
    let region = vk::BufferImageCopy::default()
        .buffer_offset(offset)
        .image_subresource(levels.layer(0))
        .image_extent(levels.extent(0));
    commands.transition(levels, last_access, Access::COPY_TARGET);
    commands.copy_buffer_to_image(staging.handle(), levels.image, Access::COPY_TARGET.layout, &[region]);
    commands.transition(levels, Access::COPY_TARGET, Access::STORAGE_READ_WRITE);
}

/// Clears an image that was last used as `last_access`, and leaves it ready for compute shaders.
pub fn clear_image(commands: Commands, image: &Image, last_access: Access) {
    let levels = &image.levels;
    commands.transition(levels, last_access.discarded(), Access::COPY_TARGET);
    let zero = vk::ClearColorValue::default();
    commands.clear_color_image(levels.image, Access::COPY_TARGET.layout, &zero, &[levels.range(0..1)]);
    commands.transition(levels, Access::COPY_TARGET, Access::STORAGE_READ_WRITE);
}
