//! `flowmat package`: maps, meshes and a shader in another engine's conventions.

use std::path::PathBuf;

use super::scene_arguments::SceneArgs;
use crate::error::Result;
use crate::export::package::{Engine, PackageOptions, write_package};
use crate::host::gpu::GpuOptions;
use crate::output::print_stderr;

#[derive(clap::Args)]
pub struct PackageArgs {
    #[command(flatten)]
    input: SceneArgs,
    /// The engine to package for
    #[arg(long, ignore_case = true)]
    engine: Engine,
    /// The directory to write
    #[arg(short, long, value_name = "DIRECTORY")]
    output: PathBuf,
    /// Replace files there even if they were edited or came from elsewhere
    #[arg(long)]
    force: bool,
}

pub fn run(args: PackageArgs, gpu_options: &GpuOptions) -> Result<()> {
    let document = args.input.open_document()?;
    let options = PackageOptions { engine: args.engine, directory: args.output, is_forced: args.force };
    print_stderr!("{}", write_package(&document, &options, gpu_options)?);
    Ok(())
}
