//! The scenes through flowmat's public API, in a minimal Vulkan host.

mod gpu;
mod images;

use std::time::Instant;

use anyhow::Result;
use flowmat::ash::vk::{self, ImageUsageFlags as U};
use flowmat::material::{Blend, Flow, Material, Slot, Texture, Water};
use flowmat::renderer::{
    Encoding, Features, Frame, MaterialId, Method, ObjectId, OutputDesc, OutputId, Pass, Queues, Renderer,
    RendererDesc, TargetDesc, TextureDesc, TextureId, View,
};
use glam::{Mat4, UVec2, Vec2, vec3};
use image::RgbaImage;
use peer::run::{Mode, Program, anisotropy};
use peer::scene::{self, Kind, OUTPUT_SIDE, Scene};

use gpu::Gpu;
use images::{Canvas, Image};

fn main() -> Result<()> {
    peer::run::main::<Gpu>()
}

pub(crate) struct Host {
    renderer: Renderer,
    textures: Vec<TextureId>,
    frames: u64,
}

pub(crate) enum Work {
    Draw { canvas: Canvas, view: Box<View>, movers: Vec<ObjectId> },
    Fill { images: Vec<Image>, pairs: Vec<(OutputId, MaterialId)> },
}

impl Program for Gpu {
    type Textures = Host;
    type Stage = (Host, Work);
    const MODES: &[Mode] =
        &[Mode::Instanced, Mode::Fragment, Mode::Compute, Mode::OneFetch, Mode::OneMaterial, Mode::Bare];

    fn open(name: &str) -> Result<Self> {
        Self::new(name)
    }

    fn device_name(&self) -> &str {
        &self.name
    }

    fn empty_frame(&self) -> Result<()> {
        self.submit(|_| Ok(())).map(drop)
    }

    fn upload(&self, images: &[scene::Image]) -> Result<Host> {
        let features = Features { anisotropy: anisotropy(&self.name).into(), ..Features::default() };
        let desc =
            RendererDesc { features, ..RendererDesc::new(&self.instance, self.physical, &self.device) };
        // SAFETY: the device has the features and outlives the renderer, and every frame is waited for.
        let mut renderer = unsafe { Renderer::new(&desc) }?;
        let add = |image: &scene::Image| {
            renderer
                .add_texture(&TextureDesc { srgb: image.srgb, ..TextureDesc::data("texture", &image.pixels) })
        };
        let textures = images.iter().map(add).collect::<Result<_, _>>()?;
        Ok(Host { renderer, textures, frames: 0 })
    }

    fn finish_upload(&self, host: &mut Host) -> Result<()> {
        self.submit(|commands| host.prepare(commands, 0.0, &[])).map(drop)
    }

    fn stage(&self, mut host: Host, scene: &Scene, mode: Mode, size: UVec2) -> Result<Self::Stage> {
        let add = |material| host.add_material(material, mode == Mode::OneFetch);
        let mut materials: Vec<_> = scene.materials.iter().map(add).collect::<Result<_>>()?;
        if mode == Mode::OneMaterial {
            materials = vec![materials[0]; materials.len()];
        }
        let work = match mode {
            Mode::Fragment => host.fill(self, &materials, Method::Fragment),
            Mode::Compute => host.fill(self, &materials, Method::Compute),
            _ => host.draw(self, &materials, scene, vk::Extent2D { width: size.x, height: size.y }),
        }?;
        Ok((host, work))
    }

    fn frame(&self, (host, work): &mut Self::Stage, scene: &Scene, time: f64) -> Result<Instant> {
        self.submit(|commands| match work {
            Work::Draw { canvas, view, movers } => {
                for (&object, transform) in movers.iter().zip(scene.movers_at(time)) {
                    host.renderer.set_transform(object, transform)?;
                }
                host.prepare(commands, time, &[**view])?;
                canvas.pass(self, commands, || {
                    for queues in [Queues::Opaque, Queues::Transparent] {
                        // SAFETY: inside the target's pass, in the frame just prepared.
                        unsafe { host.renderer.draw(commands, view.target, queues) }?;
                    }
                    Ok(())
                })
            }
            Work::Fill { pairs, .. } => {
                host.prepare(commands, time, &[])?;
                // SAFETY: outside any pass, in the frame just prepared.
                unsafe { host.renderer.fill(commands, pairs) }?;
                Ok(())
            }
        })
    }

    fn read(&self, (_, work): &Self::Stage) -> Result<Vec<RgbaImage>> {
        match work {
            Work::Draw { canvas, .. } => Ok(vec![canvas.read(self)?]),
            Work::Fill { images, .. } => images
                .iter()
                .map(|image| image.read(self, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL))
                .collect(),
        }
    }
}

impl Host {
    fn prepare(&mut self, commands: vk::CommandBuffer, time: f64, views: &[View]) -> Result<()> {
        let frame = Frame { number: self.frames, completed: self.frames.checked_sub(1), time };
        self.frames += 1;
        // SAFETY: no pass has begun, the frame before has finished, and this one will be submitted.
        unsafe { self.renderer.prepare(commands, frame, views) }?;
        Ok(())
    }

    fn add_material(&mut self, desc: &scene::Material, one_fetch: bool) -> Result<MaterialId> {
        let (speed, reach) = (desc.speed.into(), desc.reach);
        let (mut material, slot, main_tiling): (Material, _, _) = match desc.kind {
            Kind::Flow { main_tiling } => (
                Flow { speed, strength: reach, main_tiling, ..Flow::default() }.into(),
                Slot::Flow,
                main_tiling,
            ),
            Kind::Water { tint } => {
                let water = Water { tint, noise_speed: speed, force: Vec2::splat(reach), ..Water::default() };
                (water.into(), Slot::Noise, Vec2::ONE)
            }
        };
        (material.surface.tiling, material.surface.offset) = (Vec2::splat(desc.tiling), desc.offset);
        if desc.is_alpha_blended {
            material.surface.blend = Blend::Alpha;
        }
        let mut textures = vec![(Slot::Main, self.textures[desc.main])];
        if one_fetch {
            material.kind = flowmat::material::Kind::Texture(Texture {});
            material.surface.tiling *= main_tiling;
        } else {
            textures.push((slot, self.textures[desc.map]));
        }
        Ok(self.renderer.add_material("material", material, &textures)?)
    }

    fn draw(
        &mut self,
        gpu: &Gpu,
        materials: &[MaterialId],
        scene: &Scene,
        size: vk::Extent2D,
    ) -> Result<Work> {
        let (renderer, canvas) = (&mut self.renderer, Canvas::new(gpu, size)?);
        let pass = Pass::Subpass { render_pass: canvas.render_pass, subpass: 0, color_attachments: 1 };
        // SAFETY: this describes the canvas's pass.
        let target = unsafe { renderer.add_target(TargetDesc::new(pass, Encoding::Srgb)) }?;
        let mesh = renderer.add_mesh("mesh", &scene.mesh)?;
        let add =
            |object: &scene::Object| renderer.add_object(mesh, materials[object.material], object.transform);
        let movers =
            scene.objects.iter().map(add).collect::<Result<Vec<_>, _>>()?.split_off(scene.first_mover);
        let y_down = Mat4::from_scale(vec3(1.0, -1.0, 1.0));
        let view = Box::new(View::new(target, scene.view, y_down * scene.projection, size));
        Ok(Work::Draw { canvas, view, movers })
    }

    fn fill(&mut self, gpu: &Gpu, materials: &[MaterialId], method: Method) -> Result<Work> {
        let (format, usage, encoding) = match method {
            Method::Fragment => (images::COLOR, U::COLOR_ATTACHMENT, Encoding::Srgb),
            Method::Compute => (vk::Format::R8G8B8A8_UNORM, U::STORAGE, Encoding::Encoded),
        };
        let size = vk::Extent2D { width: OUTPUT_SIDE, height: OUTPUT_SIDE };
        let (mut images, mut pairs) = (vec![], vec![]);
        for &material in materials {
            let image = Image::new(gpu, size, format, usage | U::SAMPLED | U::TRANSFER_SRC)?;
            let desc =
                OutputDesc { method, mip_levels: 1, ..OutputDesc::new(image.handle, format, size, encoding) };
            // SAFETY: this describes the image, which lives as long as the device.
            pairs.push((unsafe { self.renderer.add_output(&desc) }?, material));
            images.push(image);
        }
        Ok(Work::Fill { images, pairs })
    }
}
