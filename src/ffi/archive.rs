//! The host's archive, as callbacks.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::io::{self, Cursor, ErrorKind};
use std::sync::{Arc, Mutex, PoisonError};

use super::arguments::{MAX_BYTES, required};
use crate::Result;
use crate::scene::{AssetMetadata, AssetReader, AssetSource};

/// Your archive or virtual file system. Paths are UTF-8, relative to its root, and use `/`.
///
/// The callbacks run one at a time, possibly on worker threads, and only until the call that got them
/// returns. They must not call flowmat.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FlowmatArchive {
    /// The first argument of each callback.
    pub user_data: *mut c_void,
    /// Gives the size of a file in bytes, or returns false if there is no such file.
    pub get_file_size:
        Option<unsafe extern "C" fn(user_data: *mut c_void, path: *const c_char, size: *mut u64) -> bool>,
    /// Copies a whole file of that size into `buffer`, or returns false. Each file is read once.
    pub read_file: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            path: *const c_char,
            buffer: *mut c_void,
            size: usize,
        ) -> bool,
    >,
    /// Returns the path of the file with this index, or null past the last one. May be null: only Unity
    /// materials need it, to resolve GUIDs.
    pub get_file_path: Option<unsafe extern "C" fn(user_data: *mut c_void, index: usize) -> *const c_char>,
}

struct OpenArchive {
    callbacks: FlowmatArchive,
    contents_by_path: HashMap<String, Arc<[u8]>>,
}

// SAFETY: the header tells the host that the callbacks run on worker threads.
unsafe impl Send for OpenArchive {}

/// Calls the host until it is closed.
pub(super) struct CallbackAssets(Mutex<Option<OpenArchive>>);

fn convert_path(path: &str) -> io::Result<CString> {
    CString::new(path).map_err(|_| ErrorKind::NotFound.into())
}

impl OpenArchive {
    fn get_size(&self, path: &str) -> io::Result<u64> {
        let get_file_size = self.callbacks.get_file_size.ok_or(ErrorKind::Unsupported)?;
        let path = convert_path(path)?;
        let mut size = 0;
        // SAFETY: both pointers are valid during the call.
        let exists = unsafe { get_file_size(self.callbacks.user_data, path.as_ptr(), &mut size) };
        if exists { Ok(size) } else { Err(ErrorKind::NotFound.into()) }
    }

    fn read_contents(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        if let Some(contents) = self.contents_by_path.get(path) {
            return Ok(contents.clone());
        }
        let size = self.get_size(path)?;
        if size > MAX_BYTES as u64 {
            return Err(io::Error::other(format!(
                "`get_file_size` gave {size} bytes; expected less than 2 GiB"
            )));
        }
        let read_file = self.callbacks.read_file.ok_or(ErrorKind::Unsupported)?;
        let c_path = convert_path(path)?;
        let mut buffer = vec![0u8; size as usize];
        // SAFETY: `buffer` has room for the size that is passed with it.
        if !unsafe {
            read_file(self.callbacks.user_data, c_path.as_ptr(), buffer.as_mut_ptr().cast(), buffer.len())
        } {
            return Err(io::Error::other("`read_file` returned false"));
        }
        Ok(self.contents_by_path.entry(path.into()).or_insert(buffer.into()).clone())
    }

    fn list_paths(&self) -> io::Result<Vec<String>> {
        let Some(get_file_path) = self.callbacks.get_file_path else {
            return Err(io::Error::new(ErrorKind::Unsupported, "the archive's `get_file_path` is null"));
        };
        let mut paths = Vec::new();
        loop {
            // SAFETY: the callback takes any index.
            let path = unsafe { get_file_path(self.callbacks.user_data, paths.len()) };
            if path.is_null() {
                return Ok(paths);
            }
            // SAFETY: the callback returned a C string.
            paths.push(unsafe { CStr::from_ptr(path) }.to_string_lossy().into_owned());
        }
    }
}

impl CallbackAssets {
    /// # Safety
    /// The callbacks are as the header describes them, until [`close`](Self::close).
    pub unsafe fn new(callbacks: FlowmatArchive) -> Result<Self> {
        required(callbacks.get_file_size, "archive.get_file_size")?;
        required(callbacks.read_file, "archive.read_file")?;
        Ok(Self(Mutex::new(Some(OpenArchive { callbacks, contents_by_path: HashMap::new() }))))
    }

    /// Frees the files that were read. A loaded scene keeps referring to this source by its paths.
    pub fn close(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn access_archive<T>(&self, body: impl FnOnce(&mut OpenArchive) -> io::Result<T>) -> io::Result<T> {
        let mut archive = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        body(archive.as_mut().ok_or_else(|| io::Error::other("the archive was closed after loading"))?)
    }
}

impl AssetSource for CallbackAssets {
    fn get_metadata(&self, path: &str) -> io::Result<AssetMetadata> {
        let size = self.access_archive(|archive| archive.get_size(path))?;
        Ok(AssetMetadata { size, revision: 0 })
    }

    fn open_file(&self, path: &str) -> io::Result<Box<dyn AssetReader + '_>> {
        Ok(Box::new(Cursor::new(self.access_archive(|archive| archive.read_contents(path))?)))
    }

    fn list_files(&self) -> io::Result<Vec<String>> {
        self.access_archive(|archive| archive.list_paths())
    }
}
