//! Standard output and standard error.

use std::io::{self, Write};
use std::path::Path;

use crate::error::{AppError, Result};

/// Prints a command's result to standard output. A closed pipe is not an error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(AppError::write(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Prints `value` to standard output as indented JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value);
    print(&text.map_err(|cause| AppError::write(Path::new("standard output"), cause.into()))?)
}

/// Prints a line to standard error. Unlike `eprintln!`, it does not panic on a closed pipe.
macro_rules! print_stderr {
    ($($message:tt)+) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($message)+);
    }};
}
pub(crate) use print_stderr;
