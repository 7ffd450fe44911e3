//! The parts of a scene and its assets that an edit touched.

use std::collections::{BTreeMap, BTreeSet};

use glam::UVec2;

use super::model::{MeshSource, SceneMaterialId, SceneObjectId, SceneRiverId};
use super::source::Source;

/// Lists what was added, modified or removed. It holds no values: a consumer reads the current
/// ones from the scene, where an id that is absent means a removal.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChangeSet {
    /// Materials whose name, parameters or textures changed.
    pub materials: BTreeSet<SceneMaterialId>,
    /// Objects in which any field changed.
    pub objects: BTreeSet<SceneObjectId>,
    /// Rivers in which any field or point changed.
    pub rivers: BTreeSet<SceneRiverId>,
    /// Entries of [`Assets::images`](super::Assets::images) whose pixels changed.
    pub images: BTreeMap<Source, ImageChange>,
    /// Entries of [`Assets::meshes`](super::Assets::meshes) that were replaced.
    pub meshes: BTreeSet<MeshSource>,
    /// Whether the terrain or its preview changed.
    pub terrain: bool,
    /// Whether the camera, the background, the environment, the level, a flow map link or a simulation setting changed.
    pub settings: bool,
}

/// The extent of a change to an image.
#[derive(Debug, Clone, PartialEq)]
pub enum ImageChange {
    /// Any texel, the size or the precision may have changed.
    Whole,
    /// Only texels inside these regions changed.
    Regions(Vec<ImageRegion>),
}

/// A rectangle of texels, with row 0 at the top.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImageRegion {
    /// The first column and row.
    pub origin: UVec2,
    /// The column and row after the last.
    pub end: UVec2,
}

impl ChangeSet {
    /// Creates a change set with one material.
    pub fn from_material(id: SceneMaterialId) -> Self {
        Self { materials: BTreeSet::from([id]), ..Self::default() }
    }

    /// Creates a change set with one object.
    pub fn from_object(id: SceneObjectId) -> Self {
        Self { objects: BTreeSet::from([id]), ..Self::default() }
    }

    /// Creates a change set with one river.
    pub fn from_river(id: SceneRiverId) -> Self {
        Self { rivers: BTreeSet::from([id]), ..Self::default() }
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Records that the whole image `source` changed.
    pub fn add_image(&mut self, source: Source) {
        self.images.insert(source, ImageChange::Whole);
    }

    /// Records that `region` of the image `source` changed.
    pub fn add_image_region(&mut self, source: Source, region: ImageRegion) {
        let change = self.images.entry(source).or_insert(ImageChange::Regions(Vec::new()));
        if let ImageChange::Regions(regions) = change {
            regions.push(region);
        }
    }

    /// Adds all changes of `other`.
    pub fn merge(&mut self, other: Self) {
        self.materials.extend(other.materials);
        self.objects.extend(other.objects);
        self.rivers.extend(other.rivers);
        self.meshes.extend(other.meshes);
        self.terrain |= other.terrain;
        self.settings |= other.settings;
        for (source, change) in other.images {
            match change {
                ImageChange::Whole => self.add_image(source),
                ImageChange::Regions(regions) => {
                    for region in regions {
                        self.add_image_region(source.clone(), region);
                    }
                }
            }
        }
    }
}
