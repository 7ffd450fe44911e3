//! A perspective scene with a backdrop, in linear floats, for tests of light and of the river.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use ash::vk::Format;
use flowmat::material::{Environment, Material, River, Slot, Texture};
use flowmat::mesh::{Mesh, Primitive};
use flowmat::renderer::{Backdrop, MaterialId, ObjectId, Queues, TextureDesc, TextureId};
use glam::camera::rh::proj::vulkan::perspective;
use glam::camera::rh::view::look_at_mat4;
use glam::{DVec2, DVec3, Mat4, Vec3, Vec4, dvec2};

use super::fixture::RendererFixture;
use super::host::Canvas;
use crate::support::test_image::TestImage;

pub const SIDE: usize = 128;
pub const STILL_FLOW: [u8; 4] = [128, 128, 0, 255];

pub struct LitScene {
    pub fixture: RendererFixture,
    opaque_canvas: Canvas,
}

/// Flat, clear water without foam, tint or colour of its own, which leaves the scene around it alone.
pub fn create_plain_river() -> River {
    River {
        shallow_color: Vec4::ONE,
        deep_color: Vec4::W,
        clarity: 1.0,
        ripples: 0.0,
        roughness: 0.02,
        foam_amount: 0.0,
        caustics: 0.0,
        wet_height: 0.0,
        ..River::default()
    }
}

/// An environment without any light.
pub fn create_darkness() -> Environment {
    Environment { sun_intensity: 0.0, sky_intensity: 0.0, ..Environment::default() }
}

/// Scales a mesh and then moves it.
pub fn create_transform(position: impl Into<Vec3>, scale: impl Into<Vec3>) -> Mat4 {
    Mat4::from_translation(position.into()) * Mat4::from_scale(scale.into())
}

/// The `plane` primitive at `height`, with a side of 40.
pub fn create_level_transform(height: f32) -> Mat4 {
    create_transform([0.0, height, 0.0], [40.0, 1.0, 40.0])
}

#[track_caller]
pub fn assert_color_near(actual: DVec3, expected: DVec3, tolerance: f64) {
    assert!(actual.abs_diff_eq(expected, tolerance), "got {actual}; expected {expected} within {tolerance}");
}

impl LitScene {
    pub fn new() -> Self {
        let format = Format::R16G16B16A16_SFLOAT;
        let mut fixture = RendererFixture::new(true, (SIDE, SIDE), format);
        let opaque_canvas = fixture.host.create_canvas((SIDE, SIDE), format);
        let mut scene = Self { fixture, opaque_canvas };
        let backdrop = Backdrop::new(opaque_canvas.color.view, opaque_canvas.depth.view);
        unsafe { scene.fixture.renderer.set_backdrop(scene.fixture.view.target, Some(backdrop)) }.unwrap();
        scene
    }

    /// `fov` is in degrees. A camera that looks along the Y axis has -Z at the top of its image.
    pub fn set_camera(&mut self, position: impl Into<Vec3>, target: impl Into<Vec3>, fov: f32) {
        let position = position.into();
        let target = target.into();
        let up = if (target - position).with_y(0.0) == Vec3::ZERO { Vec3::NEG_Z } else { Vec3::Y };
        self.fixture.view.view = look_at_mat4(position, target, up);
        self.fixture.view.projection = perspective(fov.to_radians(), 1.0, 0.1, 100.0);
    }

    pub fn set_environment(&mut self, environment: Environment) {
        self.fixture.renderer.set_environment(self.fixture.view.target, &environment).unwrap();
    }

    pub fn add_data_texture(&mut self, image: &TestImage) -> TextureId {
        self.fixture.renderer.add_texture(&TextureDesc::data("data", &image.to_pixels())).unwrap()
    }

    /// The textures hold linear values.
    pub fn add_object(
        &mut self,
        mesh: impl Into<Mesh>,
        material: impl Into<Material>,
        textures: &[(Slot, &TestImage)],
        transform: Mat4,
    ) -> (MaterialId, ObjectId) {
        let textures =
            Vec::from_iter(textures.iter().map(|&(slot, image)| (slot, self.add_data_texture(image))));
        let renderer = &mut self.fixture.renderer;
        let mesh = renderer.add_mesh("mesh", &mesh.into()).unwrap();
        let material = renderer.add_material("material", material, &textures).unwrap();
        (material, renderer.add_object(mesh, material, transform).unwrap())
    }

    /// Adds an opaque, unlit object of one linear colour.
    pub fn add_solid(&mut self, mesh: Primitive, codes: [u8; 3], transform: Mat4) -> (MaterialId, ObjectId) {
        let [red, green, blue] = codes;
        self.add_object(
            mesh,
            Texture {},
            &[(Slot::Main, &TestImage::solid([red, green, blue, 255]))],
            transform,
        )
    }

    /// Adds still water at height 0.
    pub fn add_lake(&mut self, material: impl Into<Material>) -> (MaterialId, ObjectId) {
        let flow_map = TestImage::solid(STILL_FLOW);
        self.add_object(Primitive::Plane, material, &[(Slot::Flow, &flow_map)], create_level_transform(0.0))
    }

    pub fn set_material(&mut self, id: MaterialId, material: impl Into<Material>) {
        self.fixture.renderer.set_material(id, material).unwrap();
    }

    /// Draws the opaque queues into the backdrop, and then everything.
    pub fn render(&mut self) -> TestImage {
        let RendererFixture { renderer, canvas, view, host, .. } = &mut self.fixture;
        let opaque_canvas = self.opaque_canvas;
        let result = host.frame(0.3, |device, commands, frame| unsafe {
            renderer.prepare(commands, frame, &[*view])?;
            opaque_canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::Opaque))?;
            canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All))
        });
        result.unwrap();
        host.read(canvas.color, 0)
    }

    /// The uv of the image at which `point` appears.
    pub fn project(&self, point: impl Into<Vec3>) -> DVec2 {
        let view = self.fixture.view;
        let position = (view.projection * view.view).project_point3(point.into()).as_dvec3();
        0.5 + 0.5 * dvec2(position.x, -position.y)
    }

    /// Renders, and returns the colour at each of `points`.
    pub fn render_points<const COUNT: usize>(&mut self, points: [[f32; 3]; COUNT]) -> [DVec3; COUNT] {
        let image = self.render();
        points.map(|point| image.sample(self.project(point)).truncate())
    }
}
