//! `#[repr(C)]` structs that mirror uniform and push constant blocks. Tests compare their members with
//! the SPIR-V; see `shader_reflection.rs`.

use glam::{IVec2, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

/// A scalar, vector or matrix within a block.
#[derive(Debug, PartialEq)]
pub struct BlockMember {
    /// The field names from the block down, each preceded by a dot.
    pub path: String,
    pub offset: usize,
    pub size: usize,
    pub is_float: bool,
}

/// A type that can be a block or one of its fields.
pub trait ShaderType: bytemuck::Pod {
    /// Lists the members of a value that lies at `path` and `offset` in its block.
    fn list_members(path: &str, offset: usize) -> Vec<BlockMember>;
}

impl ShaderType for () {
    fn list_members(_: &str, _: usize) -> Vec<BlockMember> {
        vec![]
    }
}

macro_rules! implement_shader_type {
    (is_float = $is_float:literal: $($type:ty),+) => {$(
        impl ShaderType for $type {
            fn list_members(path: &str, offset: usize) -> Vec<BlockMember> {
                vec![BlockMember { path: path.into(), offset, size: size_of::<Self>(), is_float: $is_float }]
            }
        }
    )+};
}

implement_shader_type!(is_float = true: f32, [f32; 2], Vec2, Vec3, Vec4, [Vec4; 3], [Vec4; 8], Mat4);
implement_shader_type!(is_float = false: u32, i32, UVec2, IVec2, UVec4, [UVec4; 4]);

/// Declares a struct whose fields have the names and offsets of a GLSL block's members. A field whose
/// name starts with an underscore is padding, and has no counterpart.
macro_rules! shader_block {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[$field_meta:meta])*
            $field:ident: $type:ty,
        )+}
    ) => {
        $(#[$meta])*
        #[repr(C)]
        #[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        $visibility struct $name {$(
            $(#[$field_meta])*
            pub $field: $type,
        )+}

        impl $crate::shader_block::ShaderType for $name {
            fn list_members(path: &str, offset: usize) -> Vec<$crate::shader_block::BlockMember> {
                let mut members = vec![];
                $(if !stringify!($field).starts_with('_') {
                    members.extend(<$type as $crate::shader_block::ShaderType>::list_members(
                        &format!("{path}.{}", stringify!($field)),
                        offset + std::mem::offset_of!(Self, $field),
                    ));
                })+
                members
            }
        }
    };
}
pub(crate) use shader_block;
