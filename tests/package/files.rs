//! The files of a package: import settings, users' names, and what may be replaced.

use flowmat::material::{Filter, Slot, Wrap};
use flowmat::scene::{Loader, Source};

use crate::scenes::{HOSTILE_NAME, create_directory, write_every_kind};
use crate::support::directory::TestDirectory;
use crate::tools::list_files;

const ARGUMENTS: [&str; 6] = ["package", "scene.toml", "--engine", "unity", "-o", "Assets"];

fn create_unity_package() -> TestDirectory {
    let directory = create_directory();
    write_every_kind(&directory, "scene.toml");
    directory.run(&ARGUMENTS);
    directory
}

fn read_text(directory: &TestDirectory, name: &str) -> String {
    String::from_utf8(directory.read(name)).unwrap()
}

fn read_guid(directory: &TestDirectory, file: &str) -> String {
    let meta = read_text(directory, &format!("Assets/{file}.meta"));
    meta.lines().find_map(|line| line.strip_prefix("guid: ")).unwrap().into()
}

#[test]
fn meta_files_are_read_back_by_the_unity_importer() {
    let directory = create_unity_package();
    let cases = [
        ("steady_main.png", true, Wrap::Mirror, Filter::Linear),
        ("steady_flow.png", false, Wrap::Repeat, Filter::Linear),
        ("steady_table.png", false, Wrap::Clamp, Filter::Bilinear),
        ("lava_ripples.png", false, Wrap::Repeat, Filter::Linear),
    ];
    for (file, is_srgb, wrap, filter) in cases {
        let reference = |guid| format!("\n        m_Texture: {{fileID: 2800000, guid: {guid}, type: 3}}");
        let texture = reference(read_guid(&directory, file));
        directory.write(
            "Assets/Water.mat",
            format!(
                "%YAML 1.1\n--- !u!21 &2100000\nMaterial:\n  m_Name: Water\n  m_SavedProperties:\n    m_TexEnvs:\n    \
                 - _MainTex:{texture}\n    - _NoiseTex:{texture}\n    m_Floats:\n    - _HeatTime: 1\n"
            ),
        );
        let (scene, _) =
            Loader::default().read_scene(&Source::new(directory.path("Assets/Water.mat"))).unwrap();
        let texture = &scene.materials.values().next().unwrap().textures[&Slot::Main];
        assert_eq!(
            (texture.srgb, texture.sampling.wrap, texture.sampling.filter),
            (is_srgb, [wrap; 2], filter),
            "{file}"
        );
        assert_eq!(
            read_text(&directory, &format!("Assets/{file}.meta")).contains("textureCompression: 0"),
            !is_srgb
        );
    }
}

#[test]
fn names_stay_text() {
    let directory = create_unity_package();
    let manifest: serde_json::Value = serde_json::from_slice(&directory.read("Assets/flowmat.json")).unwrap();
    let material = &manifest["materials"][0];
    assert_eq!(material["name"], HOSTILE_NAME);
    let mesh =
        gltf::Gltf::from_slice(&directory.read(&format!("Assets/{}", material["mesh"].as_str().unwrap())))
            .unwrap();
    assert_eq!(mesh.nodes().next().unwrap().name(), Some(HOSTILE_NAME));

    let readme = read_text(&directory, "Assets/README.md");
    assert!(readme.contains(r#"## a \"b\" \*\/ \<\/script\>\<img src\=x"#), "{readme}");
    assert!(!read_text(&directory, "Assets/Flowmat.hlsl").contains("alert("));
    for entry in directory.path("Assets").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)), "{name}");
    }
    // `Steady` and `steady` must not share a file on a case-insensitive disk.
    assert_eq!(list_files(&directory.path("Assets"), "glb").len(), 7);
}

#[test]
fn repackaging_replaces_only_unedited_files_and_keeps_unitys_own_changes() {
    let directory = create_unity_package();
    let guid = read_guid(&directory, "steady_main.png");
    let imported_meta = read_text(&directory, "Assets/steady_flow.png.meta") + "  userData:\n";
    directory.write("Assets/steady_flow.png.meta", &imported_meta);
    let scene = read_text(&directory, "scene.toml")
        .replace("speed = 0.4\n", "speed = 0.4375\n")
        .replace("'mirror'", "'clamp'");
    directory.write("scene.toml", &scene);
    directory.run(&ARGUMENTS);
    assert!(read_text(&directory, "Assets/Flowmat.hlsl").contains("0.4375"));
    assert!(read_text(&directory, "Assets/steady_main.png.meta").contains("wrapU: 1"));
    assert_eq!(read_guid(&directory, "steady_main.png"), guid);
    assert_eq!(read_text(&directory, "Assets/steady_flow.png.meta"), imported_meta);

    let manifest = directory.read("Assets/flowmat.json");
    directory.write("Assets/Flowmat.hlsl", "// tuned");
    directory.write("scene.toml", scene.replace("0.4375", "0.5"));
    directory.assert_refusal(directory.command(&ARGUMENTS), &["Flowmat.hlsl exists", "--force"]);
    assert_eq!(directory.read("Assets/Flowmat.hlsl"), b"// tuned");
    assert_eq!(directory.read("Assets/flowmat.json"), manifest);
    directory.run(&[&ARGUMENTS[..], &["--force"]].concat());
    assert_ne!(directory.read("Assets/flowmat.json"), manifest);
}

#[test]
fn terrain_without_baked_water_is_refused() {
    let directory = TestDirectory::new();
    image::GrayImage::new(16, 16).save(directory.path("level.png")).unwrap();
    directory.write("scene.toml", "[terrain]\nheightmap = 'level.png'\nsize = [8, 8]\nheight_range = [0, 1]");
    directory.assert_refusal(directory.command(&ARGUMENTS), &["flowmat simulate"]);
    assert!(!directory.path("Assets").exists());
}
