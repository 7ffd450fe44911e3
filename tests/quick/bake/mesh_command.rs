//! `flowmat bake MESH`, and the formats of the map.

use flowmat::mesh::{Mesh, Vertex};
use flowmat::scene::{LoadReport, MeshSource, Source, read_image, read_mesh};
use flowmat::terrain::encode_glb;
use glam::{UVec2, Vec2, Vec3, Vec4, uvec2};

use super::command::{assert_refused, run_command};
use super::meshes::{create_pillar, create_strip, map_vertices};
use crate::support::directory::TestDirectory;

fn create_directory(change_uv: impl Fn(Vec2) -> Vec2) -> TestDirectory {
    let directory = TestDirectory::new();
    let strip = create_strip(20.0, |x| -0.05 * x);
    directory.write(
        "strip.glb",
        encode_glb(&map_vertices(&strip, |vertex| Vertex { uv: change_uv(vertex.uv), ..vertex }), "strip"),
    );
    directory
}

fn read_center(directory: &TestDirectory, name: &str) -> Vec4 {
    let pixels = read_image(&Source::new(directory.path(name))).unwrap();
    pixels.at(pixels.size() / 2)
}

fn read_mesh_file(directory: &TestDirectory, name: &str) -> Mesh {
    read_mesh(&Source::new(directory.path(name)), 0, &mut LoadReport::default()).unwrap()
}

#[test]
fn meshes_and_masks_bake_to_png_exr_and_tga() {
    let directory = create_directory(|uv| uv);
    image::GrayImage::from_pixel(16, 16, [255].into()).save(directory.path("mask.png")).unwrap();
    for input in ["strip.glb --size 16x16 --gravity 0", "mask.png --from left --to right"] {
        for (name, is_coarse, is_float) in
            [("flow.png", false, false), ("flow.exr", false, true), ("flow.tga", true, false)]
        {
            run_command(&directory, &format!("bake {input} --drag 0 -o {name}"));
            let pixels = read_image(&Source::new(directory.path(name))).unwrap();
            assert_eq!(
                (pixels.size(), pixels.is_coarse(), pixels.is_float()),
                (UVec2::splat(16), is_coarse, is_float)
            );
            let actual = read_center(&directory, name);
            assert!(
                actual.abs_diff_eq(Vec4::new(0.0, 0.5, 0.0, 1.0), 0.01),
                "{input} gave {actual} in {name}"
            );
        }
    }
}

#[test]
fn the_default_bake_has_square_texels_and_a_scene_that_a_second_bake_keeps() {
    let directory = create_directory(|uv| uv);
    let message = run_command(&directory, "bake strip.glb --scene scene.toml");
    assert!(message.contains("outflow: 20.00,-1.00,"), "{message}");
    assert_eq!(read_image(&Source::new(directory.path("strip-flow.png"))).unwrap().size(), uvec2(2048, 512));
    let text = format!("# My comment\n{}", String::from_utf8(directory.read("scene.toml")).unwrap());
    assert_eq!(directory.open("scene.toml", &text).scene.objects.len(), 1);

    directory.write("rock.glb", encode_glb(&create_pillar(Vec3::X * 10.0, 1.0), "rock"));
    run_command(
        &directory,
        "bake strip.glb --size 64x64 --inflow 20,-1,0 --outflow -0.1,0,0 --obstacle rock.glb --scene scene.toml",
    );
    assert_eq!(directory.read("scene.toml"), text.as_bytes());
    assert!((read_center(&directory, "strip-flow.png").x - 0.5).abs() < 1e-4, "water moves inside the rock");
    assert!(read_image(&Source::new(directory.path("strip-flow.png"))).unwrap().at(uvec2(8, 32)).x > 0.6);
}

#[test]
fn overlapping_uvs_are_refused_with_remedies_that_work() {
    let directory = create_directory(|uv| uv.with_x((2.0 * uv.x - 1.0).abs()));
    assert_refused(
        &directory,
        "bake strip.glb --size 64x64",
        &["strip.glb", "uvs overlap", "--unwrap", "vertex colours"],
    );

    run_command(&directory, "bake strip.glb --size 64x64 --axes right-up -o colors.glb");
    let file = gltf::Gltf::from_slice(&directory.read("colors.glb")).unwrap();
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| file.blob.as_deref());
    for (position, color) in
        reader.read_positions().unwrap().zip(reader.read_colors(0).unwrap().into_rgba_f32())
    {
        let side = position[0] - 10.0;
        assert!(side == 0.0 || side * (color[0] - 0.5) > 0.0, "{color:?} at {position:?}");
    }

    run_command(&directory, "bake strip.glb --size 64x64 --unwrap -o flow.png");
    assert!(flowmat::bake::has_usable_uvs(&read_mesh_file(&directory, "flow.glb")));
}

#[test]
fn a_mesh_without_usable_uvs_is_unwrapped_beside_its_map() {
    let directory = create_directory(|_| Vec2::ZERO);
    directory.write("bare.obj", "v 0 1 0\nv 0 1 4\nv 20 0 4\nv 20 0 0\nf 1 2 3 4\n");
    for name in ["strip.glb", "bare.obj"] {
        let message = run_command(
            &directory,
            &format!("bake {name} --size 64x64 -o flow.png --scene scene.toml --force"),
        );
        assert!(message.contains("unwrapped") && message.contains("flow.glb"), "{message}");
        let scene = directory.try_open("scene.toml").unwrap().scene;
        let mesh = &scene.objects.values().next().unwrap().mesh;
        assert!(matches!(mesh, MeshSource::File { source, .. } if source.name() == "flow.glb"));
    }
    directory.write("flow.glb", "a mesh of the user's");
    assert_refused(&directory, "bake bare.obj --size 64x64 -o flow.png", &["flow.glb exists"]);
}

#[test]
fn wrong_usage_names_its_cause() {
    let directory = create_directory(|uv| uv);
    directory.write("level.glb", encode_glb(&create_strip(20.0, |_| 0.0), "level"));
    image::GrayImage::from_pixel(4, 4, [255].into()).save(directory.path("mask.png")).unwrap();
    let cases = [
        ("bake level.glb --size 16x16", "--inflow X,Y,Z"),
        ("bake strip.glb --from left", "--from is for masks"),
        ("bake mask.png --size 16x16", "--size is for meshes"),
        ("bake mask.png -o flow.glb", ".png, .exr or .tga"),
        ("bake strip.glb -o flow.tga --bits 16", "has 8 bits"),
        ("bake strip.glb -o strip.glb", "one of the inputs"),
        ("bake strip.glb --inflow 1,2", "X,Y,Z"),
        ("bake strip.glb --speed -1", "`speed` is -1"),
        ("bake strip.glb --uv-set 3", "uv set 3"),
    ];
    for (line, cause) in cases {
        assert_refused(&directory, line, &[cause]);
    }
}
