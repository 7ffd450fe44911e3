//! Random calls, frame after frame, draw no validation message and keep memory flat.
//!
//! `FLOWMAT_SOAK_FRAMES` sets the minimum number of frames.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use fastrand::Rng;
use flowmat::material::{
    Blend, Crossfade, Filter, Flow, Material, ObjectEffects, Pixels, River, Sampling, Slot, Texture, Water,
    Wrap,
};
use flowmat::mesh::Primitive;
use flowmat::renderer::*;
use flowmat::{Error, Renderer, Result};
use glam::{Mat4, Quat, Vec2, Vec3, vec3};
use proptest::prelude::{Strategy, any, proptest};

use crate::gpu::api_scenario::{HostResources, encode_in_every_precision};
use crate::gpu::heap::LIVE_BYTES;
use crate::gpu::host::Host;
use crate::gpu::shim::{DeviceProfile, Faults, Shim};
use crate::support::property::create_config;
use crate::support::test_image::TestImage;

/// After so many frames everything is removed, and memory is measured.
const ROUND_FRAME_COUNT: u64 = 500;
/// The renderer frees idle staging memory within so many frames.
const SETTLING_FRAME_COUNT: u64 = 24;
/// The frames of a round that are large enough for tiles.
const LARGE_FRAMES: std::ops::Range<u64> = 300..303;

/// Textures, each with whether it is of the default format and sampling, and the materials that use them. A software
/// device compiles a shader for each combination of formats, so materials with several slots keep to one.
#[derive(Default)]
struct MaterialPool {
    textures: Vec<(TextureId, bool)>,
    materials: Vec<MaterialId>,
}

struct Soak<'a> {
    renderer: Renderer,
    device: ash::Device,
    resources: &'a HostResources,
    random: Rng,
    /// Plain materials, then steady ones and rivers. Those cost far more to change, so they seldom do.
    pools: [MaterialPool; 2],
    meshes: Vec<MeshId>,
    objects: Vec<ObjectId>,
    views: Vec<View>,
    outputs: [Option<OutputId>; 2],
    /// This frame is drawn on the large canvas, which the backdrop is too small for.
    large: bool,
    tiled_frames: u64,
    /// The small canvas has been drawn, so its attachments are in the layout of a backdrop source.
    has_canvas_contents: bool,
}

/// Any of the items, or else a null id, which the renderer must refuse.
fn choose_item<T: Copy + Default>(random: &mut Rng, items: &[T]) -> T {
    random.choice(items).copied().unwrap_or_default()
}

/// Removes any of the items, if the renderer agrees.
fn remove_random_item<T: Copy>(
    random: &mut Rng,
    items: &mut Vec<T>,
    remove: impl FnOnce(T) -> Result<()>,
) -> Result<()> {
    let Some(index) = random.choice(0..items.len()) else { return Ok(()) };
    remove(items[index])?;
    items.swap_remove(index);
    Ok(())
}

fn create_pixels([width, height]: [usize; 2], precision: usize) -> Pixels {
    let image = TestImage::from_fn(width, height, |uv| uv.extend(0.5).extend(0.8));
    encode_in_every_precision(&image)[precision].clone()
}

/// There are few pipeline states among them, since each takes a software device long to compile.
fn generate_material(random: &mut Rng, is_expensive: bool) -> Material {
    let flow = Flow { speed: random.f64() - 0.5, strength: random.f32(), ..Flow::default() };
    let (mut material, blend): (Material, _) = match (is_expensive, random.u8(..4)) {
        (true, 0 | 1) => (Flow { crossfade: Crossfade::Steady, ..flow }.into(), Blend::Alpha),
        (true, _) => (River { clarity: 2.0, detail: random.f32(), ..River::default() }.into(), Blend::Opaque),
        (false, 0) => (flow.into(), Blend::Opaque),
        (false, 1) => (Water { noise_speed: random.f64(), ..Water::default() }.into(), Blend::Additive),
        (false, _) => (Texture {}.into(), *random.choice(Blend::ALL).unwrap()),
    };
    material.surface.double_sided = material.kind != Texture {}.into();
    (material.surface.blend, material.surface.tiling) = (blend, Vec2::splat(random.f32() * 12.0));
    material.surface.queue = (random.u8(..4) == 0).then(|| random.i32(2999..=3001));
    material
}

fn generate_transform(random: &mut Rng) -> Mat4 {
    let mut vector = || vec3(random.f32(), random.f32(), random.f32()) - 0.5;
    Mat4::from_scale_rotation_translation(vector() * 3.0, Quat::from_scaled_axis(vector()), vector() * 3.0)
}

impl Soak<'_> {
    fn edit_pool(&mut self, is_expensive: bool) -> Result<()> {
        let Self { renderer, random, .. } = self;
        let MaterialPool { textures, materials } = &mut self.pools[usize::from(is_expensive)];
        let (texture, mut id) = (choose_item(random, textures).0, choose_item(random, materials));
        let has_default_format = is_expensive || random.bool();
        let precision = if has_default_format { 0 } else { random.usize(..4) };
        match random.u8(..9) {
            0 | 1 if textures.len() < 12 => {
                // A power of two would be another shader variant.
                let size = [(); 2].map(|()| if is_expensive { 3 } else { 3 * random.usize(1..8) });
                let unusual_sampling = Sampling { wrap: [Wrap::Clamp, Wrap::Mirror], filter: Filter::Point };
                let sampling =
                    if has_default_format || random.bool() { Sampling::default() } else { unusual_sampling };
                let (pixels, srgb) = (&create_pixels(size, precision), !has_default_format && random.bool());
                textures.push((
                    renderer.add_texture(&TextureDesc { name: "soak", pixels, srgb, sampling })?,
                    has_default_format,
                ));
            }
            2 if textures.len() < 4 && !is_expensive => {
                textures.push((unsafe { renderer.add_host_texture(&self.resources.texture) }?, true));
            }
            2 => renderer.touch_texture(texture)?,
            3 => {
                let part = create_pixels([random.usize(1..4), random.usize(1..4)], precision);
                renderer.update_texture(texture, [random.u32(..3), random.u32(..3)], &part)?
            }
            4 => remove_random_item(random, textures, |(texture, _)| renderer.remove_texture(texture))?,
            5 => remove_random_item(random, materials, |material| renderer.remove_material(material))?,
            6 if !is_expensive => renderer.set_texture(id, choose_item(random, Slot::ALL), None)?,
            _ if textures.iter().any(|texture| texture.1) => {
                let material = generate_material(random, is_expensive);
                if materials.len() < 12 && random.bool() {
                    id = renderer.add_material("soak", material, &[])?;
                    materials.push(id);
                }
                renderer.set_material(id, material)?;
                // Each of these would be another shader variant.
                let is_optional = |slot| {
                    [Slot::Mask, Slot::DissolveNoise].contains(&slot)
                        || (slot == Slot::Noise && material.flow().is_some())
                };
                for &slot in material.slots().iter().filter(|&&slot| !is_optional(slot)) {
                    let fitting = Vec::from_iter(
                        textures.iter().filter(|it| it.1 || material.kind == Texture {}.into()),
                    );
                    renderer.set_texture(id, slot, random.choice(fitting).map(|texture| texture.0))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn edit_scene(&mut self) -> Result<()> {
        let Self { renderer, random, meshes, objects, views, outputs, resources, .. } = self;
        let pool = &self.pools[usize::from(random.u8(..8) == 0)];
        let (mesh, material, object) =
            (choose_item(random, meshes), choose_item(random, &pool.materials), choose_item(random, objects));
        let (view, output) = (random.usize(..views.len()), random.usize(..outputs.len()));
        match random.u32(..100) {
            0..3 if meshes.len() < 5 => meshes.push(match random.u8(..4) {
                0 => unsafe { renderer.add_host_mesh(&resources.mesh) }?,
                1 => renderer.add_mesh("soak", &Primitive::Cube.into())?,
                _ => renderer.add_mesh("soak", &Primitive::Quad.into())?,
            }),
            3..6 => remove_random_item(random, meshes, |mesh| renderer.remove_mesh(mesh))?,
            6..30 if objects.len() < 60 => {
                objects.push(renderer.add_object(mesh, material, generate_transform(random))?)
            }
            30 if objects.len() < 60 => {
                for _ in 0..random.u8(..100) {
                    objects.push(renderer.add_object(mesh, material, generate_transform(random))?);
                }
            }
            31 => (0..random.u8(..100)).try_for_each(|_| {
                remove_random_item(random, objects, |object| renderer.remove_object(object))
            })?,
            32..55 => remove_random_item(random, objects, |object| renderer.remove_object(object))?,
            55..65 => renderer.set_visible(object, random.u8(..3) > 0)?,
            65..68 => views[view].view = Mat4::from_translation(Vec3::X * (random.f32() - 0.5)),
            68 if !self.large => unsafe {
                renderer.set_backdrop(views[view].target, random.bool().then_some(resources.backdrop))
            }?,
            74 if !self.large && self.has_canvas_contents => unsafe {
                renderer.set_backdrop_source(views[view].target, Some(resources.small.backdrop_source()))
            }?,
            69 => match outputs[output].take() {
                Some(output) => renderer.remove_output(output)?,
                None => outputs[output] = Some(unsafe { renderer.add_output(&resources.output(output)) }?),
            },
            70 => renderer.compile_fill(outputs[output].unwrap_or_default(), material)?,
            71 => renderer.compile(views[view].target)?,
            72 => drop((
                renderer.material(material)?,
                renderer.phases(material, 1.0)?,
                renderer.shader_inputs(material)?,
            )),
            73 if view > 0 && random.u8(..100) == 0 => {
                renderer.remove_target(views[view].target)?;
                let attachments = Attachments { motion: Some(0), ..Attachments::NONE };
                let options = TargetOptions { attachments, ..TargetOptions::default() };
                views[view].target =
                    unsafe { renderer.add_target_with_options(resources.small.target(), options) }?;
            }
            80 => renderer.set_object_effects(
                object,
                ObjectEffects { opacity: random.f32(), ..ObjectEffects::default() },
            )?,
            81 => renderer.reset_object_motion(object)?,
            82 => renderer.reset_motion(views[view].target)?,
            83 => renderer.set_jitter(views[view].target, Vec2::splat(random.f32()))?,
            _ => renderer.set_transform(object, generate_transform(random))?,
        }
        Ok(())
    }

    /// A surface that gains from a tile in a large frame.
    fn add_ground(&mut self) -> Result<()> {
        let (renderer, mut material) = (&mut self.renderer, Material::from(Flow::default()));
        (material.surface.tiling, material.surface.double_sided) = (Vec2::splat(60.0), true);
        let mesh = renderer.add_mesh("ground", &Primitive::Quad.into())?;
        let material = renderer.add_material("ground", material, &[])?;
        self.objects.push(renderer.add_object(mesh, material, Mat4::from_scale(Vec3::splat(3.0)))?);
        self.meshes.push(mesh);
        self.pools[0].materials.push(material);
        Ok(())
    }

    fn apply_random_edits(&mut self, max_edit_count: u8) {
        for _ in 0..self.random.u8(..=max_edit_count) {
            let result = match self.random.u32(..200) {
                0..2 => self.edit_pool(true),
                2..60 => self.edit_pool(false),
                _ => self.edit_scene(),
            };
            assert!(
                matches!(result, Ok(()) | Err(Error::Stale(_) | Error::InUse(_) | Error::Invalid(_))),
                "{result:?}"
            );
        }
    }

    /// Some frames are prepared in two parts, and some meet a fault.
    fn run_frame(&mut self, host: &mut Host, number: u64) {
        self.apply_random_edits(8);
        self.large = LARGE_FRAMES.contains(&number);
        if number == LARGE_FRAMES.start {
            self.add_ground().unwrap();
        }
        let (random, resources, large) = (&mut self.random, self.resources, self.large);
        let canvas = if large { resources.large } else { resources.small };
        let mut views = Vec::from_iter(self.views.iter().copied().filter(|_| large || random.u8(..4) > 0));
        for view in &mut views {
            view.viewport = canvas.create_view(view.target).viewport;
            if large {
                unsafe { self.renderer.set_backdrop(view.target, None) }.unwrap();
            }
        }
        let (first, second) = views.split_at(if random.u8(..8) == 0 { views.len() / 2 } else { 0 });
        // One large frame is spared, since making a tile takes more calls than a fault lets through.
        let fault = (random.bool() && number != LARGE_FRAMES.start).then(|| random.usize(..3));
        let material = choose_item(random, &self.pools[0].materials);
        let fills = Vec::from_iter(
            self.outputs.iter().filter_map(|&id| Some((id.filter(|_| random.u8(..16) == 0)?, material))),
        );
        host.frame(random.f64() * 1e4, |device, commands, frame| unsafe {
            if !first.is_empty() {
                self.renderer.prepare(commands, frame, first).unwrap();
                self.apply_random_edits(4);
            }
            let kept = |view: &View| self.views.iter().any(|other| other.target == view.target);
            let second = &Vec::from_iter(second.iter().copied().filter(kept));
            Faults::allow_fallback(LARGE_FRAMES.contains(&number));
            Faults::arm(fault);
            let prepared = Faults::watch(|| self.renderer.prepare(commands, frame, second)).is_ok();
            Faults::arm(None);
            self.apply_random_edits(1);
            let filled = self.renderer.fill(commands, &fills);
            assert!(matches!(filled, Ok(()) | Err(Error::Stale(_) | Error::Invalid(_))), "{filled:?}");
            for view in &views {
                let copied = self.renderer.copy_backdrop(commands, view.target);
                assert!(matches!(copied, Ok(()) | Err(Error::Stale(_) | Error::Invalid(_))), "{copied:?}");
            }
            canvas.pass(device, commands, || {
                for view in &views {
                    for queues in [Queues::Opaque, Queues::Transparent] {
                        let drawn = self.renderer.draw(commands, view.target, queues);
                        assert!(
                            drawn.is_ok() == prepared || matches!(drawn, Err(Error::Stale(_))),
                            "{drawn:?}"
                        );
                    }
                }
            });
        });
        self.has_canvas_contents |= !large;
        self.tiled_frames += u64::from(large && Shim::get_tile_usage().is_some());
    }

    /// Plays a round, removes all but the targets, and returns what is still held.
    fn run_round(&mut self, host: &mut Host, seed: u64) -> MemoryUsage {
        self.random = Rng::with_seed(seed);
        (SETTLING_FRAME_COUNT..ROUND_FRAME_COUNT).for_each(|number| self.run_frame(host, number));
        let renderer = &mut self.renderer;
        self.objects.drain(..).for_each(|object| renderer.remove_object(object).unwrap());
        self.meshes.drain(..).for_each(|mesh| renderer.remove_mesh(mesh).unwrap());
        self.outputs.iter_mut().filter_map(Option::take).for_each(|id| renderer.remove_output(id).unwrap());
        for view in &self.views {
            unsafe { renderer.set_backdrop(view.target, None) }.unwrap();
        }
        for MaterialPool { textures, materials } in &mut self.pools {
            materials.drain(..).for_each(|material| renderer.remove_material(material).unwrap());
            textures.drain(..).for_each(|(texture, _)| renderer.remove_texture(texture).unwrap());
        }
        for _ in 0..SETTLING_FRAME_COUNT {
            host.frame(0.0, |_, commands, frame| unsafe { renderer.prepare(commands, frame, &self.views) })
                .unwrap();
        }
        MemoryUsage {
            device: renderer.memory().used as i64,
            objects: Shim::get_object_count() as i64,
            heap: LIVE_BYTES.get() as i64,
        }
    }
}

impl Drop for Soak<'_> {
    fn drop(&mut self) {
        unsafe { self.device.device_wait_idle() }.unwrap();
    }
}

#[derive(Debug, Clone, Copy)]
struct MemoryUsage {
    device: i64,
    objects: i64,
    heap: i64,
}

impl MemoryUsage {
    fn is_within(self, tolerance: Self, baseline: Self) -> bool {
        self.device - baseline.device <= tolerance.device
            && self.objects - baseline.objects <= tolerance.objects
            && self.heap - baseline.heap <= tolerance.heap
    }
}

/// The calls depend on the renderer's answers, so proptest supplies a seed instead of a list of them.
fn run_soak(profile: DeviceProfile, seed: u64) {
    let frames = std::env::var("FLOWMAT_SOAK_FRAMES").map_or(ROUND_FRAME_COUNT, |text| text.parse().unwrap());
    let mut shim = Shim::new(profile);
    let (resources, mut renderer) = (HostResources::new(&mut shim, (16, 16)), shim.renderer().unwrap());
    let views = Vec::from_iter((0..2).map(|_| resources.small.add_flat_view(&mut renderer)));
    let (random, pools, meshes, objects, outputs) =
        (Rng::with_seed(seed), Default::default(), vec![], vec![], [None; 2]);
    let mut soak = Soak {
        renderer,
        device: shim.host.device.clone(),
        resources: &resources,
        random,
        pools,
        meshes,
        objects,
        views,
        outputs,
        large: false,
        tiled_frames: 0,
        has_canvas_contents: false,
    };

    // Caches of pipelines, samplers and staging memory fill up over time, but only so far.
    let first = soak.run_round(&mut shim.host, seed);
    let (mut last, rounds) = (first, (frames / ROUND_FRAME_COUNT).max(1));
    for round in 1..rounds {
        last = soak.run_round(&mut shim.host, seed + round);
        let tolerance = MemoryUsage { device: 4 << 20, objects: 100, heap: 256 << 10 };
        assert!(last.is_within(tolerance, first), "grew from {first:?} to {last:?} by round {round}");
    }
    // A round that is played again soon finds them full, whereas even a small leak grows each time.
    let is_flat = (0..4).any(|_| {
        let before = std::mem::replace(&mut last, soak.run_round(&mut shim.host, seed + rounds - 1));
        last.is_within(MemoryUsage { device: 0, objects: 0, heap: 0 }, before)
    });
    assert!(is_flat, "it grows with every round, from {first:?} to {last:?}");
    let faults = Faults::get_snapshot().total();
    println!(
        "over {frames} frames, {} with tiles and {faults} with faults: {first:?} to {last:?}",
        soak.tiled_frames
    );
    assert!(faults > 0 && soak.tiled_frames > 0);
}

#[test]
fn with_native_limits() {
    proptest!(create_config(1), |(seed in any::<u32>().no_shrink())| {
        run_soak(DeviceProfile::Native, seed.into());
    });
}

#[test]
fn with_minimum_limits() {
    proptest!(create_config(1), |(seed in any::<u32>().no_shrink())| {
        run_soak(DeviceProfile::MinimumLimits, seed.into());
    });
}
