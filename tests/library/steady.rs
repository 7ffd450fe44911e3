//! The pulse of the cross-fades, measured, and the flow controls against independent maths.
//! `--nocapture` prints the figures.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::f64::consts::TAU;
use std::path::Path;

use ash::vk::Format;
use flowmat::material::{Codec, Crossfade, Flow, FlowAlpha, FlowBlue, Pixels, Slot, Texels};
use flowmat::renderer::{Encoding, HostTexture, MaterialId, TextureDesc, TextureId};
use glam::{DVec2, DVec4, Mat4, Vec2, dvec2, vec2};

use crate::gpu::fixture::RendererFixture;
use crate::outputs::fill_both_ways;
use crate::support::motion::estimate_motion;
use crate::support::reference::{decode, encode};
use crate::support::test_image::TestImage;

/// From a creep of a texel or so to a drag of most of a tile.
const STRENGTHS: [f32; 5] = [0.004, 0.015, 0.05, 0.2, 0.83];
const PHASES: [f64; 4] = [0.0, 0.13, 0.25, 0.68];
/// At a cycle a second, this is a whole number of the clock's 240 cycles.
const MONTH: f64 = 30.0 * 86400.0;

/// One flow material that fills the image.
struct FlowFixture {
    fixture: RendererFixture,
    material: MaterialId,
}

impl FlowFixture {
    /// Its current is even and slanted.
    fn new(linear: bool, side: usize) -> Self {
        let format = if linear { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM };
        let mut fixture = RendererFixture::new(linear, (side, side), format);
        let material = fixture.renderer.add_material("", Flow::default(), &[]).unwrap();
        fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
        let mut flow_fixture = Self { fixture, material };
        flow_fixture.load(Slot::Flow, &TestImage::solid([255, 51, 255, 255]).to_pixels());
        flow_fixture
    }

    fn load(&mut self, slot: Slot, pixels: &Pixels) -> TextureId {
        let desc = TextureDesc { srgb: slot.is_color(), ..TextureDesc::data("", pixels) };
        let texture = self.fixture.renderer.add_texture(&desc).unwrap();
        self.fixture.renderer.set_texture(self.material, slot, Some(texture)).unwrap();
        texture
    }

    fn set(&mut self, flow: Flow) {
        self.fixture.renderer.set_material(self.material, flow).unwrap();
    }

    /// Every flow here has one speed, so that no change of it moves the clock.
    fn render_image(&mut self, flow: Flow, cycles: f64) -> TestImage {
        self.set(flow);
        self.fixture.render_image(cycles / flow.speed)
    }

    /// The least and most contrast over a cycle, as shares of the unmoved texture's.
    fn contrasts(&mut self, flow: Flow) -> Vec<(f64, f64)> {
        let unmoved = self.render_image(Flow { strength: 0.0, ..flow }, 0.0).contrast();
        Vec::from_iter(STRENGTHS.map(|strength| {
            let flow = Flow { strength: strength / flow.main_tiling.x, ..flow };
            let shares = PHASES.map(|phase| self.render_image(flow, phase).contrast() / unmoved);
            (shares.into_iter().fold(f64::MAX, f64::min), shares.into_iter().fold(0.0, f64::max))
        }))
    }

    /// The furthest that contrast strays from the unmoved texture's, linear and then steady.
    fn pulse(&mut self, what: &str) -> [f64; 2] {
        let strays = [Flow::default(), create_steady_flow()].map(|flow| {
            let ranges = self.contrasts(flow).into_iter();
            ranges.map(|(least, most)| (1.0 - least).max(most - 1.0)).fold(0.0, f64::max)
        });
        println!("{what}: linear strays {:.1}%, steady {:.1}%", 100.0 * strays[0], 100.0 * strays[1]);
        strays
    }

    #[track_caller]
    fn assert_cured(&mut self, what: &str, limit: f64) {
        let [linear, steady] = self.pulse(what);
        assert!(linear > 1.5 * limit && steady < limit, "{what}: linear strays {linear}, steady {steady}");
    }
}

fn create_steady_flow() -> Flow {
    Flow { crossfade: Crossfade::Steady, ..Flow::default() }
}

fn create_flow_with_every_control() -> Flow {
    Flow {
        centered: true,
        phase_noise: 0.7,
        jump: vec2(0.2, 0.25),
        flow_blue: FlowBlue::Speed,
        ..create_steady_flow()
    }
}

fn load_asset(name: &str) -> TestImage {
    TestImage::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(name))
}

/// Smooth grey noise with so many features a side.
fn create_clouds(features: usize) -> TestImage {
    let grain = TestImage::white_noise(1, features);
    TestImage::from_fn(128, 128, |uv| (0.2 + 0.6 * grain.sample(uv)).with_w(1.0)).quantize()
}

fn assert_photo_does_not_pulse(name: &str, limit: f64) {
    let pixels = load_asset(name).to_pixels();
    for linear in [false, true] {
        let mut flow_fixture = FlowFixture::new(linear, 300);
        flow_fixture.load(Slot::Main, &pixels);
        flow_fixture.assert_cured(&format!("{name}, linear light {linear}"), limit);
    }
}

#[test]
fn water_keeps_its_contrast() {
    assert_photo_does_not_pulse("water.jpg", 0.04);
}

#[test]
fn caustics_keep_their_contrast() {
    assert_photo_does_not_pulse("caustics.jpg", 0.04);
}

#[test]
fn a_saturated_channel_costs_little_contrast() {
    assert_photo_does_not_pulse("lava.jpg", 0.06);
}

#[test]
fn the_steady_crossfade_scales_the_linear_mix_and_so_keeps_its_hue() {
    // Dark grey with orange patches: restoring each channel separately turns the grey blue.
    let main = create_clouds(16).map(|noise| {
        let heat = (6.0 * (noise.x - 0.5)).clamp(0.0, 1.0);
        DVec4::new(0.2 + 0.5 * heat, 0.18 + 0.2 * heat, 0.17 - 0.1 * heat, 1.0)
    });
    let main = main.quantize();
    let displacement = dvec2(1.0, -0.6) * 0.3;
    for is_linear in [false, true] {
        let mut flow_fixture = FlowFixture::new(is_linear, 200);
        flow_fixture.load(Slot::Main, &main.to_pixels());
        let decoded = main.map(|color| if is_linear { decode(color.truncate()).extend(1.0) } else { color });
        let sample_layer = |uv: DVec2, phase: f64| {
            let color = decoded.sample(uv + displacement * phase).truncate();
            if is_linear { color.map(f64::sqrt) } else { color }
        };
        let [first, second] =
            [0.25, 0.75].map(|phase| TestImage::from_fn(200, 200, |uv| sample_layer(uv, phase).extend(1.0)));
        let mixed = TestImage::from_fn(200, 200, |uv| first.sample(uv).midpoint(second.sample(uv)));
        // The gain that restores the contrast of one layer, measured instead of looked up.
        let gain = first.contrast() / mixed.contrast();
        let mean = mixed.compute_mean().truncate().element_sum();
        let expected = mixed.map(|color| {
            let brightness = color.truncate().element_sum();
            let scaled = color.truncate() * (mean + (brightness - mean) * gain) / brightness;
            if is_linear { encode(scaled * scaled) } else { scaled }.extend(1.0)
        });
        let actual = flow_fixture.render_image(Flow { strength: 0.3, ..create_steady_flow() }, 0.25);
        actual.assert_close_to(&expected, &format!("linear light {is_linear}"));
    }
}

#[test]
fn the_jump_does_not_shear_where_the_speed_varies() {
    let stripes = TestImage::from_fn(64, 8, |uv| DVec4::splat(0.5 + 0.4 * (4.0 * TAU * uv.x).sin()));
    let map = TestImage::from_fn(8, 64, |uv| DVec4::new(0.5, 0.72 - 0.22 * (TAU * uv.y).cos(), 0.0, 1.0));
    let mut flow_fixture = FlowFixture::new(false, 128);
    flow_fixture.load(Slot::Main, &stripes.to_pixels());
    flow_fixture.load(Slot::Flow, &map.to_pixels());
    let actual =
        flow_fixture.render_image(Flow { strength: 0.05, jump: vec2(0.2, 0.25), ..Flow::default() }, 2.5);
    assert!(actual.contrast() > 0.2);
    let extruded_row = TestImage::from_fn(128, 128, |uv| actual.sample(uv.with_y(0.5)));
    actual.assert_close_to(&extruded_row, "vertical stripes in a vertical flow");
}

#[test]
fn a_mask_is_no_worse_than_under_the_linear_fade() {
    let mask = create_clouds(24).map(|c| ((c - 0.5) * 30.0 + 0.5).clamp(DVec4::ZERO, DVec4::ONE));
    for light in [false, true] {
        let mut flow_fixture = FlowFixture::new(light, 200);
        flow_fixture.load(Slot::Main, &mask.to_pixels());
        let [linear, steady] = flow_fixture.pulse(&format!("mask, linear light {light}"));
        assert!(steady <= linear);
    }
}

#[test]
fn the_distance_does_not_pulse() {
    // Where pixels line up with a mip's texels, filtering alone makes even one sliding layer swing.
    // This side lines up with none.
    const SIDE: usize = 139;
    for (name, light) in [("water.jpg", true), ("caustics.jpg", false), ("caustics.jpg", true)] {
        let (mut flow_fixture, main) = (FlowFixture::new(light, SIDE), load_asset(name));
        flow_fixture.load(Slot::Main, &main.to_pixels());
        for tiles in [1.0, 2.0, 3.0, 5.0, 8.0] {
            let [none, linear, steady] =
                [Crossfade::None, Crossfade::Linear, Crossfade::Steady].map(|crossfade| {
                    let ranges = flow_fixture.contrasts(Flow {
                        crossfade,
                        main_tiling: Vec2::splat(tiles),
                        ..Flow::default()
                    });
                    ranges.into_iter().map(|(least, most)| 100.0 * (1.0 - least / most)).fold(0.0, f64::max)
                });
            let texels = tiles * main.width as f32 / SIDE as f32;
            println!("{name}, linear light {light}, {texels:.0} texels a pixel:");
            println!("  one layer swings {none:.1}%, linear {linear:.1}%, steady {steady:.1}%");
            assert!(steady < 5.0 && linear > 10.0);
        }
    }
}

#[test]
fn still_water_is_exactly_the_texture() {
    let main = TestImage::white_noise(2, 64);
    for linear in [false, true] {
        let mut flow_fixture = FlowFixture::new(linear, 64);
        flow_fixture.load(Slot::Main, &main.to_pixels());
        // The last is stilled by its blue alone.
        let without_jump = Flow { jump: Vec2::ZERO, ..create_flow_with_every_control() };
        for (map, flow) in
            [([127, 128], create_steady_flow()), ([128, 127], without_jump), ([255, 9], without_jump)]
        {
            let blue = if map[0] == 255 { 0 } else { 255 };
            flow_fixture.load(Slot::Flow, &TestImage::solid([map[0], map[1], blue, 255]).to_pixels());
            for cycles in [0.0, 0.25, 7.6, MONTH + 0.8] {
                assert!(
                    flow_fixture.render_image(flow, cycles) == main,
                    "{map:?} at {cycles}, linear light {linear}"
                );
            }
        }
    }
}

#[test]
fn the_image_moves_at_the_stated_speed() {
    let mut flow_fixture = FlowFixture::new(false, 200);
    flow_fixture.load(Slot::Main, &create_clouds(48).to_pixels());
    for phase in [0.25, 0.5] {
        let flow = Flow { strength: 0.4, ..create_steady_flow() };
        let [before, after] = [-0.02, 0.02].map(|step| flow_fixture.render_image(flow, phase + step));
        let seen = estimate_motion(&before, &after, DVec2::splat(0.5)) / 0.04;
        assert!(seen.distance(dvec2(-0.4, 0.24)) < 0.025, "{seen} at {phase}");
    }
}

#[test]
fn a_hosts_image_is_measured_and_measured_again_when_touched() {
    let mut flow_fixture = FlowFixture::new(false, 200);
    let FlowFixture { fixture, material } = &mut flow_fixture;
    let image = fixture.host.upload(&create_clouds(32), Format::R8G8B8A8_UNORM);
    let main =
        unsafe { fixture.renderer.add_host_texture(&HostTexture::new(image.view, image.format)) }.unwrap();
    fixture.renderer.set_texture(*material, Slot::Main, Some(main)).unwrap();
    flow_fixture.assert_cured("a host's image", 0.04);
    flow_fixture.fixture.host.overwrite(image, &create_clouds(8));
    assert!(flow_fixture.pulse("changed but not touched")[1] > 0.1);
    flow_fixture.fixture.renderer.touch_texture(main).unwrap();
    flow_fixture.assert_cured("touched", 0.04);
}

#[test]
fn an_updated_texture_is_measured_again() {
    let mut flow_fixture = FlowFixture::new(false, 200);
    let main = flow_fixture.load(Slot::Main, &create_clouds(32).to_pixels());
    flow_fixture.render_image(create_steady_flow(), 0.0);
    flow_fixture.fixture.renderer.update_texture(main, [0, 0], &create_clouds(8).to_pixels()).unwrap();
    flow_fixture.assert_cured("updated", 0.04);
}

#[test]
fn a_compressed_texture_is_steady() {
    // Each block is one grey: both of its colours are the same.
    let block = |texel: &DVec4| {
        let [low, high] = (((8.0 + texel.x * 15.0) as u16) * 0x0841).to_le_bytes();
        [low, high, low, high, 0, 0, 0, 0]
    };
    let bytes = TestImage::white_noise(3, 32).texels.iter().flat_map(block).collect();
    let pixels = Pixels::new(128, 128, Texels::Blocks { codec: Codec::Bc1, levels: 1, bytes }).unwrap();
    let mut flow_fixture = FlowFixture::new(false, 300);
    flow_fixture.load(Slot::Main, &pixels);
    flow_fixture.assert_cured("BC1", 0.04);
}

#[test]
fn fragment_and_compute_fills_agree() {
    let mut flow_fixture = FlowFixture::new(false, 8);
    flow_fixture.load(Slot::Main, &load_asset("caustics.jpg").to_pixels());
    flow_fixture.load(Slot::Flow, &TestImage::waves(5, 0.1).to_pixels());
    for flow in [create_steady_flow(), create_flow_with_every_control()] {
        flow_fixture.set(flow);
        let FlowFixture { fixture, material } = &mut flow_fixture;
        let images = fill_both_ways(fixture, *material, Format::R8G8B8A8_UNORM, Encoding::Encoded, 5.0);
        let [fragment, compute] = images.map(|image| fixture.host.read(image, 0));
        compute.assert_close_to(&fragment, &format!("{flow:?}"));
    }
}

/// The linear cross-fade with its controls, in double precision and with a clock that never wraps.
fn render_reference(
    flow: Flow,
    [main, map]: [&TestImage; 2],
    noise: Option<&TestImage>,
    cycles: f64,
) -> TestImage {
    TestImage::from_fn(200, 200, |uv| {
        let (texel, angle) = (map.sample(uv), TAU * uv);
        let speed = if flow.flow_blue == FlowBlue::Speed { texel.z } else { 1.0 };
        let current = (2.0 * dvec2(texel.x, texel.y) - 1.0) * speed;
        let waves =
            (3.0 * angle.x + 2.0 * angle.y).sin() + (4.0 * angle.y - angle.x + (2.0 * angle.x).sin()).sin();
        let noise = match flow.flow_alpha {
            FlowAlpha::Noise => texel.w,
            _ => noise.map_or(0.5 + waves / 4.0, |noise| noise.sample(uv).x),
        };
        let clock = cycles + f64::from(flow.phase_noise) * noise;
        let layer = |lead: f64| {
            let age = (clock + lead).rem_euclid(1.0);
            let drag = current * f64::from(flow.strength) * (age - if flow.centered { 0.5 } else { 0.0 });
            let jumped = (2.0 * (clock - age)).round() / 2.0 * (flow.jump.as_dvec2() * 240.0).round() / 240.0;
            main.sample(uv + drag + jumped)
        };
        layer(0.0).lerp(layer(0.5), (2.0 * clock.rem_euclid(1.0) - 1.0).abs())
    })
}

#[test]
fn each_control_matches_the_maths_at_any_time() {
    let (main, noise) = (TestImage::waves(1, 0.45), TestImage::waves(2, 0.5));
    let map = TestImage::waves(3, 0.2).map(|c| c + DVec4::new(0.25, -0.25, 0.0, 0.0)).quantize();
    let plain = Flow { strength: 0.4, ..Flow::default() };
    let noisy = Flow { phase_noise: 0.8, ..plain };
    let mut flow_fixture = FlowFixture::new(false, 200);
    flow_fixture.load(Slot::Main, &main.to_pixels());
    flow_fixture.load(Slot::Flow, &map.to_pixels());
    for (flow, noise) in [
        (Flow { centered: true, ..plain }, None),
        (Flow { flow_blue: FlowBlue::Speed, ..plain }, None),
        (Flow { jump: vec2(0.2375, -0.1), ..plain }, None),
        (noisy, None),
        (Flow { flow_alpha: FlowAlpha::Noise, ..noisy }, None),
        (Flow { crossfade: Crossfade::Linear, strength: 0.4, ..create_flow_with_every_control() }, None),
        (noisy, Some(&noise)),
    ] {
        if let Some(noise) = noise {
            flow_fixture.load(Slot::Noise, &noise.to_pixels());
        }
        for cycles in [-0.3, 3.3, 239.9, 240.1, MONTH + 3.3] {
            let expected = render_reference(flow, [&main, &map], noise, cycles);
            flow_fixture
                .render_image(flow, cycles)
                .assert_close_to(&expected, &format!("{flow:?} at {cycles}"));
        }
        let flow = Flow { crossfade: Crossfade::Steady, ..flow };
        let [first, late, before, after] =
            [3.25, MONTH + 3.25, 239.9999, 240.0001].map(|cycles| flow_fixture.render_image(flow, cycles));
        assert!(first == late, "{flow:?} differs after a month");
        after.assert_close_to(&before, &format!("{flow:?} as the count wraps"));
    }
}

#[test]
fn no_control_draws_a_line_of_coarse_mips() {
    // Magnified, a texture looks the same with and without mips, unless a coarse one is chosen.
    let (mut flow_fixture, main) = (FlowFixture::new(false, 200), create_clouds(16));
    let image = flow_fixture.fixture.host.upload(&main, Format::R8G8B8A8_UNORM);
    let unmipped = unsafe {
        flow_fixture.fixture.renderer.add_host_texture(&HostTexture::new(image.view, image.format))
    };
    let textures = [flow_fixture.load(Slot::Main, &main.to_pixels()), unmipped.unwrap()];
    // A channel between sharp, still banks.
    let map = TestImage::from_fn(128, 128, |uv| {
        DVec4::new(if (0.3..0.7).contains(&uv.y) { 0.85 } else { 0.5 }, 0.5, 1.0, uv.x)
    });
    flow_fixture.load(Slot::Flow, &map.to_pixels());
    let all = Flow { crossfade: Crossfade::Linear, strength: 0.005, ..create_flow_with_every_control() };
    let one_layer = Flow { crossfade: Crossfade::None, ..all };
    for flow in
        [all, one_layer, Flow { flow_alpha: FlowAlpha::Noise, ..one_layer }, Flow { phase_noise: 0.0, ..all }]
    {
        for cycles in [0.1, 2.6, 239.6] {
            let [mipped, plain] = textures.map(|texture| {
                flow_fixture
                    .fixture
                    .renderer
                    .set_texture(flow_fixture.material, Slot::Main, Some(texture))
                    .unwrap();
                flow_fixture.render_image(flow, cycles)
            });
            let errors = mipped.texels.iter().zip(&plain.texels).map(|(a, b)| 255.0 * (a.x - b.x).abs());
            let worst = errors.fold(0.0, f64::max);
            assert!(worst < 4.0, "{flow:?} at {cycles}: a pixel is {worst} codes off");
        }
    }
}
