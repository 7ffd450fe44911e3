//! The open scene: loading, edit commands, the undo stack, autosave and saving.
//!
//! [`EditSession`] is the only writer of a [`Document`]. It executes [`Command`]s, and passes the change
//! sets that they return to the save state, to autosave and to the scene instance.

mod autosave;
mod background_job;
mod backup_directory;
mod backup_format;
mod backup_version_1;
mod baking;
mod brush;
mod command;
mod error;
mod flow_editor;
mod flow_solver;
mod flow_task;
mod history;
mod image_claims;
mod importing;
mod item;
mod land;
pub mod linked_files;
mod loading;
mod mask_links;
mod mask_loading;
mod mask_sync;
mod material_edits;
mod model;
mod motion;
mod paint_layer;
mod paint_surface;
mod paint_target;
mod path_spellings;
mod recovery;
mod reloading;
mod save_state;
mod saving;
mod scene_delta;
mod scene_edits;
mod session;
mod stroke_painter;
mod task_kind;
mod textures;
mod tiles;
mod water_edits;
mod water_painting;

pub use autosave::{Waker, describe_backup_location};
pub use backup_directory::get_backup_root;
pub use baking::{BakeResult, refers_to_directory};
pub use brush::{Brush, DAB_SPACING, Tool, compute_falloff};
pub use command::Command;
pub use error::EditError;
pub use flow_editor::FlowEditor;
pub use importing::{ImportTarget, import_file, infer_slot};
pub use item::Item;
pub use material_edits::{apply_preset, change_kind, create_default_material, list_presets};
pub use model::{Document, FlowMap};
pub use motion::decode_motion;
pub use paint_layer::{NewBake, edit_strokes, get_strokes, has_painting, replay_painting};
pub use paint_surface::{Layout, PaintSurface, SurfaceKey, UvFrame};
pub use paint_target::{PaintTarget, is_live_water_material};
pub use recovery::recover_unsaved_work;
pub use reloading::reload_document;
pub use saving::{save_document, save_document_as};
pub use scene_edits::{
    add_material, add_object, delete_items, duplicate_items, edit_settings, edit_simulation,
    find_or_add_stone_material, rename_item,
};
pub use session::EditSession;
pub use textures::{NEW_MAP_SIZE, add_blank_map, create_blank_map, set_texture};
pub use tiles::TILE_SIZE;
pub use water_edits::{
    add_bed_stroke, add_boulder, add_river_point, add_sink, add_spring, estimate_discharge,
    estimate_river_width, extend_bed_stroke, has_water, locate_marker, move_marker, round_length,
    start_live_water,
};
pub use water_painting::{WaterPainting, find_water_material};

#[cfg(test)]
pub mod tests;
