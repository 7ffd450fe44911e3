use std::sync::Arc;

use ash::vk;

use super::commands::Commands;
use super::context::Context;
use super::owned::Owned;
use crate::Result;
use crate::error::Call;

/// Measures the GPU time between two points of a command buffer.
pub struct Timer {
    pool: Owned<vk::QueryPool>,
    valid_bits: u32,
}

impl Timer {
    /// `None` if the queue has no timestamps, which it reports as zero valid bits.
    pub fn new(context: &Arc<Context>, valid_bits: u32) -> Result<Option<Self>> {
        if valid_bits == 0 {
            return Ok(None);
        }
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        Ok(Some(Self { pool: Owned::new(context, "frame timer", &info)?, valid_bits }))
    }

    /// Records the first timestamp.
    pub fn start(&self, commands: Commands) {
        commands.reset_queries(*self.pool, 0, 2);
        commands.write_timestamp(vk::PipelineStageFlags::BOTTOM_OF_PIPE, *self.pool, 0);
    }

    /// Records the second timestamp.
    pub fn stop(&self, commands: Commands) {
        commands.write_timestamp(vk::PipelineStageFlags::BOTTOM_OF_PIPE, *self.pool, 1);
    }

    /// The measured time, once the commands have finished.
    pub fn milliseconds(&self) -> Result<f64> {
        let (context, mut ticks) = (&self.pool.context, [0u64; 2]);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the pool has two queries, and both were written by commands that have finished.
        unsafe { context.device.get_query_pool_results(*self.pool, 0, &mut ticks, flags) }
            .call("vkGetQueryPoolResults")?;
        let elapsed = ticks[1].wrapping_sub(ticks[0]) & (u64::MAX >> (64 - self.valid_bits));
        Ok(elapsed as f64 * f64::from(context.limits.timestamp_period) / 1e6)
    }
}
