//! The value types of scene keys. Each one parses, formats and describes itself.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::deserializer::BACKSLASH_HINT;
use crate::material::{MAX_NUMBER, Shape, Value};
use crate::parameter::Typed;

/// The type of a key's value. JSON stands for a TOML literal; NaN and infinity become null.
pub trait ValueType {
    type Output;

    fn parse<Error: de::Error>(literal: Json) -> Result<Self::Output, Error>;
    fn format(output: &Self::Output) -> Json;
    fn create_schema() -> Json;
}

/// A value that `Type` has validated.
pub struct Checked<Type: ValueType>(pub Type::Output);

impl<Type: ValueType<Output: Default>> Default for Checked<Type> {
    fn default() -> Self {
        Self(Type::Output::default())
    }
}

impl<'de, Type: ValueType> Deserialize<'de> for Checked<Type> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Type::parse(Json::deserialize(deserializer)?).map(Self)
    }
}

impl<Type: ValueType> Serialize for Checked<Type> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Type::format(&self.0).serialize(serializer)
    }
}

impl<Type: ValueType> JsonSchema for Checked<Type> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<Type>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        Type::create_schema().try_into().unwrap_or_default()
    }
}

/// Returns the value of an optional key.
pub fn get_optional<Type: ValueType>(key: Option<Checked<Type>>) -> Option<Type::Output> {
    key.map(|checked| checked.0)
}

/// Creates the error "`key` must be `expected`".
pub fn create_type_error<Error: de::Error>(expected: impl ToString) -> Error {
    Error::invalid_type(Unexpected::Other("value"), &expected.to_string().as_str())
}

/// Converts `literal` for a parameter of `shape`. One number stands for both of a pair, and a
/// literal that no parameter takes becomes NaN, which all of them reject.
pub fn convert_to_value(literal: Json, shape: Shape) -> Value {
    let get_number = |literal: &Json| literal.as_f64().unwrap_or(f64::NAN);
    match literal {
        Json::String(name) => Value::Name(name),
        Json::Bool(is_on) => Value::Switch(is_on),
        Json::Array(elements) => Value::Numbers(elements.iter().map(get_number).collect()),
        _ if shape == Shape::Numbers(2) => Value::Numbers(vec![get_number(&literal); 2]),
        _ => Value::Numbers(vec![get_number(&literal)]),
    }
}

pub fn convert_to_literal(value: Value) -> Json {
    match value {
        Value::Numbers(numbers) if numbers.len() == 1 => format_number(numbers[0]),
        Value::Numbers(numbers) => numbers.into_iter().map(format_number).collect(),
        Value::Switch(is_on) => is_on.into(),
        Value::Name(name) => name.into(),
    }
}

/// Formats a whole number without a decimal point.
pub fn format_number(number: f64) -> Json {
    if number.fract() == 0.0 && number.abs() < 1e15 { (number as i64).into() } else { number.into() }
}

/// The range of every number that has no narrower one.
pub const NUMBER_RANGE: RangeInclusive<f64> = -MAX_NUMBER..=MAX_NUMBER;

/// Creates the schema of a value of `shape` whose numbers lie in `range`.
pub fn create_shape_schema(shape: Shape, range: RangeInclusive<f64>) -> Json {
    let mut number = json!({
        "type": "number", "minimum": format_number(*range.start()), "maximum": format_number(*range.end()),
    });
    match shape {
        Shape::Numbers(1) => number,
        Shape::Numbers(2) => create_scalar_or_list_schema(number, 2),
        Shape::Numbers(count) => create_list_schema(number, count..=count),
        Shape::Color => create_list_schema(number, 3..=4),
        Shape::AutoOrWhole => {
            number["type"] = "integer".into();
            json!({ "anyOf": [number, { "enum": ["auto"] }] })
        }
        Shape::Switch => json!({ "type": "boolean" }),
        Shape::Choice(names) => json!({ "type": "string", "enum": names }),
    }
}

fn create_list_schema(element: Json, length: RangeInclusive<usize>) -> Json {
    json!({ "type": "array", "items": element, "minItems": length.start(), "maxItems": length.end() })
}

/// Creates the schema of one `element`, or a list of `length` of them.
pub fn create_scalar_or_list_schema(element: Json, length: usize) -> Json {
    json!({ "anyOf": [create_list_schema(element.clone(), length..=length), element] })
}

/// Every type of a material parameter is also a type of a key.
impl<Parameter: Typed> ValueType for Parameter {
    type Output = Self;

    fn parse<Error: de::Error>(literal: Json) -> Result<Self, Error> {
        let parameter = Self::from_value(&convert_to_value(literal, Self::SHAPE));
        parameter.filter(Typed::is_valid).ok_or_else(|| create_type_error(Self::SHAPE))
    }

    fn format(parameter: &Self) -> Json {
        convert_to_literal(parameter.to_value())
    }

    fn create_schema() -> Json {
        create_shape_schema(Self::SHAPE, NUMBER_RANGE)
    }
}

/// The range of a [`Bounded`] value.
pub trait Bounds {
    const RANGE: RangeInclusive<f64>;
    /// Continues a sentence that starts with the key.
    const REQUIREMENT: &str;
}

/// Declares [`Bounds`] types.
macro_rules! bounds {
    ($($name:ident: $range:expr, $requirement:literal;)+) => {$(
        pub enum $name {}

        impl $crate::scene::format::values::Bounds for $name {
            const RANGE: std::ops::RangeInclusive<f64> = $range;
            const REQUIREMENT: &str = $requirement;
        }
    )+};
}
pub(super) use bounds;

/// A number or vector whose components all lie in a range.
pub struct Bounded<Numbers, Range>(PhantomData<(Numbers, Range)>);

impl<Numbers: Typed, Range: Bounds> ValueType for Bounded<Numbers, Range> {
    type Output = Numbers;

    fn parse<Error: de::Error>(literal: Json) -> Result<Numbers, Error> {
        let output = Numbers::parse(literal)?;
        if let Value::Numbers(numbers) = output.to_value()
            && let Some(actual) = numbers.iter().find(|number| !Range::RANGE.contains(number))
        {
            return Err(Error::custom(format!("{}; got {actual}", Range::REQUIREMENT)));
        }
        Ok(output)
    }

    fn format(output: &Numbers) -> Json {
        Numbers::format(output)
    }

    fn create_schema() -> Json {
        create_shape_schema(Numbers::SHAPE, Range::RANGE)
    }
}

/// Two numbers, for which one cannot stand.
pub enum Pair {}

impl ValueType for Pair {
    type Output = Vec2;

    fn parse<Error: de::Error>(literal: Json) -> Result<Vec2, Error> {
        if literal.is_array() { Vec2::parse(literal) } else { Err(create_type_error(Vec2::SHAPE)) }
    }

    fn format(pair: &Vec2) -> Json {
        Vec2::format(pair)
    }

    fn create_schema() -> Json {
        create_list_schema(f32::create_schema(), 2..=2)
    }
}

/// Three factors, or one for all axes.
pub enum Scale {}

impl ValueType for Scale {
    type Output = Vec3;

    fn parse<Error: de::Error>(literal: Json) -> Result<Vec3, Error> {
        if literal.is_number() || literal.as_array().is_some_and(|factors| factors.len() == 1) {
            return f32::parse(literal).map(Vec3::splat);
        }
        Vec3::parse(literal)
    }

    fn format(scale: &Vec3) -> Json {
        Vec3::format(scale)
    }

    fn create_schema() -> Json {
        create_scalar_or_list_schema(f32::create_schema(), 3)
    }
}

/// An integer that is not negative.
pub enum Unsigned {}

impl ValueType for Unsigned {
    type Output = u32;

    fn parse<Error: de::Error>(literal: Json) -> Result<u32, Error> {
        match f64::parse::<Error>(literal) {
            Ok(number) if number == f64::from(number as u32) => Ok(number as u32),
            _ => Err(create_type_error("a whole number from 0")),
        }
    }

    fn format(number: &u32) -> Json {
        (*number).into()
    }

    fn create_schema() -> Json {
        json!({ "type": "integer", "minimum": 0 })
    }
}

/// Any string.
pub enum Text {}

impl ValueType for Text {
    type Output = String;

    fn parse<Error: de::Error>(literal: Json) -> Result<String, Error> {
        match literal {
            Json::String(text) => Ok(text),
            _ => Err(create_type_error("text in quotes")),
        }
    }

    fn format(text: &String) -> Json {
        text.as_str().into()
    }

    fn create_schema() -> Json {
        json!({ "type": "string" })
    }
}

/// A path relative to the scene file, or a `builtin:` name.
pub enum FilePath {}

impl ValueType for FilePath {
    type Output = String;

    fn parse<Error: de::Error>(literal: Json) -> Result<String, Error> {
        let path = Text::parse(literal)?;
        if path.is_empty() {
            return Err(Error::custom("names no file; give a path or leave the key out"));
        }
        // As in "art\new.png", which is valid TOML with a line break in it.
        if path.contains(char::is_control) {
            return Err(Error::custom(format!("holds a control character: {BACKSLASH_HINT}")));
        }
        if path.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::custom("is not in UTF-8; save the scene file as UTF-8"));
        }
        Ok(path)
    }

    fn format(path: &String) -> Json {
        Text::format(path)
    }

    fn create_schema() -> Json {
        json!({ "type": "string", "minLength": 1 })
    }
}

/// A value with a short form, a scalar of `Type`, and a long form, a `Table`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged, bound = "Table: Serialize")]
#[schemars(bound = "Table: JsonSchema", rename = "ScalarOr{Table}")]
pub enum ScalarOrTable<Type: ValueType, Table> {
    Scalar(Checked<Type>),
    Table(Table),
}

/// Serde's `untagged` would buffer the table, and so lose the lines and messages of its errors.
impl<'de, Type: ValueType, Table: Deserialize<'de>> Deserialize<'de> for ScalarOrTable<Type, Table> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarOrTableVisitor(PhantomData))
    }
}

struct ScalarOrTableVisitor<Type, Table>(PhantomData<(Type, Table)>);

impl<Type: ValueType, Table> ScalarOrTable<Type, Table> {
    fn parse_scalar<Error: de::Error>(literal: Json) -> Result<Self, Error> {
        Ok(Self::Scalar(Checked(Type::parse(literal)?)))
    }
}

impl<'de, Type: ValueType, Table: Deserialize<'de>> Visitor<'de> for ScalarOrTableVisitor<Type, Table> {
    type Value = ScalarOrTable<Type, Table>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("text in quotes, or a table of keys")
    }

    fn visit_bool<Error: de::Error>(self, value: bool) -> Result<Self::Value, Error> {
        ScalarOrTable::parse_scalar(value.into())
    }

    fn visit_str<Error: de::Error>(self, value: &str) -> Result<Self::Value, Error> {
        ScalarOrTable::parse_scalar(value.into())
    }

    fn visit_map<Access: MapAccess<'de>>(self, table: Access) -> Result<Self::Value, Access::Error> {
        Table::deserialize(MapAccessDeserializer::new(table)).map(ScalarOrTable::Table)
    }
}
