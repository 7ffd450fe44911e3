//! The textures, embedded or generated so that the programs need no file.

use std::f32::consts::TAU;

use anyhow::Result;
use flowmat::material::Pixels;
use glam::vec2;
use image::{Rgba, RgbaImage};

use crate::scene::Image;

macro_rules! asset {
    ($name:literal) => {
        include_bytes!(concat!("../../../assets/", $name))
    };
}

pub const WATER: &[u8] = asset!("water.jpg");
pub const CAUSTICS: &[u8] = asset!("caustics.jpg");
pub const ENERGY: &[u8] = asset!("energy.jpg");
pub const STONE: &[u8] = asset!("stone.jpg");
pub const SWIRL: &[u8] = asset!("swirl.png");
pub const NOISE: &[u8] = asset!("noise.png");

pub fn color(file: &[u8]) -> Result<Image> {
    image(&decode(file)?, true)
}

pub fn data(file: &[u8]) -> Result<Image> {
    image(&decode(file)?, false)
}

/// Copies of a colour texture, each rolled down by its own number of rows.
pub fn variations(file: &[u8], count: usize) -> Result<Vec<Image>> {
    let mut screenshot = decode(file)?;
    let step = screenshot.len() / count;
    let next = |_| {
        screenshot.rotate_right(step);
        image(&screenshot, true)
    };
    (0..count).map(next).collect()
}

/// A current along v that weaves, and slows to nothing at the banks.
pub fn river_flow() -> Result<Image> {
    let (width, height) = (128, 2048);
    let map = RgbaImage::from_fn(width, height, |x, y| {
        let (across, along) = ((x as f32 + 0.5) / width as f32, y as f32 / height as f32);
        let weave = TAU * (11.0 * along + across);
        let current = vec2(0.6 * weave.sin(), 0.8 + 0.2 * weave.cos()) * 4.0 * across * (1.0 - across);
        let code = (current * 127.5 + 127.5).round();
        Rgba([code.x as u8, code.y as u8, 0, 255])
    });
    image(&map, false)
}

fn decode(file: &[u8]) -> Result<RgbaImage> {
    Ok(image::load_from_memory(file)?.into_rgba8())
}

fn image(screenshot: &RgbaImage, srgb: bool) -> Result<Image> {
    Ok(Image { pixels: Pixels::rgba8(screenshot.width(), screenshot.height(), screenshot)?, srgb })
}
