//! `flowmat simulate`: from a terrain to a flow map, a water mesh and a scene.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use clap::{ArgGroup, Args};
use flowmat::simulation::{Goal, Simulation, SolverOptions};

use crate::error::{AppError, Result};
use crate::host::gpu::{Gpu, GpuOptions};
use crate::output::{self, Overwrite, print_stderr};
use crate::simulate::input::{SceneInput, SimulationInput};
use crate::simulate::output_directory::{OutputDirectory, write_files};
use crate::simulate::ribbon_files::bake_ribbon_files;
use crate::simulate::river_files::RiverFiles;
use crate::simulate::solve;
use crate::simulate::state_files::StateFiles;

#[derive(Args)]
#[command(group = ArgGroup::new("results").required(true).multiple(true))]
pub struct SimulateArgs {
    /// A scene file with a [terrain] or [[rivers]], or a heightmap or mesh for which a river is chosen.
    #[arg(value_name = "SCENE")]
    input: PathBuf,
    /// Write the flow map, the water mesh, depth and shore maps and a scene into this directory.
    #[arg(short, long, value_name = "DIRECTORY", group = "results")]
    output: Option<PathBuf>,
    /// Stop after so many seconds, instead of averaging the steady flow.
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    duration: Option<f64>,
    /// Write depth and velocity as float TIFFs, and the probes as CSV, into this directory.
    #[arg(long, value_name = "DIRECTORY", group = "results")]
    state: Option<PathBuf>,
    /// Print the statistics of the run as JSON.
    #[arg(long, group = "results")]
    json: bool,
    /// Replace files in those directories even if they were edited or came from elsewhere.
    #[arg(long)]
    force: bool,
}

fn parse_duration(text: &str) -> std::result::Result<f64, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=Simulation::MAX_TIME).contains(seconds));
    seconds.ok_or(format!("expected a number of seconds from 0 to {}", Simulation::MAX_TIME))
}

/// Rivers without a terrain have a steady flow on their surface, and no state.
fn bake_ribbon(args: &SimulateArgs, input: &SceneInput, directory: Option<OutputDirectory>) -> Result<()> {
    let Some(directory) = directory.filter(|_| args.duration.is_none() && args.state.is_none() && !args.json)
    else {
        let path = args.input.display();
        return Err(AppError::Usage(format!(
            "{path} has [[rivers]] but no [terrain], so it takes --output without --duration, --state or --json"
        )));
    };
    let (_, files) = bake_ribbon_files(input, &directory, &|_| ControlFlow::Continue(()))?;
    write_files(files)?;
    print_stderr!("baked the rivers as a ribbon into {}", directory.path.display());
    Ok(())
}

pub fn run(args: &SimulateArgs, gpu_options: &GpuOptions) -> Result<()> {
    let start_time = Instant::now();
    let overwrite = Overwrite::IfUnmodifiedOrForced(args.force);
    let get_directory = |path: &PathBuf| OutputDirectory { path: path.clone(), overwrite };
    let scene_input = SceneInput::read(&args.input)?;
    if scene_input.is_ribbon() {
        return bake_ribbon(args, &scene_input, args.output.as_ref().map(get_directory));
    }
    // A driver takes a good part of a second to load, which the reading of the terrain hides.
    let (gpu, input) = rayon::join(|| Gpu::new_headless(gpu_options), || SimulationInput::new(scene_input));
    let mut input = input?;
    let gpu = gpu?;
    let domain = input.create_domain(&gpu.context)?;

    let river_files =
        args.output.as_ref().map(|path| RiverFiles::new(get_directory(path), &input)).transpose()?;
    let state_files =
        args.state.as_ref().map(|path| StateFiles::new(get_directory(path), &input)).transpose()?;

    let goal = args.duration.map_or(Goal::SteadyState, Goal::Duration);
    let options = SolverOptions { foam: river_files.is_some(), ..SolverOptions::default() };
    let solution = solve::solve(&gpu, domain, goal, options, &|_| Ok(()))?;
    let result = &solution.result;
    if !result.converged {
        print_stderr!(
            "warning: the flow did not settle in {:.0} simulated seconds: the volume still changes by {:.1}% of \
             the inflow. The result is the average of the last interval",
            result.simulated_seconds,
            100.0 * result.imbalance.unwrap_or(0.0)
        );
    }

    let mut files = Vec::new();
    if let Some(state_files) = &state_files {
        files.extend(state_files.encode(result)?);
    }
    if let Some(river_files) = &river_files {
        files.extend(river_files.encode(&input, result)?.1);
    }
    write_files(files)?;

    let wet_cell_count = result.field.count_wet_cells();
    let size = result.field.grid.size();
    print_stderr!(
        "simulated {:.1} s in {} steps on {}x{} cells, of which {wet_cell_count} are wet",
        result.simulated_seconds,
        result.step_count,
        size.x,
        size.y
    );
    if args.json {
        let report = serde_json::json!({
            "device": gpu.adapter.to_string(),
            "converged": result.converged,
            "simulated_seconds": result.simulated_seconds,
            "solver_seconds": solution.solver_seconds,
            "total_seconds": start_time.elapsed().as_secs_f64(),
            "step_count": result.step_count,
            "cell_count": result.field.grid.cell_count(),
            "wet_cell_count": wet_cell_count,
            "volume_error": result.volume_error,
        });
        output::print_json(&report)?;
    }
    Ok(())
}
