//! Copies a packed texture and its steady table to the CPU, for use in another engine.

use std::sync::Arc;

use super::autocorrelation::AutocorrelationLut;
use super::table_readback::{SteadyTable, TableReadback};
use crate::error::Result;
use crate::image::Pixels;
use crate::vulkan::{Access, Commands, Context, MipChain, Readback};

/// The texture into which a material's slots are packed, such as a river's ripples, foam and heat.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PackedTexture {
    /// 8-bit data, to be sampled repeating, with mips and with no sRGB decoding.
    pub pixels: Pixels,
    /// The steady table of `pixels`.
    pub table: SteadyTable,
}

pub struct PackedReadback {
    pub source: MipChain,
    texels: Readback,
    table: TableReadback,
}

impl PackedReadback {
    pub fn new(context: &Arc<Context>, source: MipChain) -> Result<Self> {
        let byte_count = 4 * u64::from(source.size.element_product());
        let texels = Readback::new(context, "flowmat packed texture readback", byte_count)?;
        Ok(Self { source, texels, table: TableReadback::new(context)? })
    }

    /// Records the copies, unless an earlier frame has.
    pub fn record_once(&mut self, commands: Commands, frame_number: u64, lut: &AutocorrelationLut) {
        if self.texels.frame_number().is_none() {
            commands.transition(&self.source, Access::SAMPLED, Access::COPY_SOURCE);
            self.texels.record_image_copy(commands, frame_number, &self.source);
            commands.transition(&self.source, Access::COPY_SOURCE, Access::SAMPLED);
            self.table.record_once(commands, frame_number, lut);
        }
    }

    /// Returns `None` until the frame that recorded the copies is among the completed ones.
    pub fn read_texture(&self, completed_frame: Option<u64>) -> Result<Option<PackedTexture>> {
        let Some(texels) = self.texels.get_bytes(completed_frame) else { return Ok(None) };
        let Some(table) = self.table.read_table(completed_frame)? else { return Ok(None) };
        Ok(Some(PackedTexture {
            pixels: Pixels::rgba8(self.source.size.x, self.source.size.y, texels)?,
            table,
        }))
    }
}
