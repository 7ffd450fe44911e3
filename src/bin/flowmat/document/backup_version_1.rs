//! The scene changes in a backup of version 1, which could only change the keys of materials.

use serde::Deserialize;

use flowmat::material::{Filter, Sampling, Value, Wrap};
use flowmat::scene::{Scene, SceneMaterialId, Source, TextureFile};

#[derive(Deserialize)]
pub struct MaterialChange {
    material: String,
    key: String,
    to: KeyValue,
}

#[derive(Deserialize)]
enum KeyValue {
    Parameter(ParameterValue),
    Texture { source: String, wrap: [String; 2], filter: String, srgb: bool },
    Empty,
}

/// The stored form of [`Value`].
#[derive(Deserialize)]
enum ParameterValue {
    Numbers(Vec<f64>),
    Switch(bool),
    Name(String),
}

impl MaterialChange {
    /// Returns the id of the material, or `None` if `scene` no longer has the material or its key.
    pub fn apply(&self, scene: &mut Scene) -> Option<SceneMaterialId> {
        let id = scene.find_material(&self.material)?;
        let material = &mut scene.materials[id];
        let slot = material.material.slots().iter().copied().find(|slot| slot.name() == self.key);
        match &self.to {
            KeyValue::Parameter(value) => {
                let value = match value {
                    ParameterValue::Numbers(numbers) => Value::Numbers(numbers.clone()),
                    ParameterValue::Switch(is_on) => Value::Switch(*is_on),
                    ParameterValue::Name(name) => Value::Name(name.clone()),
                };
                material.material.set(&self.key, &value).ok()?;
            }
            KeyValue::Texture { source, wrap, filter, srgb } => {
                let sampling = Sampling {
                    wrap: wrap.each_ref().map(|name| Wrap::named(name).unwrap_or_default()),
                    filter: Filter::named(filter).unwrap_or_default(),
                };
                let texture =
                    TextureFile { sampling, srgb: *srgb, ..TextureFile::new(slot?, Source::new(source)) };
                material.textures.insert(slot?, texture);
            }
            KeyValue::Empty => drop(material.textures.remove(&slot?)),
        }
        Some(id)
    }
}
