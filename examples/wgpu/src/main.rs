//! Draws flowmat inside a wgpu frame: after a slab of wgpu's that hides it, and before a bar that wgpu draws over it.
//!
//!     cargo run --manifest-path examples/wgpu/Cargo.toml -- assets/noise.png assets/swirl.png wgpu.png
//!
//! `WGPU_ADAPTER_NAME` selects the device.

mod engine;
mod interop;

use std::collections::VecDeque;

use anyhow::{Context, Result, bail};
use flowmat::ash::vk;
use flowmat::glam::Mat4;
use flowmat::glam::camera::rh::proj::vulkan::orthographic;
use flowmat::material::{Flow, Pixels, Slot};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Frame, HostTexture, TextureDesc, View};

use engine::{Engine, SIDE};
use interop::{FlowmatPass, get_raw_view};

const FRAME_COUNT: u64 = 31;
const FRAMES_IN_FLIGHT: usize = 2;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [colors_path, flow_map_path, output_path] = &arguments[..] else {
        bail!("expected three paths: COLORS.png FLOW_MAP.png OUTPUT.png");
    };
    let engine = Engine::new()?;
    let colors = engine.upload_texture(&image::open(colors_path)?.into_rgba8());
    let flow_map = image::open(flow_map_path)?.into_rgba8();
    let flow_map = Pixels::rgba8(flow_map.width(), flow_map.height(), &flow_map)?;

    let mut pass = FlowmatPass::new(&engine.device, &engine.color, &engine.depth)?;
    let renderer = &mut pass.renderer;
    let host_texture = HostTexture::new(get_raw_view(&colors)?, vk::Format::R8G8B8A8_SRGB);
    // SAFETY: the view outlives the pass, and each frame lists it among the sampled ones.
    let main_texture = unsafe { renderer.add_host_texture(&host_texture) }?;
    let flow_texture = renderer.add_texture(&TextureDesc::data("flow map", &flow_map))?;
    let flow = Flow { speed: 0.4, strength: 0.2, ..Flow::default() };
    let material =
        renderer.add_material("river", flow, &[(Slot::Main, main_texture), (Slot::Flow, flow_texture)])?;
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into())?;
    renderer.add_object(quad, material, Mat4::IDENTITY)?;
    let projection = orthographic(-0.5, 0.5, -0.5, 0.5, -1.0, 1.0);
    let view = View::new(pass.target, Mat4::IDENTITY, projection, vk::Extent2D { width: SIDE, height: SIDE });

    let mut submissions = VecDeque::new();
    for number in 0..FRAME_COUNT {
        if submissions.len() == FRAMES_IN_FLIGHT {
            engine
                .device
                .poll(wgpu::PollType::Wait { submission_index: submissions.pop_front(), timeout: None })?;
        }
        let completed = number.checked_sub(FRAMES_IN_FLIGHT as u64);
        let frame = Frame { number, completed, time: number as f64 / 60.0 };
        // SAFETY: the completed frame was waited for, and both command buffers are submitted below.
        let [transitions, flowmat_commands] = unsafe { pass.record(frame, view, &[&colors]) }?;
        let command_buffers = [engine.record_scene(), transitions, flowmat_commands, engine.record_overlay()];
        submissions.push_back(engine.queue.submit(command_buffers).context("the submission failed")?);
    }
    Ok(engine.read_image()?.save(output_path)?)
}
