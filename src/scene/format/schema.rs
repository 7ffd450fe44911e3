//! The JSON Schema of scene files, for text editors.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value as Json;

use super::tables::SceneFile;

/// Generates the JSON Schema (draft 7) of scene files.
pub fn generate_schema() -> Json {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<SceneFile>().to_value()
}

/// Removes the null that schemars admits for each `Option`. TOML has none; the key is left out.
fn remove_null(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Json::Array(alternatives)) = keywords.get("anyOf")
        && let [Json::Object(value_schema), null_schema] = alternatives.as_slice()
        && null_schema["type"] == "null"
    {
        let value_schema = value_schema.clone();
        keywords.shift_remove("anyOf");
        for (keyword, value) in value_schema {
            keywords.entry(keyword).or_insert(value);
        }
    }
    if let Some(Json::Array(types)) = keywords.get_mut("type") {
        types.retain(|name| name != "null");
        if types.len() == 1 {
            keywords["type"] = types.remove(0);
        }
    }
    if let Some(Json::Array(values)) = keywords.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if keywords.get("default") == Some(&Json::Null) {
        keywords.shift_remove("default");
    }
}
