//! Frames in flight. Each has a command buffer and a fence; `begin` waits for the one that it reuses.

use std::sync::Arc;

use ash::vk;
use flowmat::Result;
use flowmat::renderer::Frame;
use flowmat::vulkan::{Call, Commands, Owned, Timer};

use super::device::Gpu;

/// The semaphores that tie a frame to a swapchain image.
#[derive(Clone, Copy)]
pub struct PresentSemaphores {
    /// The frame's transfers wait for it.
    pub acquired: vk::Semaphore,
    /// The frame signals it.
    pub rendered: vk::Semaphore,
}

struct FrameSlot {
    command_pool: Owned<vk::CommandPool>,
    command_buffer: vk::CommandBuffer,
    fence: Owned<vk::Fence>,
    timer: Option<Timer>,
    /// The frame that was submitted and not yet waited for.
    pending_frame_number: Option<u64>,
}

pub struct Frames {
    slots: Vec<FrameSlot>,
    /// The frame that is being recorded, or will be next.
    frame_number: u64,
    completed_frame_number: Option<u64>,
    /// The GPU time of the frame that was last waited for, if the queue has timestamps.
    pub gpu_ms: Option<f64>,
    gpu: Arc<Gpu>,
}

impl FrameSlot {
    fn new(gpu: &Gpu, name: &str) -> Result<Self> {
        let context = &gpu.context;
        let pool_info =
            vk::CommandPoolCreateInfo::default().queue_family_index(gpu.adapter.queue_family_index);
        let command_pool = Owned::<vk::CommandPool>::new(context, name, &pool_info)?;
        let buffer_info =
            vk::CommandBufferAllocateInfo::default().command_pool(*command_pool).command_buffer_count(1);
        // SAFETY: the pool is new, and frees the buffer with itself.
        let command_buffer = unsafe { context.device.allocate_command_buffers(&buffer_info) }
            .call("vkAllocateCommandBuffers")?[0];
        context.set_debug_name(command_buffer, name);
        let fence = Owned::new(context, name, &vk::FenceCreateInfo::default())?;
        let timer = Timer::new(context, gpu.adapter.timestamp_bits)?;
        Ok(Self { command_pool, command_buffer, fence, timer, pending_frame_number: None })
    }
}

impl Frames {
    pub const IN_FLIGHT: usize = 2;

    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let mut slots = vec![];
        for index in 0..Self::IN_FLIGHT {
            slots.push(FrameSlot::new(gpu, &format!("frame {index} in flight"))?);
        }
        Ok(Self { slots, frame_number: 0, completed_frame_number: None, gpu_ms: None, gpu: gpu.clone() })
    }

    /// The slot of the frame that is being recorded, or will be next.
    pub fn slot_index(&self) -> usize {
        self.frame_number as usize % Self::IN_FLIGHT
    }

    /// Waits for the frame that last used the next frame's slot.
    pub fn wait_for_current_slot(&mut self) -> Result<()> {
        self.wait_for_slot_at(self.slot_index())
    }

    /// Waits for every frame that was submitted.
    pub fn wait_for_all(&mut self) -> Result<()> {
        for offset in 0..Self::IN_FLIGHT {
            self.wait_for_slot_at((self.slot_index() + offset) % Self::IN_FLIGHT)?;
        }
        Ok(())
    }

    /// Waits for the frame in one slot. Slots must be waited for oldest first.
    pub fn wait_for_slot_at(&mut self, slot_index: usize) -> Result<()> {
        let slot = &mut self.slots[slot_index];
        if slot.pending_frame_number.is_none() {
            return Ok(());
        }
        // SAFETY: the fence was submitted.
        let result = unsafe { self.gpu.context.device.wait_for_fences(&[*slot.fence], true, u64::MAX) };
        if result.is_err() {
            // The caller is about to drop resources that the frame may still use.
            self.gpu.wait_idle();
        }
        result.call("vkWaitForFences")?;
        self.completed_frame_number = slot.pending_frame_number.take();
        self.gpu_ms = slot.timer.as_ref().map(Timer::milliseconds).transpose()?;
        Ok(())
    }

    /// Starts recording a frame that shows `time`.
    pub fn begin(&mut self, time: f64) -> Result<Frame> {
        self.wait_for_current_slot()?;
        let device = &self.gpu.context.device;
        let slot = &self.slots[self.slot_index()];
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the slot's last frame has finished, so its fence, pool and buffer are free.
        unsafe {
            device.reset_fences(&[*slot.fence]).call("vkResetFences")?;
            device.reset_command_pool(*slot.command_pool, Default::default()).call("vkResetCommandPool")?;
            device.begin_command_buffer(slot.command_buffer, &info).call("vkBeginCommandBuffer")?;
        }
        Ok(Frame { number: self.frame_number, completed: self.completed_frame_number, time })
    }

    /// The buffer that `begin` opened.
    pub fn commands(&self) -> Commands<'_> {
        // SAFETY: callers use it only between `begin` and `submit`.
        unsafe { Commands::new(&self.gpu.context, self.slots[self.slot_index()].command_buffer) }
    }

    /// Calls `record`, and measures the GPU time of the commands that it records.
    pub fn record_timed<T>(&self, record: impl FnOnce(Commands) -> T) -> T {
        let commands = self.commands();
        let Some(timer) = &self.slots[self.slot_index()].timer else { return record(commands) };
        timer.start(commands);
        let result = record(commands);
        timer.stop(commands);
        result
    }

    pub fn submit(&mut self, semaphores: Option<PresentSemaphores>) -> Result<()> {
        let slot_index = self.slot_index();
        let slot = &mut self.slots[slot_index];
        let command_buffers = [slot.command_buffer];
        let mut info = vk::SubmitInfo::default().command_buffers(&command_buffers);
        if let Some(PresentSemaphores { acquired, rendered }) = &semaphores {
            info = info
                .wait_semaphores(std::slice::from_ref(acquired))
                .wait_dst_stage_mask(&[vk::PipelineStageFlags::TRANSFER])
                .signal_semaphores(std::slice::from_ref(rendered));
        }
        let device = &self.gpu.context.device;
        // SAFETY: `begin` opened the buffer and reset the fence, and only one thread uses the queue.
        unsafe {
            device.end_command_buffer(slot.command_buffer).call("vkEndCommandBuffer")?;
            device.queue_submit(self.gpu.queue, &[info], *slot.fence).call("vkQueueSubmit")?;
        }
        slot.pending_frame_number = Some(self.frame_number);
        self.frame_number += 1;
        Ok(())
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        self.gpu.wait_idle();
    }
}
