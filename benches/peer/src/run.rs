//! One run of one program on one scene. Both programs are timed by this code.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, ValueEnum};
use glam::UVec2;
use image::{DynamicImage, RgbaImage, imageops};
use serde::{Deserialize, Serialize};

use crate::catalog::Name;
use crate::scene::{Image, OUTPUT_SIDE, Scene};

/// The time of the screenshot, which is drawn after the timed frames.
const SCREENSHOT_TIME: f64 = 1000.3;
const FEWEST_FRAMES: usize = 3;

/// A renderer on an open device.
pub trait Program: Sized {
    /// Textures whose upload has been asked for.
    type Textures;
    /// A scene that is ready to be drawn.
    type Stage;
    /// The modes that it has.
    const MODES: &[Mode];

    /// Creates the instance, and the device that has `name` in its own.
    fn open(name: &str) -> Result<Self>;
    /// The device's full name.
    fn device_name(&self) -> &str;
    /// Submits an empty frame, and waits for it.
    fn empty_frame(&self) -> Result<()>;
    /// Starts to make textures with mips.
    fn upload(&self, images: &[Image]) -> Result<Self::Textures>;
    /// Returns when the GPU has finished the textures.
    fn finish_upload(&self, textures: &mut Self::Textures) -> Result<()>;
    /// Makes the target, the materials and the objects.
    fn stage(&self, textures: Self::Textures, scene: &Scene, mode: Mode, size: UVec2) -> Result<Self::Stage>;
    /// Draws a frame and waits for it. Returns when it was ready to be submitted.
    fn frame(&self, stage: &mut Self::Stage, scene: &Scene, time: f64) -> Result<Instant>;
    /// What the last frame drew: the target, or each material's texture.
    fn read(&self, stage: &Self::Stage) -> Result<Vec<RgbaImage>>;
}

/// How a program draws a scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Objects that share a material share a draw
    Instanced,
    /// A draw for each object
    PerObject,
    /// Each material to a texture, in a render pass
    Fragment,
    /// Each material to a texture, in a compute shader
    Compute,
    /// One fetch in place of each material, with the same blending
    OneFetch,
    /// Every object with the scene's first material
    OneMaterial,
    /// Only an instance, a device and an empty frame
    Bare,
}

/// The options that `compare` passes on.
#[derive(Args)]
pub struct Settings {
    /// The size of the screenshot
    #[arg(long, default_value = "1920x1080", value_parser = parse_size)]
    pub size: UVec2,
    /// Part of the device's name
    #[arg(long, default_value = "")]
    pub device: String,
    /// How long to time frames for in each run
    #[arg(long, default_value = "0.5", value_parser = parse_seconds)]
    pub seconds: Duration,
}

/// Times one scene, and prints the figures as JSON.
#[derive(Parser)]
struct Options {
    scene: Name,
    mode: Mode,
    #[command(flatten)]
    settings: Settings,
    /// A PNG file for the screenshot
    #[arg(long)]
    screenshot: Option<PathBuf>,
}

/// Something that a run measures. Times are in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Measure {
    /// The least from the start of recording until the GPU has finished.
    Frame,
    /// The least from the start of recording until the frame is ready to be submitted.
    Recording,
    /// From before the instance is created until the GPU has finished a one-off scene.
    Total,
    /// The part of that after the device was created.
    AfterDevice,
    /// The most memory that was resident until then, in MiB.
    Memory,
}

/// What a run prints.
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// The device's full name.
    pub device: String,
    /// Those that the scene has.
    pub figures: BTreeMap<Measure, f64>,
}

/// The whole of a program's `main`.
pub fn main<P: Program>() -> Result<()> {
    let Options { scene: name, mode, settings, screenshot } = Options::parse();
    ensure!(P::MODES.contains(&mode), "this program has no mode {}", word(&mode));
    // Even a bare run holds the decoded images, so that they count as nobody's cost.
    let scene = name.scene(settings.size.x as f32 / settings.size.y as f32)?;

    let start = Instant::now();
    let program = P::open(&settings.device)?;
    let opened = Instant::now();
    let one_off = || -> Result<_> {
        let [total, after_device] = [start, opened].map(|since| milliseconds(since.elapsed()));
        let memory = peak_memory()?;
        Ok([(Measure::Total, total), (Measure::AfterDevice, after_device), (Measure::Memory, memory)].into())
    };
    let report = |figures| {
        println!("{}", serde_json::to_string(&Report { device: program.device_name().into(), figures })?);
        Ok(())
    };
    if mode == Mode::Bare {
        program.empty_frame()?;
        return report(one_off()?);
    }

    let mut textures = program.upload(&scene.images)?;
    let loaded = (name == Name::Load).then(|| program.finish_upload(&mut textures).and_then(|()| one_off()));
    let loaded = loaded.transpose()?;
    let mut stage = program.stage(textures, &scene, mode, settings.size)?;
    let mut frame = |time| program.frame(&mut stage, &scene, time);
    let figures = match loaded {
        Some(figures) => figures,
        None if name == Name::Start => frame(0.0).and_then(|_| one_off())?,
        None => time_frames(settings.seconds, &mut frame)?,
    };
    if let Some(path) = screenshot {
        frame(SCREENSHOT_TIME)?;
        let sheet = DynamicImage::from(contact_sheet(program.read(&stage)?)).into_rgb8();
        let saved = sheet.save_with_format(&path, image::ImageFormat::Png);
        saved.with_context(|| format!("cannot write {}", path.display()))?;
    }
    report(figures)
}

fn time_frames(
    budget: Duration,
    mut frame: impl FnMut(f64) -> Result<Instant>,
) -> Result<BTreeMap<Measure, f64>> {
    let mut time = 0.0;
    let mut draw = |budget, fewest| -> Result<_> {
        let (began, mut frames, mut recordings) = (Instant::now(), vec![], vec![]);
        while frames.len() < fewest || began.elapsed() < budget {
            time += 1.0 / 60.0;
            let start = Instant::now();
            let recorded = frame(time)?;
            frames.push(milliseconds(start.elapsed()));
            recordings.push(milliseconds(recorded - start));
        }
        // A shared machine only ever adds time.
        let least = |times: Vec<f64>| times.into_iter().fold(f64::INFINITY, f64::min);
        Ok([(Measure::Frame, least(frames)), (Measure::Recording, least(recordings))].into())
    };
    // The first frames compile, upload and raise the GPU's clocks.
    draw(budget / 4, 1)?;
    draw(budget, FEWEST_FRAMES)
}

/// A lone screenshot as it is, or the materials' textures in a square.
fn contact_sheet(mut screenshots: Vec<RgbaImage>) -> RgbaImage {
    if screenshots.len() == 1 {
        return screenshots.remove(0);
    }
    let across = (screenshots.len() as f32).sqrt().ceil() as u32;
    let mut sheet = RgbaImage::new(across * OUTPUT_SIDE, across * OUTPUT_SIDE);
    for (index, screenshot) in (0..).zip(&screenshots) {
        let [x, y] = [index % across, index / across].map(|cell| i64::from(cell * OUTPUT_SIDE));
        imageops::replace(&mut sheet, screenshot, x, y);
    }
    sheet
}

fn peak_memory() -> Result<f64> {
    let status =
        std::fs::read_to_string("/proc/self/status").context("peak memory is read from Linux's /proc")?;
    let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM in /proc")?;
    Ok(field.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

/// 16, but 1 on lavapipe, whose anisotropic filter is wrong.
pub fn anisotropy(device_name: &str) -> u16 {
    if device_name.starts_with("llvmpipe") { 1 } else { 16 }
}

/// Of the devices that have `wanted` in their name, the first that is not a CPU, or else the first.
pub fn choose_device<T>(wanted: &str, devices: Vec<(String, bool, T)>) -> Result<(String, T)> {
    let names: Vec<_> = devices.iter().map(|(name, ..)| name.clone()).collect();
    let named = devices.into_iter().filter(|(name, ..)| name.to_lowercase().contains(&wanted.to_lowercase()));
    let best = named.min_by_key(|&(_, is_cpu, _)| is_cpu).map(|(name, _, device)| (name, device));
    best.with_context(|| format!("no device is named like {wanted:?}; there are {names:?}"))
}

/// The median of at least one value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// A scene or a mode as the command line spells it.
pub fn word(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn parse_size(text: &str) -> Result<UVec2> {
    let (width, height) = text.split_once('x').context("write it as 1920x1080")?;
    let size = UVec2::new(width.parse()?, height.parse()?);
    // The upper bound is wgpu's default limit.
    ensure!(size.min_element() >= 8 && size.max_element() <= 8192, "each side is from 8 to 8192");
    Ok(size)
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
