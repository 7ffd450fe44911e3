//! `flowmat inspect` on a bare heightmap: its grid, its heights and the river that it would get.

use flowmat::scene::{Heightmap, LoadReport, Problem, Source, read_heightmap};
use flowmat::terrain::{Inflow, RiverChoice, RiverSettings, TerrainSettings, choose_river};
use serde::Serialize;

use super::inspect_report::format_row;
use crate::error::Result;
use crate::output;

/// The field names are the keys of `--json`. Lengths are in metres.
#[derive(Serialize)]
struct HeightmapReport {
    file: String,
    kind: &'static str,
    format: &'static str,
    sample_type: String,
    cells: [u32; 2],
    cell_size: [f32; 2],
    size: [f32; 2],
    height_range: [f32; 2],
    no_data_fraction: f64,
    /// The quantization step, if terraces were smoothed.
    smoothed_step: Option<f32>,
    river: RiverReport,
    problems: Vec<String>,
}

#[derive(Serialize)]
struct RiverReport {
    inflow: String,
    outflow: String,
    /// In cubic metres a second.
    discharge: f32,
    width: f32,
}

pub fn print_heightmap_report(source: &Source, is_json: bool) -> Result<()> {
    let heightmap = read_heightmap(source, &TerrainSettings::default(), &mut LoadReport::default())?;
    let river = choose_river(&heightmap.heightfield, &RiverSettings::default())
        .map_err(|error| Problem::from(error).in_file(source))?;
    let report = HeightmapReport::new(source, heightmap, &river);
    if is_json { output::print_json(&report) } else { output::print(report.format_text().trim_end()) }
}

impl HeightmapReport {
    fn new(source: &Source, heightmap: Heightmap, river: &RiverChoice) -> Self {
        let grid = heightmap.heightfield.grid();
        let no_data_count = heightmap.heightfield.heights().iter().filter(|height| height.is_nan()).count();
        let inflow = match river.inflow {
            Inflow::Edge(edge) => format!("the {} edge", edge.name()),
            Inflow::Source { position, .. } => format!("a source at {position}"),
        };
        let outflow = river.outflow_edge.map_or("no-data".into(), |edge| format!("the {} edge", edge.name()));
        Self {
            file: source.to_string(),
            kind: "heightmap",
            format: heightmap.format,
            sample_type: heightmap.sample_type,
            cells: grid.size().into(),
            cell_size: grid.cell_size().into(),
            size: grid.extent().into(),
            height_range: heightmap.heightfield.height_range(),
            no_data_fraction: no_data_count as f64 / grid.cell_count() as f64,
            smoothed_step: heightmap.smoothed_step,
            river: RiverReport { inflow, outflow, discharge: river.discharge, width: river.width },
            problems: heightmap.notes,
        }
    }

    fn format_text(&self) -> String {
        let format_lengths =
            |lengths: [f32; 2], separator: &str| lengths.map(format_length).join(separator) + " m";
        let RiverReport { inflow, outflow, discharge, width } = &self.river;
        let mut text = format!("{} {}\n", self.kind, self.file);
        text += &format_row("format", format!("{}, {}", self.format, self.sample_type));
        text += &format_row("cells", format!("{}x{}", self.cells[0], self.cells[1]));
        text += &format_row("cell size", format_lengths(self.cell_size, " by "));
        text += &format_row("size", format_lengths(self.size, " by "));
        text += &format_row("heights", format_lengths(self.height_range, " to "));
        text += &format_row("no-data", format!("{:.1}%", 100.0 * self.no_data_fraction));
        if let Some(step) = self.smoothed_step {
            text += &format_row("terraces", format!("smoothed within steps of {} m", format_length(step)));
        }
        text += &format_row("main valley", format!("from {inflow} to {outflow}"));
        text += &format_row("river", format!("{discharge} m³/s, about {width:.1} m wide"));
        for problem in &self.problems {
            text += &format!("note: {problem}\n");
        }
        text
    }
}

/// Four significant digits, or all digits before the decimal point.
fn format_length(length: f32) -> String {
    let decimal_count = (3.0 - length.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{length:.decimal_count$}");
    if decimal_count == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}
