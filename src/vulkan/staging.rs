//! Uploads: data is copied into staging buffers at once, and the transfers are recorded at the next frame.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use glam::UVec2;

use super::access::Access;
use super::buffer::Buffer;
use super::commands::Commands;
use super::context::Context;
use super::image::MipChain;
use crate::error::Result;

const MIN_CHUNK_SIZE: u64 = 256 << 10;
/// A larger chunk serves one upload and is then freed.
const MAX_REUSED_CHUNK_SIZE: u64 = 8 << 20;
/// A chunk above the minimum size is freed after this many frames without use.
const MAX_IDLE_FRAME_COUNT: u64 = 16;
/// A multiple of every texel and block size.
const ALIGNMENT: u64 = 16;

pub struct UploadQueue {
    context: Arc<Context>,
    chunks: Vec<StagingChunk>,
    /// The buffers of each entry of `regions`; `None` if the copy was cancelled.
    buffer_copies: Vec<Option<BufferPair>>,
    regions: Vec<vk::BufferCopy>,
    /// The indices in `regions` at which a failed frame ended. Later copies may overwrite earlier ones.
    barrier_indices: Vec<usize>,
    image_uploads: Vec<ImageUpload>,
}

#[derive(Clone, Copy, PartialEq)]
struct BufferPair {
    source: vk::Buffer,
    destination: vk::Buffer,
}

struct StagingChunk {
    buffer: Buffer,
    used_size: u64,
    state: ChunkState,
}

#[derive(Clone, Copy, PartialEq)]
enum ChunkState {
    Filling,
    InFlight { frame_number: u64 },
    Idle { since_frame: u64 },
}

/// The location of staged bytes.
#[derive(Clone, Copy)]
pub struct StagingSlice {
    buffer: vk::Buffer,
    offset: u64,
}

pub struct ImageUpload {
    pub image: MipChain,
    pub source: StagingSlice,
    /// The offset in `source` of each supplied mip level. The remaining levels are generated.
    pub level_offsets: Vec<u64>,
    /// The texels to replace in an image that is in use; `None` for a new image.
    pub region: Option<Range<UVec2>>,
}

impl StagingChunk {
    fn has_space_for(&self, size: u64) -> bool {
        !matches!(self.state, ChunkState::InFlight { .. }) && self.used_size + size <= self.buffer.size
    }
}

impl UploadQueue {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            chunks: vec![],
            buffer_copies: vec![],
            regions: vec![],
            barrier_indices: vec![],
            image_uploads: vec![],
        }
    }

    /// Returns `size` bytes of staging memory for the caller to fill.
    pub fn allocate_staging(&mut self, size: usize) -> Result<(StagingSlice, &mut [u8])> {
        let aligned_size = (size as u64).next_multiple_of(ALIGNMENT);
        let chunk_index = match self.chunks.iter().position(|chunk| chunk.has_space_for(aligned_size)) {
            Some(index) => index,
            None => self.add_chunk(aligned_size)?,
        };
        let chunk = &mut self.chunks[chunk_index];
        let slice = StagingSlice { buffer: chunk.buffer.handle(), offset: chunk.used_size };
        chunk.state = ChunkState::Filling;
        chunk.used_size += aligned_size;
        Ok((slice, &mut chunk.buffer.mapped()[slice.offset as usize..][..size]))
    }

    /// Returns the index of the new chunk.
    fn add_chunk(&mut self, min_size: u64) -> Result<usize> {
        // The chunk size grows with the frame's uploads, which keeps the chunk count low.
        let filling_chunks = self.chunks.iter().filter(|chunk| chunk.state == ChunkState::Filling);
        let staged_size: u64 = filling_chunks.map(|chunk| chunk.used_size).sum();
        let preferred_size = (staged_size / 4).clamp(MIN_CHUNK_SIZE, MAX_REUSED_CHUNK_SIZE);
        let rounded_size = min_size.max(preferred_size).next_power_of_two();
        let size = if rounded_size <= MAX_REUSED_CHUNK_SIZE { rounded_size } else { min_size };
        let buffer = Buffer::staging(&self.context, "flowmat staging", size)?;
        self.chunks.push(StagingChunk { buffer, used_size: 0, state: ChunkState::Filling });
        Ok(self.chunks.len() - 1)
    }

    /// Writes `elements` into `destination`, starting at element `first_index`.
    pub fn write_buffer<T: bytemuck::Pod>(
        &mut self,
        destination: &Buffer,
        first_index: usize,
        elements: &[T],
    ) -> Result<()> {
        self.write_concatenated(destination, first_index * size_of::<T>(), &[bytemuck::cast_slice(elements)])
    }

    /// Writes `slices` end to end from the byte `offset`: all of them, or on failure none.
    pub fn write_concatenated(
        &mut self,
        destination: &Buffer,
        offset: usize,
        slices: &[&[u8]],
    ) -> Result<()> {
        let size = slices.iter().map(|slice| slice.len()).sum();
        if size == 0 {
            return Ok(());
        }
        let (source, mut remaining_bytes) = self.allocate_staging(size)?;
        for slice in slices {
            remaining_bytes[..slice.len()].copy_from_slice(slice);
            remaining_bytes = &mut remaining_bytes[slice.len()..];
        }
        self.buffer_copies
            .push(Some(BufferPair { source: source.buffer, destination: destination.handle() }));
        self.regions.push(vk::BufferCopy {
            src_offset: source.offset,
            dst_offset: offset as u64,
            size: size as u64,
        });
        Ok(())
    }

    pub fn write_image(&mut self, upload: ImageUpload) {
        self.image_uploads.push(upload);
    }

    /// Marks a frame as failed, so that what it staged is ordered before what the next attempt stages.
    /// Uploads to anything but the live buffers and images are cancelled, and their chunks released.
    pub fn interrupt(
        &mut self,
        frame_number: u64,
        live_buffers: &HashSet<vk::Buffer>,
        live_images: &HashSet<vk::Image>,
    ) {
        self.barrier_indices.push(self.buffer_copies.len());
        for copy in &mut self.buffer_copies {
            *copy = copy.filter(|buffers| live_buffers.contains(&buffers.destination));
        }
        self.image_uploads.retain(|upload| live_images.contains(&upload.image.image));
        let mut sources: HashSet<_> = self.image_uploads.iter().map(|upload| upload.source.buffer).collect();
        sources.extend(self.buffer_copies.iter().flatten().map(|buffers| buffers.source));
        self.close_chunks(frame_number, |chunk| !sources.contains(&chunk.buffer.handle()));
    }

    /// Whether a frame has failed since the last `record`.
    pub fn is_interrupted(&self) -> bool {
        !self.barrier_indices.is_empty()
    }

    /// Records every queued transfer, with its barriers.
    pub fn record(&mut self, commands: Commands, frame_number: u64) {
        if !self.buffer_copies.is_empty() {
            self.record_buffer_copies(commands);
        }
        self.buffer_copies.clear();
        self.regions.clear();
        self.barrier_indices.clear();
        if !self.image_uploads.is_empty() {
            let _label = commands.label(c"upload textures");
            for upload in self.image_uploads.drain(..) {
                upload.record(commands);
            }
        }
        self.close_chunks(frame_number, |_| true);
    }

    fn record_buffer_copies(&self, commands: Commands) {
        let _label = commands.label(c"upload buffers");
        let mut start = 0;
        for &end in self.barrier_indices.iter().chain([&self.buffer_copies.len()]) {
            commands.barrier(Access::BUFFER_READ.or(Access::COPY_TARGET), Access::COPY_TARGET);
            for run in self.buffer_copies[start..end].chunk_by(|first, second| first == second) {
                if let Some(buffers) = run[0] {
                    commands.copy_buffer(
                        buffers.source,
                        buffers.destination,
                        &self.regions[start..][..run.len()],
                    );
                }
                start += run.len();
            }
        }
        commands.barrier(Access::COPY_TARGET, Access::BUFFER_READ);
    }

    /// Makes the chunks that are being filled, and that `is_finished` accepts, reusable after `frame_number`.
    fn close_chunks(&mut self, frame_number: u64, is_finished: impl Fn(&StagingChunk) -> bool) {
        for chunk in &mut self.chunks {
            if chunk.state == ChunkState::Filling && is_finished(chunk) {
                chunk.state = ChunkState::InFlight { frame_number };
            }
        }
    }

    /// Recycles or frees the chunks of `completed_frame` and of all frames before it.
    pub fn release(&mut self, completed_frame: u64) {
        self.chunks.retain_mut(|chunk| match chunk.state {
            ChunkState::InFlight { frame_number } if frame_number <= completed_frame => {
                chunk.used_size = 0;
                chunk.state = ChunkState::Idle { since_frame: completed_frame };
                chunk.buffer.size <= MAX_REUSED_CHUNK_SIZE
            }
            ChunkState::Idle { since_frame } => {
                chunk.buffer.size == MIN_CHUNK_SIZE
                    || completed_frame.saturating_sub(since_frame) < MAX_IDLE_FRAME_COUNT
            }
            _ => true,
        });
    }
}

impl ImageUpload {
    fn record(self, commands: Commands) {
        let image = &self.image;
        let supplied_level_count = self.level_offsets.len() as u32;
        let previous_access = if self.region.is_some() { Access::SAMPLED } else { Access::NEW };
        commands.transition_levels(image, 0..supplied_level_count, previous_access, Access::COPY_TARGET);
        for (level, offset) in (0..).zip(&self.level_offsets) {
            let region = self.region.clone().unwrap_or(UVec2::ZERO..image.size_of(level));
            let size = region.end - region.start;
            let copy = vk::BufferImageCopy::default()
                .buffer_offset(self.source.offset + offset)
                .image_subresource(image.layer(level))
                .image_offset(vk::Offset3D { x: region.start.x as i32, y: region.start.y as i32, z: 0 })
                .image_extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 });
            commands.copy_buffer_to_image(
                self.source.buffer,
                image.image,
                Access::COPY_TARGET.layout,
                &[copy],
            );
        }
        if let Some(region) = self.region {
            commands.regenerate_mipmaps(image, region);
        } else if supplied_level_count < image.count {
            commands.generate_mipmaps(image, Access::COPY_TARGET, previous_access);
        } else {
            commands.transition(image, Access::COPY_TARGET, Access::SAMPLED);
        }
    }
}
