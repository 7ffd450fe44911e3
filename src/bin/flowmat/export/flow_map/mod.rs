//! Re-encodes a flow map for another engine: axes, midpoint, precision, channel order and file format.

mod bc5;
mod containers;
mod encoding;

pub use encoding::{FlowEncoding, StorageFormat};
