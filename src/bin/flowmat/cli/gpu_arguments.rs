//! The options that every command takes.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowmat::material::Quality;

use crate::host::gpu::GpuOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "GPU")]
pub struct GpuArgs {
    /// The device to use: its number in `flowmat devices`, or part of its name
    #[arg(long, global = true, value_name = "NUMBER|NAME")]
    device: Option<String>,
    /// Samples a pixel: 1, 2, 4 or 8 [default: 4; 1 for files without edges and for a software window]
    #[arg(long, global = true, value_name = "N", value_parser = parse_sample_count)]
    msaa: Option<u32>,
    /// The most anisotropy to filter with; 1 switches it off
    #[arg(long, global = true, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=16))]
    anisotropy: u8,
    /// How much reflections, caustics and shadows may cost
    #[arg(long, global = true, default_value = Quality::High.name(), ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Quality::ALL.iter().map(|quality| quality.name()))
        .map(|name| Quality::named(&name).unwrap_or_default()))]
    quality: Quality,
    /// Run under Vulkan's validation layer, with synchronisation checks, and fail on any message
    #[arg(long, global = true)]
    validate: bool,
}

impl GpuArgs {
    pub fn into_options(self) -> GpuOptions {
        let Self { device, msaa, anisotropy, quality, validate } = self;
        GpuOptions { device, msaa, anisotropy, quality, allows_coarse_shading: false, validate }
    }
}

fn parse_sample_count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| [1, 2, 4, 8].contains(count)).ok_or("give 1, 2, 4 or 8")
}
