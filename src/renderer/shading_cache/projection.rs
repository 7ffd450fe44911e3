//! Estimates how a group of flat objects covers each band of a view.

use std::ops::Range;

use ash::vk;
use glam::{Mat4, UVec2, Vec4, vec2};

use crate::mesh::Footprint;
use crate::renderer::pipelines::pass_layout::Depth;
use crate::renderer::resources::meshes::MAX_SHEET_TRIANGLE_COUNT;
use crate::renderer::resources::objects::{Group, Objects};
use crate::renderer::resources::store::Resources;
use crate::renderer::view::camera::View;
use crate::renderer::view::frustum::Frustum;
use crate::vulkan::compute_scissor;

pub const BAND_COUNT: usize = 16;

/// Returns the pixel rows of `bands` in a view of `height` rows.
pub fn get_band_rows(bands: Range<usize>, height: u32) -> Range<u32> {
    let get_row = |band: usize| height * band as u32 / BAND_COUNT as u32;
    get_row(bands.start)..get_row(bands.end)
}

pub struct ScreenProjection {
    frustum: Frustum,
    /// To pixels from the scissor's origin, after division by w.
    pixel_from_world: Mat4,
    size: UVec2,
    /// The pixels that one square unit of the world covers where clip w is 1.
    pixels_per_unit_area: f32,
}

impl ScreenProjection {
    pub fn new(view: &View, depth: Depth) -> Self {
        let viewport = view.viewport;
        let vk::Rect2D { offset, extent } = compute_scissor(viewport);
        let half_size = vec2(viewport.width, viewport.height) / 2.0;
        let center = vec2(viewport.x - offset.x as f32, viewport.y - offset.y as f32) + half_size;
        let pixel_from_clip =
            Mat4::from_translation(center.extend(0.0)) * Mat4::from_scale(half_size.extend(1.0));
        let projection_scale = view.projection.x_axis.x * view.projection.y_axis.y;
        Self {
            frustum: Frustum::new(view, std::iter::once(*view), depth),
            pixel_from_world: pixel_from_clip * view.projection * view.view,
            size: UVec2::new(extent.width, extent.height),
            pixels_per_unit_area: (projection_scale * half_size.element_product()).abs(),
        }
    }

    /// A cheap overestimate of the pixels that a flat object with this bounding sphere covers.
    pub fn estimate_pixel_count(&self, sphere: Vec4) -> f32 {
        if !self.frustum.intersects_sphere(sphere) {
            return 0.0;
        }
        let w_row = self.pixel_from_world.row(3);
        let min_w = (w_row.dot(sphere.with_w(1.0)) - sphere.w * w_row.truncate().length()).max(1e-9);
        (2.0 * self.pixels_per_unit_area * (sphere.w / min_w).powi(2))
            .min(self.size.as_vec2().element_product())
    }

    /// Sums `estimate_pixel_count` over objects.
    pub fn estimate_total_pixel_count(&self, objects: &Objects, object_indices: &[u32]) -> f32 {
        object_indices.iter().map(|&index| self.estimate_pixel_count(objects.spheres[index as usize])).sum()
    }

    /// Returns `None` unless the group is flat, has few triangles and covers at least `min_pixel_count`.
    pub fn compute_footprints(
        &self,
        resources: &Resources,
        group: &Group,
        min_pixel_count: f32,
        anisotropy: f32,
    ) -> Option<[Footprint; BAND_COUNT]> {
        let objects = &resources.objects;
        let geometry = &resources.meshes.entries[group.key.mesh].geometry;
        let sheet = geometry.sheet?;
        // Each run of bands draws all of the group's triangles again.
        if group.object_indices.len() * (geometry.source.count / 3) as usize > MAX_SHEET_TRIANGLE_COUNT {
            return None;
        }
        if self.estimate_total_pixel_count(objects, &group.object_indices) < min_pixel_count {
            return None;
        }
        let material = &resources.materials.entries[group.key.material];
        // Displaced vertices do not stay in the sheet.
        if material.culling_margin > 0.0 {
            return None;
        }

        let tiling = material.material.surface.tiling;
        let count_pixels = |index: &u32| self.estimate_pixel_count(objects.spheres[*index as usize]);
        let mut footprints = [Footprint::NONE; BAND_COUNT];
        for &index in group.object_indices.iter().filter(|index| count_pixels(index) > 0.0) {
            let pixel_from_mesh = self.pixel_from_world * objects.get_transform(index);
            let Some(projected) = sheet.project(pixel_from_mesh, self.size.as_vec2(), tiling) else {
                continue;
            };
            for (band, footprint) in footprints.iter_mut().enumerate() {
                let rows = get_band_rows(band..band + 1, self.size.y);
                footprint
                    .include(projected.footprint([rows.start.into(), rows.end.into()], anisotropy.into()));
            }
        }
        Some(footprints)
    }
}
