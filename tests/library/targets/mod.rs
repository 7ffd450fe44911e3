//! Targets with options: G-buffers, motion vectors, depth and stencil, and multiview.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

mod deferred;
mod depth_stencil;
mod motion;
mod multiview;
