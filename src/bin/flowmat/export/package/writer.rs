//! Writes a package, all files or none, without replacing one that somebody has edited.

use std::path::{Path, PathBuf};

use twox_hash::XxHash64;

use super::model::PackageFiles;
use crate::error::Result;
use crate::output::{self, Overwrite, Transaction};

/// Lists each file with the digest that it was written with. Engines ignore names that start with a dot.
const DIGEST_FILE: &str = ".flowmat-digests.csv";

fn format_digest_line(name: &str, contents: &[u8]) -> String {
    format!("{name},{:016x}", XxHash64::oneshot(0, contents))
}

pub fn write_files(
    directory: &Path,
    files: &PackageFiles,
    inputs: &[PathBuf],
    is_forced: bool,
) -> Result<()> {
    let old_digests = std::fs::read_to_string(directory.join(DIGEST_FILE)).unwrap_or_default();
    let old_lines: std::collections::HashSet<&str> = old_digests.lines().collect();
    let mut digests = String::new();
    let mut transaction = Transaction::new();
    transaction.create_directory(directory)?;
    for (name, contents) in files {
        let path = directory.join(name);
        output::reject_input_overwrite(&path, inputs)?;
        let is_unmodified = path.is_file()
            && std::fs::read(&path)
                .is_ok_and(|existing| old_lines.contains(format_digest_line(name, &existing).as_str()));
        transaction.write(&path, contents, Overwrite::IfForced(is_forced || is_unmodified))?;
        digests += &format_digest_line(name, contents);
        digests.push('\n');
    }
    transaction.write(&directory.join(DIGEST_FILE), digests.as_bytes(), Overwrite::Always)?;
    transaction.commit()
}
