//! Renders, encodes and writes the frames of an export, with the three stages overlapped.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};

use super::apng::ApngSink;
use super::flipbook::FlipbookSink;
use super::frame::FrameResolver;
use super::gif::{self, GifSink};
use super::options::ExportFormat;
use super::plan::ExportPlan;
use super::readback::{FrameRenderer, RenderedFrame};
use super::sequence::{SequenceSink, remove_stale_frames};
use super::sink::{FrameEncoder, FrameSink};
use super::video::VideoSink;
use crate::error::{AppError, Result};
use crate::host::camera::OrbitCamera;
use crate::host::gpu::GpuOptions;
use crate::interrupt;
use crate::output::Transaction;

/// The approximate limit on the memory of frames that are being encoded or wait for the sink.
const MAX_QUEUED_BYTES: usize = 512 << 20;

/// Calls `report_progress` with the number of frames written; it returns false to cancel. The result
/// is a note for the user, if there is one.
pub fn run_export(
    plan: &ExportPlan,
    camera: &OrbitCamera,
    gpu_options: &GpuOptions,
    report_progress: &dyn Fn(u32) -> bool,
) -> Result<Option<String>> {
    let (sender, frames) = channel();
    // The device is created while the sink starts, and destroyed while the last frames are encoded.
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if let Err(error) = render_frames(plan, camera, gpu_options, &sender) {
                // The receiver is gone if the export has already failed.
                let _ = sender.send(Err(error));
            }
        });
        write_frames(EncoderQueue { plan, resolver: FrameResolver::new(plan), frames }, report_progress)
    })
}

fn render_frames(
    plan: &ExportPlan,
    camera: &OrbitCamera,
    gpu_options: &GpuOptions,
    sender: &Sender<Result<RenderedFrame>>,
) -> Result<()> {
    let send_frame = |frame| sender.send(Ok(frame)).map_err(|_| AppError::Interrupted);
    let mut renderer = FrameRenderer::new(plan, camera, gpu_options)?;
    if plan.format == ExportFormat::Gif {
        renderer.render_frames(&mut gif::select_palette_frames(plan), &send_frame)?;
        renderer.restart_live_water()?;
    }
    renderer.render_frames(&mut plan.range.clone(), &send_frame)
}

fn write_frames(queue: EncoderQueue, report_progress: &dyn Fn(u32) -> bool) -> Result<Option<String>> {
    let plan = queue.plan;
    // Declared before the sink, which must stop writing before the staged files are removed.
    let mut transaction = Transaction::new();
    let mut sink: Box<dyn FrameSink> = match plan.format {
        ExportFormat::Sequence => Box::new(SequenceSink::new(plan, &mut transaction)?),
        ExportFormat::Flipbook(grid_size) => {
            Box::new(FlipbookSink::new(plan, transaction.create_file(&plan.output)?.file, grid_size))
        }
        ExportFormat::Apng => Box::new(ApngSink::new(plan, transaction.create_file(&plan.output)?.file)?),
        ExportFormat::Mp4 | ExportFormat::Webm => {
            Box::new(VideoSink::new(plan, transaction.create_file(&plan.output)?.temporary_path)?)
        }
        ExportFormat::Gif => {
            let file = transaction.create_file(&plan.output)?.file;
            let mut sampler = gif::ColorSampler::default();
            let frame_count = gif::select_palette_frames(plan).count();
            queue.process_frames(frame_count, &mut sampler, &|_| report_progress(0))?;
            Box::new(GifSink::new(plan, file, &sampler)?)
        }
    };
    queue.process_frames(plan.range.len(), &mut *sink, report_progress)?;
    let note = sink.finish().map_err(|cause| plan.write_error(cause))?;
    transaction.commit()?;
    Ok(note.or_else(|| remove_stale_frames(plan)))
}

/// Distributes rendered frames to the thread pool.
struct EncoderQueue<'a> {
    plan: &'a ExportPlan,
    resolver: FrameResolver,
    frames: Receiver<Result<RenderedFrame>>,
}

impl EncoderQueue<'_> {
    /// Encodes the next `frame_count` frames, and passes the results to `sink` in order.
    fn process_frames(
        &self,
        frame_count: usize,
        sink: &mut dyn FrameSink,
        report_progress: &dyn Fn(u32) -> bool,
    ) -> Result<()> {
        let plan = self.plan;
        let frame_byte_count = 4 * (plan.size * plan.supersample).element_product() as usize;
        // With twice as many frames as threads, none idles behind a slow frame.
        let max_pending_count =
            (MAX_QUEUED_BYTES / frame_byte_count).clamp(2, 2 * rayon::current_num_threads());
        let to_thread_error = |cause| plan.write_error(io::Error::other(cause));
        rayon::in_place_scope(|scope| {
            let mut pending_results: VecDeque<(u32, Receiver<_>)> = VecDeque::new();
            let mut written_count = 0;
            while written_count < frame_count {
                let started_count = written_count + pending_results.len();
                let can_start_frame =
                    started_count < frame_count && pending_results.len() < max_pending_count;
                let result = match pending_results.front() {
                    Some((_, receiver)) if can_start_frame => receiver.try_recv().ok(),
                    Some((_, receiver)) => Some(receiver.recv().map_err(to_thread_error)?),
                    None => None,
                };
                if let Some(encoded) = result
                    && let Some((frame_index, _)) = pending_results.pop_front()
                {
                    sink.write_frame(frame_index, encoded?)?;
                    written_count += 1;
                    interrupt::check()?;
                    report_progress(written_count as u32).ok_or(AppError::Interrupted)?;
                } else {
                    let frame = self.frames.recv().map_err(to_thread_error)??;
                    let encoder = sink.create_encoder(frame.index)?;
                    pending_results.push_back((frame.index, self.spawn_encoder(scope, frame, encoder)));
                }
            }
            Ok(())
        })
    }

    fn spawn_encoder<'scope>(
        &'scope self,
        scope: &rayon::Scope<'scope>,
        frame: RenderedFrame,
        encoder: FrameEncoder,
    ) -> Receiver<Result<Vec<u8>>> {
        let resolver = &self.resolver;
        let (sender, receiver) = channel();
        scope.spawn(move |_| {
            let pixels = resolver.copy_pixels(frame.bytes());
            drop(frame);
            // The receiver is gone if the export has failed meanwhile.
            let _ = sender.send(encoder(resolver.resolve(pixels)));
        });
        receiver
    }
}
