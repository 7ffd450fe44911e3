//! The conventions of each engine.

use flowmat::material::FlowAxes;
use flowmat::scene::{Scene, TerrainSource};
use glam::Vec3;

use crate::output::get_extension;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// A Custom Function node of Shader Graph
    Unity,
    /// A Custom node of a material
    Unreal,
    /// An ES module and a page
    Threejs,
    /// WGSL for wgpu and Bevy
    Wgpu,
}

impl Engine {
    pub const ALL: [Self; 4] = [Self::Unity, Self::Unreal, Self::Threejs, Self::Wgpu];

    pub fn display_name(self) -> &'static str {
        match self {
            Self::Unity => "Unity",
            Self::Unreal => "Unreal Engine",
            Self::Threejs => "three.js",
            Self::Wgpu => "wgpu and Bevy",
        }
    }

    /// The axes that the engine's own flow shaders expect, so that the map serves those too.
    pub fn flow_axes(self) -> FlowAxes {
        match self {
            Self::Unity | Self::Unreal => FlowAxes::RightUp,
            Self::Threejs | Self::Wgpu => FlowAxes::RightDown,
        }
    }

    /// The signs that turn scene coordinates into those of the engine's copy of the level. Unreal's
    /// exchange of Y and Z is not among them.
    ///
    /// Unity is left-handed, and how a level arrives there depends on its file: a RAW heightmap has its
    /// first row at the lowest Z, an image its last, and a mesh is mirrored in X.
    pub fn get_world_signs(self, scene: &Scene) -> Vec3 {
        if self != Self::Unity {
            return Vec3::ONE;
        }
        match scene.terrain.as_ref().map(|terrain| &terrain.source) {
            Some(TerrainSource::Heightmap(source)) => {
                match get_extension(source.name().as_ref().as_ref()).as_str() {
                    "raw" | "r16" | "r32" | "r8" => Vec3::ONE,
                    _ => Vec3::new(1.0, 1.0, -1.0),
                }
            }
            _ => self.get_importer_signs(),
        }
    }

    /// The signs that the engine's glTF importer applies.
    pub fn get_importer_signs(self) -> Vec3 {
        if self == Self::Unity { Vec3::new(-1.0, 1.0, 1.0) } else { Vec3::ONE }
    }
}
