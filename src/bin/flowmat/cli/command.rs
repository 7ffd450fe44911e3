//! The list of commands, and the dispatch to them.

use clap::{CommandFactory, Parser, Subcommand};

use super::gpu_arguments::GpuArgs;
use super::{
    bake, bench, completions, convert, devices, examples, export, inspect, new, package, render, schema,
    simulate, steady_table, view,
};
use crate::error::Result;
use crate::host::gpu::preload_drivers_during;

/// Flowing water, lava, smoke and energy on Vulkan.
#[derive(Parser)]
#[command(version, after_help = examples::FLOWMAT)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    view: view::ViewArgs,
    #[command(flatten)]
    gpu: GpuArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Show a scene in a window (the default)
    #[command(after_help = examples::VIEW)]
    View(view::ViewArgs),
    /// Render one frame to a PNG
    #[command(after_help = examples::RENDER)]
    Render(render::RenderArgs),
    /// Solve the flow through a mask of land and water or over a mesh, and save it as a flow map
    #[command(after_help = examples::BAKE)]
    Bake(bake::BakeArgs),
    /// Simulate water on a terrain, and save its flow map, its mesh and a scene
    #[command(after_help = examples::SIMULATE)]
    Simulate(simulate::SimulateArgs),
    /// Write frames, a flipbook, an animation or a video
    #[command(after_help = examples::EXPORT)]
    Export(export::ExportArgs),
    /// Write maps, meshes and a shader for Unity, Unreal, three.js or wgpu
    #[command(after_help = examples::PACKAGE)]
    Package(package::PackageArgs),
    /// Time frames offscreen
    #[command(after_help = examples::BENCH)]
    Bench(bench::BenchArgs),
    /// Report what a flow map, material or scene holds, and what looks wrong with it
    #[command(after_help = examples::INSPECT)]
    Inspect(inspect::InspectArgs),
    /// Save a Unity material, a bare flow map, a mesh or a scene of the gallery as a scene file, or re-encode a flow map
    #[command(after_help = examples::CONVERT)]
    Convert(convert::ConvertArgs),
    /// Measure a texture for the steady cross-fade in another engine
    #[command(after_help = examples::STEADY_TABLE)]
    SteadyTable(steady_table::SteadyTableArgs),
    /// Start a scene with a blank flow map, to paint in the window
    #[command(after_help = examples::NEW)]
    New(new::NewArgs),
    /// List the Vulkan devices
    #[command(after_help = examples::DEVICES)]
    Devices,
    /// Print the JSON Schema of scene files, with which editors complete and check them
    #[command(after_help = examples::SCHEMA)]
    Schema,
    /// Print a script that completes this command in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::CompletionsArgs),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let gpu_options = self.gpu.into_options();
        match self.command.unwrap_or(Command::View(self.view)) {
            Command::View(args) => view::run(args, gpu_options),
            Command::Render(args) => preload_drivers_during(|| render::run(&args, &gpu_options)),
            Command::Bake(args) => bake::run(&args),
            Command::Simulate(args) => simulate::run(&args, &gpu_options),
            Command::Export(args) => preload_drivers_during(|| export::run(args, &gpu_options)),
            Command::Package(args) => package::run(args, &gpu_options),
            Command::Bench(args) => bench::run(&args, &gpu_options),
            Command::Inspect(args) => inspect::run(&args),
            Command::Convert(args) => convert::run(&args),
            Command::SteadyTable(args) => steady_table::run(&args, &gpu_options),
            Command::New(args) => new::run(&args),
            Command::Devices => devices::run(&gpu_options),
            Command::Schema => schema::run(),
            Command::Completions(args) => completions::run(&args, Self::command()),
        }
    }
}
