//! Edits that replace a material's look: a change of kind, and presets.

use std::sync::LazyLock;

use super::command::Command;
use super::error::EditError;
use super::session::EditSession;
use super::textures::load_textures;
use flowmat::material::{Kind, Material, Slot};
use flowmat::scene::{Scene, SceneMaterial, SceneMaterialId, Source, TextureFile};

/// The parameters that fit a material to its flow map and its mesh, as opposed to those of its look.
const MAPPING_PARAMETERS: &[&str] = &[
    "speed",
    "strength",
    "main_tiling",
    "flow_axes",
    "flow_midpoint",
    "flow_blue",
    "flow_alpha",
    "fast",
    "shore",
    "tiling",
    "offset",
    "uv_source",
    "flow_uv",
    "vertex_color",
    "double_sided",
];
/// The slots whose textures describe the water, as opposed to its look.
const MAPPING_SLOTS: &[&str] = &["flow", "depth"];

static PRESETS: LazyLock<Scene> = LazyLock::new(|| {
    let source = Source::Builtin("presets.toml".into());
    Scene::from_toml(include_str!("presets.toml"), &source).expect("a test reads the presets")
});

/// Each is named as the user sees it.
pub fn list_presets() -> impl Iterator<Item = &'static SceneMaterial> {
    PRESETS.materials.values()
}

/// Copies from `source` what fits it to its flow map and its mesh.
pub fn copy_flow_mapping(source: &SceneMaterial, target: &mut SceneMaterial) {
    for name in MAPPING_PARAMETERS {
        if let Ok(value) = source.material.get(name) {
            // The target's kind may not have this parameter.
            let _ = target.material.set(name, &value);
        }
    }
    for (slot, texture) in &source.textures {
        if MAPPING_SLOTS.contains(&slot.name()) && target.material.slots().contains(slot) {
            target.textures.insert(*slot, texture.clone());
        }
    }
}

/// Gives the material `id` the look of `preset`. It keeps its name and moves as before.
pub fn apply_preset(
    session: &mut EditSession,
    id: SceneMaterialId,
    preset: &SceneMaterial,
) -> Result<(), EditError> {
    let scene = &session.document().scene;
    let current = scene.materials.get(id).ok_or(EditError::NoMaterial)?;
    let mut material = SceneMaterial { name: current.name.clone(), ..preset.clone() };
    if current.material.flow().is_none() {
        // An empty slot would be a fast diagonal current.
        let flow_map = TextureFile::new(Slot::Flow, Source::Builtin("swirl.png".into()));
        material.textures.insert(Slot::Flow, flow_map);
    }
    copy_flow_mapping(current, &mut material);
    load_textures(session, &mut material)?;
    session.execute([Command::set_material(id, material)]);
    Ok(())
}

/// The default material of the kind `name`.
pub fn create_default_material(name: &str) -> Option<Material> {
    Kind::named(name).map(Material::from)
}

/// Keeps the textures and the edited parameters that the kind `kind_name` has too.
pub fn change_kind(current: &SceneMaterial, kind_name: &str) -> SceneMaterial {
    let mut changed = current.clone();
    let previous_default = create_default_material(current.material.kind.name());
    let Some((default, previous_default)) = create_default_material(kind_name).zip(previous_default) else {
        return changed;
    };
    changed.material = default;
    changed.textures.retain(|slot, _| default.slots().contains(slot));
    let unedited = SceneMaterial { material: previous_default, ..current.clone() };
    for (name, value) in current.changed_parameters(&unedited) {
        // The new kind may not have this parameter.
        let _ = changed.material.set(name, &value);
    }
    copy_flow_mapping(current, &mut changed);
    changed
}
