//! `flowmat export`: frames, a flipbook, an animation or a video.

use std::ops::Range;
use std::path::PathBuf;

use glam::UVec2;
use indicatif::{ProgressBar, ProgressStyle};

use super::parsers::{parse_size, parse_time};
use super::scene_arguments::SceneArgs;
use crate::error::Result;
use crate::export::{AlphaMode, ExportOptions, ExportPlan, run_export};
use crate::host::camera::OrbitCamera;
use crate::host::gpu::GpuOptions;
use crate::interrupt::InterruptGuard;
use crate::output::print_stderr;

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// dir/%04d.png, a flipbook's .png, or a file that ends in .apng, .gif, .mp4 or .webm
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Of a frame [default: 1920x1080; 640x360 for GIF and APNG; 256x256 for a flipbook]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<UVec2>,
    /// Frames a second [default: 30; 25 for GIF]
    #[arg(long, value_name = "N")]
    fps: Option<f64>,
    /// In seconds [default: 4; with --loop, the shortest loop]
    #[arg(long, value_name = "S")]
    duration: Option<f64>,
    /// End exactly where it began, adjusting speeds by the least that fits the frames
    #[arg(long = "loop")]
    looping: bool,
    /// Lay so many columns and rows of frames out on one sheet
    #[arg(long, value_name = "CxR", value_parser = parse_size, conflicts_with_all = ["fps", "range"])]
    flipbook: Option<UVec2>,
    /// Leave the background out
    #[arg(long, value_name = "ALPHA", num_args = 0..=1, require_equals = true, default_missing_value = "straight")]
    transparent: Option<AlphaArgument>,
    /// Render so many times wider and taller, and average down
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    supersample: Option<u32>,
    /// The time of frame 0, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, allow_hyphen_values = true, value_parser = parse_time)]
    start: f64,
    /// Write only these frames, counted from 0, as in 100-199
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_frame_range)]
    range: Option<Range<u32>>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AlphaArgument {
    /// Alpha is raised to the brightest channel, which is exact over black
    Straight,
    /// Exact for additive light
    Premultiplied,
}

fn parse_frame_range(text: &str) -> std::result::Result<Range<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse::<u32>(), last.parse::<u32>()) {
        (Ok(first), Ok(last)) if first < last.saturating_add(1) => Ok(first..last.saturating_add(1)),
        _ => Err("give the first frame and the last, as in 100-199"),
    }
}

pub fn run(args: ExportArgs, gpu_options: &GpuOptions) -> Result<()> {
    let document = args.input.open_document()?;
    let options = ExportOptions {
        output: args.output,
        size: args.size,
        fps: args.fps,
        duration: args.duration,
        looping: args.looping,
        flipbook: args.flipbook,
        transparent: args.transparent.map(|alpha| match alpha {
            AlphaArgument::Straight => AlphaMode::Straight,
            AlphaArgument::Premultiplied => AlphaMode::Premultiplied,
        }),
        supersample: args.supersample,
        start: args.start,
        range: args.range,
    };
    let plan = ExportPlan::new(document, &options)?;
    for note in &plan.notes {
        print_stderr!("note: {note}");
    }

    let interrupt_guard = InterruptGuard::new();
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left")
        .unwrap_or(ProgressStyle::default_bar());
    let progress_bar = ProgressBar::new(plan.range.len() as u64).with_style(style);
    let report_progress = |written_count| {
        progress_bar.set_position(u64::from(written_count));
        // The start-up time would distort the estimate.
        if written_count == 1 {
            progress_bar.reset_eta();
        }
        true
    };
    let camera = OrbitCamera::from_scene(&plan.document.scene, &plan.document.assets);
    let result = run_export(&plan, &camera, gpu_options, &report_progress);
    progress_bar.finish_and_clear();
    if result.is_err() {
        // Ctrl-C also reaches ffmpeg, whose failure is then only a consequence.
        interrupt_guard.check()?;
    }
    if let Some(note) = result? {
        print_stderr!("note: {note}");
    }
    Ok(())
}
