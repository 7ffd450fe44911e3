//! Why an edit was refused.

use glam::UVec2;

use flowmat::bake::{BakeError, MeshBakeError};
use flowmat::scene::{FileError, Source};

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Image(#[from] flowmat::Error),
    #[error("the scene has no material")]
    NoMaterial,
    #[error("`{material}` is of the kind `{kind}`, which takes no flow map")]
    NoFlowSlot { material: String, kind: &'static str },
    #[error("`{material}` is of the kind `{kind}`, which has no `{slot}` slot")]
    NoSlot { material: String, kind: &'static str, slot: &'static str },
    #[error(
        "`{material}` is still used by {user_count} of the scene's parts; give them another material first"
    )]
    MaterialInUse { material: String, user_count: usize },
    #[error("a scene needs a terrain or a material")]
    EmptyScene,
    #[error("a material's name must not be empty")]
    EmptyName,
    #[error("the name `{name}` is already used")]
    DuplicateName { name: String },
    #[error("`{material}` has no flow map; N gives it a blank one")]
    NoFlowMap { material: String },
    #[error("no object has the material `{material}`")]
    NoObject { material: String },
    #[error("no object shows {map}")]
    UnusedMap { map: Source },
    #[error("the water is live, and has no flow map until it is baked")]
    UnbakedWater,
    #[error("the mesh of `{material}` has no area in its uvs, so it cannot be painted")]
    NoUvArea { material: String },
    #[error(
        "`{material}` reads its flow map at other uvs than the mesh's first; reset uv_source and flow_uv to paint it"
    )]
    OtherUvs { material: String },
    #[error("`{material}` reads blue as speed; set flow_blue to foam to paint foam")]
    BlueIsSpeed { material: String },
    #[error("{map} is read as sRGB; set srgb = false to paint it")]
    SrgbFlowMap { map: Source },
    #[error(
        "{mask} is {}x{}; expected {}x{}, the size of its flow map; resize or remove it",
        actual.x, actual.y, expected.x, expected.y
    )]
    MaskSize { mask: Source, actual: UVec2, expected: UVec2 },
    #[error("the flow stays as it was: {0}")]
    Solve(#[from] BakeError),
    #[error("the flow stays as it was: {0}")]
    MeshSolve(#[from] MeshBakeError),
}
