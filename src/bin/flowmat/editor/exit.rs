//! The message with which the window ends after a failure.

use crate::document::describe_backup_location;
use crate::error::AppError;

/// Waits for the backup of any unsaved work, and appends its location to `error`.
pub fn append_backup_location(error: AppError) -> AppError {
    match describe_backup_location() {
        Some(location) => AppError::WithUnsavedWork(Box::new(error), location),
        None => error,
    }
}
