//! The JSON Schema of a material table, built from the slots and parameters that the kinds declare.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value as Json, json};

use super::material_table::{OptionalPath, TextureTable, get_default_materials, get_material_keys};
use super::values::{FilePath, NUMBER_RANGE, ValueType, convert_to_literal, create_shape_schema};
use crate::material::{Kind, Material, Parameter, Shape, Slot};

/// Creates the schema of the `materials` table. It describes the keys of all kinds side by side,
/// since editors complete nothing behind an `if`; the conditions only restrict which may occur.
pub fn create_materials_schema(generator: &mut SchemaGenerator) -> Schema {
    let materials: Vec<Material> = get_default_materials().collect();
    let mut conditions = Vec::new();
    for material in &materials {
        conditions.push(json!({
            "if": { "required": ["kind"], "properties": { "kind": { "const": material.kind.name() } } },
            "then": create_key_restriction(get_material_keys(material).chain(["kind"])),
        }));
    }
    conditions.push(json!({
        "if": { "required": ["unity"] },
        "then": create_key_restriction(materials.iter().flat_map(get_material_keys).chain(["unity", "map"])),
        "else": { "required": ["kind"] },
    }));

    let mut keys = json!({
        "kind": create_shape_schema(Shape::Choice(Kind::NAMES), NUMBER_RANGE),
        "unity": FilePath::create_schema(),
        "map": { "type": "object", "additionalProperties": { "type": "string" } },
    });
    keys["kind"]["description"] = "The shader, which decides what other keys there are.".into();
    keys["unity"]["description"] = "A Unity .mat to start from, instead of `kind`.".into();
    keys["map"]["description"] = "Unity properties, each with the key that it stands for.".into();
    for material in &materials {
        for &slot in material.slots() {
            keys[slot.name()] = create_slot_schema(slot, generator);
        }
        for parameter in material.parameters() {
            keys[parameter.name] = create_parameter_schema(parameter.name, &materials);
        }
    }
    let material = json!({ "type": "object", "properties": keys, "allOf": conditions });
    schemars::json_schema!({ "type": "object", "additionalProperties": material })
}

fn create_key_restriction(keys: impl Iterator<Item = &'static str>) -> Json {
    let properties: Map<_, _> = keys.map(|key| (key.into(), true.into())).collect();
    json!({ "properties": properties, "additionalProperties": false })
}

fn create_slot_schema(slot: Slot, generator: &mut SchemaGenerator) -> Json {
    let mut schema = TextureTable::json_schema(generator).to_value();
    if let (Json::Object(schema), Json::Object(short_form)) = (&mut schema, OptionalPath::create_schema()) {
        schema.extend(short_form);
    }
    schema["description"] = slot.doc().into();
    schema["properties"]["srgb"]["default"] = slot.is_color().into();
    schema
}

/// Kinds may differ in the meaning, the type and the default of the parameter `name`.
fn create_parameter_schema(name: &str, materials: &[Material]) -> Json {
    let mut kinds_by_description = Vec::<(String, Vec<&str>)>::new();
    let mut schemas = Vec::new();
    let mut defaults = Vec::new();
    for material in materials {
        let Some(parameter) = material.parameters().find(|parameter| parameter.name == name) else {
            continue;
        };
        let Ok(default) = material.get(name).map(convert_to_literal) else { continue };
        let description = describe_parameter(parameter, &default);
        match kinds_by_description.iter_mut().find(|(existing, _)| *existing == description) {
            Some((_, kinds)) => kinds.push(material.kind.name()),
            None => kinds_by_description.push((description, vec![material.kind.name()])),
        }
        schemas.push(create_shape_schema(parameter.shape, NUMBER_RANGE));
        defaults.push(default);
    }
    schemas.dedup();
    defaults.dedup();
    let mut schema = if schemas.len() == 1 { schemas.remove(0) } else { json!({ "anyOf": schemas }) };
    if defaults.len() == 1 {
        schema["default"] = defaults.remove(0);
    }
    let mut paragraphs = Vec::new();
    for (description, kinds) in kinds_by_description {
        paragraphs.push(format!("{}: {description}", kinds.join(", ")));
    }
    schema["description"] = paragraphs.join("\n\n").into();
    schema
}

fn describe_parameter(parameter: &Parameter, default: &Json) -> String {
    let [low, high] = parameter.usual;
    match parameter.shape {
        Shape::Numbers(_) => format!("{} By default {default}, usually {low} to {high}.", parameter.doc),
        _ => format!("{} By default {default}.", parameter.doc),
    }
}
