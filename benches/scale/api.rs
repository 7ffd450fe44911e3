//! The calls that are timed, made through the Rust API and through the C API.

use std::mem::MaybeUninit;
use std::ptr::null;

use ash::vk;
use flowmat::Renderer;
use flowmat::ffi::registry::FlowmatRenderer;
use flowmat::ffi::{
    frame::*, materials::*, meshes::*, objects::*, outputs::*, renderer::*, status::*, targets::*,
    textures::*,
};
use flowmat::material::{Blend, Flow, Material, Pixels, Texels};
use flowmat::mesh::Mesh;
use flowmat::renderer::*;
use glam::Mat4;

use crate::canvas::{SAMPLES, SIZE};
use crate::gpu::Gpu;

pub const OUTPUT_SIZE: vk::Extent2D = vk::Extent2D { width: 16, height: 16 };
pub const OUTPUT_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub trait Api {
    type Mesh: Copy;
    type Material: Copy;
    type Object: Copy;
    type Texture: Copy;
    type Fill;

    fn new(gpu: &Gpu, pass: vk::RenderPass) -> Self;
    fn add_mesh(&mut self, mesh: &Mesh) -> Self::Mesh;
    fn add_material(&mut self, blend: Blend) -> Self::Material;
    fn set_strength(&mut self, material: Self::Material, strength: f32);
    fn remove_material(&mut self, material: Self::Material);
    fn add_object(&mut self, mesh: Self::Mesh, material: Self::Material, at: Mat4) -> Self::Object;
    fn set_transform(&mut self, object: Self::Object, at: Mat4);
    fn set_visible(&mut self, object: Self::Object, visible: bool);
    fn remove_object(&mut self, object: Self::Object);
    fn add_texture(&mut self, pixels: &Pixels) -> Self::Texture;
    fn update_texture(&mut self, texture: Self::Texture, origin: u32, pixels: &Pixels);
    fn add_output(&mut self, image: vk::Image, material: Self::Material) -> Self::Fill;
    fn fill(&mut self, commands: vk::CommandBuffer, fills: &[Self::Fill]);
    /// Every earlier frame has finished.
    fn prepare(&mut self, commands: vk::CommandBuffer, number: u64, camera: Mat4);
    fn draw(&mut self, commands: vk::CommandBuffer);
}

fn view(target: TargetId, camera: Mat4) -> View {
    View::new(target, camera, glam::camera::rh::proj::vulkan::perspective(0.8, 1.0, 0.1, 10.0), SIZE)
}

pub struct Rust(Renderer, TargetId);

impl Api for Rust {
    type Mesh = MeshId;
    type Material = MaterialId;
    type Object = ObjectId;
    type Texture = TextureId;
    type Fill = (OutputId, MaterialId);

    fn new(gpu: &Gpu, render_pass: vk::RenderPass) -> Self {
        let desc = RendererDesc::new(&gpu.instance, gpu.physical, &gpu.device);
        let mut renderer = unsafe { Renderer::new(&desc) }.unwrap();
        let pass = Pass::Subpass { render_pass, subpass: 0, color_attachments: 1 };
        let desc = TargetDesc { samples: SAMPLES, ..TargetDesc::new(pass, Encoding::Srgb) };
        let target = unsafe { renderer.add_target(desc) }.unwrap();
        Self(renderer, target)
    }
    fn add_mesh(&mut self, mesh: &Mesh) -> MeshId {
        self.0.add_mesh("mesh", mesh).unwrap()
    }
    fn add_material(&mut self, blend: Blend) -> MaterialId {
        let mut material = Material::from(Flow::default());
        material.surface.blend = blend;
        self.0.add_material("material", material, &[]).unwrap()
    }
    fn set_strength(&mut self, id: MaterialId, strength: f32) {
        let mut material = self.0.material(id).unwrap();
        material.flow_mut().unwrap().strength = strength;
        self.0.set_material(id, material).unwrap();
    }
    fn remove_material(&mut self, material: MaterialId) {
        self.0.remove_material(material).unwrap();
    }
    fn add_object(&mut self, mesh: MeshId, material: MaterialId, at: Mat4) -> ObjectId {
        self.0.add_object(mesh, material, at).unwrap()
    }
    fn set_transform(&mut self, object: ObjectId, at: Mat4) {
        self.0.set_transform(object, at).unwrap();
    }
    fn set_visible(&mut self, object: ObjectId, visible: bool) {
        self.0.set_visible(object, visible).unwrap();
    }
    fn remove_object(&mut self, object: ObjectId) {
        self.0.remove_object(object).unwrap();
    }
    fn add_texture(&mut self, pixels: &Pixels) -> TextureId {
        self.0.add_texture(&TextureDesc::color("texture", pixels)).unwrap()
    }
    fn update_texture(&mut self, texture: TextureId, origin: u32, pixels: &Pixels) {
        self.0.update_texture(texture, [origin; 2], pixels).unwrap();
    }
    fn add_output(&mut self, image: vk::Image, material: MaterialId) -> Self::Fill {
        let (format, size, encoding, method) =
            (OUTPUT_FORMAT, OUTPUT_SIZE, Encoding::Encoded, Method::Fragment);
        let desc = OutputDesc { name: "output", image, format, size, mip_levels: 1, encoding, method };
        (unsafe { self.0.add_output(&desc) }.unwrap(), material)
    }
    fn fill(&mut self, commands: vk::CommandBuffer, fills: &[Self::Fill]) {
        unsafe { self.0.fill(commands, fills) }.unwrap();
    }
    fn prepare(&mut self, commands: vk::CommandBuffer, number: u64, camera: Mat4) {
        let frame = Frame { number, completed: number.checked_sub(1), time: number as f64 };
        unsafe { self.0.prepare(commands, frame, &[view(self.1, camera)]) }.unwrap();
    }
    fn draw(&mut self, commands: vk::CommandBuffer) {
        unsafe { self.0.draw(commands, self.1, Queues::All) }.unwrap();
    }
}

pub struct C(FlowmatRenderer, FlowmatTarget);

fn check(result: FlowmatResult) {
    assert!(matches!(result, FlowmatResult::FlowmatOk), "{:?}", unsafe {
        std::ffi::CStr::from_ptr(flowmat_last_error())
    });
}

/// What a call hands back through its last argument.
fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> FlowmatResult) -> T {
    let mut value = MaybeUninit::uninit();
    check(call(Some(&mut value)));
    unsafe { value.assume_init() }
}

fn c_pixels(pixels: &Pixels) -> FlowmatPixels {
    let (precision, bytes): (_, &[u8]) = match pixels.texels() {
        Texels::U8(texels) => (FlowmatPrecision::FlowmatPrecisionU8, bytemuck::cast_slice(texels)),
        Texels::U16(texels) => (FlowmatPrecision::FlowmatPrecisionU16, bytemuck::cast_slice(texels)),
        _ => panic!("only integer texels are timed"),
    };
    let ([width, height], precision) = (pixels.size().into(), MaybeUninit::new(precision));
    FlowmatPixels { width, height, precision, data: bytes.as_ptr().cast(), size: bytes.len() }
}

/// C's `{0}`, which gives every field its default.
fn zeroed<T>() -> T {
    unsafe { std::mem::zeroed() }
}

impl Api for C {
    type Mesh = FlowmatMesh;
    type Material = FlowmatMaterial;
    type Object = FlowmatObject;
    type Texture = FlowmatTexture;
    type Fill = FlowmatFill;

    fn new(gpu: &Gpu, render_pass: vk::RenderPass) -> Self {
        // The engine keeps the loader open.
        let loader = unsafe { ash::Entry::load() }.unwrap().static_fn().get_instance_proc_addr;
        let desc = FlowmatRendererDesc {
            instance: gpu.instance.handle(),
            physical_device: gpu.physical,
            device: gpu.device.handle(),
            get_instance_proc_addr: Some(loader),
            ..zeroed()
        };
        let renderer = made(|out| unsafe { flowmat_create_renderer(&desc, out) });
        let encoding = MaybeUninit::new(FlowmatEncoding::FlowmatEncodingSrgb);
        let desc = FlowmatTargetDesc { render_pass, color_count: 1, encoding, samples: SAMPLES, ..zeroed() };
        Self(renderer, made(|out| unsafe { flowmat_add_target(renderer, &desc, out) }))
    }
    fn add_mesh(&mut self, mesh: &Mesh) -> FlowmatMesh {
        let desc = FlowmatMeshDesc {
            name: null(),
            vertices: mesh.vertices().as_ptr().cast(),
            vertex_count: mesh.vertices().len(),
            indices: mesh.triangles().as_ptr().cast(),
            index_count: 3 * mesh.triangles().len(),
        };
        made(|out| unsafe { flowmat_add_mesh(self.0, Some(&desc), out) })
    }
    fn add_material(&mut self, blend: Blend) -> FlowmatMaterial {
        let material = made(|out| unsafe { flowmat_add_material(self.0, null(), c"flow".as_ptr(), out) });
        let blend = std::ffi::CString::new(blend.name()).unwrap();
        check(unsafe { flowmat_set_choice(self.0, material, c"blend".as_ptr(), blend.as_ptr()) });
        material
    }
    fn set_strength(&mut self, material: FlowmatMaterial, strength: f32) {
        check(unsafe { flowmat_set_number(self.0, material, c"strength".as_ptr(), strength.into()) });
    }
    fn remove_material(&mut self, material: FlowmatMaterial) {
        check(flowmat_remove_material(self.0, material));
    }
    fn add_object(&mut self, mesh: FlowmatMesh, material: FlowmatMaterial, at: Mat4) -> FlowmatObject {
        made(|out| unsafe { flowmat_add_object(self.0, mesh, material, at.as_ref().as_ptr(), out) })
    }
    fn set_transform(&mut self, object: FlowmatObject, at: Mat4) {
        check(unsafe { flowmat_set_transform(self.0, object, at.as_ref().as_ptr()) });
    }
    fn set_visible(&mut self, object: FlowmatObject, visible: bool) {
        check(flowmat_set_visible(self.0, object, visible));
    }
    fn remove_object(&mut self, object: FlowmatObject) {
        check(flowmat_remove_object(self.0, object));
    }
    fn add_texture(&mut self, pixels: &Pixels) -> FlowmatTexture {
        let desc = FlowmatTextureDesc { pixels: c_pixels(pixels), srgb: true, ..zeroed() };
        made(|out| unsafe { flowmat_add_texture(self.0, Some(&desc), out) })
    }
    fn update_texture(&mut self, texture: FlowmatTexture, origin: u32, pixels: &Pixels) {
        check(unsafe { flowmat_update_texture(self.0, texture, origin, origin, Some(&c_pixels(pixels))) });
    }
    fn add_output(&mut self, image: vk::Image, material: FlowmatMaterial) -> FlowmatFill {
        let vk::Extent2D { width, height } = OUTPUT_SIZE;
        let encoding = MaybeUninit::new(FlowmatEncoding::FlowmatEncodingEncoded);
        let desc = FlowmatOutputDesc { image, format: OUTPUT_FORMAT, width, height, encoding, ..zeroed() };
        FlowmatFill { output: made(|out| unsafe { flowmat_add_output(self.0, Some(&desc), out) }), material }
    }
    fn fill(&mut self, commands: vk::CommandBuffer, fills: &[FlowmatFill]) {
        check(unsafe { flowmat_fill(self.0, commands, fills.as_ptr(), fills.len()) });
    }
    fn prepare(&mut self, commands: vk::CommandBuffer, number: u64, camera: Mat4) {
        let View { projection, viewport, .. } = view(TargetId::default(), camera);
        let [view, projection] = [camera, projection].map(|matrix| matrix.to_cols_array());
        let views = &FlowmatView { target: self.1, view, projection, viewport };
        let frame =
            FlowmatFrame { number, finished_below: number, time: number as f64, views, view_count: 1 };
        check(unsafe { flowmat_prepare(self.0, commands, &frame) });
    }
    fn draw(&mut self, commands: vk::CommandBuffer) {
        check(unsafe { flowmat_draw(self.0, commands, self.1, MaybeUninit::zeroed(), None) });
    }
}

impl Drop for C {
    fn drop(&mut self) {
        check(unsafe { flowmat_destroy_renderer(self.0) });
    }
}
