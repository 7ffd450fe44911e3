//! `flowmat view`: opens the editor's window.

use std::path::PathBuf;

use super::scene_arguments::SceneArgs;
use crate::editor::{self, ViewOptions};
use crate::error::Result;
use crate::host::gpu::GpuOptions;

#[derive(clap::Args)]
pub struct ViewArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// Exit after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Save a RenderDoc capture of a frame; needs a start under RenderDoc
    #[arg(long, value_name = "FILE.rdc")]
    capture: Option<PathBuf>,
    /// On exit, write the CPU and GPU time of each frame to a new file
    #[arg(long, value_name = "FILE.csv")]
    frame_log: Option<PathBuf>,
}

pub fn run(args: ViewArgs, gpu_options: GpuOptions) -> Result<()> {
    let options = ViewOptions {
        source: args.input.source(),
        loader: args.input.loader(),
        frame_limit: args.frames,
        capture_path: args.capture,
        frame_log_path: args.frame_log,
    };
    editor::run(options, gpu_options)
}
