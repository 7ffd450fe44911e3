//! The `[materials.NAME]` tables. Their keys depend on the kind, which declares them.

use std::collections::HashSet;
use std::marker::PhantomData;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::values::{Checked, FilePath, ScalarOrTable, Text, ValueType, create_scalar_or_list_schema};
use crate::material::{Filter, Kind, Material, Wrap};
use crate::scene::import::images::Swizzle;

/// Iterates over a default material of every kind.
pub fn get_default_materials() -> impl Iterator<Item = Material> {
    Kind::NAMES.iter().filter_map(|name| Kind::named(name)).map(Material::from)
}

/// Iterates over the names of the slots and parameters of `material`.
pub fn get_material_keys(material: &Material) -> impl Iterator<Item = &'static str> + use<> {
    let slot_names = material.slots().iter().map(|slot| slot.name());
    material.parameters().map(|parameter| parameter.name).chain(slot_names)
}

/// The names of the slots of all kinds.
static SLOT_NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    get_default_materials().flat_map(|material| material.slots()).map(|slot| slot.name()).collect()
});

/// A table whose keys the user chooses, in file order.
pub struct OrderedMap<Element>(pub Vec<(String, Element)>);

/// One material: what it starts from, and the keys that override that.
#[derive(Default)]
pub struct MaterialTable {
    pub kind: Option<String>,
    /// The path of a Unity material.
    pub unity: Option<String>,
    /// Pairs of a Unity property and a key.
    pub unity_names: Option<Vec<(String, String)>>,
    pub textures: Vec<(String, TextureValue)>,
    pub parameters: Vec<(String, Json)>,
}

pub type TextureValue = ScalarOrTable<OptionalPath, TextureTable>;

/// An image file, and how a slot samples it.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextureTable {
    /// The image file.
    pub path: Checked<FilePath>,
    /// What it shows outside 0 to 1, or a pair for u and v.
    #[schemars(extend("default" = Wrap::default().name()))]
    pub wrap: Option<Checked<WrapModes>>,
    /// How it is interpolated between its texels.
    #[schemars(extend("default" = Filter::default().name()))]
    pub filter: Option<Checked<Filter>>,
    /// Whether a linear scene decodes it from sRGB.
    pub srgb: Option<Checked<bool>>,
    /// The sources of red, green, blue and alpha, as in "g, 1-r, b, 1".
    #[schemars(extend("default" = Swizzle::default().to_string()))]
    pub swizzle: Option<Checked<Swizzle>>,
}

impl ValueType for Swizzle {
    type Output = Self;

    fn parse<Error: de::Error>(literal: Json) -> Result<Self, Error> {
        Text::parse(literal)?.parse().map_err(|error| Error::custom(format!("is invalid: {error}")))
    }

    fn format(swizzle: &Self) -> Json {
        swizzle.to_string().into()
    }

    fn create_schema() -> Json {
        Text::create_schema()
    }
}

/// A path, or `false`, which empties a slot that a Unity material fills.
pub enum OptionalPath {}

impl ValueType for OptionalPath {
    type Output = Option<String>;

    fn parse<Error: de::Error>(literal: Json) -> Result<Option<String>, Error> {
        if literal == false { Ok(None) } else { FilePath::parse(literal).map(Some) }
    }

    fn format(path: &Option<String>) -> Json {
        path.as_ref().map_or(false.into(), FilePath::format)
    }

    /// Also admits a table, so that it can be combined with the schema of [`TextureTable`].
    fn create_schema() -> Json {
        json!({ "type": ["string", "object", "boolean"], "minLength": 1, "not": { "const": true } })
    }
}

/// One wrap mode, or one each for u and v.
pub enum WrapModes {}

impl ValueType for WrapModes {
    type Output = [Wrap; 2];

    fn parse<Error: de::Error>(literal: Json) -> Result<[Wrap; 2], Error> {
        match literal.as_array().map(Vec::as_slice) {
            Some([u, v]) => Ok([Wrap::parse(u.clone())?, Wrap::parse(v.clone())?]),
            _ => Ok([Wrap::parse(literal)?; 2]),
        }
    }

    fn format([u, v]: &[Wrap; 2]) -> Json {
        if u == v { u.name().into() } else { json!([u.name(), v.name()]) }
    }

    fn create_schema() -> Json {
        create_scalar_or_list_schema(Wrap::create_schema(), 2)
    }
}

impl<Element> Default for OrderedMap<Element> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Element: Serialize> Serialize for OrderedMap<Element> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, element)| (key, element)))
    }
}

impl<'de, Element: Deserialize<'de>> Deserialize<'de> for OrderedMap<Element> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(OrderedMapVisitor(PhantomData))
    }
}

struct OrderedMapVisitor<Element>(PhantomData<Element>);

impl<'de, Element: Deserialize<'de>> Visitor<'de> for OrderedMapVisitor<Element> {
    type Value = OrderedMap<Element>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a table of keys")
    }

    fn visit_map<Access: MapAccess<'de>>(self, mut table: Access) -> Result<Self::Value, Access::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = table.next_entry()? {
            entries.push(entry);
        }
        Ok(OrderedMap(entries))
    }
}

/// Omits `unity` and `map`: a scene holds the imported values, not the reference.
impl Serialize for MaterialTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = serializer.serialize_map(None)?;
        table.serialize_entry("kind", &self.kind)?;
        for (slot_name, texture) in &self.textures {
            table.serialize_entry(slot_name, texture)?;
        }
        for (name, literal) in &self.parameters {
            table.serialize_entry(name, literal)?;
        }
        table.end()
    }
}

impl<'de> Deserialize<'de> for MaterialTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MaterialTableVisitor)
    }
}

struct MaterialTableVisitor;

impl<'de> Visitor<'de> for MaterialTableVisitor {
    type Value = MaterialTable;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a table of keys")
    }

    fn visit_map<Access: MapAccess<'de>>(self, mut table: Access) -> Result<MaterialTable, Access::Error> {
        let mut material = MaterialTable::default();
        while let Some(key) = table.next_key::<String>()? {
            match key.as_str() {
                "kind" => material.kind = Some(table.next_value::<Checked<Text>>()?.0),
                "unity" => material.unity = Some(table.next_value::<Checked<FilePath>>()?.0),
                "map" => {
                    let OrderedMap(names) = table.next_value::<OrderedMap<Checked<Text>>>()?;
                    material.unity_names =
                        Some(names.into_iter().map(|(property, key)| (property, key.0)).collect());
                }
                name if SLOT_NAMES.contains(name) => material.textures.push((key, table.next_value()?)),
                _ => material.parameters.push((key, table.next_value()?)),
            }
        }
        // The tables of all materials are in memory at once.
        material.textures.shrink_to_fit();
        material.parameters.shrink_to_fit();
        Ok(material)
    }
}
