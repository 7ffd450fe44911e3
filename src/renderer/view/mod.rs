//! Cameras, culling, and the draw list that each target keeps.

pub mod batch;
mod batch_merging;
pub mod batch_pipelines;
pub mod camera;
pub mod camera_history;
pub mod draw_list;
pub mod eyes;
pub mod frustum;
pub mod inputs;
mod instance_list;
pub mod lighting;
mod object_set;
pub mod refraction_layer;
pub mod section_culling;
pub mod stage_list;
pub mod target;
