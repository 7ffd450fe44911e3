//! Loads, lights, draws and removes a scene with live water again and again, on minimum limits and with faults in
//! its calls. It covers the calls that soak.rs leaves out because each of them selects other pipelines.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use fastrand::Rng;
use flowmat::material::{PointLight, Quality, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::*;
use flowmat::scene::{Assets, Loader, Scene, SceneInstance, Source};
use flowmat::{Renderer, Result};
use glam::{Mat4, Vec3, Vec4};

use crate::gpu::api_scenario::HostResources;
use crate::gpu::host::Host;
use crate::gpu::shim::{DeviceProfile, Faults, Shim};
use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

/// The renderer frees idle staging memory within so many frames.
const SETTLING_FRAME_COUNT: u32 = 24;
/// The eyes look at one quad there, far from the scene.
const STEREO_CENTER: Vec3 = Vec3::new(0.0, 500.0, 0.0);
const SCENE: &str = "
    [terrain]
    heightmap = 'bed.png'
    size = [8, 8]
    height_range = [-1, 0.2]
    [simulation]
    live = true
    material = 'water'
    initial_level = 0
    [environment]
    map = 'builtin:sky.hdr'
    [materials.water]
    kind = 'river'
";

struct SceneSoak<'a> {
    renderer: Renderer,
    host: &'a mut Host,
    resources: &'a HostResources,
    view: View,
    stereo_view: View,
    /// `None` fails each Vulkan call in turn.
    random: Option<Rng>,
}

/// Fails a random Vulkan call of `call`, if it makes that many, or each one. Then it repeats `call`.
fn run_with_fault<T>(random: &mut Option<Rng>, mut call: impl FnMut() -> Result<T>) -> T {
    let Some(random) = random else { return Faults::fail_each(call) };
    let max_index = 1 << random.u32(..7);
    Faults::arm(Some(random.usize(..max_index)));
    let result = Faults::watch(&mut call);
    Faults::arm(None);
    result.or_else(|_| call()).unwrap()
}

impl SceneSoak<'_> {
    fn run_call<T>(&mut self, mut call: impl FnMut(&mut Renderer) -> Result<T>) -> T {
        run_with_fault(&mut self.random, || call(&mut self.renderer))
    }

    /// For a call that uploads the whole terrain, which is too slow to repeat for each of its Vulkan calls.
    fn run_call_with_one_fault<T>(&mut self, mut call: impl FnMut(&mut Renderer) -> Result<T>) -> T {
        let mut random = self.random.as_mut().map_or(Rng::with_seed(0), Rng::fork).into();
        run_with_fault(&mut random, || call(&mut self.renderer))
    }

    fn draw_frame(&mut self, time: f64) -> u32 {
        let Self { renderer, host, resources, view, stereo_view, random } = self;
        let eyes = [-1.0, 1.0].map(|side| Eye {
            view: Mat4::from_translation(Vec3::X * side * time as f32 - STEREO_CENTER),
            projection: view.projection,
        });
        run_with_fault(random, || renderer.set_eyes(stereo_view.target, &eyes));
        host.frame(time, |device, commands, frame| unsafe {
            run_with_fault(random, || renderer.prepare(commands, frame, &[*view, *stereo_view]));
            let draw_eyes = || renderer.draw(commands, stereo_view.target, Queues::Opaque);
            assert!(resources.stereo.record_pass(device, commands, draw_eyes).unwrap() >= 1);
            resources
                .small
                .pass(device, commands, || renderer.draw(commands, view.target, Queues::All))
                .unwrap()
        })
    }

    fn set_light(&mut self, is_enabled: bool) {
        let target = self.view.target;
        let backdrop = self.resources.backdrop;
        let shadow = SunShadow::from_map(backdrop.color, Mat4::IDENTITY, Depth::Normal);
        let reflection =
            PlanarReflection { view: backdrop.color, clip_from_world: Mat4::IDENTITY, plane: Vec4::Y };
        let lights = [PointLight { position: Vec3::Y, color: Vec3::X, intensity: 1.0, range: 5.0 }];
        self.run_call(|renderer| unsafe {
            renderer.set_quality(target, if is_enabled { Quality::Low } else { Quality::High })?;
            renderer.set_point_lights(target, &lights[..is_enabled.into()])?;
            renderer.set_sun_shadow(target, is_enabled.then_some(shadow))?;
            renderer.set_planar_reflection(target, is_enabled.then_some(reflection))?;
            renderer.set_backdrop(target, is_enabled.then_some(backdrop))
        });
    }

    /// Returns the device memory and the Vulkan objects that are left.
    fn run_round(&mut self, scene: &Scene, assets: &Assets, seed: Option<u64>) -> (u64, usize) {
        self.random = seed.map(Rng::with_seed);
        let target = self.view.target;
        let host_mesh = self.resources.mesh;
        let host_texture = self.resources.texture;
        let mut instance =
            self.run_call_with_one_fault(|renderer| SceneInstance::new(renderer, scene, assets));
        self.run_call(|renderer| instance.set_transform(renderer, scene, Mat4::from_rotation_y(0.3)));
        for target in [target, self.stereo_view.target] {
            self.run_call(|renderer| instance.apply_environment(renderer, scene, target));
        }
        self.set_light(true);
        let water = instance.find_material("water").unwrap();
        let mesh = self.run_call(|renderer| renderer.add_mesh("quad", &Primitive::Quad.into()));
        let texture = self.run_call(|renderer| unsafe { renderer.add_host_texture(&host_texture) });
        for frame_index in 0..16 {
            match frame_index % 8 {
                0 => self.run_call(|renderer| renderer.request_steady_table(texture)),
                1 => drop(self.run_call(|renderer| renderer.request_packed_texture(water))),
                2 => self.run_call(|renderer| renderer.update_mesh(mesh, &Primitive::Cube.into())),
                3 => self.run_call(|renderer| unsafe {
                    renderer.update_host_mesh(mesh, &host_mesh, &Default::default())
                }),
                4 => self.run_call(|renderer| renderer.touch_environment_map(target)),
                5 => {
                    assert!(self.renderer.take_steady_table(texture).unwrap().is_some());
                    assert!(self.renderer.take_packed_texture(water).unwrap().is_some());
                }
                6 => self.run_call(|renderer| instance.restart_live_water(renderer, scene, assets)),
                _ => self.run_call(|renderer| instance.synchronize(renderer, scene, assets)),
            }
            assert!(self.draw_frame(f64::from(frame_index) / 60.0) >= 2);
        }
        self.set_light(false);
        self.renderer.remove_mesh(mesh).unwrap();
        self.renderer.remove_texture(texture).unwrap();
        instance.remove(&mut self.renderer).unwrap();
        for _ in 0..SETTLING_FRAME_COUNT {
            assert_eq!(self.draw_frame(0.0), 0);
        }
        (self.renderer.memory().used, Shim::get_object_count())
    }
}

impl Drop for SceneSoak<'_> {
    fn drop(&mut self) {
        self.host.wait_idle();
    }
}

#[test]
fn memory_stays_flat() {
    let directory = TestDirectory::new();
    directory.save_image("bed.png", &TestImage::from_fn(16, 16, |uv| glam::DVec3::splat(uv.x).extend(1.0)));
    directory.write("scene.toml", SCENE);
    let (scene, assets, _) = Loader::default().open(&Source::new(directory.path("scene.toml"))).unwrap();
    let mut shim = Shim::new(DeviceProfile::MinimumLimits);
    let resources = HostResources::new(&mut shim, (16, 16));
    let mut renderer = shim.renderer().unwrap();
    renderer.set_shading_cache_enabled(false);
    let mut view = resources.small.add_flat_view(&mut renderer);
    view.view = Mat4::from_rotation_x(1.2);
    let attachments = Attachments {
        albedo: Some(0),
        normal: Some(1),
        emission: Some(2),
        motion: Some(3),
        ..Attachments::NONE
    };
    let options = TargetOptions { attachments, view_mask: resources.view_mask, ..TargetOptions::default() };
    let stereo_view = resources.stereo.add_flat_view(&mut renderer, options);
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    let material = renderer.add_material("quad", Texture {}, &[]).unwrap();
    renderer.add_object(quad, material, Mat4::from_translation(STEREO_CENTER)).unwrap();
    let host = &mut shim.host;
    let mut soak = SceneSoak { renderer, host, resources: &resources, view, stereo_view, random: None };

    // The first pass fills the caches of pipelines, descriptor pools and staging chunks. The second repeats
    // its faults, so a leak of any size on any path shows.
    let [first, second] = [(); 2].map(|()| [None, Some(1)].map(|seed| soak.run_round(&scene, &assets, seed)));
    assert_eq!(second, [first[1]; 2], "after {first:?}");
    assert!(Faults::get_snapshot().total() > 100);
}
