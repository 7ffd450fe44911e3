//! Images that borrow their texels.

use bytemuck::cast;
use glam::{UVec2, Vec4};

use super::codec::Codec;
use super::texels::Texels;

/// How bytes hold texels. It names the variants of [`Texels`].
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    U8,
    U16,
    F32,
    Blocks { codec: Codec, levels: u32 },
}

/// An image whose bytes fill its size. They need no alignment.
#[derive(Clone, Copy)]
pub struct PixelView<'a> {
    pub size: UVec2,
    pub storage: Storage,
    pub bytes: &'a [u8],
}

impl PixelView<'_> {
    /// Whether the channels have 8 bits or fewer.
    pub fn is_coarse(self) -> bool {
        match self.storage {
            Storage::Blocks { codec, .. } => !codec.is_float(),
            storage => storage == Storage::U8,
        }
    }

    /// Whether it holds floats, which are never sRGB-encoded.
    pub fn is_float(self) -> bool {
        !self.is_coarse() && self.storage != Storage::U16
    }

    /// The texel at a row-major index, with integer codes scaled to 0..1.
    #[inline]
    pub fn texel(self, index: usize) -> Vec4 {
        match self.storage {
            Storage::U8 => Vec4::from(self.bytes.as_chunks().0[index].map(f32::from)) / 255.0,
            Storage::U16 => Vec4::from(self.get_u16_texel(index).map(f32::from)) / 65535.0,
            Storage::F32 => cast(self.bytes.as_chunks::<16>().0[index]),
            Storage::Blocks { codec, .. } => {
                let width = self.size.x as usize;
                let x = index % width;
                let y = index / width;
                codec.decode(self.bytes, y / 4 * width.div_ceil(4) + x / 4)[y % 4 * 4 + x % 4]
            }
        }
    }

    /// A texel of 16-bit storage.
    #[inline]
    pub fn get_u16_texel(self, index: usize) -> [u16; 4] {
        cast(self.bytes.as_chunks::<8>().0[index])
    }

    /// Copies the first mip level, decompressing it if necessary.
    pub fn to_uncompressed_texels(self) -> Texels {
        match self.storage {
            Storage::U8 => Texels::U8(bytemuck::pod_collect_to_vec(self.bytes)),
            Storage::U16 => Texels::U16(bytemuck::pod_collect_to_vec(self.bytes)),
            Storage::F32 => Texels::F32(bytemuck::pod_collect_to_vec(self.bytes)),
            Storage::Blocks { codec, .. } if codec.is_float() => {
                Texels::F32(self.decompress(codec, Vec4::into))
            }
            Storage::Blocks { codec, .. } => {
                Texels::U8(self.decompress(codec, |texel| (texel * 255.0 + 0.5).as_u8vec4().to_array()))
            }
        }
    }

    fn decompress<T>(self, codec: Codec, convert: impl Fn(Vec4) -> T) -> Vec<T> {
        let width = self.size.x as usize;
        let height = self.size.y as usize;
        let blocks_per_row = width.div_ceil(4);
        let mut texels = Vec::with_capacity(width * height);
        for top in (0..height).step_by(4) {
            let first_block = top / 4 * blocks_per_row;
            let blocks = Vec::from_iter(
                (0..blocks_per_row).map(|column| codec.decode(self.bytes, first_block + column)),
            );
            for y in 0..(height - top).min(4) {
                texels.extend((0..width).map(|x| convert(blocks[x / 4][y * 4 + x % 4])));
            }
        }
        texels
    }
}
