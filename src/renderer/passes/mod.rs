//! Command recording, one file for each pass of shaders/passes/.

pub mod backdrop_copy;
pub mod forward;
pub mod render_to_texture;
