//! The command line, and the files that it names.

use std::path::{Path, PathBuf};

use crate::engine::Result;

macro_rules! asset {
    ($name:literal) => {
        concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name)
    };
}

/// Renders flowmat's surfaces among a small engine's own, and saves the last frame.
#[derive(clap::Parser)]
pub struct Options {
    /// The PNG to write.
    #[arg(short, long, default_value = "host.png")]
    pub output: PathBuf,
    /// Part of the name of the device to use.
    #[arg(long, default_value = "", hide_default_value = true)]
    pub device: String,
    /// Run under the validation layer with synchronisation checks, and fail on any message.
    #[arg(long)]
    pub validate: bool,
    /// How many frames to render, at 60 to the second.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: u64,
    /// The image that flows.
    #[arg(long, default_value = asset!("water.jpg"))]
    pub colors: PathBuf,
    /// The flow map.
    #[arg(long, default_value = asset!("swirl.png"))]
    pub flow_map: PathBuf,
    /// The noise that distorts the glow.
    #[arg(long, default_value = asset!("noise.png"))]
    pub noise: PathBuf,
}

pub fn load(path: &Path) -> Result<image::RgbaImage> {
    Ok(image::open(path).map_err(|error| format!("{}: {error}", path.display()))?.into_rgba8())
}
