//! Animated PNG. Frames are compressed in parallel as separate PNGs, whose data is then rewrapped.

use std::fs::File;
use std::io;

use png::{EncodingError, chunk};

use super::plan::ExportPlan;
use super::sink::{FrameEncoder, FrameSink};
use crate::error::{AppError, Result};
use crate::output::{create_png_writer, get_png_layout};

const SIGNATURE_SIZE: usize = 8;
/// A chunk's length and type.
const CHUNK_HEADER_SIZE: usize = 8;
const CRC_SIZE: usize = 4;
/// The play count that means forever.
const INFINITE_PLAY_COUNT: u32 = 0;
const MAX_DELAY_NUMERATOR: f64 = 1000.0;

pub struct ApngSink<'a> {
    plan: &'a ExportPlan,
    writer: png::Writer<File>,
    /// Of the next animation chunk.
    sequence_number: u32,
}

impl<'a> ApngSink<'a> {
    pub fn new(plan: &'a ExportPlan, file: File) -> Result<Self> {
        let to_write_error = |cause: EncodingError| plan.write_error(cause.into());
        let mut writer = create_png_writer(file, plan.size, get_png_layout(plan.alpha.is_some()))
            .map_err(to_write_error)?;
        let animation_control = [plan.range.len() as u32, INFINITE_PLAY_COUNT].map(u32::to_be_bytes);
        writer.write_chunk(chunk::acTL, animation_control.as_flattened()).map_err(to_write_error)?;
        Ok(Self { plan, writer, sequence_number: 0 })
    }

    fn take_sequence_number(&mut self) -> u32 {
        self.sequence_number += 1;
        self.sequence_number - 1
    }

    fn write_frame_chunks(&mut self, frame_index: u32, data: &[u8]) -> io::Result<()> {
        let ExportPlan { size, fps, .. } = *self.plan;
        let delay_num = (f64::from(u16::MAX) / fps).min(MAX_DELAY_NUMERATOR) as u16;
        let frame_control = png::FrameControl {
            sequence_number: self.take_sequence_number(),
            width: size.x,
            height: size.y,
            delay_num,
            delay_den: (f64::from(delay_num) * fps).round() as u16,
            ..Default::default()
        };
        let mut encoded = vec![];
        frame_control.encode(&mut encoded)?;
        // `encode` writes a whole chunk, and `write_chunk` takes only its body.
        self.writer.write_chunk(chunk::fcTL, &encoded[CHUNK_HEADER_SIZE..encoded.len() - CRC_SIZE])?;
        if frame_index == self.plan.range.start {
            return Ok(self.writer.write_chunk(chunk::IDAT, data)?);
        }
        let body = [&self.take_sequence_number().to_be_bytes()[..], data].concat();
        Ok(self.writer.write_chunk(chunk::fdAT, &body)?)
    }
}

/// Concatenates the bodies of the IDAT chunks of a PNG that this program encoded.
fn extract_image_data(png: &[u8]) -> Vec<u8> {
    let mut remainder = &png[SIGNATURE_SIZE..];
    let mut data = Vec::with_capacity(png.len());
    while let Some((header, body)) = remainder.split_first_chunk::<CHUNK_HEADER_SIZE>() {
        let [length, chunk_type]: [[u8; 4]; 2] = bytemuck::cast(*header);
        let length = u32::from_be_bytes(length) as usize;
        if chunk_type == chunk::IDAT.0 {
            data.extend(&body[..length]);
        }
        remainder = &body[length + CRC_SIZE..];
    }
    data
}

impl FrameSink for ApngSink<'_> {
    fn create_encoder(&mut self, _: u32) -> Result<FrameEncoder> {
        let path = self.plan.output.clone();
        Ok(Box::new(move |frame| {
            Ok(extract_image_data(&frame.encode_png().map_err(|cause| AppError::write(&path, cause))?))
        }))
    }

    fn write_frame(&mut self, frame_index: u32, data: Vec<u8>) -> Result<()> {
        self.write_frame_chunks(frame_index, &data).map_err(|cause| self.plan.write_error(cause))
    }

    fn finish(self: Box<Self>) -> io::Result<Option<String>> {
        self.writer.finish()?;
        Ok(None)
    }
}
