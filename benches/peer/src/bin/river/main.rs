//! Times the gallery's river on flowmat against a conventional one on wgpu. Both run on one device, in alternate
//! frames, over the same backdrop.

mod attachments;
mod conventional;
mod device;
mod float_textures;
mod gallery;
#[allow(dead_code, reason = "this program uses a part")]
#[path = "../on-wgpu/gpu.rs"]
mod gpu;
mod on_flowmat;
mod raw_pass;
#[path = "../on-wgpu/textures.rs"]
mod textures;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use glam::uvec2;
use peer::run::median;
use wgpu::TextureUses;

use attachments::Attachments;
use conventional::ConventionalRiver;
use gallery::{CAMERAS, Gallery};
use on_flowmat::FlowmatRiver;

const START_TIME: f64 = 1.3;
const FRAMES_PER_SECOND: f64 = 60.0;

#[derive(Parser)]
struct Arguments {
    /// Part of the device's name
    #[arg(long, default_value = "")]
    device: String,
    #[arg(long, default_value_t = 1920)]
    width: u32,
    #[arg(long, default_value_t = 1080)]
    height: u32,
    /// How many frames of each river to time, after one to warm up
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Leaves VK_KHR_fragment_shading_rate off
    #[arg(long)]
    full_rate: bool,
    /// Writes the frames to this directory, for river_quality.py
    #[arg(long)]
    output_directory: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (gpu, has_shading_rate) = device::open_device(&arguments.device, arguments.full_rate)?;
    let gallery = Gallery::load()?;
    let attachments = Attachments::new(&gpu, uvec2(arguments.width, arguments.height));
    let mut flowmat = FlowmatRiver::new(&gpu, &attachments, &gallery, has_shading_rate)?;
    flowmat.draw_ground(&CAMERAS[0])?;
    let conventional = ConventionalRiver::new(&gpu, &attachments, &gallery, &flowmat.take_packed_texture()?)?;
    let save_image = |name: String| -> Result<()> {
        let Some(directory) = &arguments.output_directory else { return Ok(()) };
        std::fs::create_dir_all(directory)?;
        Ok(attachments.read_tone_mapped(&gpu)?.save(directory.join(name))?)
    };

    println!("{}, {}x{}", gpu.name, arguments.width, arguments.height);
    for camera in &CAMERAS {
        flowmat.draw_ground(camera)?;
        save_image(format!("{}.backdrop.png", camera.name))?;
        let mut flowmat_times = vec![];
        let mut wgpu_times = vec![];
        for frame_index in 0..=arguments.frames {
            let time = START_TIME + f64::from(frame_index) / FRAMES_PER_SECOND;
            for (name, times) in [("flowmat", &mut flowmat_times), ("wgpu", &mut wgpu_times)] {
                attachments.restore_backdrop(&gpu);
                flowmat.transition_textures(TextureUses::RESOURCE)?;
                let start = Instant::now();
                if name == "flowmat" {
                    flowmat.draw_water(camera, time)?;
                } else {
                    conventional.draw_water(camera, time)?;
                }
                if frame_index > 0 {
                    times.push(start.elapsed().as_secs_f64() * 1e3);
                    save_image(format!("{}.{name}.{frame_index:04}.png", camera.name))?;
                }
            }
        }
        let gains =
            Vec::from_iter(wgpu_times.iter().zip(&flowmat_times).map(|(wgpu, flowmat)| wgpu / flowmat));
        let min_gain = gains.iter().copied().fold(f64::INFINITY, f64::min);
        let max_gain = gains.iter().copied().fold(0.0, f64::max);
        println!(
            "{:10} flowmat {:8.2} ms  wgpu {:8.2} ms  gain {:.2} ({min_gain:.2} to {max_gain:.2})",
            camera.name,
            median(flowmat_times),
            median(wgpu_times),
            median(gains),
        );
    }
    Ok(())
}
