//! Frame sequences, flipbooks, animations and video.
//!
//! One thread keeps the GPU busy, the thread pool encodes frames, and the calling thread passes them to a sink
//! in order. No earlier output is replaced until the whole export has succeeded.

mod apng;
mod assets;
mod clustering;
mod flipbook;
pub mod flow_map;
mod frame;
mod gif;
mod looping;
mod lzw;
mod options;
pub mod package;
mod palette;
mod pattern;
mod pipeline;
mod plan;
mod readback;
mod sequence;
mod sink;
mod video;
mod yuv;

pub use assets::{AssetKind, export_assets, list_assets};
pub use options::{AlphaMode, ExportOptions, MAX_FRAME_SIDE};
pub use pipeline::run_export;
pub use plan::ExportPlan;
