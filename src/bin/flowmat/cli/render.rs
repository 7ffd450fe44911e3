//! `flowmat render`: one frame to a PNG.

use std::path::PathBuf;

use glam::UVec2;

use super::parsers::{parse_size, parse_time};
use super::scene_arguments::SceneArgs;
use crate::diagram::Diagram;
use crate::error::Result;
use crate::host::camera::OrbitCamera;
use crate::host::capture;
use crate::host::gpu::{Gpu, GpuOptions};
use crate::host::scene_renderer::{RenderSettings, SceneRenderer};
use crate::output::{self, Overwrite};

#[derive(clap::Args)]
pub struct RenderArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// The time to show, in seconds
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true, value_parser = parse_time)]
    time: f64,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: UVec2,
    /// Draw an overlay of the flow on the surfaces
    #[arg(long, value_name = "OVERLAY")]
    show: Option<Diagram>,
    /// The PNG to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Save a RenderDoc capture of a frame; needs a start under RenderDoc
    #[arg(long, value_name = "FILE.rdc")]
    capture: Option<PathBuf>,
}

pub fn run(args: &RenderArgs, gpu_options: &GpuOptions) -> Result<()> {
    output::require_extension(&args.output, "png")?;
    capture::check_available(args.capture.as_deref())?;
    let mut document = args.input.open_document()?;
    if let Some(diagram) = args.show {
        let description;
        (document, description) = diagram.apply(&document);
        output::print_stderr!("{description}");
    }
    output::reject_input_overwrite(&args.output, &document.inputs())?;
    output::check_writable(&args.output, Overwrite::Always)?;

    let gpu = Gpu::new_headless(gpu_options)?;
    let settings = RenderSettings::for_file_output(&document.scene, gpu_options);
    let mut scene_renderer =
        SceneRenderer::new(&gpu, &document.scene, &document.assets, args.size, settings)?;
    let camera = OrbitCamera::from_scene(&document.scene, &document.assets);
    // The objects of a large scene take as much memory as its first frame.
    drop(document);
    let mut render_frame = || -> Result<_> {
        scene_renderer.advance_live_water(args.time)?;
        Ok(scene_renderer.render_to_pixels(args.time, &camera)?)
    };
    let pixels = match &args.capture {
        Some(path) => capture::capture_frame(path, &gpu.instance, render_frame)??,
        None => render_frame()?,
    };
    let png = output::encode_png(args.size, output::get_png_layout(false), pixels.as_flattened())?;
    output::write_file(&args.output, &png, Overwrite::Always)
}
