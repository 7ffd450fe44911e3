//! Block-compressed pixels.

use glam::{UVec2, Vec4};

/// A block compression format. Each block holds 4x4 texels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    /// DXT1: colour with one bit of alpha.
    Bc1,
    /// DXT1 in which no texel is transparent.
    Bc1Opaque,
    /// DXT3: colour with four bits of alpha.
    Bc2,
    /// DXT5: colour with smooth alpha.
    Bc3,
    /// One channel, shown as grey.
    Bc4,
    /// Red and green.
    Bc5,
    /// Red and green from -1 to 1.
    Bc5Signed,
    /// Half-float colour.
    Bc6h,
    /// Half-float colour that may be negative.
    Bc6hSigned,
    /// High-quality colour and alpha.
    Bc7,
}

impl Codec {
    fn block_bytes(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc1Opaque | Self::Bc4) { 8 } else { 16 }
    }

    /// The bytes that a mip level of an image takes.
    pub fn level_bytes(self, size: UVec2, level: u32) -> usize {
        let count_blocks = |side: u32| side.checked_shr(level).unwrap_or(0).max(1).div_ceil(4) as usize;
        count_blocks(size.x).saturating_mul(count_blocks(size.y)).saturating_mul(self.block_bytes())
    }

    /// Whether its values lie outside 0 to 1, or are finer than 8 bits.
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Bc5Signed | Self::Bc6h | Self::Bc6hSigned)
    }

    /// Decodes one block into its texels, in row-major order.
    pub(crate) fn decode(self, bytes: &[u8], block_index: usize) -> [Vec4; 16] {
        let block = &bytes[block_index * self.block_bytes()..][..self.block_bytes()];
        let mut codes = [0u8; 64];
        let mut values = [0f32; 48];
        match self {
            Self::Bc1 | Self::Bc1Opaque => bcdec_rs::bc1(block, &mut codes, 16),
            Self::Bc2 => bcdec_rs::bc2(block, &mut codes, 16),
            Self::Bc3 => bcdec_rs::bc3(block, &mut codes, 16),
            Self::Bc7 => bcdec_rs::bc7(block, &mut codes, 16),
            Self::Bc4 => bcdec_rs::bc4_float(block, &mut values, 4, false),
            Self::Bc5 | Self::Bc5Signed => {
                bcdec_rs::bc5_float(block, &mut values, 8, self == Self::Bc5Signed)
            }
            Self::Bc6h | Self::Bc6hSigned => {
                bcdec_rs::bc6h_float(block, &mut values, 12, self == Self::Bc6hSigned)
            }
        }
        std::array::from_fn(|i| match self {
            Self::Bc4 => Vec4::splat(values[i]).with_w(1.0),
            Self::Bc5 | Self::Bc5Signed => Vec4::new(values[2 * i], values[2 * i + 1], 0.0, 1.0),
            Self::Bc6h | Self::Bc6hSigned => glam::Vec3::from_slice(&values[3 * i..]).extend(1.0),
            Self::Bc1Opaque => Vec4::from(codes.as_chunks().0[i].map(f32::from)).with_w(255.0) / 255.0,
            _ => Vec4::from(codes.as_chunks().0[i].map(f32::from)) / 255.0,
        })
    }
}
