//! Resolves and validates an export before any frame is drawn.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use glam::UVec2;

use super::looping::{close_loop, find_loop_duration};
use super::options::{AlphaMode, ExportFormat, ExportOptions, MAX_FRAME_SIDE};
use super::pattern::FramePattern;
use crate::document::Document;
use crate::error::{AppError, Result};
use crate::output::{self, Overwrite};

const MAX_FRAME_COUNT: f64 = 1e6;
const DEFAULT_SECONDS: f64 = 4.0;
const DURATION_RANGE: RangeInclusive<f64> = 1e-6..=1e8;
const MIN_FPS: f64 = 0.01;
const MAX_FPS: f64 = 1000.0;

pub struct ExportPlan {
    /// With its speeds adjusted to close the loop.
    pub document: Document,
    pub output: PathBuf,
    pub(super) format: ExportFormat,
    /// Of one frame in the output.
    pub size: UVec2,
    pub supersample: u32,
    pub alpha: Option<AlphaMode>,
    pub fps: f64,
    start_time: f64,
    /// Of the whole job, of which `range` is written.
    pub frame_count: u32,
    pub range: Range<u32>,
    pub(super) has_explicit_range: bool,
    pub notes: Vec<String>,
}

impl ExportPlan {
    pub fn new(mut document: Document, options: &ExportOptions) -> Result<Self> {
        let format = options.select_format()?;
        let supersample = options.supersample.unwrap_or(1);
        let size = options.size.unwrap_or(format.default_frame_size());
        validate_size("sheet", size * options.flipbook.unwrap_or(UVec2::ONE))?;
        validate_size("supersampled frame", size * supersample)?;
        let mut fps = options.fps.unwrap_or(format.default_fps());
        validate_fps(fps, format)?;

        if options.looping && document.scene.has_live_water() {
            return Err(AppError::Usage(
                "live water never repeats, so --loop cannot be met; bake it with `flowmat simulate` and remove `live`".into(),
            ));
        }
        let seconds = match options.duration {
            Some(seconds) if DURATION_RANGE.contains(&seconds) => seconds,
            Some(seconds) => {
                return Err(AppError::Usage(format!(
                    "--duration is {seconds}; expected 1e-6 to 1e8 seconds"
                )));
            }
            None if options.looping => find_loop_duration(&document.scene)?.max(*DURATION_RANGE.start()),
            None => DEFAULT_SECONDS,
        };
        let mut frame_count = (seconds * fps).round().max(1.0);
        if let ExportFormat::Flipbook(grid_size) = format {
            frame_count = grid_size.element_product().into();
            fps = frame_count / seconds;
        }
        if frame_count > MAX_FRAME_COUNT {
            return Err(AppError::Usage(format!(
                "that makes {frame_count} frames, and the limit is {MAX_FRAME_COUNT}; lower --duration or --fps"
            )));
        }
        let frame_count = frame_count as u32;
        let range = options.range.clone().unwrap_or(0..frame_count);
        if range.end > frame_count {
            return Err(AppError::Usage(format!(
                "--range reaches past the last frame, which is {}",
                frame_count - 1
            )));
        }

        let mut notes = vec![];
        if options.looping {
            notes = close_loop(&mut document.scene, f64::from(frame_count) / fps);
        }
        let plan = Self {
            document,
            output: options.output.clone(),
            format,
            size,
            supersample,
            alpha: options.transparent,
            fps,
            start_time: options.start,
            frame_count,
            range,
            has_explicit_range: options.range.is_some(),
            notes,
        };
        plan.check_outputs()?;
        Ok(plan)
    }

    /// Fails if a file that the export would replace is an input or cannot be written.
    fn check_outputs(&self) -> Result<()> {
        let mut paths = vec![self.output.clone()];
        if let Some(pattern) = self.frame_pattern() {
            let replaced_frames = pattern.list_existing_frames().filter(|index| self.range.contains(index));
            paths = replaced_frames.map(|index| pattern.format_path(index)).collect();
        }
        let inputs = self.document.inputs();
        for path in paths {
            output::reject_input_overwrite(&path, &inputs)?;
            output::check_writable(&path, Overwrite::Always)?;
        }
        Ok(())
    }

    /// `Some` for a sequence.
    pub(super) fn frame_pattern(&self) -> Option<FramePattern> {
        FramePattern::parse(&self.output).filter(|_| self.format == ExportFormat::Sequence)
    }

    pub(super) fn get_frame_time(&self, frame_index: u32) -> f64 {
        self.start_time + f64::from(frame_index) / self.fps
    }

    pub(super) fn write_error(&self, cause: std::io::Error) -> AppError {
        AppError::write(&self.output, cause)
    }
}

fn validate_size(name: &str, size: UVec2) -> Result<()> {
    if size.max_element() > MAX_FRAME_SIDE {
        return Err(AppError::Usage(format!(
            "the {name} would be {}x{}, and the limit is {MAX_FRAME_SIDE} a side; lower --size",
            size.x, size.y
        )));
    }
    Ok(())
}

fn validate_fps(fps: f64, format: ExportFormat) -> Result<()> {
    if let Some(max_fps) = format.max_browser_fps().filter(|&max_fps| fps > max_fps) {
        return Err(AppError::Usage(format!(
            "--fps is {fps}, and browsers play this format at 10 frames a second when it has more than {max_fps}; \
             lower --fps, or export .webm, .mp4 or PNG frames"
        )));
    }
    if !(MIN_FPS..=MAX_FPS).contains(&fps) {
        return Err(AppError::Usage(format!("--fps is {fps}; expected {MIN_FPS} to {MAX_FPS}")));
    }
    Ok(())
}
