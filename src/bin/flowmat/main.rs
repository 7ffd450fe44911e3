//! The `flowmat` command. Its window and headless tools are hosts of the renderer like any other.
//!
//! Imports go only one way: `cli`, `editor`, `export`, `simulate`, `document`, `host`, `output`, `error`.

mod cli;
mod diagram;
mod document;
mod editor;
mod error;
mod export;
mod host;
mod interrupt;
mod output;
mod simulate;

use std::process::ExitCode;

use clap::Parser;

use crate::output::print_stderr;

fn main() -> ExitCode {
    silence_decoder_panics();
    match cli::Cli::parse().run().and_then(|()| host::gpu::check_validation_messages()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            print_stderr!("error: {error}");
            error.exit_code()
        }
    }
}

/// A panic in an image decoder is returned as an error, so it needs no message of its own.
fn silence_decoder_panics() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !flowmat::scene::is_decoding() {
            default_hook(panic);
        }
    }));
}
