//! Mipmap generation by blits.

use std::ops::Range;

use ash::vk;
use glam::UVec2;

use super::access::Access;
use super::commands::Commands;
use super::image::MipChain;

impl Commands<'_> {
    /// Generates every level from level 0 and leaves the image ready to sample. Level 0 was last
    /// accessed as `base_access`, and the other levels as `mip_access`.
    pub fn generate_mipmaps(&self, image: &MipChain, base_access: Access, mip_access: Access) {
        self.generate_mipmaps_batched([(image, base_access)].into_iter(), mip_access);
    }

    /// Like [`generate_mipmaps`](Self::generate_mipmaps) for many images, level by level, so that
    /// their blits overlap.
    pub fn generate_mipmaps_batched<'i>(
        &self,
        images: impl Iterator<Item = (&'i MipChain, Access)> + Clone,
        mip_access: Access,
    ) {
        self.blit_mip_chains(images, mip_access.discarded(), UVec2::ZERO..UVec2::MAX);
    }

    /// Regenerates the levels under `region` of level 0, which a transfer has just written.
    pub fn regenerate_mipmaps(&self, image: &MipChain, region: Range<UVec2>) {
        self.blit_mip_chains([(image, Access::COPY_TARGET)].into_iter(), Access::SAMPLED, region);
    }

    fn blit_mip_chains<'i>(
        &self,
        images: impl Iterator<Item = (&'i MipChain, Access)> + Clone,
        mip_access: Access,
        region: Range<UVec2>,
    ) {
        let get_write_access =
            |level, base_access| if level == 0 { base_access } else { Access::COPY_TARGET };
        let mut level_count = 0;
        for (image, _) in images.clone() {
            self.transition_levels(image, 1..image.count, mip_access, Access::COPY_TARGET);
            level_count = level_count.max(image.count);
        }
        for level in 1..level_count {
            let images_with_level = images.clone().filter(|(image, _)| level < image.count);
            for (image, base_access) in images_with_level.clone() {
                let write_access = get_write_access(level - 1, base_access);
                self.transition_levels(image, level - 1..level, write_access, Access::COPY_SOURCE);
            }
            for (image, _) in images_with_level {
                self.blit_mip_level(image, level, &region);
            }
        }
        for (image, base_access) in images {
            let last_level = image.count - 1;
            let write_access = get_write_access(last_level, base_access);
            self.transition_levels(image, 0..last_level, Access::COPY_SOURCE, Access::SAMPLED);
            self.transition_levels(image, last_level..image.count, write_access, Access::SAMPLED);
        }
    }

    /// Downsamples `level - 1` into `level`, at least where it lies under `region` of level 0.
    fn blit_mip_level(&self, image: &MipChain, level: u32, region: &Range<UVec2>) {
        let step = 1 << level;
        // Along an axis that `step` does not divide, a partial blit would filter other texels than a full one.
        let is_divisible = (image.size % step).cmpeq(UVec2::ZERO);
        let start = region.start / step * step;
        let end = region.end.min(image.size).map(|end| end.next_multiple_of(step));
        let get_offsets = |level: u32| {
            let min = UVec2::select(is_divisible, start >> level, UVec2::ZERO).as_ivec2();
            let max = UVec2::select(is_divisible, end >> level, image.size_of(level)).as_ivec2();
            [vk::Offset3D { x: min.x, y: min.y, z: 0 }, vk::Offset3D { x: max.x, y: max.y, z: 1 }]
        };
        let blit = vk::ImageBlit {
            src_subresource: image.layer(level - 1),
            src_offsets: get_offsets(level - 1),
            dst_subresource: image.layer(level),
            dst_offsets: get_offsets(level),
        };
        let source_layout = Access::COPY_SOURCE.layout;
        let target_layout = Access::COPY_TARGET.layout;
        self.blit(image.image, source_layout, image.image, target_layout, &[blit], vk::Filter::LINEAR);
    }
}
