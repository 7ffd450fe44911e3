//! The part of `flowmat convert` that re-encodes a flow map.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowmat::material::{FlowAxes, FlowBlue, Slot};
use flowmat::scene::{SceneMaterial, Swizzle};

use super::parsers::create_choice_parser;
use crate::document::{Document, FlowMap};
use crate::error::{AppError, Result};
use crate::export::flow_map::{FlowEncoding, StorageFormat};
use crate::output::{self, Overwrite, print_stderr};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Flow map output")]
pub struct MapArgs {
    /// The material whose flow map to convert, if the scene has several
    #[arg(long, value_name = "NAME")]
    material: Option<String>,
    /// The input's axes [default: those of its scene, or left-down]
    #[arg(long, value_name = "AXES", ignore_case = true, value_parser = create_choice_parser!(FlowAxes))]
    from_axes: Option<FlowAxes>,
    /// The value that means still in the input [default: that of its scene, or detected]
    #[arg(long, value_name = "VALUE", value_parser = parse_midpoint)]
    from_midpoint: Option<f32>,
    /// Where the water moves when the output's red and green are high [default: as in the input]
    #[arg(long, ignore_case = true, value_parser = create_choice_parser!(FlowAxes))]
    axes: Option<FlowAxes>,
    /// The value that means still in the output, as in 128/255, or 0 for signed vectors [default: 0.5]
    #[arg(long, value_name = "VALUE", value_parser = parse_midpoint)]
    midpoint: Option<f32>,
    /// A factor on every vector [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = parse_scale)]
    scale: Option<f32>,
    /// Bits a channel [default for PNG: as in the input]
    #[arg(long, value_parser = PossibleValuesParser::new(["8", "16", "32"]).try_map(|bits| bits.parse::<u8>()))]
    bits: Option<u8>,
    /// What the output's red, green, blue and alpha hold, as in "0, g, b, r"; r and g are the vector
    #[arg(long, value_name = "SWIZZLE")]
    channels: Option<Swizzle>,
}

fn parse_midpoint(text: &str) -> std::result::Result<f32, &'static str> {
    let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
    let terms = numerator.trim().parse::<f32>().ok().zip(denominator.trim().parse::<f32>().ok());
    let midpoint = terms.map(|(numerator, denominator)| numerator / denominator);
    midpoint
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("expected a number from 0 to 1, or a fraction such as 128/255")
}

fn parse_scale(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|scale| (1e-6..=1e6).contains(scale)).ok_or("expected a number from 1e-6 to 1e6")
}

pub fn convert_map(args: &MapArgs, document: &Document, path: &Path, overwrite: Overwrite) -> Result<()> {
    let mut map = select_map(document, args.material.as_deref())?;
    map.flow.flow_axes = args.from_axes.unwrap_or(map.flow.flow_axes);
    map.flow.flow_midpoint = args.from_midpoint.unwrap_or(map.flow.flow_midpoint);
    let midpoint = args.midpoint.unwrap_or(0.5);
    let scale = args.scale.unwrap_or(1.0);
    // Eight bits lose nothing only where each code maps to a code.
    let keeps_codes =
        map.pixels.is_coarse() && !map.srgb && map.flow.flow_midpoint == midpoint && scale == 1.0;
    let format = StorageFormat::select(path, args.bits, keeps_codes)?;
    let encoding = FlowEncoding {
        axes: args.axes.unwrap_or(map.flow.flow_axes),
        midpoint: format.round_midpoint(midpoint),
        scale,
        swizzle: args.channels.unwrap_or_default(),
        format,
    };
    output::write_file(path, &encoding.encode_file(path, &map)?, overwrite)?;

    print_stderr!(
        "{}: flow_axes = \"{}\", flow_midpoint = {}",
        path.display(),
        encoding.axes.name(),
        encoding.midpoint
    );
    if encoding.merges_speed(&map.flow) {
        print_stderr!("note: BC5 has two channels, so the speed in blue was multiplied into them");
    } else if format == StorageFormat::Bc5 && map.flow.flow_blue == FlowBlue::Foam && args.channels.is_none()
    {
        print_stderr!("note: BC5 has two channels; write the foam to a second file with --channels b,b,b,1");
    }
    Ok(())
}

fn select_map<'a>(document: &'a Document, name: Option<&str>) -> Result<FlowMap<'a>> {
    let has_map = |material: &&SceneMaterial| document.flow_map(material).is_some();
    let materials = Vec::from_iter(document.scene.materials.values().filter(has_map));
    let is_only_map = |candidate: &SceneMaterial| {
        materials
            .iter()
            .all(|material| material.textures.get(&Slot::Flow) == candidate.textures.get(&Slot::Flow))
    };
    let selected = materials
        .iter()
        .find(|material| name.map_or_else(|| is_only_map(material), |name| material.name == name));
    if let Some(map) = selected.and_then(|material| document.flow_map(material)) {
        return Ok(map);
    }
    let names = Vec::from_iter(materials.iter().map(|material| format!("{:?}", material.name)));
    Err(AppError::Usage(match names.is_empty() {
        true => format!("{} has no flow map", document.source),
        false => format!("{}: --material must name one of {}", document.source, names.join(", ")),
    }))
}
