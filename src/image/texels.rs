//! Owned texel data.

use super::codec::Codec;

/// Red, green, blue and straight alpha of each texel, top row first.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Texels {
    /// 0 to 255.
    U8(Vec<[u8; 4]>),
    /// 0 to 65535.
    U16(Vec<[u16; 4]>),
    /// Any value. Colours are taken to be linear already.
    F32(Vec<[f32; 4]>),
    /// Block-compressed. With mips, it goes to the GPU as it is wherever the device allows.
    Blocks {
        /// The compression.
        codec: Codec,
        /// How many mip levels there are.
        levels: u32,
        /// The levels end to end, largest first.
        bytes: Vec<u8>,
    },
}
