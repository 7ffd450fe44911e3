//! Detects that a file was modified, replaced or removed.

use std::time::SystemTime;

use super::source::Source;

/// A file's size and version. Two fingerprints differ if the file changed between them.
/// The default is that of a missing or built-in file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct FileFingerprint(Option<(u64, Option<SystemTime>, FileIdentity)>);

/// The inode and its change time in seconds and nanoseconds; for an asset, its revision.
type FileIdentity = (u64, i64, i64);

/// Recovery directories store this text and compare it on a later run, so its format is fixed.
impl std::fmt::Display for FileFingerprint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Stamp({:?})", self.0)
    }
}

impl Source {
    /// Reads the file's current fingerprint.
    pub fn fingerprint(&self) -> FileFingerprint {
        FileFingerprint(match self {
            Self::File(path) => {
                let metadata = path.metadata().ok();
                metadata.map(|file| (file.len(), file.modified().ok(), get_identity(&file)))
            }
            Self::Asset(asset) => {
                let metadata = asset.source().get_metadata(asset.path()).ok();
                metadata.map(|file| (file.size, None, (file.revision, 0, 0)))
            }
            Self::Builtin(_) => None,
        })
    }
}

/// A file that is renamed over another may have the same size and time, but not the same inode.
#[cfg(unix)]
fn get_identity(metadata: &std::fs::Metadata) -> FileIdentity {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn get_identity(_: &std::fs::Metadata) -> FileIdentity {
    FileIdentity::default()
}
