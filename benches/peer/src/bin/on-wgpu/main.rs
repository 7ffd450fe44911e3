//! The scenes on wgpu, as someone would write them who pastes the two shaders into it.

mod fill;
mod gpu;
mod materials;
mod surfaces;
mod textures;

use std::time::Instant;

use anyhow::Result;
use glam::UVec2;
use image::RgbaImage;
use peer::run::{Mode, Program};
use peer::scene::{Image, Scene};
use wgpu::{ShaderStages, TextureView};

use fill::Fill;
use gpu::Gpu;
use materials::Materials;
use surfaces::Surfaces;

fn main() -> Result<()> {
    peer::run::main::<Gpu>()
}

pub(crate) enum Work {
    Draw(Surfaces),
    Fill(Fill),
}

impl Program for Gpu {
    type Textures = Vec<TextureView>;
    type Stage = (Materials, Work);
    const MODES: &[Mode] = &[Mode::Instanced, Mode::PerObject, Mode::Fragment, Mode::Compute, Mode::Bare];

    fn open(name: &str) -> Result<Self> {
        Self::new(name)
    }

    fn device_name(&self) -> &str {
        &self.name
    }

    fn empty_frame(&self) -> Result<()> {
        self.submit(|_| ());
        self.wait()
    }

    fn upload(&self, images: &[Image]) -> Result<Self::Textures> {
        textures::upload(self, images)
    }

    fn finish_upload(&self, _: &mut Self::Textures) -> Result<()> {
        self.wait()
    }

    fn stage(&self, textures: Self::Textures, scene: &Scene, mode: Mode, size: UVec2) -> Result<Self::Stage> {
        let stages =
            if mode == Mode::Compute { ShaderStages::COMPUTE } else { ShaderStages::VERTEX_FRAGMENT };
        let materials = Materials::new(self, &textures, scene, stages);
        let work = match mode {
            Mode::Fragment => Work::Fill(Fill::fragment(self, &materials)),
            Mode::Compute => Work::Fill(Fill::compute(self, &materials)),
            _ => Work::Draw(Surfaces::new(self, &materials, scene, size, mode == Mode::Instanced)),
        };
        Ok((materials, work))
    }

    fn frame(&self, (materials, work): &mut Self::Stage, scene: &Scene, time: f64) -> Result<Instant> {
        materials.set_time(self, time);
        let recorded = self.submit(|encoder| match work {
            Work::Draw(surfaces) => {
                surfaces.update(self, scene, time);
                surfaces.record(encoder, materials);
            }
            Work::Fill(fill) => fill.record(encoder, materials),
        });
        self.wait()?;
        Ok(recorded)
    }

    fn read(&self, (_, work): &Self::Stage) -> Result<Vec<RgbaImage>> {
        let views = match work {
            Work::Draw(surfaces) => std::slice::from_ref(&surfaces.color),
            Work::Fill(fill) => &fill.outputs,
        };
        views.iter().map(|view| self.read(view.texture())).collect()
    }
}
