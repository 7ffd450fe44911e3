//! OBJ, glTF and GLB files.

use base64::Engine;
use flowmat::mesh::Mesh;
use flowmat::scene::{Source, read_geometry};
use glam::{Vec2, Vec3, vec3};
use serde_json::{Value, json};

use crate::support::directory::TestDirectory;
use crate::support::files::{LoadedScene, encode_text_variants};
use crate::support::mesh_files::{CORNERS, FACE, create_glb, create_square_gltf, format_mesh_scene};

fn get_mesh(loaded: &LoadedScene) -> &Mesh {
    &loaded.assets.meshes[&loaded.scene.objects[flowmat::scene::ListId::from_index(0)].mesh]
}

/// Every triangle faces +Z, they cover `area`, and `uv` gives each corner's uv from its position.
#[track_caller]
fn assert_sheet(loaded: &LoadedScene, area: f32, uv: impl Fn(Vec3) -> Vec2) {
    let mesh = get_mesh(loaded);
    let areas = Vec::from_iter(mesh.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize].position);
        (b - a).cross(c - a).z / 2.0
    }));
    assert!(areas.iter().all(|&area| area >= 0.0), "{areas:?}");
    assert_eq!(areas.iter().sum::<f32>(), area);
    for vertex in mesh.vertices() {
        assert_eq!((vertex.uv, vertex.normal), (uv(vertex.position), Vec3::Z));
    }
}

#[test]
fn obj_opens_as_exporters_and_editors_write_it() {
    let directory = TestDirectory::new();
    let forms = [
        format!("mtllib gone.mtl\n{CORNERS}usemtl gone\ns off\nl 1 2\n{FACE}"),
        format!("{CORNERS}vn 0 0 1\nf -4/-4/-1 -3/-3/-1 \\\n -2/-2/-1\t-1/-1/-1 # a quad\n"),
        CORNERS
            .replace("v 0 0 0", "v 0 0 0 1 0.5 0")
            .replace("v 1 0 0", "v 1 0 0 1")
            .replace("vt 1 0", "vt 1")
            + FACE,
    ];
    for bytes in forms.iter().flat_map(|text| encode_text_variants(text)) {
        assert_sheet(&directory.open("río 1.OBJ", bytes), 1.0, Vec3::truncate);
    }
}

#[test]
fn obj_corners_share_a_vertex_only_within_a_part_and_where_all_their_numbers_agree() {
    let faces = "f 1/1 2/2 3/3\nf 1/4 3/3 4/4\nf 1/4 2/2 4/4\ng second\nf 4/4 1/1 3/3\n";
    let loaded = TestDirectory::new().open("a.obj", format!("{CORNERS}{faces}"));
    assert_eq!(get_mesh(&loaded).triangles(), [[0, 1, 2], [3, 2, 4], [3, 1, 4], [5, 6, 7]]);
    let seam = get_mesh(&loaded).vertices()[3];
    assert_eq!((seam.position, seam.uv), (Vec3::ZERO, Vec2::Y));
}

#[test]
fn concave_polygons_keep_their_outline() {
    let outline = ["3 3", "2 3", "2 1", "1 1", "1 3", "0 3", "0 0", "3 0"];
    let corners = String::from_iter(outline.map(|xy| format!("v {xy} 0\nvt {xy}\n")));
    let face = String::from_iter((1..=8).map(|index| format!(" {index}/{index}")));
    assert_sheet(&TestDirectory::new().open("u.obj", format!("{corners}f{face}")), 7.0, Vec3::truncate);
}

#[test]
fn what_a_mesh_lacks_is_named() {
    let directory = TestDirectory::new();
    let mixed = directory.open("a.obj", format!("{CORNERS}o river\n{FACE}o old rock\nf 1 2 3\n"));
    assert_sheet(&mixed, 1.0, Vec3::truncate);
    assert!(mixed.notes.ends_with("lack of uvs: old rock"), "{}", mixed.notes);
    directory.assert_open_fails("a.obj", format!("{CORNERS}f 1 2 3\n"), "no uvs");
    directory.assert_open_fails("a.obj", format!("v 0,5 0 0\n{CORNERS}{FACE}"), "decimal comma");
    for corner in ["9/3", "-9/3", "3/-5", "3/-9", "3/3/-9", "0/3", "9223372036854775807/3"] {
        directory.assert_open_fails("a.obj", format!("{CORNERS}f 1/1 2/2 {corner}\n"), "damaged");
    }
    directory.assert_open_fails("a.glb", &create_glb()[..200], "cut short");
    let (mut document, _) = create_square_gltf();
    document["accessors"][0]["count"] = json!(4_000_000_000u32);
    directory.assert_open_fails("a.gltf", document.to_string(), "50 million");
}

#[test]
fn unsupported_mesh_formats_are_named() {
    let directory = TestDirectory::new();
    directory.assert_open_fails("a.stl", "solid rock\n", "is an STL mesh; export");
    directory.assert_open_fails("a.PLY", "ply\nformat ascii 1.0\n", "is a PLY mesh; export");
    directory.assert_open_fails("a.dae", "<?xml version='1.0'?>", "COLLADA");
    directory.assert_open_fails("a.usdz", "PK", "USD");
}

#[test]
fn obj_with_non_finite_values_keeps_its_valid_faces() {
    let directory = TestDirectory::new();
    for word in ["nan", "-nan(ind)", "-1.#IND00", "1.#QNAN", "1.#INF00", "-1.#J", "NaNQ", "∞"] {
        let invalid_face = format!("v {word} 0 0\nvt {word} {word} # degenerate\nf 5/1/1 1/1/1 2/2/1\n");
        let text =
            format!("{CORNERS}vn {word} {word} {word}\nf 1/1/1 2/2/1 3/3/1 4/4/1\ng bad\n{invalid_face}");
        let loaded = directory.open("a.obj", text);
        assert_sheet(&loaded, 1.0, Vec3::truncate);
        assert!(loaded.notes.contains("left out 1 triangles"), "{word}: {}", loaded.notes);
    }
}

#[test]
fn geometry_is_read_without_uvs() {
    let directory = TestDirectory::new();
    let (mut document, _) = create_square_gltf();
    document["meshes"][0]["primitives"][0]["attributes"] = json!({"POSITION": 0});
    directory.write("a.gltf", document.to_string());
    directory.write("a.obj", format!("{CORNERS}f 1/1 2/2 3/3\nf 1 3 4\n"));
    for name in ["a.gltf", "a.obj"] {
        let mesh = read_geometry(&Source::new(directory.path(name)), &mut Default::default()).unwrap();
        assert_eq!((mesh.triangles().len(), mesh.bounds().max), (2, vec3(1.0, 1.0, 0.0)));
    }
}

/// Appends a buffer, a view and an accessor of `fields`, and returns the accessor's index.
fn add_accessor(document: &mut Value, bytes: &[u8], mut fields: Value) -> usize {
    let mut push = |array_name: &str, entry| {
        let array = document[array_name].as_array_mut().unwrap();
        array.push(entry);
        array.len() - 1
    };
    let uri = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
    let buffer = push("buffers", json!({"byteLength": bytes.len(), "uri": uri}));
    fields["bufferView"] = push("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()})).into();
    push("accessors", fields)
}

#[test]
fn unused_parts_of_a_gltf_never_refuse_it() {
    let directory = TestDirectory::new();
    let pointer_channel = json!({"sampler": 0, "target": {"path": "pointer", "extensions": {}}});
    let additions = [
        ("/scenes", json!({"name": "Empty"})),
        ("/accessors", json!({"componentType": 5126, "count": 2, "type": "SCALAR"})),
        ("/buffers", json!({"byteLength": 4, "uri": "missing-animation.bin"})),
        ("/meshes/0/primitives", json!({"attributes": {"TEXCOORD_0": 1}})),
        ("/meshes/0/primitives", json!({"attributes": {"POSITION": 0, "_CUSTOM": 99}, "mode": 0})),
        ("/meshes", json!({"primitives": [{"attributes": {"POSITION": 99}}]})),
        ("/animations", json!({"channels": [pointer_channel]})),
        ("/extensionsRequired", json!("KHR_draco_mesh_compression")),
        ("/images", json!({"uri": 7})),
    ];
    let (mut document, _) = create_square_gltf();
    for (pointer, entry) in additions {
        match document.pointer_mut(pointer) {
            Some(array) => array.as_array_mut().unwrap().push(entry),
            None => document[&pointer[1..]] = json!([entry]),
        }
        assert_sheet(&directory.open("a.gltf", document.to_string()), 1.0, Vec3::truncate);
    }
    document["scene"] = json!(1);
    assert_sheet(&directory.open("a.gltf", document.to_string()), 1.0, Vec3::truncate);
}

#[test]
fn gltf_instances_are_placed_within_their_node() {
    let (mut document, _) = create_square_gltf();
    let vectors = json!({"type": "VEC3", "componentType": 5126, "count": 2});
    let translations =
        add_accessor(&mut document, bytemuck::cast_slice(&[0f32, 0., 0., 10., 0., 0.]), vectors.clone());
    let scales = add_accessor(&mut document, bytemuck::cast_slice(&[1f32, 1., 1., 2., 3., 1.]), vectors);
    // The identity, and a half turn about Z.
    let quaternions = json!({"type": "VEC4", "componentType": 5120, "normalized": true, "count": 2});
    let rotations = add_accessor(&mut document, &[0, 0, 0, 127, 0, 0, 127, 0], quaternions);
    let attributes = json!({"TRANSLATION": translations, "ROTATION": rotations, "SCALE": scales});
    document["nodes"][1]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    document["nodes"][1]["scale"] = json!([2, 1, 1]);
    let directory = TestDirectory::new();
    assert_sheet(&directory.open("a.gltf", document.to_string()), 2.0 + 12.0, |position| {
        let local = position.truncate() / Vec2::new(2.0, 1.0);
        if local.x < 5.0 { local } else { (Vec2::new(10.0, 0.0) - local) / Vec2::new(2.0, 3.0) }
    });

    for index in [translations, rotations, scales] {
        document["accessors"][index]["count"] = json!(20_000_000);
    }
    directory.assert_open_fails("a.gltf", document.to_string(), "50 million");
}

#[test]
fn quantized_gltf_is_read() {
    let (mut document, _) = create_square_gltf();
    let mut add_shorts = |element_type, values: &[u16]| {
        let fields = json!({"type": element_type, "componentType": 5123, "count": 4});
        add_accessor(&mut document, bytemuck::cast_slice(values), fields)
    };
    let positions = add_shorts("VEC3", &[0, 0, 0, 64, 0, 0, 0, 64, 0, 64, 64, 0]);
    let uvs = add_shorts("VEC2", &[0, 4, 4, 4, 0, 0, 4, 0]);
    document["extensionsUsed"] = json!(["KHR_mesh_quantization"]);
    document["nodes"][1]["scale"] = json!([1.0 / 64.0, 1.0 / 64.0, 1]);
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [0.25, 0.25]}}});
    document["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": texture}}]);
    document["meshes"][0]["primitives"][0] =
        json!({"attributes": {"POSITION": positions, "TEXCOORD_0": uvs}, "indices": 3, "material": 0});
    let directory = TestDirectory::new();
    assert_sheet(&directory.open("a.gltf", document.to_string()), 1.0, Vec3::truncate);
}

#[test]
fn gltf_with_truncated_normals_is_refused() {
    let directory = TestDirectory::new();
    let (mut document, _) = create_square_gltf();
    document["accessors"][2] = document["accessors"][0].clone();
    document["accessors"][2]["byteOffset"] = json!(112);
    document["meshes"][0]["primitives"][0]["attributes"] =
        json!({"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 2});
    directory.assert_open_fails("a.gltf", document.to_string(), "too short");
}

#[test]
fn gltf_opens_however_it_stores_its_triangles() {
    let (directory, (mut document, data)) = (TestDirectory::new(), create_square_gltf());
    assert_sheet(&directory.open("a.GLB", create_glb()), 1.0, Vec3::truncate);
    assert_sheet(&directory.open("a.gltf", document.to_string()), 1.0, Vec3::truncate);
    assert_sheet(&directory.open("s.toml", format_mesh_scene("a.gltf", "uv_set = 1")), 1.0, |position| {
        position.truncate() / 2.0
    });
    directory.write("the data.bin", data);
    document["buffers"][0]["uri"] = json!("the%20data.bin");
    document["meshes"][0]["primitives"][0] =
        json!({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5});
    assert_sheet(&directory.open("a.gltf", document.to_string()), 1.0, Vec3::truncate);
    assert!(directory.try_open("s.toml").err().unwrap().to_string().contains("no uv set 1"));
}

#[test]
fn node_transforms_compose_and_mirroring_keeps_the_front() {
    let (mut document, _) = create_square_gltf();
    document["nodes"][0]["scale"] = json!([-2, 3, 1]);
    document["nodes"][1]["translation"] = json!([1, 0, 0]);
    let loaded = TestDirectory::new().open("a.gltf", document.to_string());
    assert_sheet(&loaded, 6.0, |position| (position / vec3(-2.0, 3.0, 1.0) - Vec3::X).truncate());
}

#[test]
fn mutated_meshes_never_panic() {
    let (directory, (mut document, _)) = (TestDirectory::new(), create_square_gltf());
    document["accessors"][2]["sparse"] = json!({
        "count": 2, "values": {"bufferView": 0}, "indices": {"bufferView": 0, "byteOffset": 112, "componentType": 5125},
    });
    document["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = json!(2);
    let obj = format!("{CORNERS}vn 0 0 1\n{FACE}g b\nf -1/1/1 2/2/1 3/3/1\nf 1/1 2/2 3/3 4/4 2/1\n");
    for (name, valid) in
        [("a.obj", obj.into()), ("a.gltf", document.to_string().into()), ("a.glb", create_glb())]
    {
        directory.write("s.toml", format_mesh_scene(name, ""));
        directory.assert_survives_mutations("s.toml", name, &valid);
    }
}

#[test]
fn a_long_obj_keeps_its_relative_indices_and_continued_lines() {
    const TRIANGLE_COUNT: usize = 12_000;
    for line_ending in ["\n", "\r\n", "\r"] {
        let mut text = String::from("vt 0 0\n");
        for x in 0..TRIANGLE_COUNT {
            text += &format!("v {x} 0 \\\n\n0\nv {x} \\ # é\n1 0\nv {x} 0 1\nf -3/1 \\\n-2/1 \\\n-1/1\n");
        }
        let loaded = TestDirectory::new().open("a.obj", text.replace('\n', line_ending));
        let mesh = loaded.assets.meshes.values().next().unwrap();
        assert_eq!(mesh.triangles().len(), TRIANGLE_COUNT);
        for (x, triangle) in mesh.triangles().iter().enumerate() {
            let corners = triangle.map(|index| mesh.vertices()[index as usize].position.to_array());
            assert_eq!(corners, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|[y, z]| [x as f32, y, z]));
        }
    }
}
