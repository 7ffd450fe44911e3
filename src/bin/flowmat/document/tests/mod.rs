//! Tests of editing, saving and recovery on real files, without a window.

mod commands;
pub mod fixture;
mod fuzz;
mod masks;
#[path = "../../../../../tests/support/mutation.rs"]
mod mutation;
mod painting;
#[path = "../../../../../tests/support/property.rs"]
mod property;
mod recovery;
mod saving;
mod scene_edits;
