//! The jobs of an engine. A frame's figure is the CPU's time for a change and the recording after it.

use ash::vk;
use flowmat::material::{Blend, Pixels, Texels};
use flowmat::mesh::Primitive;
use glam::{Mat4, Quat, Vec3};

use crate::api::{Api, OUTPUT_FORMAT, OUTPUT_SIZE};
use crate::host::Host;
use crate::inputs::{MATERIALS, OBJECTS, SMALL, TEXELS, TRIANGLES, grid, position};
use crate::table::{Figures, best, table, timed};

const RUNS: usize = 7;
/// Objects share this many materials, so that a still scene has at most as many draws at every size.
const SHARED: usize = 8;
const BRUSH: u32 = 32;

pub fn run<A: Api>(api: &str) {
    let title = |job| format!("{api} {job}");
    table(&title("objects"), OBJECTS, |count| objects::<A>(count, SHARED, Blend::Opaque));
    table(&title("sorted, 1 material"), OBJECTS, |count| objects::<A>(count, 1, Blend::Alpha));
    table(&title("sorted, 8 materials"), &OBJECTS[..5], |count| objects::<A>(count, SHARED, Blend::Alpha));
    table(&title("materials"), MATERIALS, materials::<A>);
    table(&title("texels, 8-bit"), TEXELS, |count| texture::<A>(count, |n| Texels::U8(vec![[99; 4]; n])));
    table(&title("texels, 16-bit"), &TEXELS[..4], |count| {
        texture::<A>(count, |n| Texels::U16((0..n).map(|code| [code as u16; 4]).collect()))
    });
    table(&title("textures of 64²"), MATERIALS, small_textures::<A>);
    table(&title("triangles"), TRIANGLES, |count| {
        let mesh = grid(count);
        vec![("add and upload, ms", Host::<A>::new().upload(|api| _ = api.add_mesh(&mesh)))]
    });
    table(&title("outputs"), &MATERIALS[..4], outputs::<A>);
}

fn place(index: usize) -> Mat4 {
    Mat4::from_scale_rotation_translation(Vec3::splat(SMALL), Quat::IDENTITY, position(index))
}

/// A host that has compiled the pipeline for a blend, and its quad.
fn warm<A: Api>(blend: Blend) -> (Host<A>, A::Mesh) {
    let mut host = Host::<A>::new();
    let (quad, material) = (host.api.add_mesh(&Primitive::Quad.into()), host.api.add_material(blend));
    let object = host.api.add_object(quad, material, place(0));
    host.record(|_| {});
    host.api.remove_object(object);
    (host, quad)
}

fn objects<A: Api>(count: usize, shared: usize, blend: Blend) -> Figures {
    let (mut host, quad) = warm::<A>(blend);
    let materials = Vec::from_iter((0..shared).map(|_| host.api.add_material(blend)));
    let add = |api: &mut A, n: usize| api.add_object(quad, materials[n % shared], place(n));
    let (adding, mut objects) = timed(|| Vec::from_iter((0..count).map(|n| add(&mut host.api, n))));
    let mut figures = vec![("add all, ms", adding), ("first frame, ms", host.record(|_| {}))];
    let mut frames = |name, change: &mut dyn FnMut(&mut Host<A>, usize)| {
        figures.push((name, best(RUNS, |run| host.record(|host| change(host, run)))));
    };
    frames("still, ms", &mut |_, _| {});
    frames("camera moves, ms", &mut |host, _| host.camera *= Mat4::from_rotation_y(0.01));
    frames("1% move, ms", &mut |host, run| {
        (0..count).step_by(100).for_each(|n| host.api.set_transform(objects[n], place(n + run + 1)))
    });
    frames("one is added, ms", &mut |host, run| objects.push(add(&mut host.api, run)));
    frames("one is hidden, ms", &mut |host, run| host.api.set_visible(objects[run], false));
    let mut glass = None;
    frames("one more, of alpha, moves, ms", &mut |Host { api, .. }, run| {
        let glass = *glass.get_or_insert_with(|| {
            let material = api.add_material(Blend::Alpha);
            api.add_object(quad, material, place(0))
        });
        api.set_transform(glass, place(run));
    });
    let removal = host.record(|host| objects.iter().for_each(|&object| host.api.remove_object(object)));
    [figures, vec![("remove all, ms", removal)]].concat()
}

fn materials<A: Api>(count: usize) -> Figures {
    let (mut host, quad) = warm::<A>(Blend::Opaque);
    let (adding, all) = timed(|| Vec::from_iter((0..count).map(|_| host.api.add_material(Blend::Opaque))));
    let objects = Vec::from_iter((0..count).map(|n| host.api.add_object(quad, all[n], place(n))));
    let first = host.record(|_| {});
    let [still, one, every] = [0, 1, count].map(|changed| {
        let change =
            |api: &mut A, run| all[..changed].iter().for_each(|&id| api.set_strength(id, run as f32));
        best(RUNS, |run| host.record(|host| change(&mut host.api, run + changed)))
    });
    let removal = host.record(|host| {
        objects.iter().for_each(|&object| host.api.remove_object(object));
        all.iter().for_each(|&material| host.api.remove_material(material));
    });
    vec![
        ("add all, ms", adding),
        ("first frame, ms", first),
        ("still, ms", still),
        ("one changes, ms", one),
        ("all change, ms", every),
        ("remove all, ms", removal + host.record(|_| {})),
    ]
}

fn texture<A: Api>(count: usize, texels: fn(usize) -> Texels) -> Figures {
    let square = |side: u32| Pixels::new(side, side, texels(side as usize * side as usize)).unwrap();
    let (mut host, pixels, dab) = (Host::<A>::new(), square(count.isqrt() as u32), square(BRUSH));
    host.upload(|api| _ = api.add_texture(&dab));
    let (adding, texture) = timed(|| host.api.add_texture(&pixels));
    let upload = host.upload(|_| {});
    let stroke = best(3, |run| host.upload(|api| api.update_texture(texture, 7 * run as u32 + 1, &dab)));
    vec![("add, ms", adding), ("upload with mips, ms", upload), ("update 32² with mips, ms", stroke)]
}

fn small_textures<A: Api>(count: usize) -> Figures {
    let (mut host, pixels) = (Host::<A>::new(), Pixels::rgba8(64, 64, &[99; 64 * 64 * 4]).unwrap());
    let (adding, ()) = timed(|| (0..count).for_each(|_| _ = host.api.add_texture(&pixels)));
    let first = host.record(|_| {});
    vec![
        ("add all, ms", adding),
        ("first frame, ms", first),
        ("still, ms", best(32, |_| host.record(|_| {}))),
    ]
}

fn outputs<A: Api>(count: usize) -> Figures {
    let mut host = Host::<A>::new();
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
    let fills = Vec::from_iter((0..count).map(|_| {
        let (image, _) =
            host.gpu.image(OUTPUT_SIZE, OUTPUT_FORMAT, vk::SampleCountFlags::TYPE_1, usage).unwrap();
        let material = host.api.add_material(Blend::Opaque);
        host.api.add_output(image, material)
    }));
    vec![("record a fill of all, ms", best(3, |_| host.submit(|api, commands| api.fill(commands, &fills))))]
}
