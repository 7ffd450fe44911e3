//! A serde deserializer for TOML whose errors give the line, the key and the likely mistake.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Unexpected, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::fragment::Fragment;
use crate::scene::error::{FileError, suggest_name};

pub const BACKSLASH_HINT: &str = "TOML reads a backslash between double quotes as an escape; \
                                  write paths with / or put them in 'single quotes'";
const DECIMAL_COMMA_HINT: &str = "this looks like a decimal comma; write numbers with a point, as in 0.5";

/// An error in a TOML file. The innermost [`Entry`] that sees one makes it `Located`.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// The value has the wrong type; the text describes the expected one.
    #[error("must be {0}")]
    TypeMismatch(String),
    /// The value violates a requirement; the text continues a sentence that starts with its key.
    #[error("{0}")]
    InvalidValue(String),
    /// The key is none of these.
    #[error("is an unknown key")]
    UnknownKey(&'static [&'static str]),
    /// A whole message with its byte offset. The line is counted only if the error is reported.
    #[error("{message}")]
    Located { offset: usize, message: String },
}

impl de::Error for FormatError {
    fn custom<Message: std::fmt::Display>(message: Message) -> Self {
        Self::InvalidValue(message.to_string())
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::TypeMismatch(expected.to_string())
    }

    fn unknown_field(_: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownKey(expected)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::InvalidValue(format!("needs a `{field}`"))
    }
}

/// A parsed part of a TOML file.
pub struct TomlFile<'a> {
    fragment: &'a Fragment<'a>,
    root: Spanned<DeValue<'a>>,
}

/// A value of a [`TomlFile`] with its key. The elements of a list have the list's key.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
    file: &'a TomlFile<'a>,
}

impl<'a> TomlFile<'a> {
    pub fn parse(fragment: &'a Fragment<'a>) -> Result<Self, FileError> {
        match DeTable::parse(&fragment.text) {
            Ok(table) => {
                let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
                Ok(Self { fragment, root })
            }
            Err(error) => {
                let fragment_offset = error.span().map_or(0, |span| span.start);
                let offset = fragment.get_file_offset(fragment_offset);
                let text = fragment.file_text;
                let mut message = describe_syntax_error(text, offset, &error);
                if fragment.source.extension() != "toml" && is_in_first_statement(text, offset) {
                    message = format!(
                        "is not a scene file, Unity material, image, heightmap or mesh (read as a scene: {message})"
                    );
                }
                Err(fragment.create_error(fragment_offset, message))
            }
        }
    }

    pub fn root(&'a self) -> Entry<'a> {
        Entry { key: "the scene", value: &self.root, file: self }
    }
}

/// Whether only comments and blank lines precede the line of `offset`.
fn is_in_first_statement(text: &str, offset: usize) -> bool {
    let earlier_lines = text[..offset].rsplit_once('\n').map_or("", |(lines, _)| lines);
    earlier_lines.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

fn describe_syntax_error(text: &str, offset: usize, error: &toml::de::Error) -> String {
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    if line.contains('\\') && line.contains('"') {
        BACKSLASH_HINT.into()
    } else if !line.contains(['[', '{', '"']) && count_commas_between_digits(line) > 0 {
        DECIMAL_COMMA_HINT.into()
    } else if line.contains(['“', '”', '‘', '’']) {
        "this line has typographic quotes; TOML needs straight ones".into()
    } else if line.contains('\u{a0}') {
        "this line has a non-breaking space (U+00A0); TOML needs an ordinary one".into()
    } else if text.contains('\0') {
        "this is not a scene file: it holds binary data, or UTF-16 without a byte order mark".into()
    } else {
        format!("this is not valid TOML: {}", error.message())
    }
}

fn count_commas_between_digits(text: &str) -> usize {
    let windows = text.as_bytes().array_windows();
    windows
        .filter(|[left, middle, right]| *middle == b',' && left.is_ascii_digit() && right.is_ascii_digit())
        .count()
}

impl<'a> Entry<'a> {
    /// Deserializes the value.
    pub fn read<Output: DeserializeOwned>(self) -> Result<Output, FileError> {
        Output::deserialize(self).map_err(|error| self.report(error))
    }

    /// Returns the value of `key` in this table.
    pub fn get(self, key: &str) -> Option<Self> {
        let (key, value) = self.value.get_ref().as_table()?.get_key_value(key)?;
        Some(Self { key: key.get_ref(), value, ..self })
    }

    /// Returns the value of `key`, or this table if it has none, as the location of an error.
    pub fn at_key(self, key: &str) -> Self {
        self.get(key).unwrap_or(self)
    }

    /// Returns the element `index`, or this list if it has none, as the location of an error.
    pub fn at_index(self, index: usize) -> Self {
        let element = self.value.get_ref().as_array().and_then(|elements| elements.get(index));
        Self { value: element.unwrap_or(self.value), ..self }
    }

    /// Creates an error on this entry's line.
    pub fn create_error(self, message: impl Into<String>) -> FileError {
        self.file.fragment.create_error(self.value.span().start, message.into())
    }

    /// Creates the error for an entry whose key is none of `known_keys`.
    pub fn create_unknown_key_error<'k>(self, known_keys: impl IntoIterator<Item = &'k str>) -> FileError {
        self.create_error(self.describe_unknown_key(known_keys))
    }

    /// Converts an error in this entry or below it.
    pub fn report(self, error: FormatError) -> FileError {
        let (offset, message) = self.describe_error(error);
        self.file.fragment.create_error(offset, message)
    }

    fn locate(self, error: FormatError) -> FormatError {
        let (offset, message) = self.describe_error(error);
        FormatError::Located { offset, message }
    }

    /// Returns the byte offset and the message of `error`.
    fn describe_error(self, error: FormatError) -> (usize, String) {
        let message = match error {
            FormatError::Located { offset, message } => return (offset, message),
            FormatError::UnknownKey(known_keys) => self.describe_unknown_key(known_keys.iter().copied()),
            FormatError::InvalidValue(_) => format!("`{}` {error}", self.key),
            FormatError::TypeMismatch(_) => match self.find_type_hint() {
                Some(hint) => format!("`{}` {error}; {hint}", self.key),
                None => format!("`{}` {error}", self.key),
            },
        };
        (self.value.span().start, message)
    }

    fn describe_unknown_key<'k>(self, known_keys: impl IntoIterator<Item = &'k str>) -> String {
        format!("unknown key `{}`{}", self.key, suggest_name(self.key, known_keys))
    }

    /// Returns the likely reason that this value has the wrong type.
    fn find_type_hint(self) -> Option<&'static str> {
        match self.value.get_ref() {
            DeValue::String(text) if text.parse::<f64>().is_ok() => Some("write numbers without quotes"),
            DeValue::Table(_) => None,
            _ if count_commas_between_digits(self.text()) > 0 => Some(DECIMAL_COMMA_HINT),
            _ => None,
        }
    }

    /// The value as written. For a table that has a header, it is the header.
    fn text(self) -> &'a str {
        self.file.fragment.text.get(self.value.span()).unwrap_or_default()
    }

    /// Whether a list such as `[0,5, 1, 1]` is a colour both with and without a decimal comma.
    fn has_ambiguous_comma(self) -> bool {
        let text = self.text();
        text.matches(',').count() == 3 && count_commas_between_digits(text) == 1 && !text.contains('.')
    }

    fn visit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, FormatError> {
        match self.value.get_ref() {
            DeValue::String(text) => visitor.visit_borrowed_str(text),
            DeValue::Boolean(value) => visitor.visit_bool(*value),
            DeValue::Integer(integer) => {
                let number = i64::from_str_radix(integer.as_str(), integer.radix());
                visitor.visit_f64(number.map_or(f64::NAN, |number| number as f64))
            }
            DeValue::Float(float) => visitor.visit_f64(float.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Datetime(_) => visitor.visit_unit(),
            DeValue::Array(elements) => {
                visitor.visit_seq(ListAccess { list: self, elements: elements.iter() })
            }
            DeValue::Table(table) => visitor.visit_map(TableAccess { entries: table.iter(), current: self }),
        }
    }

    /// Runs `seed`, and locates the errors that it raises after reading the value.
    fn apply_seed<Seed: DeserializeSeed<'a>>(self, seed: Seed) -> Result<Seed::Value, FormatError> {
        seed.deserialize(self).map_err(|error| self.locate(error))
    }
}

impl<'a> de::Deserializer<'a> for Entry<'a> {
    type Error = FormatError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, FormatError> {
        if self.value.get_ref().as_array().is_some_and(|list| list.len() == 4) && self.has_ambiguous_comma() {
            return Err(FormatError::Located {
                offset: self.value.span().start,
                message: DECIMAL_COMMA_HINT.into(),
            });
        }
        self.visit(visitor)
    }

    /// TOML has no null, so a key that is present has a value.
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, FormatError> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, FormatError> {
        match self.value.get_ref() {
            DeValue::Array(_) => self.visit(visitor),
            DeValue::Table(_) if self.text().starts_with('[') => {
                Err(FormatError::TypeMismatch(format!("a list; write [{}], with two brackets", self.text())))
            }
            _ => Err(FormatError::TypeMismatch("a list in square brackets".into())),
        }
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, FormatError> {
        if !self.value.get_ref().is_table() {
            return Err(FormatError::TypeMismatch("a table of keys".into()));
        }
        self.visit(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, FormatError> {
        self.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct enum identifier ignored_any
    }
}

struct ListAccess<'a> {
    list: Entry<'a>,
    elements: std::slice::Iter<'a, Spanned<DeValue<'a>>>,
}

impl<'a> de::SeqAccess<'a> for ListAccess<'a> {
    type Error = FormatError;

    fn next_element_seed<Seed: DeserializeSeed<'a>>(
        &mut self,
        seed: Seed,
    ) -> Result<Option<Seed::Value>, FormatError> {
        let Some(value) = self.elements.next() else { return Ok(None) };
        Entry { value, ..self.list }.apply_seed(seed).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.elements.len())
    }
}

struct TableAccess<'a> {
    entries: toml::map::Iter<'a, Spanned<toml::de::DeString<'a>>, Spanned<DeValue<'a>>>,
    /// The entry whose key was read last.
    current: Entry<'a>,
}

impl<'a> de::MapAccess<'a> for TableAccess<'a> {
    type Error = FormatError;

    fn next_key_seed<Seed: DeserializeSeed<'a>>(
        &mut self,
        seed: Seed,
    ) -> Result<Option<Seed::Value>, FormatError> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.current = Entry { key: key.get_ref(), value, ..self.current };
        match seed.deserialize(StrDeserializer::new(self.current.key)) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(self.current.locate(error)),
        }
    }

    fn next_value_seed<Seed: DeserializeSeed<'a>>(&mut self, seed: Seed) -> Result<Seed::Value, FormatError> {
        self.current.apply_seed(seed)
    }
}
