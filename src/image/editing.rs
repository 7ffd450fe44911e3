//! In-place edits of uncompressed pixels, in their stored precision.

use glam::{UVec2, Vec4};

use super::pixels::{Pixels, iter_coordinates};
use super::texels::Texels;

impl Pixels {
    /// Whether both are uncompressed and have equal size and precision.
    pub fn has_same_layout(&self, other: &Self) -> bool {
        let is_uncompressed = !matches!(self.texels, Texels::Blocks { .. });
        is_uncompressed
            && self.size == other.size
            && std::mem::discriminant(&self.texels) == std::mem::discriminant(&other.texels)
    }

    /// Stores the nearest representable value. Compressed pixels are left unchanged.
    pub fn set(&mut self, coordinates: UVec2, value: Vec4) {
        let index = coordinates.y as usize * self.size.x as usize + coordinates.x as usize;
        match &mut self.texels {
            Texels::U8(texels) => texels[index] = (value * 255.0 + 0.5).as_u8vec4().into(),
            Texels::U16(texels) => texels[index] = (value * 65535.0 + 0.5).as_u16vec4().into(),
            Texels::F32(texels) => texels[index] = value.into(),
            Texels::Blocks { .. } => {}
        }
    }

    /// Copies the region from `origin` up to `end`, which is clamped to the size.
    pub fn crop(&self, origin: UVec2, end: UVec2) -> Self {
        fn copy_region<T: Copy>(texels: &[T], width: u32, origin: UVec2, end: UVec2) -> Vec<T> {
            let rows = texels.chunks(width as usize).take(end.y as usize).skip(origin.y as usize);
            Vec::from_iter(rows.map(|row| &row[origin.x as usize..end.x as usize])).concat()
        }
        let width = self.size.x;
        let end = end.min(self.size);
        let texels = match &self.texels {
            Texels::U8(texels) => Texels::U8(copy_region(texels, width, origin, end)),
            Texels::U16(texels) => Texels::U16(copy_region(texels, width, origin, end)),
            Texels::F32(texels) => Texels::F32(copy_region(texels, width, origin, end)),
            Texels::Blocks { .. } => return self.decompressed().crop(origin, end),
        };
        Self { size: end - origin, texels }
    }

    /// Overwrites the texels from `origin` with `region`.
    pub fn paste(&mut self, origin: UVec2, region: &Self) {
        fn copy_rows<T: Copy>(target: &mut [T], width: u32, origin: UVec2, source: &[T], source_width: u32) {
            let rows = target.chunks_mut(width as usize).skip(origin.y as usize);
            for (row, source_row) in rows.zip(source.chunks(source_width as usize)) {
                row[origin.x as usize..][..source_row.len()].copy_from_slice(source_row);
            }
        }
        let width = self.size.x;
        match (&mut self.texels, &region.texels) {
            (Texels::U8(target), Texels::U8(source)) => {
                copy_rows(target, width, origin, source, region.size.x)
            }
            (Texels::U16(target), Texels::U16(source)) => {
                copy_rows(target, width, origin, source, region.size.x)
            }
            (Texels::F32(target), Texels::F32(source)) => {
                copy_rows(target, width, origin, source, region.size.x)
            }
            _ => {
                for coordinates in iter_coordinates(region.size) {
                    self.set(origin + coordinates, region.at(coordinates));
                }
            }
        }
    }
}
