//! Unity materials.

mod importer;
mod project;
mod properties;
mod texture_settings;
mod yaml;

pub use importer::{Importer, is_material};
