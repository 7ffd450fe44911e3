//! The SPIR-V of each pass for each material kind.

use crate::vulkan::include_spirv;

/// The stages that draw a view.
pub struct DrawShaders {
    pub vertex: &'static [u8],
    pub fragment: &'static [u8],
    pub depth_fragment: &'static [u8],
}

/// The stages of a kind's merged draws.
pub struct MergedShaders {
    pub name: &'static str,
    pub single_view: DrawShaders,
    pub multiview: DrawShaders,
}

pub struct MaterialShaders {
    pub name: &'static str,
    pub single_view: DrawShaders,
    pub multiview: DrawShaders,
    pub fill_fragment: &'static [u8],
    pub fill_rgba8: &'static [u8],
    pub fill_rgba16f: &'static [u8],
}

macro_rules! include_draw_shaders {
    ($($prefix:expr),+) => {
        DrawShaders {
            vertex: include_spirv!($($prefix,)+ ".forward.vert"),
            fragment: include_spirv!($($prefix,)+ ".forward.frag"),
            depth_fragment: include_spirv!($($prefix,)+ ".depth.frag"),
        }
    };
}

macro_rules! declare_kinds {
    ($($module:ident: $type:ident,)+) => {
        /// In the order of `Kind::NAMES`.
        pub static KIND_SHADERS: &[MaterialShaders] = &[$(MaterialShaders {
            name: stringify!($module),
            single_view: include_draw_shaders!(stringify!($module)),
            multiview: include_draw_shaders!(stringify!($module), ".multiview"),
            fill_fragment: include_spirv!(stringify!($module), ".render_to_texture.frag"),
            fill_rgba8: include_spirv!(stringify!($module), ".render_to_rgba8.comp"),
            fill_rgba16f: include_spirv!(stringify!($module), ".render_to_rgba16f.comp"),
        }),+];
    };
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

mod merged {
    use super::{DrawShaders, MergedShaders, include_spirv};

    macro_rules! declare_kinds {
        ($($module:ident: $type:ident,)*) => {
            pub static MERGED_SHADERS: &[MergedShaders] = &[$(MergedShaders {
                name: stringify!($module),
                single_view: include_draw_shaders!(stringify!($module), ".merged"),
                multiview: include_draw_shaders!(stringify!($module), ".merged.multiview"),
            }),*];
        };
    }

    include!(concat!(env!("OUT_DIR"), "/mergeable_kinds.rs"));
}

/// A tile is only drawn to single colour targets, so it has no other shaders.
static CACHED_TILE_SHADERS: MaterialShaders = MaterialShaders {
    name: "cached tile",
    single_view: DrawShaders {
        vertex: include_spirv!("cached_tile.forward.vert"),
        fragment: include_spirv!("cached_tile.forward.frag"),
        depth_fragment: &[],
    },
    multiview: DrawShaders { vertex: &[], fragment: &[], depth_fragment: &[] },
    fill_fragment: &[],
    fill_rgba8: &[],
    fill_rgba16f: &[],
};

pub static FULLSCREEN_VERTEX: &[u8] = include_spirv!("fullscreen.vert");

/// Returns the shaders for `PipelineState::kind_index`.
pub fn get_shaders(kind_index: Option<usize>) -> &'static MaterialShaders {
    kind_index.map_or(&CACHED_TILE_SHADERS, |index| &KIND_SHADERS[index])
}

/// Returns `None` unless the kind's GLSL defines `MATERIAL_MERGEABLE`.
pub fn find_merged_shaders(kind_index: Option<usize>) -> Option<&'static MergedShaders> {
    let name = get_shaders(kind_index).name;
    merged::MERGED_SHADERS.iter().find(|shaders| shaders.name == name)
}
