//! Storage buffers with one element for each object index or material index.

use ash::vk;

use crate::error::Result;
use crate::renderer::device::RenderDevice;
use crate::vulkan::{Buffer, UploadQueue};

/// Changed elements whose indices differ by at most this are uploaded as one run, with those between.
const MAX_RUN_GAP: u32 = 4;

/// Elements on the CPU, and their copy on the GPU. An empty array has no buffer.
#[derive(Default)]
pub struct ObjectArray<Element> {
    elements: Vec<Element>,
    dirty_indices: Vec<u32>,
    needs_full_upload: bool,
    pub buffer: Option<Buffer>,
    /// Counts the replacements of `buffer`.
    pub buffer_revision: u64,
}

/// Queues the upload of the elements at `dirty_indices`, which it sorts, or of all if that is cheaper.
pub fn stage_elements<Element: bytemuck::Pod>(
    uploads: &mut UploadQueue,
    buffer: &Buffer,
    elements: &[Element],
    dirty_indices: &mut [u32],
    needs_full_upload: bool,
) -> Result<()> {
    if needs_full_upload || dirty_indices.len() * MAX_RUN_GAP as usize > elements.len() {
        return uploads.write_buffer(buffer, 0, elements);
    }
    dirty_indices.sort_unstable();
    for run in dirty_indices.chunk_by(|previous, next| next - previous <= MAX_RUN_GAP) {
        let first_index = run[0] as usize;
        let last_index = run[run.len() - 1] as usize;
        uploads.write_buffer(buffer, first_index, &elements[first_index..=last_index])?;
    }
    Ok(())
}

impl<Element: bytemuck::Pod> ObjectArray<Element> {
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// Appends copies of `element` until there are `count` elements.
    pub fn grow(&mut self, count: usize, element: Element) {
        for index in self.elements.len()..count {
            self.elements.push(element);
            self.mark_dirty(index);
        }
    }

    pub fn set(&mut self, index: usize, element: Element) {
        self.elements[index] = element;
        self.mark_dirty(index);
    }

    fn mark_dirty(&mut self, index: usize) {
        // This bounds the list, however often an element changes between two frames.
        if self.dirty_indices.len() < self.elements.len() {
            self.dirty_indices.push(index as u32);
        } else {
            self.needs_full_upload = true;
        }
    }

    /// Queues the upload of the elements that changed.
    pub fn stage(&mut self, device: &mut RenderDevice, name: &str) -> Result<()> {
        if self.dirty_indices.is_empty() {
            return Ok(());
        }
        let size = size_of_val(&*self.elements);
        if device.grow_buffer(&mut self.buffer, name, size, vk::BufferUsageFlags::STORAGE_BUFFER)? {
            self.needs_full_upload = true;
            self.buffer_revision += 1;
        }
        let Some(buffer) = &self.buffer else { return Ok(()) };
        let uploads = &mut device.uploads;
        stage_elements(uploads, buffer, &self.elements, &mut self.dirty_indices, self.needs_full_upload)?;
        self.dirty_indices.clear();
        self.needs_full_upload = false;
        Ok(())
    }
}
