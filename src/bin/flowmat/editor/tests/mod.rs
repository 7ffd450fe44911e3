//! Drives the interface without a window, and finds its widgets by their labels.

mod export;
mod fixture;
mod frame;
mod live_water;
mod materials;
mod painted_water;
mod painting;
mod scene;
mod valley;
mod water;
