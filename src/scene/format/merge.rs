//! Applies the difference between two sets of keys to a TOML document, and keeps its other keys,
//! its comments and its layout.

use serde_json::Value as Json;
use toml_edit::{Array, InlineTable, Item, Table, TableLike, Value};

/// The keys of a table with their values, in order.
pub type Keys = serde_json::Map<String, Json>;

/// Sets the keys of `table` whose values differ between `old` and `new`, and removes those that
/// only `old` has.
pub fn merge_keys(table: &mut dyn TableLike, old: &Keys, new: &Keys) {
    for key in old.keys() {
        if !new.contains_key(key) {
            table.remove(key);
        }
    }
    for (key, new_value) in new {
        let old_value = old.get(key).unwrap_or(&Json::Null);
        if old_value == new_value {
            continue;
        }
        match table.get_mut(key) {
            Some(item) if item.is_value() || can_merge(item, old_value, new_value) => {
                merge_item(item, old_value, new_value)
            }
            _ => {
                // The key of a table with a header has no spacing, so it is not reused.
                table.remove(key);
                table.insert(key, create_value(new_value).into());
            }
        }
    }
}

/// Like [`merge_keys`], but writes the tables that it adds with headers.
pub fn merge_root_keys(root: &mut Table, old: &Keys, new: &Keys) {
    let added_keys: Vec<_> = new.keys().filter(|key| !root.get(key).is_some_and(Item::is_value)).collect();
    merge_keys(root, old, new);
    for key in added_keys {
        if let Some(item) = root.get_mut(key) {
            let inline_item = std::mem::take(item);
            *item = inline_item.into_table().map(Item::Table).unwrap_or_else(|item| {
                item.into_array_of_tables().map_or_else(|item| item, Item::ArrayOfTables)
            });
        }
    }
}

/// Creates a table with a header that holds the keys of `new` whose values differ from `defaults`.
pub fn create_table(defaults: &Keys, new: &Keys) -> Table {
    let mut table = Table::new();
    merge_keys(&mut table, defaults, new);
    table
}

/// Returns the lines `key = value` of the table that [`create_table`] creates, whose keys need no quotes.
pub fn format_keys(defaults: &Keys, new: &Keys) -> String {
    let mut text = String::new();
    for (key, value) in new.iter().filter(|&(key, value)| defaults.get(key) != Some(value)) {
        text.extend([key, " = ", &create_value(value).to_string(), "\n"]);
    }
    text
}

/// Whether `item` has the structure of `old` and `new`, so that its parts can be updated.
fn can_merge(item: &Item, old: &Json, new: &Json) -> bool {
    match (old, new) {
        (Json::Object(_), Json::Object(_)) => item.is_table_like(),
        (Json::Array(old), Json::Array(new)) => {
            let is_nested = new.first().is_some_and(|element| element.is_object() || element.is_array());
            is_nested && get_list_length(item) == Some(old.len())
        }
        _ => false,
    }
}

/// Updates the parts of `item`, or else replaces its value and keeps the comments around it.
fn merge_item(item: &mut Item, old: &Json, new: &Json) {
    let is_mergeable = can_merge(item, old, new);
    match (old, new) {
        (Json::Object(old), Json::Object(new)) if is_mergeable => merge_table_item(item, old, new),
        (Json::Array(old), Json::Array(new)) if is_mergeable => merge_list(item, old, new),
        _ => {
            let mut value = create_value(new);
            if let Some(old_value) = item.as_value() {
                *value.decor_mut() = old_value.decor().clone();
            }
            *item = value.into();
        }
    }
}

/// Calls [`merge_keys`] if `item` is a table.
pub fn merge_table_item(item: &mut Item, old: &Keys, new: &Keys) {
    if let Some(table) = item.as_table_like_mut() {
        merge_keys(table, old, new);
    }
    // The space before the closing brace belongs to the last value, which may have changed.
    if let Some(table) = item.as_inline_table_mut()
        && !old.keys().eq(new.keys())
        && !table.to_string().trim().contains('\n')
    {
        table.fmt();
    }
}

/// Keeps the elements that `old` and `new` have in common at the end, and matches the others by index.
fn merge_list(list: &mut Item, old: &[Json], new: &[Json]) {
    let suffix_length = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let old_head = &old[..old.len() - suffix_length];
    let new_head = &new[..new.len() - suffix_length];
    let mut elements = take_elements(list);
    let suffix = elements.split_off(old_head.len());
    elements.truncate(new_head.len());
    for (index, new_value) in new_head.iter().enumerate() {
        match old_head.get(index) {
            Some(old_value) if old_value == new_value => {}
            Some(old_value) => merge_item(&mut elements[index], old_value, new_value),
            None => elements.push(create_value(new_value).into()),
        }
    }
    elements.extend(suffix);
    store_elements(list, elements);
}

/// The number of elements, if `item` is an array or an array of tables.
pub fn get_list_length(item: &Item) -> Option<usize> {
    match item {
        Item::ArrayOfTables(tables) => Some(tables.len()),
        _ => item.as_array().map(Array::len),
    }
}

/// Moves the elements out of an array or an array of tables.
pub fn take_elements(list: &mut Item) -> Vec<Item> {
    match list {
        Item::ArrayOfTables(tables) => std::mem::take(tables).into_iter().map(Item::Table).collect(),
        Item::Value(Value::Array(values)) => {
            let elements = values.iter().cloned().map(Item::Value).collect();
            values.clear();
            elements
        }
        _ => Vec::new(),
    }
}

/// Moves `elements` into the list that [`take_elements`] emptied, in that list's syntax.
pub fn store_elements(list: &mut Item, elements: Vec<Item>) {
    match list {
        Item::ArrayOfTables(tables) => {
            // Tables are printed by position, and one without follows its predecessor. The first has none.
            let first_position = elements.iter().find_map(|element| element.as_table()?.position());
            for mut table in elements.into_iter().filter_map(|element| element.into_table().ok()) {
                if tables.is_empty() {
                    table.set_position(first_position);
                }
                tables.push(table);
            }
        }
        Item::Value(Value::Array(values)) => {
            for value in elements.into_iter().filter_map(|element| element.into_value().ok()) {
                values.push_formatted(value);
            }
        }
        _ => {}
    }
}

fn create_value(literal: &Json) -> Value {
    match literal {
        // A number that is not finite, which the reader then reports with its key.
        Json::Null => f64::NAN.into(),
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Json::String(text) => text.into(),
        Json::Array(elements) => {
            let mut array: Array = elements.iter().map(create_value).collect();
            if elements.len() > 1 && elements[0].is_object() {
                for value in array.iter_mut() {
                    value.decor_mut().set_prefix("\n    ");
                }
                array.set_trailing_comma(true);
                array.set_trailing("\n");
            }
            array.into()
        }
        Json::Object(keys) => {
            InlineTable::from_iter(keys.iter().map(|(key, value)| (key, create_value(value)))).into()
        }
    }
}
