//! The one way in which the command writes files.
//!
//! A file is written beside its destination and renamed over it, so it keeps its mode and a symbolic
//! link stays a link. A [`Transaction`] does that for several files, all or none. [`Overwrite`] states
//! which existing files may be replaced.

mod console;
mod digest;
mod encode;
mod overwrite;
mod paths;
mod png_chunk;
mod transaction;

pub(crate) use console::print_stderr;
pub use console::{print, print_json};
pub use digest::{embed_digest, is_unmodified};
pub use encode::{create_png_writer, encode_pixels, encode_png, get_png_layout};
pub use overwrite::Overwrite;
pub use paths::{
    find_unused_name, get_extension, parent_directory, reject_input_overwrite, require_extension,
};
pub use png_chunk::{PNG_SIGNATURE, insert_png_chunk};
pub use transaction::{StagedFile, Transaction, check_writable, write_file};
