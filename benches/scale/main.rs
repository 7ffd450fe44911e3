//! How the cost of each feature grows with its input, through Rust, C and the command.
//!
//!     cargo bench --features capi --bench scale [-- FILTER...]
//!
//! A table runs if its title contains a filter. `FLOWMAT_BENCH_LARGEST` leaves out larger sizes, and
//! `FLOWMAT_BENCH_DEVICE` picks the device for Rust and C by part of its name. Video needs ffmpeg.
#![allow(clippy::undocumented_unsafe_blocks, reason = "`Host` keeps the contract of every call")]

mod api;
mod command;
mod host;
mod inputs;
mod library;
#[path = "../support/mod.rs"]
mod support;
mod table;

// The example's engine stands in for a user's.
#[expect(dead_code)]
#[path = "../../examples/host/engine/canvas.rs"]
mod canvas;
#[expect(dead_code)]
#[path = "../../examples/host/engine/gpu.rs"]
mod gpu;
#[expect(dead_code)]
#[path = "../../examples/host/engine/resources.rs"]
mod resources;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    let bench = support::Bench::new();
    // NVIDIA's driver is unloaded with its last instance, and loads only some 30 times in a process.
    let _keeps_the_driver_loaded = host::Host::<api::Rust>::new();
    library::run::<api::Rust>("rust");
    library::run::<api::C>("c");
    command::run(&bench);
}
