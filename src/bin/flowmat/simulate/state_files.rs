//! The files of `--state`: the raw fields and the probes' samples.

use std::fmt::Write;

use flowmat::simulation::{ProbeSample, RunResult};

use super::input::SimulationInput;
use super::output_directory::{OutputDirectory, OutputFile};
use crate::error::Result;
use crate::output::{self, Overwrite};

const DEPTH: &str = "depth.tif";
const VELOCITIES: [&str; 2] = ["velocity-x.tif", "velocity-z.tif"];
const PROBES: &str = "probes.csv";

pub struct StateFiles {
    directory: OutputDirectory,
    probe_overwrite: Overwrite,
}

impl StateFiles {
    /// Fails if a file could not be written later.
    pub fn new(directory: OutputDirectory, input: &SimulationInput) -> Result<Self> {
        let inputs = input.list_data_files();
        directory.check_files(&[DEPTH, VELOCITIES[0], VELOCITIES[1]], &inputs)?;
        let probe_overwrite =
            if has_unmodified_probes(&directory) { Overwrite::Always } else { directory.overwrite };
        if input.has_probes() {
            OutputDirectory { path: directory.path.clone(), overwrite: probe_overwrite }
                .check_files(&[PROBES], &inputs)?;
        }
        Ok(Self { directory, probe_overwrite })
    }

    pub fn encode(&self, result: &RunResult) -> Result<Vec<OutputFile>> {
        let field = &result.field;
        let mut files = Vec::new();
        let mut depth_description = "Water depth in metres.".to_owned();
        if !result.probe_samples.is_empty() {
            let csv = format_probe_samples(&result.probe_samples);
            depth_description += &format_probe_checksum(csv.as_bytes());
            let file = self.directory.create_file(PROBES, csv.into_bytes());
            files.push(OutputFile { overwrite: self.probe_overwrite, has_digest: false, ..file });
        }
        files.push(self.directory.create_tiff(DEPTH, field.grid, &field.depth, &depth_description)?);
        for (axis, name) in VELOCITIES.into_iter().enumerate() {
            let component = Vec::from_iter(field.velocity.iter().map(|velocity| velocity[axis]));
            files.push(self.directory.create_tiff(
                name,
                field.grid,
                &component,
                "Velocity in metres a second.",
            )?);
        }
        Ok(files)
    }
}

fn format_probe_samples(samples: &[ProbeSample]) -> String {
    let mut csv = "time,probe,depth,velocity_x,velocity_z\n".to_owned();
    for ProbeSample { time, probe_index, depth, velocity } in samples {
        // Writing to a string cannot fail.
        let _ = writeln!(csv, "{time:.4},{probe_index},{depth:.6},{:.6},{:.6}", velocity.x, velocity.y);
    }
    csv
}

/// CSV has no comment that every reader skips, so its checksum is kept in the depth map beside it.
fn format_probe_checksum(csv: &[u8]) -> String {
    format!(" {PROBES} crc32={:08x}", crc32fast::hash(csv))
}

fn has_unmodified_probes(directory: &OutputDirectory) -> bool {
    let depth_path = directory.path.join(DEPTH);
    let Ok(csv) = std::fs::read(directory.path.join(PROBES)) else { return false };
    let checksum = format_probe_checksum(&csv);
    let has_checksum =
        |tiff: Vec<u8>| tiff.windows(checksum.len()).any(|window| window == checksum.as_bytes());
    output::is_unmodified(&depth_path) && std::fs::read(depth_path).is_ok_and(has_checksum)
}
