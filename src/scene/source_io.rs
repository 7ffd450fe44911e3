//! Reads the contents of a [`Source`], within size limits.

use std::borrow::Cow;
use std::io::{BufReader, Cursor, Read};

use super::asset_source::AssetReader;
use super::builtin::FILES;
use super::error::{FileError, Problem, suggest_name};
use super::source::Source;

/// Fits an uncompressed float image of the largest size.
const MAX_FILE_BYTES: u64 = 5 << 30;
/// Fits a scene of a million objects.
const MAX_TEXT_BYTES: u64 = 256 << 20;
/// Fits the text of the largest mesh.
const MAX_LONG_TEXT_BYTES: u64 = 4 << 30;
/// Fits the signature of every supported format.
const HEADER_BYTES: u64 = 32;

impl Source {
    /// Opens the file for reading parts of it.
    pub fn open(&self) -> Result<BufReader<Box<dyn AssetReader + '_>>, FileError> {
        let (reader, _) = self.open_limited(MAX_FILE_BYTES).map_err(|problem| problem.in_file(self))?;
        Ok(BufReader::new(reader))
    }

    /// Reads the first 32 bytes, which identify the format.
    pub fn read_header(&self) -> Result<Vec<u8>, FileError> {
        self.read_prefix(HEADER_BYTES).map(Cow::into_owned)
    }

    /// Reads the first `byte_count` bytes, or all if the file is shorter.
    pub fn read_prefix(&self, byte_count: u64) -> Result<Cow<'static, [u8]>, FileError> {
        self.read_limited(MAX_FILE_BYTES, byte_count).map_err(|problem| problem.in_file(self))
    }

    /// Reads all bytes.
    pub fn read(&self) -> Result<Cow<'static, [u8]>, FileError> {
        self.read_prefix(u64::MAX)
    }

    /// Reads text in UTF-8, or in UTF-16 with a byte order mark.
    pub fn read_text(&self) -> Result<String, FileError> {
        self.read_limited_text(MAX_TEXT_BYTES)
    }

    /// Like [`read_text`](Self::read_text), with the size limit of a mesh file.
    pub(crate) fn read_long_text(&self) -> Result<String, FileError> {
        self.read_limited_text(MAX_LONG_TEXT_BYTES)
    }

    fn read_limited_text(&self, size_limit: u64) -> Result<String, FileError> {
        let bytes = self.read_limited(size_limit, u64::MAX).map_err(|problem| problem.in_file(self))?;
        // Plain UTF-8 keeps its buffer, since a copy would double the memory of a large file.
        let bytes = match String::from_utf8(bytes.into_owned()) {
            Ok(text) if !text.starts_with('\u{feff}') => return Ok(text),
            Ok(text) => text.into_bytes(),
            Err(error) => error.into_bytes(),
        };
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        Ok(text.into_owned())
    }

    /// Reads the first `byte_count` bytes of a file whose size is at most `size_limit`.
    fn read_limited(&self, size_limit: u64, byte_count: u64) -> Result<Cow<'static, [u8]>, Problem> {
        if let Self::Builtin(name) = self {
            let bytes = find_builtin_file(name)?;
            return Ok(bytes[..byte_count.min(bytes.len() as u64) as usize].into());
        }
        let (reader, size) = self.open_limited(size_limit)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size.min(byte_count) as usize).map_err(std::io::Error::from)?;
        reader.take(size.min(byte_count)).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"version https://git-lfs") {
            let message = "is a Git LFS pointer, not the file itself; run `git lfs pull`";
            return Err(Problem::Unsupported(message.into()));
        }
        Ok(bytes.into())
    }

    /// Opens a file whose size is at most `size_limit`, and returns its size too.
    fn open_limited(&self, size_limit: u64) -> Result<(Box<dyn AssetReader + '_>, u64), Problem> {
        match self {
            Self::Builtin(name) => {
                let bytes = find_builtin_file(name)?;
                Ok((Box::new(Cursor::new(bytes)), bytes.len() as u64))
            }
            Self::File(path) => {
                let metadata = std::fs::metadata(path)?;
                if !metadata.is_file() {
                    return Err(Problem::Unsupported("is a directory or a device, not a file".into()));
                }
                check_size(metadata.len(), size_limit)?;
                Ok((Box::new(std::fs::File::open(path)?), metadata.len()))
            }
            Self::Asset(asset) => {
                let size = asset.source().get_metadata(asset.path())?.size;
                check_size(size, size_limit)?;
                Ok((asset.source().open_file(asset.path())?, size))
            }
        }
    }
}

fn find_builtin_file(name: &str) -> Result<&'static [u8], Problem> {
    for &(file_name, bytes) in FILES {
        if file_name.eq_ignore_ascii_case(name) {
            return Ok(bytes);
        }
    }
    let suggestion = suggest_name(name, FILES.iter().map(|&(file_name, _)| file_name));
    Err(Problem::Invalid(format!("no such built-in file{suggestion}")))
}

fn check_size(size: u64, size_limit: u64) -> Result<(), Problem> {
    if size > size_limit {
        let message =
            format!("is {} MiB, and the limit for such a file is {} MiB", size >> 20, size_limit >> 20);
        return Err(Problem::TooLarge(message));
    }
    if size == 0 {
        return Err(Problem::Invalid("the file is empty; save or export it again".into()));
    }
    Ok(())
}
