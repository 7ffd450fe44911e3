//! Copies an autocorrelation table to the CPU, for use in another engine.

use std::sync::Arc;

use ash::vk;
use glam::UVec2;

use super::autocorrelation::{AutocorrelationLut, SteadyStatistics, TABLE_SIZE};
use crate::error::Result;
use crate::image::Pixels;
use crate::vulkan::{Access, Commands, Context, Readback};

const STATISTICS_SIZE: u64 = size_of::<SteadyStatistics>() as u64;

/// What `flowmat_steady_flow` in the GLSL and HLSL includes needs of a main texture.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SteadyTable {
    /// 8-bit data, to be sampled clamped and bilinearly, with no mips and no sRGB decoding.
    pub pixels: Pixels,
    /// The uniforms that go with `pixels`.
    pub statistics: SteadyStatistics,
}

impl SteadyTable {
    /// The size of every table, in texels.
    pub const SIZE: UVec2 = TABLE_SIZE;
}

pub struct TableReadback {
    texels: Readback,
    statistics: Readback,
}

impl TableReadback {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let name = "flowmat steady table readback";
        Ok(Self {
            texels: Readback::new(context, name, 4 * u64::from(TABLE_SIZE.element_product()))?,
            statistics: Readback::new(context, name, STATISTICS_SIZE)?,
        })
    }

    /// Records the copies, unless an earlier frame has.
    pub fn record_once(&mut self, commands: Commands, frame_number: u64, lut: &AutocorrelationLut) {
        if self.texels.frame_number().is_some() {
            return;
        }
        let region = vk::BufferCopy::default().size(STATISTICS_SIZE);
        self.statistics.record_buffer_copy(commands, frame_number, &lut.statistics, &[region]);
        commands.transition(&lut.image.levels, Access::SAMPLED, Access::COPY_SOURCE);
        self.texels.record_image_copy(commands, frame_number, &lut.image.levels);
        commands.transition(&lut.image.levels, Access::COPY_SOURCE, Access::SAMPLED);
    }

    /// Returns `None` until the frame that recorded the copies is among the completed ones.
    pub fn read_table(&self, completed_frame: Option<u64>) -> Result<Option<SteadyTable>> {
        let Some(texels) = self.texels.get_bytes(completed_frame) else { return Ok(None) };
        let Some(statistics) = self.statistics.get_bytes(completed_frame) else { return Ok(None) };
        let pixels = Pixels::rgba8(TABLE_SIZE.x, TABLE_SIZE.y, texels)?;
        Ok(Some(SteadyTable { pixels, statistics: bytemuck::pod_read_unaligned(statistics) }))
    }
}
