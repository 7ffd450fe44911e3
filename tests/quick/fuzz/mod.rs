//! Damaged and hostile files: every reader refuses them or reads them, without a panic or a large allocation.

mod amplification;
mod meshes;
mod rasters;
mod scenes;
