//! Checks and helpers for output paths.

use std::path::{Path, PathBuf};

use crate::error::{AppError, Result};

/// The directory that contains `path`: `.` for a bare file name.
pub fn parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.is_empty()).unwrap_or(Path::new("."))
}

/// The extension in lower case.
pub fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn require_extension(path: &Path, expected: &str) -> Result<()> {
    if get_extension(path) != expected {
        let path = path.display();
        return Err(AppError::Usage(format!("{path}: the name of this output must end in .{expected}")));
    }
    Ok(())
}

/// The first of `flowmat-001.EXTENSION`, `flowmat-002.EXTENSION`, ... not in the working directory.
pub fn find_unused_name(extension: &str) -> PathBuf {
    let mut paths = (1u64..).map(|number| PathBuf::from(format!("flowmat-{number:03}.{extension}")));
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Fails if `output` resolves to the same file as one of `inputs`.
pub fn reject_input_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(resolved) = output.canonicalize() else { return Ok(()) };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == resolved)) {
        let output = output.display();
        return Err(AppError::Usage(format!("{output} is one of the inputs; choose another output")));
    }
    Ok(())
}
