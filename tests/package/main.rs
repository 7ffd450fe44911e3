//! `flowmat package`, checked with other engines' tools, which `scripts/setup test` installs.

#[path = "../support/mod.rs"]
pub mod support;

mod files;
mod frames;
mod scenes;
mod tools;
