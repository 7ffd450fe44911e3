//! Meshes as objects, as levels and as terrains.

use flowmat::scene::{LoadReport, Source, read_heightmap};
use flowmat::terrain::TerrainSettings;
use serde_json::{Value, json};

use crate::mesh_formats::{COMPRESSED_FILES, METRES, format_fbx};
use crate::support::directory::TestDirectory;
use crate::support::image_files::create_bc1_dds;
use crate::support::mesh_files::{create_square_gltf, format_mesh_scene};

/// With a line for each key, which a mutation can remove.
fn format_json(document: &Value) -> Vec<u8> {
    format!("{document:#}").replace("  ", "").into()
}

#[test]
fn mutated_levels_are_read_or_refused() {
    let directory = TestDirectory::new();
    let (mut document, data) = create_square_gltf();
    document["buffers"][0]["uri"] = json!("a.bin");
    document["bufferViews"][0]["byteStride"] = json!(0);
    document["accessors"][1]["sparse"] = json!({
        "count": 2, "values": {"bufferView": 0}, "indices": {"bufferView": 0, "byteOffset": 112, "componentType": 5125},
    });
    document["accessors"]
        .as_array_mut()
        .unwrap()
        .push(json!({"count": 4, "type": "VEC3", "componentType": 5126}));
    document["nodes"][0]["rotation"] = json!([0, 0, 0, 1]);
    document["nodes"][0]["scale"] = json!([1, 2, 3]);
    document["nodes"][1]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 4}}});
    document["meshes"][0]["primitives"][0]["material"] = json!(0);
    document["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = json!(0);
    let texture =
        json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2], "offset": [0, 1]}}});
    document["materials"] = json!([{
        "alphaMode": "MASK", "alphaCutoff": 0.5,
        "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 1], "baseColorTexture": texture},
    }]);
    document["textures"] = json!([{"source": 0, "sampler": 0}]);
    document["images"] = json!([{"uri": "a.dds"}]);
    directory.write("a.dds", create_bc1_dds());
    directory.write("a.bin", &data);
    for scene in ["level = 'a.gltf'".into(), format_mesh_scene("a.gltf", "")] {
        directory.write("s.toml", scene);
        directory.assert_survives_mutations("s.toml", "a.gltf", &format_json(&document));
        directory.assert_survives_mutations("s.toml", "a.bin", &data);
    }
}

#[test]
fn mutated_compressed_gltf_is_read_or_refused() {
    let directory = TestDirectory::new();
    directory.write("s.toml", format_mesh_scene("a.gltf", ""));
    for (_, glb) in COMPRESSED_FILES {
        // As two files, so that an edit of either leaves the other intact.
        let glb = gltf::Glb::from_slice(glb).unwrap();
        let mut document: Value = serde_json::from_slice(&glb.json).unwrap();
        document["buffers"][0]["uri"] = json!("a.bin");
        let data = glb.bin.unwrap();
        directory.write("a.bin", &data);
        directory.assert_survives_mutations("s.toml", "a.gltf", &format_json(&document));
        directory.assert_survives_mutations("s.toml", "a.bin", &data);
    }
}

#[test]
fn mutated_fbx_is_read_or_refused() {
    let text = format_fbx(METRES, &[("group", 0, ""), ("a", 10, r#"P: "Lcl Scaling", "", "", "A",1,2,3"#)]);
    let directory = TestDirectory::new();
    directory.write("s.toml", format_mesh_scene("a.fbx", ""));
    directory.assert_survives_mutations("s.toml", "a.fbx", text.as_bytes());
}

#[test]
fn mutated_terrain_meshes_are_read_or_refused() {
    let directory = TestDirectory::new();
    let text =
        "v -4 0 -4\nv -4 1 4\nv 4 2 4\nv 4 1 -4\nv 0 3 -5 1 0 1\nvn 0 1 0\nf 1//1 2//1 3//1 4//1 -1//1\n";
    let settings = TerrainSettings { resolution: Some(glam::UVec2::splat(16)), ..TerrainSettings::default() };
    let source = Source::new(directory.path("a.obj"));
    let read = || read_heightmap(&source, &settings, &mut LoadReport::default()).map(drop);
    directory.assert_reader_survives_mutations("a.obj", text.as_bytes(), &read);
}
