//! A Unity material's saved properties, and the keys that they stand for.

use std::collections::BTreeMap;

use super::yaml::Node;
use crate::material::{Flow, Material, Value, Water};
use crate::scene::error::suggest_name;

/// For each key, the properties that mean it, best first. The first is that of the classic shaders.
const KNOWN_PROPERTIES: &[(&str, &[&str])] = &[
    (
        "main",
        &["_MainTex", "_BaseMap", "_BaseColorMap", "_MainTexture", "_BaseTexture", "_Albedo", "_Texture"],
    ),
    ("flow", &["_FlowMap", "_FlowTex", "_FlowTexture", "_FlowMapTex", "_FlowMapTexture", "_Flow"]),
    (
        "noise",
        &[
            "_NoiseTex",
            "_NoiseMap",
            "_NoiseTexture",
            "_Noise",
            "_DistortionTex",
            "_DistortTex",
            "_DistortionMap",
        ],
    ),
    ("speed", &["_FlowSpeed", "_Speed"]),
    ("strength", &["_FlowStrength", "_FlowIntensity", "_FlowPower", "_Strength"]),
    ("noise_speed", &["_HeatTime", "_NoiseSpeed", "_DistortionSpeed"]),
    ("force_x", &["_ForceX"]),
    ("force_y", &["_ForceY"]),
    ("tint", &["_TintColor", "_Tint"]),
];

type PropertyMap = BTreeMap<String, Node>;

/// With those that the material inherits. A property is removed once it is used.
#[derive(Default)]
pub struct SavedProperties {
    pub textures: PropertyMap,
    pub numbers: PropertyMap,
    pub render_queue: Option<f64>,
}

/// The user's pairs of a property and its key, which take precedence over `KNOWN_PROPERTIES`.
#[derive(Clone, Copy)]
pub struct PropertyMapping<'a>(pub &'a [(String, String)]);

impl PropertyMapping<'_> {
    /// The name of the best of `properties` that stands for `key` and satisfies `predicate`.
    pub fn find_property(
        self,
        key: &str,
        properties: &PropertyMap,
        predicate: fn(&Node) -> bool,
    ) -> Option<String> {
        for candidate in self.list_candidates(key) {
            for (name, node) in properties {
                if name.eq_ignore_ascii_case(candidate) && predicate(node) {
                    return Some(name.clone());
                }
            }
        }
        None
    }

    fn list_candidates(&self, key: &str) -> Vec<&str> {
        let user_pairs = self.0.iter().filter(|(_, mapped_key)| mapped_key == key);
        let mut candidates = Vec::from_iter(user_pairs.map(|(property, _)| property.as_str()));
        if candidates.is_empty()
            && let Some((_, names)) = KNOWN_PROPERTIES.iter().find(|(known_key, _)| *known_key == key)
        {
            let is_unmapped =
                |name: &&str| self.0.iter().all(|(property, _)| !property.eq_ignore_ascii_case(name));
            candidates.extend(names.iter().copied().filter(is_unmapped));
        }
        candidates
    }
}

pub fn is_assigned(texture: &Node) -> bool {
    !texture.get("m_Texture").get("guid").text.is_empty()
}

impl SavedProperties {
    /// Fails if `mapping` names a property that is not here.
    pub fn validate_mapping(&self, mapping: PropertyMapping) -> Result<(), String> {
        let names = self.textures.keys().chain(self.numbers.keys()).map(String::as_str);
        for (property, _) in mapping.0 {
            if !names.clone().any(|name| name.eq_ignore_ascii_case(property)) {
                return Err(format!(
                    "the material has no property `{property}` to map{}",
                    suggest_name(property, names)
                ));
            }
        }
        Ok(())
    }

    /// A material keeps the properties of every shader that it ever had, so assigned textures count first.
    pub fn select_kind(&self, mapping: PropertyMapping) -> Result<Material, String> {
        for predicate in [is_assigned, |_: &Node| true] {
            if mapping.find_property("flow", &self.textures, predicate).is_some() {
                return Ok(Flow::default().into());
            }
            if mapping.find_property("noise", &self.textures, predicate).is_some() {
                return Ok(Water::default().into());
            }
        }
        Err(format!(
            "no property looks like a flow map or noise; name one with --map PROPERTY=flow or PROPERTY=noise \
             (it has: {})",
            self.list_assigned_textures().join(", ")
        ))
    }

    /// Removes and returns the texture property that stands for `key`, with its name.
    pub fn take_texture(&mut self, key: &str, mapping: PropertyMapping) -> Option<(String, Node)> {
        let assigned_name = mapping.find_property(key, &self.textures, is_assigned);
        let name = assigned_name.or_else(|| mapping.find_property(key, &self.textures, |_| true))?;
        self.textures.remove_entry(&name)
    }

    /// Moves the numbers that stand for a parameter into `material`.
    pub fn move_numbers_into(
        &mut self,
        material: &mut Material,
        mapping: PropertyMapping,
    ) -> Result<(), String> {
        let mut valid_keys = Vec::from_iter(material.slots().iter().map(|slot| slot.name().to_owned()));
        for parameter in material.parameters() {
            let name = parameter.name;
            let Ok(Value::Numbers(mut numbers)) = material.get(name) else { continue };
            // Unity has no two-component properties: a vector comes as four numbers, or as two floats.
            let mut keys = vec![(name.to_owned(), 0..numbers.len())];
            if numbers.len() == 2 {
                keys.extend([(format!("{name}_x"), 0..1), (format!("{name}_y"), 1..2)]);
            }
            for (key, components) in keys {
                // A shader without such a parameter ignores the property, which an earlier shader left behind.
                let is_read = material.has_kind_parameter(name) || mapping.0.iter().any(|pair| pair.1 == key);
                let property = mapping.find_property(&key, &self.numbers, |_| true).filter(|_| is_read);
                valid_keys.push(key);
                let Some((property, node)) = property.and_then(|name| self.numbers.remove_entry(&name))
                else {
                    continue;
                };
                for (number, value) in
                    numbers[components].iter_mut().zip(node.parse_numbers().into_iter().cycle())
                {
                    *number = value;
                }
                material
                    .set(name, &Value::Numbers(numbers.clone()))
                    .map_err(|error| format!("{property}: {error}"))?;
            }
        }
        if let Some((_, key)) = mapping.0.iter().find(|(_, key)| !valid_keys.contains(key)) {
            let suggestion = suggest_name(key, valid_keys.iter().map(String::as_str));
            return Err(format!("a {} material has no key `{key}`{suggestion}", material.kind.name()));
        }
        if let Some(queue) = self.render_queue {
            material
                .set("queue", &Value::Numbers(vec![queue]))
                .map_err(|error| format!("m_CustomRenderQueue: {error}"))?;
        }
        Ok(())
    }

    /// The names of the remaining numbers and assigned textures.
    pub fn list_unused(&self) -> Vec<&str> {
        let mut names = self.list_assigned_textures();
        names.extend(self.numbers.keys().map(String::as_str));
        names
    }

    fn list_assigned_textures(&self) -> Vec<&str> {
        self.textures.iter().filter(|(_, node)| is_assigned(node)).map(|(name, _)| name.as_str()).collect()
    }
}
