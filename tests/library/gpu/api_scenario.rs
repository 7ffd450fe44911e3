//! One script through every feature of the renderer, for tests that run it with injected faults or minimum limits.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;
use std::mem::offset_of;

use ash::vk::{self, Format, ImageUsageFlags as Usage};
use flowmat::material::{
    Blend, Codec, Crossfade, Environment, Filter, Flow, Material, ObjectEffects, Pixels, PointLight, Quality,
    River, Sampling, Slot, Texels, Texture, Water, Wrap,
};
use flowmat::mesh::{Mesh, Primitive, Vertex};
use flowmat::renderer::*;
use flowmat::{Error, Renderer, Result};
use glam::{DVec4, Mat4, UVec2, Vec2, Vec3, Vec4, vec3};

use super::host::{Canvas, GBuffer, GBufferDesc, Host, Image};
use super::shim::{DeviceProfile, Faults, Shim};
use crate::support::test_image::TestImage;

const SMALL: (usize, usize) = (128, 96);
/// A tile pays at this size on any device.
pub const LARGE: (usize, usize) = (1536, 1152);
const OUTPUT: (usize, usize) = (32, 32);

/// Host-owned resources that the renderer borrows.
pub struct HostResources {
    pub small: Canvas,
    pub large: Canvas,
    /// Four attachments and two views.
    pub stereo: GBuffer,
    /// Of `stereo`. Vulkan 1.0 has no multiview, so there it is 0.
    pub view_mask: u32,
    pub texture: HostTexture,
    /// A quad in the layout of the renderer's own meshes, so that it takes no more pipelines.
    pub mesh: HostMesh,
    pub backdrop: Backdrop,
    pub cube: vk::ImageView,
    pub outputs: [(Image, Method); 2],
}

impl HostResources {
    pub fn new(shim: &mut Shim, small: (usize, usize)) -> Self {
        let view_mask = if shim.profile == DeviceProfile::Vulkan10Instance { 0 } else { 0b11 };
        let host = &mut shim.host;
        let quad = Mesh::from(Primitive::Quad);
        let corners =
            Vec::from_iter(quad.triangles().as_flattened().iter().map(|&at| quad.vertices()[at as usize]));
        let (buffer, _) = host.buffer(bytemuck::cast_slice(&corners), vk::BufferUsageFlags::VERTEX_BUFFER);
        let stride = size_of::<Vertex>() as u32;
        let attribute = |offset: usize, format| Attribute { buffer, offset: offset as u64, stride, format };
        let texture = host.upload(&TestImage::white_noise(1, 4), Format::R8G8B8A8_UNORM);
        // Its red serves as the depth.
        let bed = TestImage::from_fn(small.0, small.1, |uv| DVec4::new(0.55, uv.x, uv.y, 1.0));
        let bed = host.upload(&bed, Format::R8G8B8A8_UNORM).view;
        let [small, large] = [small, LARGE].map(|size| host.create_canvas(size, Format::R8G8B8A8_SRGB));
        Self {
            small,
            large,
            stereo: host.create_gbuffer(GBufferDesc { view_mask, ..GBufferDesc::new(32, 4) }),
            view_mask,
            texture: HostTexture::new(texture.view, texture.format),
            mesh: HostMesh {
                positions: attribute(offset_of!(Vertex, position), Format::R32G32B32_SFLOAT),
                uvs: attribute(offset_of!(Vertex, uv), Format::R32G32_SFLOAT),
                normals: Some(attribute(offset_of!(Vertex, normal), Format::R32G32B32_SFLOAT)),
                count: 6,
                ..HostMesh::default()
            },
            backdrop: Backdrop::new(bed, bed),
            cube: host.create_cube([Vec3::ONE; 6]),
            outputs: [
                (
                    host.create_image(OUTPUT, 3, Format::R8G8B8A8_UNORM, Usage::COLOR_ATTACHMENT),
                    Method::Fragment,
                ),
                (host.create_image(OUTPUT, 3, Format::R16G16B16A16_SFLOAT, Usage::STORAGE), Method::Compute),
            ],
        }
    }

    pub fn output(&self, index: usize) -> OutputDesc<'static> {
        let (image, method) = self.outputs[index];
        let desc = OutputDesc::new(image.image, image.format, image.extent, Encoding::Linear);
        OutputDesc { method, mip_levels: 3, ..desc }
    }
}

/// An image in 8 bits, 16 bits and floats, and blocks of the same size with two levels.
pub fn encode_in_every_precision(image: &TestImage) -> [Pixels; 4] {
    let (size, texels) = (UVec2::new(image.width as u32, image.height as u32), image.texels.iter());
    let (codec, levels) = (Codec::Bc1Opaque, size.max_element().min(2));
    // Two colours, and each texel is one of them.
    let block = [0x1f, 0x80, 0xe0, 0x43, 0x05, 0x05, 0x50, 0x50];
    let bytes = (0..levels).map(|level| codec.level_bytes(size, level)).sum::<usize>();
    [
        image.to_pixels().texels().clone(),
        Texels::U16(texels.clone().map(|texel| (*texel * 65535.0).as_u16vec4().to_array()).collect()),
        Texels::F32(texels.map(|texel| texel.as_vec4().to_array()).collect()),
        Texels::Blocks { codec, levels, bytes: block.repeat(bytes / block.len()) },
    ]
    .map(|texels| Pixels::new(size.x, size.y, texels).unwrap())
}

#[derive(Clone, Copy, PartialEq)]
pub enum FaultMode {
    /// The scenario ends at the first fault, if one is armed.
    StopAtFirst,
    /// Each Vulkan call fails in turn, and the renderer is asked again.
    FailEach,
}

impl FaultMode {
    #[track_caller]
    fn run_call<T>(self, call: impl FnMut() -> Result<T>) -> Result<T> {
        if self == Self::FailEach { Ok(Faults::fail_each(call)) } else { Faults::watch(call) }
    }
}

/// The results of one run.
#[derive(Default)]
pub struct ScenarioOutput {
    pub images: Vec<TestImage>,
    /// How the tile was written, if there was one.
    pub tile: Option<Usage>,
}

pub struct ApiScenario<'a> {
    renderer: Renderer,
    host: &'a mut Host,
    resources: &'a HostResources,
    fault_mode: FaultMode,
    output: ScenarioOutput,
    cells: u32,
}

/// Calls a method of the scenario's renderer under its `FaultMode`.
macro_rules! step {
    ($scenario:ident.$($call:tt)+) => {
        $scenario.fault_mode.run_call(|| $scenario.renderer.$($call)+)?
    };
}

impl ApiScenario<'_> {
    pub fn create_resources(shim: &mut Shim) -> HostResources {
        HostResources::new(shim, SMALL)
    }

    pub fn run(shim: &mut Shim, resources: &HostResources, fault_mode: FaultMode) -> Result<ScenarioOutput> {
        let renderer = fault_mode.run_call(|| shim.renderer())?;
        let mut scenario = ApiScenario {
            renderer,
            host: &mut shim.host,
            resources,
            fault_mode,
            output: ScenarioOutput::default(),
            cells: 0,
        };
        let result = scenario.run_steps();
        scenario.host.wait_idle();
        result.map(|()| scenario.output)
    }

    fn run_steps(&mut self) -> Result<()> {
        let (resources, waves) = (self.resources, |seed| TestImage::waves(seed, 0.4));
        let target = unsafe { step!(self.add_target(resources.small.target())) };
        let quad = step!(self.add_mesh("quad", &Primitive::Quad.into()));
        let host_quad = unsafe { step!(self.add_host_mesh(&resources.mesh)) };
        let host_texture = unsafe { step!(self.add_host_texture(&resources.texture)) };
        let mut textures = vec![];
        let small = TestImage::from_fn(8, 8, |uv| uv.extend(0.5).extend(1.0)).quantize();
        for (pixels, &wrap) in encode_in_every_precision(&small).iter().zip(Wrap::ALL.iter().cycle()) {
            let sampling = Sampling { wrap: [wrap; 2], filter: Filter::Linear };
            let texture =
                step!(self.add_texture(&TextureDesc { sampling, ..TextureDesc::color("plain", pixels) }));
            self.add_grid_object(quad, Texture {}.into(), &[(Slot::Main, texture)])?;
            textures.push(texture);
        }
        let [colors, map] = [waves(1), waves(2)].map(|image| image.to_pixels());
        let colors = step!(self.add_texture(&TextureDesc::color("colors", &colors)));
        let map = step!(self.add_texture(&TextureDesc::data("map", &map)));
        let flowing = [(Slot::Main, colors), (Slot::Flow, map)];
        let (flow, _) = self.add_grid_object(host_quad, Flow::default().into(), &flowing)?;
        self.add_grid_object(quad, Water::default().into(), &[(Slot::Main, colors), (Slot::Noise, map)])?;
        step!(self.compile(target));
        let view = resources.small.create_view(target);
        self.frame(resources.small, view, &[])?;

        // These are left for `prepare` to compile.
        let mut steady = Material::from(Flow { crossfade: Crossfade::Steady, ..Flow::default() });
        steady.surface.blend = Blend::Alpha;
        self.add_grid_object(quad, steady, &[(Slot::Main, host_texture), (Slot::Flow, map)])?;
        let river = River { clarity: 2.0, ..River::default() }.into();
        let [normal, foam, main] = [Slot::Normal, Slot::Foam, Slot::Main].map(|slot| (slot, textures[0]));
        let (river, _) = self.add_grid_object(quad, river, &[(Slot::Flow, map), normal, foam, main])?;
        unsafe { step!(self.set_backdrop(target, Some(resources.backdrop))) };
        self.frame(resources.small, view, &[])?;

        self.copy_backdrop(view)?;
        self.light_target(view, river, textures[0])?;

        for (&texture, pixels) in
            textures.iter().zip(&encode_in_every_precision(&TestImage::white_noise(3, 4))[..3])
        {
            step!(self.update_texture(texture, [2, 1], pixels));
        }
        step!(self.touch_texture(host_texture));
        step!(self.request_steady_table(colors));
        let colored_quad = Mesh::from(Primitive::Quad).with_colors(vec![Vec4::ONE; 4])?;
        step!(self.update_mesh(quad, &colored_quad));
        step!(self.set_texture(river, Slot::Foam, Some(textures[1])));
        step!(self.request_packed_texture(river));
        step!(self.set_material(flow, Flow { strength: 0.3, ..Flow::default() }));
        let filler_groups = self.add_filler_groups(quad, colors)?;
        let mut fills = vec![];
        for index in 0..resources.outputs.len() {
            fills.push((unsafe { step!(self.add_output(&resources.output(index))) }, flow));
        }
        step!(self.compile_fill(fills[0].0, flow));
        self.frame(resources.small, view, &fills)?;
        self.output.images.extend(resources.outputs.map(|(image, _)| self.host.read(image, 1)));

        for (material, objects) in filler_groups {
            objects.into_iter().try_for_each(|object| self.renderer.remove_object(object))?;
            step!(self.remove_material(material));
        }
        fills.iter().try_for_each(|fill| self.renderer.remove_output(fill.0))?;
        self.frame(resources.small, view, &[])?;

        self.run_deferred_steps(quad, colors, map)?;

        let mut ground = Material::from(Flow::default());
        ground.surface.tiling = Vec2::new(17.0, 13.0);
        let (_, object) = self.add_grid_object(quad, ground, &flowing)?;
        let aside = Mat4::from_translation(Vec3::X * 5.0);
        step!(self.set_transform(object, aside));
        // The renderer absorbs a fault in the creation of a tile; shading_cache.rs tests that.
        let fault_mode = std::mem::replace(&mut self.fault_mode, FaultMode::StopAtFirst);
        let large_view = View { view: aside.inverse(), ..resources.large.create_view(target) };
        Faults::suspend(|| self.frame(resources.large, large_view, &[]))?;
        self.fault_mode = fault_mode;
        self.output.tile = Shim::get_tile_usage();
        assert!(step!(self.take_steady_table(colors)).is_some());
        assert!(step!(self.take_packed_texture(river)).is_some());
        step!(self.remove_target(target));
        Ok(())
    }

    /// Copies what the last frame left on the canvas, and then restores the host's backdrop.
    fn copy_backdrop(&mut self, view: View) -> Result<()> {
        let canvas = self.resources.small;
        unsafe { step!(self.set_backdrop_source(view.target, Some(canvas.backdrop_source()))) };
        self.host.frame(2.0, |device, commands, frame| unsafe {
            step!(self.prepare(commands, frame, &[view]));
            step!(self.copy_backdrop(commands, view.target));
            canvas.pass(device, commands, || self.renderer.draw(commands, view.target, Queues::All))
        })?;
        self.output.images.push(self.host.read(canvas.color, 0));
        unsafe { step!(self.set_backdrop(view.target, Some(self.resources.backdrop))) };
        Ok(())
    }

    /// Draws with every input of light and every stage of a refractive surface, and then removes the inputs.
    fn light_target(&mut self, view: View, river: MaterialId, map: TextureId) -> Result<()> {
        let target = view.target;
        let image = self.resources.backdrop.color;
        let light = PointLight { position: Vec3::Z, color: Vec3::X, intensity: 1.0, range: 5.0 };
        let reflection = PlanarReflection { view: image, clip_from_world: Mat4::IDENTITY, plane: Vec4::Z };
        let plain_river = self.renderer.material(river)?;
        let mut double_sided_river = plain_river;
        double_sided_river.surface.double_sided = true;
        step!(self.set_material(river, double_sided_river));
        step!(self.set_environment(target, &Environment { sun_intensity: 2.0, ..Environment::default() }));
        step!(self.set_point_lights(target, &[light]));
        step!(self.set_quality(target, Quality::Medium));
        unsafe {
            step!(self.set_environment_map(target, Some(EnvironmentMap::Cube(self.resources.cube))));
            step!(self.set_environment_map(target, Some(EnvironmentMap::Equirectangular(map))));
            step!(
                self.set_sun_shadow(target, Some(SunShadow::from_map(image, Mat4::IDENTITY, Depth::Normal)))
            );
            step!(self.set_planar_reflection(target, Some(reflection)));
        }
        step!(self.touch_environment_map(target));
        self.frame(self.resources.small, view, &[])?;

        step!(self.set_material(river, plain_river));
        step!(self.set_point_lights(target, &[]));
        step!(self.set_quality(target, Quality::High));
        unsafe {
            step!(self.set_environment_map(target, None));
            step!(self.set_sun_shadow(target, None));
            step!(self.set_planar_reflection(target, None));
        }
        Ok(())
    }

    /// Draws an object with effects into a stereo G-buffer, far from the other objects.
    fn run_deferred_steps(&mut self, quad: MeshId, texture: TextureId, noise: TextureId) -> Result<()> {
        let stereo = &self.resources.stereo;
        let attachments = Attachments {
            color: None,
            albedo: Some(0),
            normal: Some(1),
            roughness: Some(1),
            emission: Some(2),
            motion: Some(3),
        };
        let options =
            TargetOptions { attachments, view_mask: self.resources.view_mask, ..TargetOptions::default() };
        let target = unsafe { step!(self.add_target_with_options(stereo.describe_target(), options)) };
        let transform = Mat4::from_translation(Vec3::Y * 50.0);
        let slots = [(Slot::Main, texture), (Slot::Mask, texture), (Slot::DissolveNoise, noise)];
        let material = step!(self.add_material("effects", Texture {}, &slots));
        let object = step!(self.add_object(quad, material, transform));
        step!(self.set_object_effects(object, ObjectEffects { dissolve: 0.1, ..ObjectEffects::default() }));
        step!(self.reset_object_motion(object));
        step!(self.reset_motion(target));
        step!(self.set_jitter(target, Vec2::splat(0.25)));
        let flat_view = self.resources.small.create_view(target);
        let view = View::new(target, transform.inverse(), flat_view.projection, stereo.depth.extent);
        if self.resources.view_mask != 0 {
            step!(self.set_eyes(target, &[Eye { view: view.view, projection: view.projection }; 2]));
        }
        let fault_mode = self.fault_mode;
        let renderer = &mut self.renderer;
        self.host.frame(2.0, |device, commands, frame| unsafe {
            fault_mode.run_call(|| renderer.prepare(commands, frame, &[view]))?;
            stereo.record_pass(device, commands, || renderer.draw(commands, target, Queues::All))
        })?;
        self.output.images.push(self.host.read(stereo.colors[2], 0));
        self.renderer.remove_object(object)?;
        step!(self.remove_target(target));
        Ok(())
    }

    /// Shows a material in the next cell of a grid.
    fn add_grid_object(
        &mut self,
        mesh: MeshId,
        material: Material,
        textures: &[(Slot, TextureId)],
    ) -> Result<(MaterialId, ObjectId)> {
        let position = (vec3((self.cells % 3) as f32, (self.cells / 3) as f32, 1.0) - 1.0) / 3.0;
        let transform = Mat4::from_translation(position) * Mat4::from_scale(Vec3::splat(1.0 / 3.0));
        self.cells += 1;
        let material = step!(self.add_material("exhibit", material, textures));
        Ok((material, step!(self.add_object(mesh, material, transform))))
    }

    /// Enough to outgrow the first descriptor pool, and the first buffers of objects and of staging.
    fn add_filler_groups(
        &mut self,
        mesh: MeshId,
        texture: TextureId,
    ) -> Result<Vec<(MaterialId, Vec<ObjectId>)>> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut position =
            || vec3(random.f32() / 3.0 + 1.0 / 6.0, random.f32() / 3.0 + 1.0 / 6.0, random.f32());
        let group = |_| {
            let material = step!(self.add_material("filler_groups", Texture {}, &[(Slot::Main, texture)]));
            let add_small_object = |_| {
                let transform = Mat4::from_translation(position()) * Mat4::from_scale(Vec3::splat(0.004));
                self.renderer.add_object(mesh, material, transform)
            };
            Ok((material, (0..200).map(add_small_object).collect::<Result<_>>()?))
        };
        (0..33).map(group).collect()
    }

    fn frame(&mut self, canvas: Canvas, view: View, fills: &[(OutputId, MaterialId)]) -> Result<()> {
        let (renderer, fault_mode) = (&mut self.renderer, self.fault_mode);
        self.host.frame(2.0, |device, commands, frame| unsafe {
            fault_mode.run_call(|| {
                renderer.prepare(commands, frame, &[view]).inspect_err(|_| {
                    // What it half prepared must not be used.
                    assert_matches!(
                        renderer.draw(commands, view.target, Queues::All),
                        Err(Error::Invalid(_))
                    );
                    assert_matches!(renderer.fill(commands, fills), Err(Error::Invalid(_)));
                    assert!(fills.iter().all(|fill| renderer.shader_inputs(fill.1).is_err()));
                })
            })?;
            fault_mode.run_call(|| renderer.fill(commands, fills))?;
            canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All))
        })?;
        let image = self.host.read(canvas.color, 0);
        self.output.images.push(image.downsample(image.width / SMALL.0));
        Ok(())
    }
}
