//! `flowmat bench`: times frames one at a time, so that each figure belongs to one frame.

use std::time::Instant;

use flowmat::vulkan::Timer;
use glam::UVec2;
use serde::Serialize;

use super::parsers::parse_size;
use super::scene_arguments::SceneArgs;
use crate::error::Result;
use crate::host::camera::OrbitCamera;
use crate::host::gpu::{Gpu, GpuOptions};
use crate::host::render_targets::FrameStatistics;
use crate::host::scene_renderer::{RenderSettings, SceneRenderer};
use crate::output;

/// These frames upload, compile and fill caches, and are not counted.
const WARM_UP_FRAME_COUNT: u32 = 3;
const FRAMES_PER_SECOND: f64 = 60.0;

#[derive(clap::Args)]
pub struct BenchArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: UVec2,
    /// How many frames to time, after a few to warm up
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct FrameMeasurement {
    frame_ms: f64,
    gpu_ms: Option<f64>,
    simulation_ms: Option<f64>,
    record_ms: f64,
    statistics: FrameStatistics,
}

/// The field names are the keys of `--json`.
#[derive(Serialize)]
struct BenchReport<'a> {
    device: &'a str,
    size: [u32; 2],
    msaa: u32,
    frames: u32,
    frame_ms: Option<f64>,
    gpu_ms: Option<f64>,
    /// The part of `gpu_ms` that steps live water.
    #[serde(skip_serializing_if = "Option::is_none")]
    simulation_ms: Option<f64>,
    record_ms: Option<f64>,
    reload_ms: f64,
    draws: u32,
    passes: u32,
}

pub fn run(args: &BenchArgs, gpu_options: &GpuOptions) -> Result<()> {
    let document = args.input.open_document()?;
    let gpu = Gpu::new_headless(&GpuOptions { allows_coarse_shading: true, ..gpu_options.clone() })?;
    let settings = RenderSettings::for_file_output(&document.scene, gpu_options);
    let mut scene_renderer =
        SceneRenderer::new(&gpu, &document.scene, &document.assets, args.size, settings)?;
    let camera = OrbitCamera::from_scene(&document.scene, &document.assets);
    if document.scene.has_live_water() {
        scene_renderer.simulation_timer = Timer::new(&gpu.context, gpu.adapter.timestamp_bits)?;
    }

    let mut measurements = vec![];
    for frame_index in 0..WARM_UP_FRAME_COUNT + args.frames {
        let measurement =
            measure_frame(&mut scene_renderer, f64::from(frame_index) / FRAMES_PER_SECOND, &camera)?;
        if frame_index >= WARM_UP_FRAME_COUNT {
            measurements.push(measurement);
        }
    }

    let reload_start = Instant::now();
    let reloaded = args.input.load_document()?;
    scene_renderer.synchronize(&reloaded.scene, &reloaded.assets)?;
    measure_frame(&mut scene_renderer, 0.0, &camera)?;
    let reload_ms = get_elapsed_ms(reload_start);

    let statistics = measurements.last().map_or_default(|measurement| measurement.statistics);
    let report = BenchReport {
        device: &gpu.adapter.name,
        size: args.size.into(),
        msaa: settings.sample_count,
        frames: args.frames,
        frame_ms: compute_median(measurements.iter().map(|measurement| measurement.frame_ms)),
        gpu_ms: compute_median(measurements.iter().filter_map(|measurement| measurement.gpu_ms)),
        simulation_ms: compute_median(
            measurements.iter().filter_map(|measurement| measurement.simulation_ms),
        ),
        record_ms: compute_median(measurements.iter().map(|measurement| measurement.record_ms)),
        reload_ms,
        draws: statistics.draw_count,
        passes: statistics.pass_count,
    };
    if args.json { output::print_json(&report) } else { output::print(&report.format_text()) }
}

fn measure_frame(
    scene_renderer: &mut SceneRenderer,
    time: f64,
    camera: &OrbitCamera,
) -> Result<FrameMeasurement> {
    let start = Instant::now();
    let statistics = scene_renderer.record(time, camera)?;
    let record_ms = get_elapsed_ms(start);
    scene_renderer.frames.submit(None)?;
    scene_renderer.frames.wait_for_all()?;
    Ok(FrameMeasurement {
        frame_ms: get_elapsed_ms(start),
        gpu_ms: scene_renderer.frames.gpu_ms,
        simulation_ms: scene_renderer.simulation_timer.as_ref().map(Timer::milliseconds).transpose()?,
        record_ms,
        statistics,
    })
}

fn get_elapsed_ms(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

impl BenchReport<'_> {
    fn format_text(&self) -> String {
        let Self { size: [width, height], msaa, frames, reload_ms, draws, passes, .. } = self;
        let format_time = |time: Option<f64>| time.map_or("unknown".into(), |ms| format!("{ms:.3} ms"));
        let water_line =
            self.simulation_ms.map_or_default(|time| format!("\nwater   {}", format_time(Some(time))));
        format!(
            "medians of {frames} frames at {width}x{height}, {msaa}x MSAA\n\
             frame   {}\nGPU     {}{water_line}\nrecord  {}\nreload  {reload_ms:.1} ms\ndraws   {draws}\npasses  {passes}",
            format_time(self.frame_ms),
            format_time(self.gpu_ms),
            format_time(self.record_ms),
        )
    }
}
