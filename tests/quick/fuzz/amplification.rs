//! Small files that describe a great deal of work, which random mutations do not reach.

use std::io::Cursor;

use serde_json::{Value, json};
use tiff::tags::Tag;

use crate::support::directory::TestDirectory;
use crate::support::mesh_files::create_square_gltf;

#[track_caller]
fn assert_refused_cheaply(directory: &TestDirectory, name: &str, contents: impl AsRef<[u8]>, cause: &str) {
    directory.write(name, contents);
    let message = directory.check_open(name).unwrap().expect(cause);
    assert!(message.contains(cause), "`{cause}` is not in: {message}");
}

fn edit_square(edit: impl FnOnce(&mut Value)) -> String {
    let (mut document, _) = create_square_gltf();
    edit(&mut document);
    document.to_string()
}

#[test]
fn gltf_counts_without_data_are_refused() {
    let directory = TestDirectory::new();
    let zeros = json!({"count": 12_000_000, "type": "VEC3", "componentType": 5126});
    let positions = edit_square(|document| document["accessors"][0] = zeros.clone());
    let instances = edit_square(|document| {
        document["accessors"].as_array_mut().unwrap().push(zeros.clone());
        document["nodes"][1]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 4}}});
    });
    for text in [positions, instances] {
        assert_refused_cheaply(
            &directory,
            "a.gltf",
            text,
            "without a `bufferView` has a `count` of 12000000",
        );
    }
    let without_indices = edit_square(|document| {
        document["accessors"][0]["count"] = json!(48_000_000);
        document["meshes"][0]["primitives"][0]["indices"] = Value::Null;
    });
    assert_refused_cheaply(&directory, "a.gltf", without_indices, "its buffer is too short");
}

#[test]
fn gltf_nodes_times_primitives_are_refused() {
    let text = edit_square(|document| {
        document["meshes"][0]["primitives"] =
            vec![document["meshes"][0]["primitives"][0].clone(); 1500].into();
        document["nodes"] = vec![json!({"mesh": 0}); 1500].into();
        document["scenes"][0]["nodes"] = (0..1500).collect();
    });
    assert_refused_cheaply(&TestDirectory::new(), "a.gltf", text, "more than 2000000 primitives");
}

#[test]
fn gltf_scenes_do_not_repeat_the_search_of_shared_nodes() {
    const COUNT: usize = 3000;
    let directory = TestDirectory::new();
    directory.write(
        "a.gltf",
        edit_square(|document| {
            let nodes =
                (1..=COUNT).map(|next| json!({"children": Vec::from_iter((next < COUNT).then_some(next))}));
            document["nodes"] = nodes.collect();
            document["scenes"] = vec![json!({"nodes": [0]}); COUNT].into();
        }),
    );
    assert_eq!(directory.check_open("a.gltf"), Ok(None));
}

#[test]
fn gltf_buffers_share_one_file() {
    let directory = TestDirectory::new();
    let (mut document, mut data) = create_square_gltf();
    data.resize(1 << 20, 0);
    directory.write("a.bin", data);
    let template = document.clone();
    for index in 1..300 {
        let mut append =
            |array_name: &str, entry: Value| document[array_name].as_array_mut().unwrap().push(entry);
        let mut accessor = template["accessors"][0].clone();
        accessor["bufferView"] = json!(index);
        append("accessors", accessor);
        append("buffers", json!({"uri": "a.bin"}));
        append("bufferViews", json!({"buffer": index, "byteLength": 136}));
        let primitive = json!({"attributes": {"POSITION": 3 + index, "TEXCOORD_0": 1}});
        document["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive);
    }
    directory.write("a.gltf", document.to_string());
    assert_eq!(directory.check_open("a.gltf"), Ok(None));
}

/// A square image of one empty tile of 64-bit floats.
fn encode_sparse_tiff(side: u16, tile_side: u16, band_count: u16) -> Vec<u8> {
    let mut file = Cursor::new(vec![]);
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut directory = encoder.image_directory().unwrap();
    for (tag, value) in [
        (Tag::ImageWidth, side),
        (Tag::ImageLength, side),
        (Tag::TileWidth, tile_side),
        (Tag::TileLength, tile_side),
        (Tag::SamplesPerPixel, band_count),
        (Tag::BitsPerSample, 64),
        (Tag::SampleFormat, 3),
        (Tag::PhotometricInterpretation, 1),
        (Tag::TileOffsets, 0),
        (Tag::TileByteCounts, 0),
    ] {
        directory.write_tag(tag, value).unwrap();
    }
    directory.finish().unwrap();
    file.into_inner()
}

#[test]
fn sparse_tiffs_of_many_gigabytes_are_refused() {
    let directory = TestDirectory::new();
    directory.write("a.tif", encode_sparse_tiff(16, 512, 1));
    assert_eq!(directory.check_open("a.tif"), Ok(None));
    assert_refused_cheaply(
        &directory,
        "a.tif",
        encode_sparse_tiff(16, 16384, 1),
        "its tiles are 16384x16384",
    );
    assert_refused_cheaply(
        &directory,
        "a.tif",
        encode_sparse_tiff(16384, 16384, 4),
        "its bands take 8192 MiB",
    );
}
