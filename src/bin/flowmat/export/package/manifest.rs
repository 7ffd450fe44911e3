//! `flowmat.json`, which describes a package to programs.

use flowmat::material::{Material, Value};
use serde_json::json;

use super::model::{PackagedMaterial, PackagedTexture};
use crate::document::Document;
use crate::host::camera::OrbitCamera;

pub fn generate_manifest(
    document: &Document,
    materials: &[PackagedMaterial],
    scenery: Vec<serde_json::Value>,
    anisotropy: u8,
) -> String {
    let scene = &document.scene;
    let lighting = scene.get_lighting();
    let environment = scene.environment.clone().unwrap_or_default();
    let light_values = lighting
        .parameters()
        .filter_map(|parameter| Some((parameter.name, lighting.get(parameter.name).ok()?)));
    let manifest = json!({
        "name": document.source.stem(),
        "color_space": scene.color_space.name(),
        "background": scene.background.to_array(),
        "has_sky": scene.has_sky(),
        "tone_mapping": environment.tone_mapping.name(),
        "exposure": environment.exposure,
        "environment": describe_values(light_values),
        "anisotropy": anisotropy,
        "camera": describe_camera(OrbitCamera::from_scene(scene, &document.assets)),
        "materials": Vec::from_iter(materials.iter().map(describe_material)),
        "scenery": scenery,
    });
    format!("{manifest:#}\n")
}

fn describe_camera(camera: OrbitCamera) -> serde_json::Value {
    let (view, projection) = camera.matrices(glam::UVec2::ONE);
    let (_, wide_projection) = camera.matrices(glam::UVec2::new(2, 1));
    let is_orthographic = projection.w_axis.w == 1.0;
    json!({
        "world_from_camera": view.inverse().to_cols_array(),
        "is_orthographic": is_orthographic,
        // The tangent of half the vertical field of view, or half the view's height.
        "half_height": 1.0 / projection.y_axis.y.abs(),
        "is_stretched": wide_projection.x_axis.x == projection.x_axis.x,
        "distance": camera.distance(),
    })
}

fn describe_material(packaged: &PackagedMaterial) -> serde_json::Value {
    let material: &Material = &packaged.material;
    let parameters = material
        .parameters()
        .filter_map(|parameter| Some((parameter.name, material.get(parameter.name).ok()?)));
    let textures = packaged.textures.iter().map(|(name, texture)| describe_texture(name, texture));
    json!({
        "name": packaged.name,
        "identifier": packaged.identifier,
        "kind": material.kind.name(),
        "is_lit": packaged.interface.is_lit,
        "mesh": packaged.mesh_file,
        "blend": material.surface.blend.name(),
        "double_sided": material.surface.double_sided,
        "queue": material.queue(),
        "textures": Vec::from_iter(textures),
        "clock_rates": packaged.values.clock_rates,
        "start_phases": packaged.values.start_phases,
        "scroll_rate": material.surface.effects.scroll.to_array(),
        "parameters": describe_values(parameters),
    })
}

pub fn describe_texture(input_name: &str, texture: &PackagedTexture) -> serde_json::Value {
    let settings = texture.settings;
    json!({
        "input": input_name,
        "file": texture.file,
        "srgb": settings.is_srgb,
        "mips": settings.has_mips,
        "wrap": settings.sampling.wrap.map(|wrap| wrap.name()),
        "filter": settings.sampling.filter.name(),
    })
}

fn describe_values(values: impl Iterator<Item = (&'static str, Value)>) -> serde_json::Value {
    let describe_value = |value| match value {
        Value::Numbers(numbers) if numbers.len() == 1 => json!(numbers[0]),
        Value::Numbers(numbers) => json!(numbers),
        Value::Switch(is_on) => json!(is_on),
        Value::Name(name) => json!(name),
    };
    values.map(|(name, value)| (name, describe_value(value))).collect()
}
