//! Errors in the files of a scene.

use std::io::ErrorKind;

use super::source::Source;

/// A problem with a file, and its location.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {problem}", line.map_or_default(|line| format!(":{line}")))]
pub struct FileError {
    /// The file that has the problem.
    pub file: Source,
    /// The line number in a text file, from 1.
    pub line: Option<usize>,
    /// The cause, and where possible the fix.
    pub problem: Problem,
}

/// The reason that a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The file does not exist.
    #[error("no such file; check the spelling, and that a path in a scene is relative to the scene file")]
    Missing,
    /// The operating system or the asset source failed to read it.
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    /// It exceeds a documented limit.
    #[error("{0}")]
    TooLarge(String),
    /// Its format is not supported.
    #[error("{0}")]
    Unsupported(String),
    /// It is corrupt or holds an invalid value.
    #[error("{0}")]
    Invalid(String),
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == ErrorKind::NotFound { Self::Missing } else { Self::Unreadable(error) }
    }
}

impl From<crate::Error> for Problem {
    fn from(error: crate::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<FileError> for crate::Error {
    fn from(error: FileError) -> Self {
        Self::File(error.to_string())
    }
}

impl Problem {
    /// Attributes the problem to `file`.
    pub fn in_file(self, file: &Source) -> FileError {
        FileError { file: file.clone(), line: None, problem: self }
    }
}

/// Returns the end of an error message that suggests the entry of `known_names` nearest to `name`.
pub(crate) fn suggest_name<'a>(name: &str, known_names: impl IntoIterator<Item = &'a str>) -> String {
    /// Bounds the cost of each comparison.
    const MAX_COMPARED_CHARACTERS: usize = 64;
    let name: String = name.to_lowercase().chars().take(MAX_COMPARED_CHARACTERS).collect();
    let similarity = |known_name: &str| strsim::jaro_winkler(&name, &known_name.to_lowercase());
    let nearest =
        known_names.into_iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b)).then(b.cmp(a)));
    nearest.map_or_default(|nearest| format!("; did you mean `{nearest}`?"))
}
