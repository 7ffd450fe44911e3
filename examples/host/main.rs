//! An engine that embeds flowmat. All that flowmat asks of it is in `run`; `engine/` is plain Vulkan.
//!
//!     cargo run --example host --no-default-features -- --validate -o host.png

mod engine;
mod options;

use std::process::ExitCode;

use clap::Parser;
use flowmat::glam::{Mat4, camera::rh::proj::vulkan::orthographic, vec3};
use flowmat::material::{Flow, Pixels, Sampling, Slot, Water};
use flowmat::mesh::Primitive;
use flowmat::renderer::{
    Encoding, Frame, HostTexture, Pass, Queues, Renderer, RendererDesc, TargetDesc, TextureDesc, View,
};

use engine::{Engine, FRAMES_IN_FLIGHT, Result, SAMPLES, SIZE, Texture};
use options::{Options, load};

fn run(options: &Options) -> Result<()> {
    let (colors, flow_map) = (load(&options.colors)?, load(&options.flow_map)?);
    let engine = Engine::new(&options.device, options.validate, &colors, &flow_map)?;
    let (gpu, camera) = (&engine.gpu, orthographic(-0.5, 0.5, -0.5, 0.5, -1.0, 1.0));

    // SAFETY: the engine outlives the renderer, and `Engine::render` returns with the GPU idle.
    let mut flowmat = unsafe { Renderer::new(&RendererDesc::new(&gpu.instance, gpu.physical, &gpu.device)) }?;
    let pass = Pass::Subpass { render_pass: engine.canvas.render_pass, subpass: 0, color_attachments: 1 };
    let desc = TargetDesc { samples: SAMPLES, ..TargetDesc::new(pass, Encoding::Srgb) };
    // SAFETY: this describes the engine's pass.
    let target = unsafe { flowmat.add_target(desc) }?;

    // Textures are the engine's own images, or pixels for flowmat to upload.
    let mut lend = |Texture { view, format }| {
        // SAFETY: the engine keeps its textures ready for sampling as long as it lives.
        unsafe { flowmat.add_host_texture(&HostTexture { view, format, sampling: Sampling::default() }) }
    };
    let (colors, flow_map, noise) = (lend(engine.colors)?, lend(engine.flow_map)?, load(&options.noise)?);
    let noise = Pixels::rgba8(noise.width(), noise.height(), &noise)?;
    let noise = flowmat.add_texture(&TextureDesc::data("noise", &noise))?;

    let river = Flow { speed: 0.4, strength: 0.2, ..Flow::default() };
    let river = flowmat.add_material("river", river, &[(Slot::Main, colors), (Slot::Flow, flow_map)])?;
    let glow = Water { noise_speed: 0.3, ..Water::default() };
    let glow = flowmat.add_material("glow", glow, &[(Slot::Main, colors), (Slot::Noise, noise)])?;
    let quad = flowmat.add_mesh("quad", &Primitive::Quad.into())?;
    flowmat.add_object(quad, river, Mat4::IDENTITY)?;
    flowmat.add_object(quad, glow, Mat4::from_translation(vec3(0.0, -0.5, 0.2)))?;

    let picture = engine.render(options.frames, |commands, number| {
        let time = number as f64 / 60.0;
        let frame = Frame { number, completed: number.checked_sub(FRAMES_IN_FLIGHT), time };
        // SAFETY: no pass has begun, the engine has waited for the completed frame, and it submits this one.
        unsafe { flowmat.prepare(commands, frame, &[View::new(target, Mat4::IDENTITY, camera, SIZE)]) }?;
        engine.canvas.pass(gpu, commands, || {
            // SAFETY: inside the target's pass, in the frame just prepared.
            unsafe { flowmat.draw(commands, target, Queues::Opaque) }?;
            // The engine's own shader includes flowmat's GLSL, and keeps time with the river.
            engine.props.draw(gpu, commands, camera, bytemuck::cast(flowmat.phases(river, time)?));
            // SAFETY: as for the opaque draws.
            unsafe { flowmat.draw(commands, target, Queues::Transparent) }?;
            Ok(())
        })
    })?;
    picture.save(&options.output).map_err(|error| format!("{}: {error}", options.output.display()).into())
}

fn main() -> ExitCode {
    match run(&Options::parse()).and_then(|()| engine::validation_verdict()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("host: {error}");
            ExitCode::FAILURE
        }
    }
}
