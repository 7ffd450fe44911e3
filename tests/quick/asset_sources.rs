//! Loading scenes from memory and from a host's archive.

use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;

use flowmat::material::{ColorSpace, Slot};
use flowmat::scene::{AssetMetadata, AssetReader, AssetSource, Loader, MemoryAssets, Problem, Source};

use crate::support::directory::TestDirectory;
use crate::support::mesh_files::create_square_gltf;
use crate::support::test_image::TestImage;
use crate::support::unity_files::{FLOW, MAT, create_project, format_material};

const SCENE_PATH: &str = "levels/one/scene.toml";
const SCENE: &str = r"
[materials.river]
kind = 'flow'
main = 'builtin:noise.png'
flow = '..\..\Packages\art\map.png'

[materials.imported]
unity = '../../Assets/Materials/River.mat'

[[objects]]
mesh = './meshes/square.gltf'
material = 'river'
";

/// Creates a gamma Unity project with `SCENE` and a glTF file that has a side file.
fn create_level() -> TestDirectory {
    let directory = create_project(0);
    directory.write(MAT, format_material(2, FLOW, &[]));
    directory.write(SCENE_PATH, SCENE);
    let (mut gltf, buffer) = create_square_gltf();
    gltf["buffers"][0]["uri"] = "../side%20file.bin".into();
    directory.write("levels/one/meshes/square.gltf", gltf.to_string());
    directory.write("levels/one/side file.bin", buffer);
    directory
}

fn copy_to_memory(directory: &TestDirectory) -> Arc<MemoryAssets> {
    let memory = MemoryAssets::default();
    let root = directory.path("");
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            memory.insert(path, directory.read(path));
        }
    }
    Arc::new(memory)
}

#[test]
fn every_file_of_a_scene_loads_from_memory() {
    let directory = create_level();
    let expected = directory.try_open(SCENE_PATH).unwrap();
    let expected_text = expected.scene.to_toml(&directory.path("levels/one"));
    let memory = copy_to_memory(&directory);
    drop(directory);

    let mut loader = Loader::default();
    let (scene, assets, _) = loader.open(&Source::from_assets(memory, SCENE_PATH)).unwrap();
    assert_eq!(scene.color_space, ColorSpace::Gamma);
    assert_eq!(scene.to_toml(Path::new("levels/one")), expected_text);
    for (texture, expected_texture) in scene.textures().zip(expected.scene.textures()) {
        assert_eq!(assets.images[&texture.source], expected.assets.images[&expected_texture.source]);
    }
    assert_eq!(assets.meshes.values().next().unwrap().triangles().len(), 2);
    assert!(loader.report().files.keys().all(|source| source.path().is_none()));
}

#[test]
fn a_reload_decodes_only_the_files_that_were_replaced() {
    let directory = create_level();
    let memory = copy_to_memory(&directory);
    let source = Source::from_assets(memory.clone(), SCENE_PATH);
    let mut loader = Loader::default();
    let (scene, first_assets, _) = loader.open(&source).unwrap();
    directory.save_image("new.png", &TestImage::solid([1, 2, 3, 255]));
    memory.insert("Packages/art/map.png", directory.read("new.png"));
    assert!(!loader.report().is_current());

    let (_, second_assets, _) = loader.open(&source).unwrap();
    let textures = &scene.materials[scene.find_material("imported").unwrap()].textures;
    let is_reused = |slot| {
        let source = &textures[&slot].source;
        Arc::ptr_eq(&first_assets.images[source], &second_assets.images[source])
    };
    assert!(is_reused(Slot::Main) && !is_reused(Slot::Flow));
}

/// An archive of one file, without a directory listing.
struct SingleFileArchive(String);

impl AssetSource for SingleFileArchive {
    fn get_metadata(&self, path: &str) -> io::Result<AssetMetadata> {
        match path {
            "file" => Ok(AssetMetadata { size: self.0.len() as u64, revision: 0 }),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn open_file(&self, _: &str) -> io::Result<Box<dyn AssetReader + '_>> {
        Ok(Box::new(Cursor::new(self.0.as_bytes())))
    }
}

#[test]
fn an_archive_never_falls_back_to_the_file_system() {
    let open = |text| Loader::default().open(&Source::from_assets(Arc::new(SingleFileArchive(text)), "file"));
    let directory = create_level();
    let path_on_disk = directory.path("Packages/art/map.png");
    let error =
        open(format!("[materials.m]\nkind = 'flow'\nflow = '{}'", path_on_disk.display())).unwrap_err();
    assert!(matches!(error.problem, Problem::Missing) && error.file.name() == "map.png", "{error}");

    let error = open(format_material(2, FLOW, &[])).unwrap_err();
    assert!(error.to_string().contains("`list_files`"), "{error}");
}
