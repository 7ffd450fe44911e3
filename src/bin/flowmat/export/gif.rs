//! GIF with one palette and one fixed dither pattern for all frames, so that nothing flickers.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use super::frame::Frame;
use super::lzw::compress_indices;
use super::palette::{Palette, TRANSPARENT_INDEX, is_transparent};
use super::plan::ExportPlan;
use super::sink::{FrameEncoder, FrameSink};
use crate::error::Result;

const PALETTE_FRAME_COUNT: u32 = 8;
const SAMPLES_PER_FRAME: usize = 30_000;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// Spread over the whole job, so that every `--range` of it gets the same palette.
pub fn select_palette_frames(plan: &ExportPlan) -> impl Iterator<Item = u32> {
    (0..plan.frame_count).step_by(plan.frame_count.div_ceil(PALETTE_FRAME_COUNT) as usize)
}

/// Collects samples of the visible colours of frames.
#[derive(Default)]
pub struct ColorSampler {
    /// Red, green and blue.
    samples: Vec<u8>,
}

impl FrameSink for ColorSampler {
    fn create_encoder(&mut self, _: u32) -> Result<FrameEncoder> {
        Ok(Box::new(|frame| {
            let pixels = frame.bytes.chunks(frame.channel_count());
            let step = (pixels.len() / SAMPLES_PER_FRAME) | 1;
            let samples = pixels.step_by(step).filter(|pixel| !is_transparent(pixel));
            Ok(samples.flat_map(|pixel| &pixel[..3]).copied().collect())
        }))
    }

    fn write_frame(&mut self, _: u32, samples: Vec<u8>) -> Result<()> {
        self.samples.extend(samples);
        Ok(())
    }
}

fn encode_frame(frame: Frame, palette: &Palette) -> Vec<u8> {
    let width = frame.size.x as usize;
    let indices = if frame.has_alpha {
        palette.quantize_pixels::<4>(&frame.bytes, width)
    } else {
        palette.quantize_pixels::<3>(&frame.bytes, width)
    };
    drop(frame);
    compress_indices(&indices)
}

pub struct GifSink<'a> {
    plan: &'a ExportPlan,
    encoder: gif::Encoder<BufWriter<File>>,
    palette: Arc<Palette>,
}

impl<'a> GifSink<'a> {
    pub fn new(plan: &'a ExportPlan, file: File, sampler: &ColorSampler) -> Result<Self> {
        let to_write_error = |cause| plan.write_error(io::Error::other(cause));
        let palette = Arc::new(Palette::from_samples(sampler.samples.as_chunks().0));
        let mut colors = palette.colors.clone();
        colors.resize(usize::from(TRANSPARENT_INDEX) + 1, [0; 3]);
        let writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
        let size = plan.size.as_u16vec2();
        let mut encoder =
            gif::Encoder::new(writer, size.x, size.y, colors.as_flattened()).map_err(to_write_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(to_write_error)?;
        Ok(Self { plan, encoder, palette })
    }
}

impl FrameSink for GifSink<'_> {
    fn create_encoder(&mut self, _: u32) -> Result<FrameEncoder> {
        let palette = self.palette.clone();
        Ok(Box::new(move |frame| Ok(encode_frame(frame, &palette))))
    }

    fn write_frame(&mut self, frame_index: u32, compressed: Vec<u8>) -> Result<()> {
        let plan = self.plan;
        // Delays are whole centiseconds. Rounding the start times keeps the total duration right.
        let start_centiseconds = |index: u32| (f64::from(index) * 100.0 / plan.fps).round();
        let frame = gif::Frame {
            width: plan.size.x as u16,
            height: plan.size.y as u16,
            delay: (start_centiseconds(frame_index + 1) - start_centiseconds(frame_index)) as u16,
            transparent: plan.alpha.map(|_| TRANSPARENT_INDEX),
            dispose: if plan.alpha.is_some() {
                gif::DisposalMethod::Background
            } else {
                gif::DisposalMethod::Keep
            },
            buffer: compressed.into(),
            ..Default::default()
        };
        self.encoder
            .write_lzw_pre_encoded_frame(&frame)
            .map_err(|cause| plan.write_error(io::Error::other(cause)))
    }

    fn finish(self: Box<Self>) -> io::Result<Option<String>> {
        self.encoder.into_inner().map_err(io::Error::other)?.flush()?;
        Ok(None)
    }
}
