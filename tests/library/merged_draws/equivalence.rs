//! Random scenes under random edits, drawn with one mesh for all materials and with a mesh for each, which
//! prevents merging.

use fastrand::Rng;
use flowmat::Renderer;
use flowmat::material::{
    Blend, Crossfade, Effects, Flow, Lit, Material, ObjectEffects, Slot, Texture, UvSource, Water,
};
use flowmat::mesh::Primitive;
use flowmat::renderer::{
    Attachments, Eye, MaterialId, MeshId, ObjectId, Queues, TargetId, TargetOptions, TextureDesc, TextureId,
    View,
};
use glam::{DVec2, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use crate::gpu::gbuffer_fixture::SIDE;
use crate::gpu::host::{GBuffer, GBufferDesc, Host, Image};
use crate::support::test_image::TestImage;

const MATERIAL_COUNT: usize = 30;
const OBJECT_COUNT: usize = 70;
const FRAME_COUNT: usize = 12;
const COLOR_AND_MOTION: Attachments = Attachments { color: Some(0), motion: Some(1), ..Attachments::NONE };

#[derive(Clone, Copy)]
struct Scenario {
    create_kind: fn(&mut Rng) -> Material,
    blend: Blend,
    has_effects: bool,
    has_depth_prepass: bool,
    view_mask: u32,
}

struct RandomScene {
    scenario: Scenario,
    renderer: Renderer,
    view: View,
    prepass_target: Option<TargetId>,
    random: Rng,
    textures: [TextureId; 3],
    materials: Vec<(MaterialId, MeshId)>,
    objects: Vec<ObjectId>,
}

fn create_vector(random: &mut Rng) -> Vec2 {
    vec2(random.f32(), random.f32())
}

fn create_color(random: &mut Rng) -> Vec4 {
    0.3 + 0.6 * Vec4::from_array(std::array::from_fn(|_| random.f32()))
}

fn create_flow(random: &mut Rng) -> Material {
    Material::from(Flow {
        speed: random.f64() - 0.5,
        strength: 0.2 * random.f32(),
        main_tiling: 0.5 + create_vector(random),
        flow_midpoint: 0.4 + 0.2 * random.f32(),
        crossfade: Crossfade::Steady,
        centered: random.bool(),
        phase_noise: 0.1 + random.f32(),
        jump: 0.1 + 0.3 * create_vector(random),
        phase: random.f64(),
        directional: true,
        direction_count: 4.0 + 20.0 * random.f32(),
        ..Flow::default()
    })
}

fn create_water(random: &mut Rng) -> Material {
    Material::from(Water {
        tint: create_color(random),
        noise_speed: random.f64() - 0.5,
        force: 0.3 * create_vector(random),
        noise_drift: random.f64(),
        phase: random.f64(),
    })
}

fn create_lit(random: &mut Rng) -> Material {
    Material::from(Lit {
        color: create_color(random),
        roughness: random.f32(),
        translucency: 0.1 + random.f32(),
    })
}

fn create_texture(_: &mut Rng) -> Material {
    Material::from(Texture {})
}

impl Scenario {
    fn new(create_kind: fn(&mut Rng) -> Material, blend: Blend, has_effects: bool) -> Self {
        Self { create_kind, blend, has_effects, has_depth_prepass: false, view_mask: 0 }
    }

    fn create_material(&self, random: &mut Rng) -> Material {
        let mut material = (self.create_kind)(random);
        material.surface.blend = self.blend;
        material.surface.tiling = 0.2 + 0.3 * create_vector(random);
        material.surface.offset = create_vector(random);
        if self.has_effects {
            material.surface.effects = Effects {
                tint: create_color(random),
                scroll: create_vector(random).as_dvec2() - DVec2::splat(0.5),
                dissolve: 0.1 + 0.3 * random.f32(),
                dissolve_edge: 0.2 * random.f32(),
                dissolve_color: create_color(random),
                uv_source: UvSource::World,
                ..Effects::default()
            };
        }
        material
    }
}

impl RandomScene {
    fn new(host: &Host, gbuffer: &GBuffer, scenario: Scenario, shares_mesh: bool) -> Self {
        let mut renderer = host.create_renderer(true);
        let options = TargetOptions {
            attachments: COLOR_AND_MOTION,
            view_mask: scenario.view_mask,
            ..TargetOptions::default()
        };
        let view = gbuffer.add_flat_view(&mut renderer, options);
        let mut prepass_target = None;
        if scenario.has_depth_prepass {
            let options = TargetOptions { attachments: Attachments::NONE, ..options };
            prepass_target = Some(gbuffer.add_flat_view(&mut renderer, options).target);
        }
        if scenario.view_mask != 0 {
            let eyes = [0.0, 0.05].map(|shift| Eye {
                view: Mat4::from_translation(Vec3::X * shift),
                projection: Mat4::from_scale(Vec3::new(0.5, 0.5, 1.0)) * view.projection,
            });
            renderer.set_eyes(view.target, &eyes).unwrap();
        }
        let textures = [1, 2, 3].map(|seed| {
            renderer
                .add_texture(&TextureDesc::data("waves", &TestImage::waves(seed, 0.45).to_pixels()))
                .unwrap()
        });
        let mut random = Rng::with_seed(7);
        let mut mesh = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
        let mut materials = vec![];
        for index in 0..MATERIAL_COUNT {
            if !shares_mesh {
                mesh = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
            }
            let material = scenario.create_material(&mut random);
            // In a sorted queue, only long runs of one texture merge.
            let is_rare = index % if scenario.blend == Blend::Alpha { MATERIAL_COUNT } else { 3 } == 0;
            let mut slots = vec![
                (Slot::Main, textures[usize::from(is_rare)]),
                (Slot::Flow, textures[2]),
                (Slot::Noise, textures[2]),
            ];
            slots.retain(|(slot, _)| material.slots().contains(slot));
            materials.push((renderer.add_material("random", material, &slots).unwrap(), mesh));
        }
        let mut scene =
            Self { scenario, renderer, view, prepass_target, random, textures, materials, objects: vec![] };
        for index in 0..OBJECT_COUNT {
            scene.add_object(index % MATERIAL_COUNT);
        }
        scene
    }

    /// Some objects are outside the view, and a few are mirrored.
    fn create_transform(&mut self) -> Mat4 {
        let position = (1.4 * create_vector(&mut self.random) - 0.7).extend(self.random.f32());
        let scale = Vec3::new(if self.random.u32(..40) == 0 { -0.2 } else { 0.2 }, 0.2, 1.0);
        Mat4::from_translation(position) * Mat4::from_scale(scale)
    }

    fn add_object(&mut self, material_index: usize) {
        let (material, mesh) = self.materials[material_index];
        let transform = self.create_transform();
        let object = self.renderer.add_object(mesh, material, transform).unwrap();
        if self.scenario.has_effects {
            let effects = ObjectEffects { phase: 0.1 + self.random.f32(), ..ObjectEffects::default() };
            self.renderer.set_object_effects(object, effects).unwrap();
        }
        self.objects.push(object);
    }

    /// Makes one type of edit, so that no other causes the rebuild that it needs.
    fn apply_edit(&mut self, edit_index: usize) {
        let material_index = self.random.usize(..MATERIAL_COUNT);
        let (material, _) = self.materials[material_index];
        let object_index = self.random.usize(..self.objects.len());
        match edit_index % 7 {
            0 => {
                for index in (0..self.objects.len()).step_by(9) {
                    let x = if edit_index == 0 { 3.0 } else { 0.01 * index as f32 - 0.3 };
                    let position = Vec3::new(x, 0.1, self.random.f32());
                    let transform =
                        Mat4::from_translation(position) * Mat4::from_scale(Vec3::new(0.2, 0.2, 1.0));
                    self.renderer.set_transform(self.objects[index], transform).unwrap();
                }
            }
            1 => {
                self.renderer.set_material(material, self.scenario.create_material(&mut self.random)).unwrap()
            }
            2 => {
                for &(material, _) in self.materials.iter().step_by(4) {
                    self.renderer
                        .set_texture(material, Slot::Main, Some(self.textures[edit_index % 3]))
                        .unwrap();
                }
            }
            3 => self.add_object(material_index),
            4 => self.renderer.remove_object(self.objects.swap_remove(object_index)).unwrap(),
            5 => self.renderer.set_visible(self.objects[object_index], false).unwrap(),
            _ => self.view.view *= Mat4::from_translation(Vec3::Y * 0.125),
        }
    }

    /// Returns the draw count, and the last layer of each attachment, scaled to be compared like a colour.
    fn render(&mut self, host: &mut Host, gbuffer: &GBuffer, time: f64) -> (u32, Vec<TestImage>) {
        let targets = self.prepass_target.into_iter().chain([self.view.target]);
        let draws = Vec::from_iter(targets.map(|target| (View { target, ..self.view }, Queues::All)));
        let draw_count = host.draw_passes(&mut self.renderer, time, &[(gbuffer, &draws[..])]);
        let layer = self.scenario.view_mask.checked_ilog2().unwrap_or(0);
        let mut read_image = |image: Image| host.read(Image { layer, ..image }, 0);
        let motion = read_image(gbuffer.colors[1]).map(|motion| (0.5 + motion.xyz()).extend(1.0));
        (draw_count, vec![read_image(gbuffer.colors[0]), motion])
    }
}

fn assert_merging_keeps_the_images(scenario: Scenario) {
    let view_mask = scenario.view_mask;
    let mut host = if view_mask == 0 { Host::new() } else { Host::with_multiview() };
    let gbuffer = host.create_gbuffer(GBufferDesc { view_mask, ..GBufferDesc::new(SIDE, 2) });
    let mut scenes =
        [true, false].map(|shares_mesh| RandomScene::new(&host, &gbuffer, scenario, shares_mesh));
    for frame_index in 0..FRAME_COUNT {
        let time = 86_400.0 + 0.37 * frame_index as f64;
        let [(merged_count, merged), (separate_count, separate)] =
            scenes.each_mut().map(|scene| scene.render(&mut host, &gbuffer, time));
        if frame_index == 0 {
            assert!(2 * merged_count < separate_count, "{merged_count} draws against {separate_count}");
        }
        assert!(separate[0].contrast() > 0.01);
        for (attachment, (actual, expected)) in merged.iter().zip(&separate).enumerate() {
            let (mean, p99) = actual.difference(expected);
            assert!(
                mean < 0.05 && p99 < 0.5,
                "frame {frame_index}, attachment {attachment}: mean {mean}, p99 {p99}"
            );
        }
        for scene in &mut scenes {
            scene.apply_edit(frame_index);
        }
    }
    host.wait_idle();
}

#[test]
fn opaque_flow_with_every_parameter() {
    assert_merging_keeps_the_images(Scenario::new(create_flow, Blend::Opaque, false));
}

#[test]
fn sorted_water_with_effects() {
    assert_merging_keeps_the_images(Scenario::new(create_water, Blend::Alpha, true));
}

#[test]
fn additive_texture_with_effects() {
    assert_merging_keeps_the_images(Scenario::new(create_texture, Blend::Additive, true));
}

#[test]
fn lit_in_two_views() {
    let mut scenario = Scenario::new(create_lit, Blend::Opaque, false);
    scenario.view_mask = 0b11;
    assert_merging_keeps_the_images(scenario);
}

#[test]
fn dissolving_texture_after_a_depth_prepass() {
    let mut scenario = Scenario::new(create_texture, Blend::Opaque, true);
    scenario.has_depth_prepass = true;
    assert_merging_keeps_the_images(scenario);
}
