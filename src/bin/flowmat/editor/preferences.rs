//! What the editor remembers between runs: the layout and the recent files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use crate::error::{AppError, Result};
use crate::output::{Overwrite, Transaction, parent_directory, print_stderr};

const MAX_RECENT_FILE_COUNT: usize = 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub layout: Layout,
    /// Newest first.
    pub recent_files: Vec<PathBuf>,
}

pub struct PreferenceStore {
    path: PathBuf,
    preferences: Preferences,
}

/// A missing or damaged file gives the defaults.
fn read_preferences(path: &Path) -> Preferences {
    let bytes = std::fs::read(path).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

impl PreferenceStore {
    pub fn open(path: PathBuf) -> Self {
        Self { preferences: read_preferences(&path), path }
    }

    pub fn preferences(&self) -> &Preferences {
        &self.preferences
    }

    pub fn set_layout(&mut self, layout: Layout) {
        self.modify_preferences(|preferences| preferences.layout = layout);
    }

    pub fn add_recent_file(&mut self, path: &Path) {
        // JSON cannot hold a path that is not Unicode.
        if path.to_str().is_none() {
            return;
        }
        self.modify_preferences(|preferences| {
            preferences.recent_files.retain(|other| other != path && other.exists());
            preferences.recent_files.insert(0, path.to_owned());
            preferences.recent_files.truncate(MAX_RECENT_FILE_COUNT);
        });
    }

    /// Reads the file first, because another window may have changed it.
    fn modify_preferences(&mut self, modify: impl FnOnce(&mut Preferences)) {
        let stored = read_preferences(&self.path);
        self.preferences = stored.clone();
        modify(&mut self.preferences);
        if self.preferences != stored
            && let Err(error) = self.write_file()
        {
            print_stderr!("note: the layout and the recent files are not stored: {error}");
        }
    }

    fn write_file(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(&self.preferences);
        let json = json.map_err(|cause| AppError::write(&self.path, cause.into()))?;
        let mut transaction = Transaction::new();
        transaction.create_directory(parent_directory(&self.path))?;
        transaction.write(&self.path, &json, Overwrite::Always)?;
        transaction.commit()
    }
}
