//! The command as a host: lit land, the sun's shadow, the sky, tone mapping, levels and the orthographic camera.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, DVec4, dvec2, dvec3};
use serde_json::json;

use crate::support::directory::TestDirectory;
use crate::support::image_files::encode_exr;
use crate::support::mesh_files::create_square_gltf;
use crate::support::test_image::TestImage;

const SIDE: usize = 96;
/// Shows X and Z from -4 to 4.
const TOP_CAMERA: &str = "[camera]\nposition = [0, 10, 0]\ntarget = [0, 0, 0]\nheight = 8\n";
const SUN_ONLY: &str = "[environment]\nsun_color = [1, 1, 1]\nsky_intensity = 0\n";
/// It has no highlight.
const MATTE_MATERIAL: &str = "[materials.matte]\nkind = 'lit'\ntranslucency = 1e-6\n";
const GROUND: &str = "[[objects]]\nmesh = 'plane'\nmaterial = 'matte'\nscale = 8\n";

fn decode_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Returns linear values.
fn render_scene(directory: &TestDirectory, text: &str) -> TestImage {
    directory.write("scene.toml", text);
    directory.render_file("scene.toml", 0.0, (SIDE, SIDE)).map(|color| color.map(decode_srgb))
}

/// The colour at a world X and Z under `TOP_CAMERA`.
fn sample_ground(image: &TestImage, x: f64, z: f64) -> DVec3 {
    image.sample(dvec2(x, -z) / 8.0 + 0.5).truncate()
}

#[track_caller]
fn assert_color(actual: DVec3, expected: DVec3) {
    assert!(actual.abs_diff_eq(expected, 0.015), "the colour is {actual}; expected {expected}");
}

#[test]
fn land_follows_lamberts_law_and_the_shadow_lies_away_from_the_sun() {
    let directory = TestDirectory::new();
    let block =
        "[[objects]]\nmesh = 'cube'\nmaterial = 'matte'\nposition = [0, 2, 0]\nscale = [1, 0.02, 1]\n";
    for (sun, keys) in [(dvec3(1.0, 1.0, 0.0), ""), (dvec3(-0.5, 2.0, 2.4), "tone_mapping = 'neutral'")] {
        let render = |shadows: bool| {
            let environment = format!("{SUN_ONLY}sun_direction = {sun}\nshadows = {shadows}\n{keys}\n");
            render_scene(&directory, &[&environment, TOP_CAMERA, MATTE_MATERIAL, GROUND, block].concat())
        };
        let lit_color = DVec3::splat(sun.normalize().y);
        let shadow_center = -2.0 * sun / sun.y;
        let image = render(true);
        for (offset, expected) in
            [(0.0, DVec3::ZERO), (0.35, DVec3::ZERO), (0.7, lit_color), (-0.7, lit_color)]
        {
            assert_color(sample_ground(&image, shadow_center.x + offset, shadow_center.z), expected);
        }
        assert_color(sample_ground(&image, 0.0, 0.0), lit_color);
        assert_color(sample_ground(&render(false), shadow_center.x, shadow_center.z), lit_color);
    }
}

#[test]
fn tone_mapping_is_off_by_default_and_compresses_highlights() {
    let directory = TestDirectory::new();
    let measure = |radiance: f64, keys: &str| {
        let sun = format!("{SUN_ONLY}sun_direction = [0, 1, 0]\nsun_intensity = {}\n{keys}\n", PI * radiance);
        sample_ground(
            &render_scene(&directory, &[&sun, TOP_CAMERA, MATTE_MATERIAL, GROUND].concat()),
            0.0,
            0.0,
        )
    };
    assert_color(measure(0.9, ""), DVec3::splat(0.9));
    assert_color(measure(2.0, "exposure = -2"), DVec3::splat(0.5));
    for curve in ["neutral", "filmic"] {
        let keys = format!("tone_mapping = '{curve}'");
        assert_color(measure(0.18, &keys), DVec3::splat(0.18));
        let [bright, brighter] = [1.2, 3.0].map(|radiance| measure(radiance, &keys).x);
        assert!(0.6 < bright && bright + 0.03 < brighter && brighter < 0.99, "{curve}: {bright}, {brighter}");
    }
}

#[test]
fn the_sky_shows_an_hdr_or_exr_map_and_land_receives_its_light() {
    let directory = TestDirectory::new();
    // Red rises from left to right, and green is in the upper half.
    let map = TestImage::from_fn(64, 32, |uv| DVec4::new(2.0 * uv.x, f64::from(uv.y > 0.5), 0.5, 1.0));
    directory.write("sky.exr", encode_exr(&map));
    let floats = map.texels.iter().flat_map(|texel| texel.truncate().as_vec3().to_array()).collect();
    image::Rgb32FImage::from_raw(64, 32, floats).unwrap().save(directory.path("sky.hdr")).unwrap();
    for file in ["sky.hdr", "sky.exr"] {
        let environment = format!("[environment]\nmap = '{file}'\nsky_intensity = 0.5\nsun_intensity = 0\n");
        for (target, expected) in
            [("[0, 3, -1]", dvec3(0.5, 0.5, 0.25)), ("[1, 3, 0]", dvec3(0.75, 0.5, 0.25))]
        {
            let camera = format!("[camera]\nposition = [0, 2, 0]\ntarget = {target}\n");
            let image = render_scene(&directory, &[&environment, &camera, MATTE_MATERIAL, GROUND].concat());
            assert_color(image.sample(DVec2::splat(0.5)).truncate(), expected);
        }
        let image = render_scene(&directory, &[&environment, TOP_CAMERA, MATTE_MATERIAL, GROUND].concat());
        let ground = sample_ground(&image, 0.0, 0.0);
        assert!(ground.abs_diff_eq(dvec3(0.5, 0.5, 0.25), 0.06), "the ground is {ground}");
    }
}

#[test]
fn a_background_or_a_scene_without_light_has_no_sky() {
    let directory = TestDirectory::new();
    let scene =
        "[materials.plain]\nkind = 'texture'\n[camera]\nposition = [0, 2, 0]\ntarget = [0.001, 9, 0]\n";
    let red_sky = "[environment]\nsky_color = [1, 0, 0]\nsun_intensity = 0\n";
    for (keys, expected) in [
        (String::new(), DVec3::ZERO),
        (red_sky.into(), DVec3::X),
        (format!("background = [0, 1, 0]\n{red_sky}"), DVec3::Y),
        (format!("background = [0, 1, 0]\n{red_sky}sky = true\n"), DVec3::X),
    ] {
        let image = render_scene(&directory, &format!("{keys}{scene}"));
        assert_color(image.sample(DVec2::splat(0.5)).truncate(), expected);
    }
}

#[test]
fn an_orthographic_camera_keeps_sizes_at_any_distance_and_aspect() {
    let directory = TestDirectory::new();
    for z in [-50, 0, 4] {
        let camera = "[camera]\nposition = [0, 0, 5]\ntarget = [0, 0, 0]\nheight = 4";
        let object = format!("[[objects]]\nposition = [0, 0, {z}]\nscale = 2");
        directory.write("scene.toml", format!("[materials.m]\nkind = 'texture'\n{object}\n{camera}"));
        let image = directory.render_file("scene.toml", 0.0, (120, 40));
        let square = |uv: DVec2| f64::from(((uv - 0.5) * dvec2(12.0, 4.0)).abs().max_element() < 1.0);
        image.assert_close_to(&TestImage::from_fn(120, 40, |uv| DVec4::splat(square(uv))), "the square");
    }
}

#[test]
fn a_level_keeps_its_base_colors_and_an_object_replaces_one_node() {
    let directory = TestDirectory::new();
    let (mut document, _) = create_square_gltf();
    let mut meshes = vec![];
    for material in 0..2 {
        meshes.push(document["meshes"][0].clone());
        meshes[material]["primitives"][0]["material"] = material.into();
    }
    document["meshes"] = meshes.into();
    document["nodes"] = json!([
        {"children": [1, 2, 3], "rotation": [-0.5f64.sqrt(), 0, 0, 0.5f64.sqrt()], "scale": [2, 2, 2]},
        {"name": "Rock", "mesh": 0, "translation": [-2, 0, 0]},
        {"name": "Fence", "mesh": 1},
        {"name": "Water", "mesh": 0, "translation": [0, -2, 0]},
    ]);
    document["materials"] = json!([
        {"pbrMetallicRoughness": {"baseColorFactor": [0.6, 0.3, 0.1, 1]}},
        {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": "MASK", "doubleSided": true},
    ]);
    document["textures"] = json!([{"source": 0}]);
    document["images"] = json!([{"uri": "my%20fence.png"}]);
    directory.write("level.gltf", document.to_string());
    directory.save_image(
        "my fence.png",
        &TestImage::from_fn(8, 8, |uv| DVec4::new(0.0, 1.0, 0.0, f64::from(uv.y > 0.5))),
    );
    let water = "[materials.m]\nkind = 'texture'\n[[objects]]\nmesh = 'level.gltf'\nnode = 'Water'\nposition = [-2, 0, 0]\n";
    let scene = format!("level = 'level.gltf'\n{SUN_ONLY}sun_direction = [0, 1, 0]\n{TOP_CAMERA}");

    let image = render_scene(&directory, &format!("{scene}{water}"));
    assert!(sample_ground(&image, -3.0, -1.0).abs_diff_eq(dvec3(0.6, 0.3, 0.1), 0.03));
    assert_color(sample_ground(&image, 1.0, -1.5), DVec3::Y);
    assert_color(sample_ground(&image, 1.0, -0.5), DVec3::ZERO);
    assert_color(sample_ground(&image, 1.0, 3.0), DVec3::ZERO);
    assert_color(sample_ground(&image, -1.0, 3.0), DVec3::ONE);
    assert!(sample_ground(&render_scene(&directory, &scene), 1.0, 3.0).x > 0.5);

    directory.write("scene.toml", format!("{scene}{}", water.replace("Water", "Watr")));
    directory.assert_file_refused("scene.toml", &["`Watr`", "`Water`"]);
}

/// Writes a float image over X and Z from -4 to 4.
fn write_field(directory: &TestDirectory, name: &str, side: usize, get_value: impl Fn(DVec2) -> f64) {
    let get_texel = |uv: DVec2| DVec3::splat(get_value((uv - 0.5) * dvec2(8.0, -8.0))).extend(1.0);
    directory.write(name, encode_exr(&TestImage::from_fn(side, side, get_texel)));
}

#[test]
fn terrain_is_grass_or_rock_by_slope_and_damp_gravel_along_water() {
    let directory = TestDirectory::new();
    // A channel along X at Z = 0, and a cliff beyond X = 2.5.
    let get_height = |position: DVec2| 0.25 * position.y.abs().min(2.0) + 3.0 * (position.x - 2.5).max(0.0);
    write_field(&directory, "heights.exr", 128, get_height);
    write_field(&directory, "depths.exr", 128, |position| (0.25 - get_height(position)).max(0.0));
    let render = |wetness: f64| {
        let terrain = "[terrain]\nheightmap = 'heights.exr'\nsize = [8, 8]\nwater_depth = 'depths.exr'\nmaterial = 'm'\n";
        let colors = "grass_color = [0, 0.6, 0]\ndry_grass_color = [0, 0.6, 0]\nrock_color = [0.6, 0, 0]\ngravel_color = [0, 0, 0.6]";
        let material = format!("[materials.m]\nkind = 'terrain'\n{colors}\nmoss = 0\nwetness = {wetness}\n");
        let light = "[environment]\nsun_intensity = 0\nsky_intensity = 0\nambient_color = [1, 1, 1]\n";
        render_scene(&directory, &[terrain, &material, light, TOP_CAMERA].concat()).downsample(4)
    };
    let dry = render(0.0);
    for (x, z, expected_channel) in [(-2.0, 3.0, 1), (3.3, 3.0, 0), (-2.0, 0.0, 2)] {
        let color = sample_ground(&dry, x, z);
        assert!(color[expected_channel] > 0.8 * color.element_sum(), "at {x}, {z} the ground is {color}");
    }
    let wet = render(1.0);
    assert!(sample_ground(&wet, -2.0, 0.8).z < 0.8 * sample_ground(&dry, -2.0, 0.8).z);
    assert_color(sample_ground(&wet, -2.0, 3.0), sample_ground(&dry, -2.0, 3.0));
}

#[test]
fn the_outline_of_no_data_is_smooth() {
    let directory = TestDirectory::new();
    // A cell is 6 pixels wide, and the data ends along a diagonal.
    write_field(
        &directory,
        "heights.exr",
        16,
        |position| if position.x > position.y + 0.1 { f64::NAN } else { 5.0 },
    );
    let terrain = "background = [1, 0, 1]\n[terrain]\nheightmap = 'heights.exr'\nsize = [8, 8]\n";
    let image = render_scene(&directory, &[terrain, TOP_CAMERA].concat());
    let mut offsets = vec![];
    for row in SIDE / 3..2 * SIDE / 3 {
        let land_count = image.texels[row * SIDE..][..SIDE].iter().filter(|color| color.z < 0.6).count();
        offsets.push(land_count as i64 - row as i64);
    }
    let (min, max) = (*offsets.iter().min().unwrap(), *offsets.iter().max().unwrap());
    assert!(max - min <= 1 && min.abs() <= 6, "the outline deviates from the diagonal by {offsets:?} pixels");
}

#[test]
fn the_lit_gallery_scenes_render_at_each_quality() {
    let directory = TestDirectory::new();
    for (scene, quality) in [("river", "low"), ("waterfall", "medium"), ("waterfall", "high")] {
        directory.run(&["render", scene, "--quality", quality, "--size", "96x54", "-o", "out.png"]);
        let image = TestImage::load(&directory.path("out.png"));
        let brightness = image.compute_mean().y;
        assert!(
            (0.2..0.7).contains(&brightness) && image.contrast() > 0.05,
            "{scene} has brightness {brightness}"
        );
    }
}
