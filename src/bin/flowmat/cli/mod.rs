//! Argument parsing, and one file for each command.

mod bake;
mod bench;
mod command;
mod completions;
mod convert;
mod convert_map;
mod devices;
mod examples;
mod export;
mod gpu_arguments;
mod inspect;
mod inspect_heightmap;
mod inspect_report;
mod new;
mod package;
mod parsers;
mod render;
mod scene_arguments;
mod schema;
mod simulate;
mod steady_table;
mod view;

pub use command::Cli;
