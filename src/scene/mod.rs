//! Scene files, images, meshes and Unity materials, read into plain data, and [`SceneInstance`],
//! which puts that data in a renderer.

mod asset_source;
mod assets;
#[cfg(feature = "bake")]
mod baked_ribbon;
mod builtin;
mod change_set;
mod default_textures;
mod environment;
mod error;
mod fingerprint;
mod flow_statistics;
mod format;
mod id_list;
mod import;
mod initial_water;
mod instance;
mod level_loader;
mod loader;
#[cfg(feature = "bake")]
mod mesh_river;
mod model;
mod motion_field;
mod parts;
mod queries;
mod report;
mod rivers;
#[cfg(feature = "bake")]
pub mod riverside;
mod showcase;
mod simulated_river;
mod source;
mod source_io;
mod stroke;
mod terrain_loader;
mod water;

pub use asset_source::{AssetMetadata, AssetPath, AssetReader, AssetSource, MemoryAssets};
pub use assets::{Assets, TerrainAssets};
#[cfg(feature = "bake")]
pub use baked_ribbon::{BakedRibbon, PreviousRibbon, RibbonError, bake_ribbon};
pub use change_set::{ChangeSet, ImageChange, ImageRegion};
pub use environment::{SceneEnvironment, ToneMapping};
pub use error::{FileError, Problem};
pub use fingerprint::FileFingerprint;
pub use flow_statistics::{FlowMapStatistics, SrgbError, is_signed_flow_map};
pub use format::generate_schema;
pub use id_list::{IdList, ListId};
pub use import::heightmap::{
    Heightmap, HeightmapFile, edit_heightmap_file, has_heightmap_format, is_heightmap_file, read_field,
    read_heightmap,
};
pub use import::images::{ParseSwizzleError, Swizzle, is_decoding, read_image};
pub use import::meshes::{is_mesh_file, read as read_mesh, read_geometry};
pub use initial_water::InitialWater;
pub use instance::SceneInstance;
pub use loader::{Loader, Origin};
#[cfg(feature = "bake")]
pub use mesh_river::{
    create_mesh_river_camera, create_mesh_river_material, create_mesh_river_scene,
    create_vertex_river_material,
};
pub use model::{
    Camera, FlowMapLink, MeshSource, Object, Scene, SceneMaterial, SceneMaterialId, SceneObjectId,
    SceneRiverId, SceneSimulation, SceneTerrain, TerrainSource, TextureFile, WATER_OBJECT_NAME,
};
pub use motion_field::MotionField;
pub use parts::{Part, PartList, PartMaterial, PartTexture};
pub use report::LoadReport;
pub use rivers::feed_rivers;
pub use simulated_river::SimulatedRiver;
pub use source::Source;
pub use stroke::{BrushSettings, Falloff, Stroke, StrokeTool};
pub use water::{create_baked_sampler, validate_simulation};
