//! FBX, compressed glTF, and the vertex colours and second uvs of every format.

use flowmat::mesh::Mesh;
use glam::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
use serde_json::json;

use crate::support::directory::TestDirectory;
use crate::support::files::LoadedScene;
use crate::support::mesh_files::{CORNERS, FACE, create_square_gltf, format_mesh_scene};

pub const COMPRESSED_FILES: [(&str, &[u8]); 4] = [
    ("draco-standard.glb", include_bytes!("../fixtures/meshes/draco-standard.glb")),
    ("draco-valence.glb", include_bytes!("../fixtures/meshes/draco-valence.glb")),
    ("meshopt-ext.glb", include_bytes!("../fixtures/meshes/meshopt-ext.glb")),
    ("meshopt-khr.glb", include_bytes!("../fixtures/meshes/meshopt-khr.glb")),
];
/// The axes of 3ds Max, and inches.
const Z_UP_INCHES: &str = r#"P: "UpAxis", "int", "Integer", "",2
P: "UpAxisSign", "int", "Integer", "",1
P: "CoordAxis", "int", "Integer", "",0
P: "CoordAxisSign", "int", "Integer", "",1
P: "FrontAxis", "int", "Integer", "",1
P: "FrontAxisSign", "int", "Integer", "",-1
P: "UnitScaleFactor", "double", "Number", "",2.54"#;
pub const METRES: &str = r#"P: "UnitScaleFactor", "double", "Number", "",100"#;

fn get_mesh(loaded: &LoadedScene) -> &Mesh {
    loaded.assets.meshes.values().next().unwrap()
}

fn compute_area_vector(mesh: &Mesh) -> Vec3 {
    let mut sum = Vec3::ZERO;
    for triangle in mesh.triangles() {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize].position);
        sum += 0.5 * (b - a).cross(c - a);
    }
    sum
}

/// An ASCII FBX file with one unit square in XY. Each node is its name, its parent's id and its
/// properties; ids count from 10. Every node but one named `group` shows the square.
pub fn format_fbx(settings: &str, nodes: &[(&str, usize, &str)]) -> String {
    let format_layer = |kind: &str, index: u32, array_name: &str, values: &str| {
        let count = values.split(',').count();
        format!(
            "LayerElement{kind}: {index} {{\nName: \"{kind}{index}\"\nMappingInformationType: \"ByPolygonVertex\"\n\
             ReferenceInformationType: \"Direct\"\n{array_name}: *{count} {{\na: {values}\n}}\n}}\n"
        )
    };
    let layers = [
        format_layer("UV", 0, "UV", "0,0,1,0,1,1,0,1"),
        format_layer("UV", 1, "UV", "0,0,0.5,0,0.5,0.5,0,0.5"),
        format_layer("Color", 0, "Colors", "0,0,0.25,1,1,0,0.25,1,1,1,0.25,1,0,1,0.25,1"),
    ];
    let mut models = String::new();
    let mut connections = String::new();
    for (id, (name, parent_id, properties)) in (10..).zip(nodes) {
        models +=
            &format!("Model: {id}, \"Model::{name}\", \"Mesh\" {{\nProperties70: {{\n{properties}\n}}\n}}\n");
        connections += &format!("C: \"OO\",{id},{parent_id}\n");
        if *name != "group" {
            connections += &format!("C: \"OO\",1,{id}\n");
        }
    }
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
         GlobalSettings: {{\nProperties70: {{\n{settings}\n}}\n}}\nObjects: {{\n\
         Geometry: 1, \"Geometry::square\", \"Mesh\" {{\nVertices: *12 {{\na: 0,0,0,1,0,0,1,1,0,0,1,0\n}}\n\
         PolygonVertexIndex: *4 {{\na: 0,1,2,-4\n}}\n{}}}\n{models}}}\nConnections: {{\n{connections}}}\n",
        layers.concat()
    )
}

#[test]
fn fbx_is_converted_to_metres_with_y_up() {
    let parent = r#"P: "Lcl Translation", "Lcl Translation", "", "A",100,0,50
P: "Lcl Rotation", "Lcl Rotation", "", "A",0,0,90"#;
    let child = r#"P: "Lcl Scaling", "Lcl Scaling", "", "A",-20,10,1
P: "GeometricTranslation", "Vector3D", "Vector", "",1,0,0"#;
    let text = format_fbx(Z_UP_INCHES, &[("group", 0, parent), ("water", 10, child)]);
    let loaded = TestDirectory::new().open("río.FBX", text);
    let mesh = get_mesh(&loaded);
    assert_eq!(mesh.vertices().len(), 4);
    for (index, vertex) in mesh.vertices().iter().enumerate() {
        let scaled = (vertex.uv + Vec2::X) * vec2(-20.0, 10.0);
        let inches = vec3(100.0 - scaled.y, scaled.x, 50.0);
        let expected = 0.0254 * vec3(inches.x, inches.z, -inches.y);
        assert!(vertex.position.abs_diff_eq(expected, 1e-5), "{} is not {expected}", vertex.position);
        assert!(vertex.normal.abs_diff_eq(Vec3::Y, 1e-5));
        assert_eq!(mesh.second_uvs().unwrap()[index], vertex.uv / 2.0);
        assert_eq!(mesh.colors().unwrap()[index], vec4(vertex.uv.x, vertex.uv.y, 0.25, 1.0));
    }
    assert!(compute_area_vector(mesh).abs_diff_eq(200.0 * 0.0254 * 0.0254 * Vec3::Y, 1e-5));
}

#[test]
fn fbx_instances_are_read_without_hidden_nodes_collision_shapes_and_coarser_levels() {
    let hidden = r#"P: "Visibility", "Visibility", "", "A",0"#;
    let moved = r#"P: "Lcl Translation", "Lcl Translation", "", "A",3,0,0"#;
    let nodes = [
        ("group", 0, hidden),
        ("child", 10, ""),
        ("water_LOD0", 0, ""),
        ("water_LOD1", 0, ""),
        ("UCX_water", 0, ""),
        ("copy", 0, moved),
    ];
    let directory = TestDirectory::new();
    let loaded = directory.open("a.fbx", format_fbx(METRES, &nodes));
    assert_eq!(compute_area_vector(get_mesh(&loaded)), 2.0 * Vec3::Z);
    assert_eq!(get_mesh(&loaded).bounds().max, vec3(4.0, 1.0, 0.0));

    let windows_text = format!("\u{feff}{}", format_fbx(METRES, &nodes[..2]).replace('\n', "\r\n"));
    assert_eq!(compute_area_vector(get_mesh(&directory.open("a.fbx", windows_text))), Vec3::Z);
}

#[test]
fn fbx_uv_sets_are_selected_and_damage_is_named() {
    let directory = TestDirectory::new();
    let text = format_fbx(METRES, &[("water", 0, "")]);
    directory.write("a.fbx", &text);
    let loaded = directory.open("s.toml", format_mesh_scene("a.fbx", "uv_set = 1"));
    for vertex in get_mesh(&loaded).vertices() {
        assert_eq!(vertex.uv, vertex.position.truncate() / 2.0);
    }
    directory.write("s.toml", format_mesh_scene("a.fbx", "uv_set = 2"));
    assert!(directory.try_open("s.toml").err().unwrap().to_string().contains("no uv set 2"));
    directory.assert_open_fails("a.fbx", "Kaydara FBX Binary  \0", "FBX file is damaged");
    directory.assert_open_fails("a.fbx", text.replace("0,1,2,-4", "0,1,9,-4"), "FBX file is damaged");
    directory.write("s.toml", format_mesh_scene("a.fbx", ""));
    directory.assert_survives_mutations("s.toml", "a.fbx", text.as_bytes());
}

#[test]
fn compressed_gltf_from_the_reference_encoders_has_every_attribute() {
    let directory = TestDirectory::new();
    for (name, bytes) in COMPRESSED_FILES {
        let loaded = directory.open(name, bytes);
        let mesh = get_mesh(&loaded);
        assert_eq!(mesh.triangles().len(), 2 * 39 * 39, "{name}");
        assert!(compute_area_vector(mesh).abs_diff_eq(vec3(-0.5, 1.0, -0.5), 2e-3), "{name}");
        for (index, vertex) in mesh.vertices().iter().enumerate() {
            let Vec3 { x, y, z } = vertex.position;
            assert!((y - x * z).abs() < 1e-3, "{name}: {vertex:?}");
            assert!(vertex.uv.abs_diff_eq(vec2(x, 1.0 - z), 1e-3), "{name}: {vertex:?}");
            assert!(vertex.normal.abs_diff_eq(vec3(-z, 1.0, -x).normalize(), 0.03), "{name}: {vertex:?}");
            assert!(mesh.second_uvs().unwrap()[index].abs_diff_eq(vec2(z / 2.0, 1.0 - x), 1e-3), "{name}");
            assert!(mesh.colors().unwrap()[index].abs_diff_eq(vec4(x, z, 0.2, 1.0), 0.01), "{name}");
        }
    }
}

#[test]
fn obj_colours_are_fractions_or_codes_and_white_where_absent() {
    let directory = TestDirectory::new();
    for color in ["1 0.2 0", "255 51 0", "1 0.2 0 1"] {
        let loaded = directory.open("a.obj", CORNERS.replace("v 1 0 0", &format!("v 1 0 0 {color}")) + FACE);
        let expected = [Vec4::ONE, vec4(1.0, 0.2, 0.0, 1.0), Vec4::ONE, Vec4::ONE];
        assert_eq!(get_mesh(&loaded).colors().unwrap(), expected);
    }
    let weighted = directory.open("a.obj", CORNERS.replace("v 1 0 0", "v 1 0 0 1") + FACE);
    assert_eq!(get_mesh(&weighted).colors(), None);
}

#[test]
fn gltf_parts_without_an_attribute_get_white_and_their_first_uvs() {
    let (mut document, _) = create_square_gltf();
    let plain = json!({"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 3});
    let mut full = document["meshes"][0]["primitives"][0].clone();
    full["attributes"]["COLOR_0"] = json!(0);
    document["meshes"][0]["primitives"] = json!([plain, full, plain]);
    let loaded = TestDirectory::new().open("a.gltf", document.to_string());
    let mesh = get_mesh(&loaded);
    for (index, vertex) in mesh.vertices().iter().enumerate() {
        let is_full = (4..8).contains(&index);
        assert_eq!(
            mesh.colors().unwrap()[index],
            if is_full { vertex.position.extend(1.0) } else { Vec4::ONE }
        );
        assert_eq!(mesh.second_uvs().unwrap()[index], if is_full { vertex.uv / 2.0 } else { vertex.uv });
    }
}
