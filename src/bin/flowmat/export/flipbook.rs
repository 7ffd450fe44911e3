//! All frames as the cells of one PNG sheet.

use std::fs::File;
use std::io::{self, Write};

use glam::UVec2;

use super::frame::Frame;
use super::plan::ExportPlan;
use super::sink::{FrameEncoder, FrameSink};
use crate::error::Result;

pub struct FlipbookSink {
    file: File,
    cell_size: UVec2,
    column_count: usize,
    sheet: Frame,
}

impl FlipbookSink {
    /// `grid_size` holds the columns and rows.
    pub fn new(plan: &ExportPlan, file: File, grid_size: UVec2) -> Self {
        let mut sheet = Frame { size: plan.size * grid_size, has_alpha: plan.alpha.is_some(), bytes: vec![] };
        sheet.bytes = vec![0; sheet.size.element_product() as usize * sheet.channel_count()];
        Self { file, cell_size: plan.size, column_count: grid_size.x as usize, sheet }
    }
}

impl FrameSink for FlipbookSink {
    fn create_encoder(&mut self, _: u32) -> Result<FrameEncoder> {
        Ok(Box::new(|frame| Ok(frame.bytes)))
    }

    fn write_frame(&mut self, frame_index: u32, cell: Vec<u8>) -> Result<()> {
        let cell_row_size = self.cell_size.x as usize * self.sheet.channel_count();
        let first_row = frame_index as usize / self.column_count * self.cell_size.y as usize;
        let byte_offset = frame_index as usize % self.column_count * cell_row_size;
        let sheet_rows = self.sheet.bytes.chunks_mut(cell_row_size * self.column_count).skip(first_row);
        for (sheet_row, cell_row) in sheet_rows.zip(cell.chunks(cell_row_size)) {
            sheet_row[byte_offset..][..cell_row_size].copy_from_slice(cell_row);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Option<String>> {
        self.file.write_all(&self.sheet.encode_png()?)?;
        Ok(None)
    }
}
