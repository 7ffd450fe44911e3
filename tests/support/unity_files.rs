//! Sample Unity materials and projects.

use flowmat::material::Value;

use super::directory::TestDirectory;
use super::files::LoadedScene;
use super::reference::{Layer, LayerKind};

pub const MAT: &str = "Assets/Materials/River.mat";

pub const FLOW: &[(&str, u8)] = &[("_MainTex", 1), ("_FlowMap", 2)];

/// A material in one of Unity's three forms, oldest first. Textures are given by GUID.
pub fn format_material(form: usize, textures: &[(&str, u8)], floats: &[(&str, f64)]) -> String {
    let entry = |name: &str, value: String| match form {
        0 => format!("      data:\n        first:\n          name: {name}\n        second:{value}\n"),
        1 => format!("    - first:\n        name: {name}\n      second:{value}\n"),
        _ => format!("    - {name}:{value}\n"),
    };
    let textures = String::from_iter(textures.iter().map(|&(name, id)| {
        let texture = format!("m_Texture: {{fileID: 2800000, guid: {}, type: 3}}", format_guid(id));
        entry(name, ["", &texture, "m_Scale: {x: 2, y: 1}", "m_Offset: {x: .25, y: 0}"].join("\n          "))
    }));
    let floats = String::from_iter(floats.iter().map(|(name, value)| entry(name, format!(" {value}"))));
    let colors = entry("_TintColor", " {r: 0.25, g: 0.5, b: 0.75, a: 1}".into());
    format!(
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!21 &2100000\nMaterial:\n  m_Name: River\n  \
         m_CustomRenderQueue: -1\n  m_SavedProperties:\n    m_TexEnvs:\n{textures}    m_Floats:\n{floats}    m_Colors:\n{colors}"
    )
}

pub fn format_guid(id: u8) -> String {
    format!("{id:02x}").repeat(16)
}

pub fn format_meta(id: u8, importer: &str) -> String {
    format!("fileFormatVersion: 2\nguid: {}\nTextureImporter:\n  {importer}\n", format_guid(id))
}

/// A project with the textures of `Layer::flow(1)`, as GUIDs 1 and 2.
pub fn create_project(color_space: u8) -> TestDirectory {
    let (directory, layer) = (TestDirectory::new(), Layer::flow(1));
    let LayerKind::Flow { map, .. } = &layer.kind else { unreachable!() };
    directory.write(
        "ProjectSettings/ProjectSettings.asset",
        format!("PlayerSettings:\n  m_ActiveColorSpace: {color_space}\n"),
    );
    directory.write(
        "Assets/Art/main.png.meta",
        format_meta(1, "textureSettings: {wrapU: 1, wrapV: 2, filterMode: 0}"),
    );
    directory.write("Packages/art/map.png.meta", format_meta(2, "mipmaps: {sRGBTexture: 0}"));
    directory.save_image("Assets/Art/main.png", &layer.main);
    directory.save_image("Packages/art/map.png", map);
    directory
}

#[track_caller]
pub fn assert_key(opened: &LoadedScene, key: &str, numbers: &[f64]) {
    assert_eq!(
        opened.scene.materials[flowmat::scene::ListId::from_index(0)].material.get(key).unwrap(),
        Value::Numbers(numbers.into()),
        "{key}"
    );
}
