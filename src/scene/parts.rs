//! Geometry with materials of its own, as a terrain and a level have.

use std::sync::Arc;

use glam::Mat4;

use crate::material::{Material, Pixels, Sampling, Slot};
use crate::mesh::{Bounds, Mesh};

/// Meshes and materials that no table of the scene file lists.
#[derive(Debug, Clone, Default)]
pub struct PartList {
    /// The materials, which parts refer to by index.
    pub materials: Vec<PartMaterial>,
    /// The parts. Those that share a mesh and a material are drawn together.
    pub parts: Vec<Part>,
}

/// A mesh where one node puts it.
#[derive(Debug, Clone)]
pub struct Part {
    /// The name of its node.
    pub name: Option<Arc<str>>,
    /// Its triangles.
    pub mesh: Arc<Mesh>,
    /// An index into [`PartList::materials`].
    pub material_index: usize,
    /// From mesh space to scene space.
    pub transform: Mat4,
}

/// A material with its decoded textures.
#[derive(Debug, Clone)]
pub struct PartMaterial {
    /// The debug name.
    pub name: String,
    /// Its parameters.
    pub material: Material,
    /// The slots that have a texture.
    pub textures: Vec<PartTexture>,
}

/// The texture of one slot.
#[derive(Debug, Clone)]
pub struct PartTexture {
    /// Colour slots are decoded from sRGB.
    pub slot: Slot,
    /// Equal for all textures of a list that share `pixels`, and different for any other.
    pub image_index: usize,
    /// The image.
    pub pixels: Arc<Pixels>,
    /// Wrapping and filtering.
    pub sampling: Sampling,
}

impl PartList {
    /// The box around all parts, in scene space.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.parts.iter().flat_map(|part| {
            part.mesh.bounds().corners().map(|corner| part.transform.transform_point3(corner))
        }))
    }
}
