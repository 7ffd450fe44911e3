//! The scene file format.
//!
//! The serde structs in `tables`, `material_table` and `terrain_tables` declare every key once, with
//! its type, default and description. Reading, writing and the JSON Schema all derive from them.

mod deserializer;
mod elision;
mod environment_table;
mod fragment;
mod material_schema;
mod material_table;
mod merge;
mod object_batches;
mod object_reader;
mod reader;
mod river_tables;
mod schema;
mod serializer;
mod stroke_table;
mod tables;
mod terrain_tables;
mod values;
mod writer;

pub use reader::{ParsedScene, read_scene};
pub use schema::generate_schema;
