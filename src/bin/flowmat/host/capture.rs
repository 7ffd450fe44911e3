//! RenderDoc captures, through its in-application API.

use std::path::Path;

use super::gpu::Instance;
use crate::error::{AppError, Result};
use crate::output::{self, Overwrite};

/// Captures what `render_frame` submits through `instance`, and saves it at `path`.
#[cfg(any(target_os = "linux", windows))]
pub fn capture_frame<T>(path: &Path, instance: &Instance, render_frame: impl FnOnce() -> T) -> Result<T> {
    use std::ffi::c_void;
    use std::io;
    use std::ptr::null;

    use ash::vk::Handle;

    let to_write_error = |cause| AppError::write(path, cause);
    let mut api = connect_renderdoc()?;
    // RenderDoc chooses its own file names, so it gets a directory of its own.
    let directory = tempfile::tempdir().map_err(to_write_error)?;
    if directory.path().to_str().is_none() {
        return Err(to_write_error(io::Error::other("RenderDoc needs a temporary directory named in UTF-8")));
    }
    // With a null device, the choice between the window's device and an export's is undefined.
    // SAFETY: a live instance points to its dispatch table's address, by which RenderDoc identifies it.
    let device = unsafe { *(instance.handle().as_raw() as *const *const c_void) };
    let previous_template = api.get_capture_file_path_template().to_owned();
    api.set_capture_file_path_template(directory.path().join("frame"));
    api.start_frame_capture(device, null());
    let result = render_frame();
    api.end_frame_capture(device, null());
    api.set_capture_file_path_template(previous_template);

    let read_capture = || match std::fs::read_dir(&directory)?.next() {
        Some(entry) => std::fs::read(entry?.path()),
        None => Err(io::Error::other("RenderDoc captured nothing")),
    };
    output::write_file(path, &read_capture().map_err(to_write_error)?, Overwrite::Always)?;
    Ok(result)
}

/// RenderDoc does not run on this system.
#[cfg(not(any(target_os = "linux", windows)))]
pub fn capture_frame<T>(_: &Path, _: &Instance, _: impl FnOnce() -> T) -> Result<T> {
    Err(AppError::NoRenderDoc)
}

#[cfg(any(target_os = "linux", windows))]
fn connect_renderdoc() -> Result<renderdoc::RenderDoc<renderdoc::V112>> {
    renderdoc::RenderDoc::new().map_err(|_| AppError::NoRenderDoc)
}

/// Returns whether the program was started under RenderDoc. If so, RenderDoc stops handling F12.
pub fn attach_renderdoc() -> bool {
    #[cfg(any(target_os = "linux", windows))]
    if let Ok(mut api) = connect_renderdoc() {
        api.set_capture_keys(&[renderdoc::InputButton::PrtScrn]);
        return true;
    }
    false
}

/// Fails, before any work is done, if a capture is requested at `path` and cannot be saved.
pub fn check_available(path: Option<&Path>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    output::require_extension(path, "rdc")?;
    if !attach_renderdoc() {
        return Err(AppError::NoRenderDoc);
    }
    output::check_writable(path, Overwrite::Always)
}
