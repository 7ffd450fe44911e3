//! What the programs share: the scenes, and how a run of one is timed and reported.

pub mod catalog;
mod images;
pub mod run;
pub mod scene;
