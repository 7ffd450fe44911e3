//! Narrows the draws of a large mesh to the triangles that can reach the viewport.

use std::ops::Range;

use glam::{Mat3, Mat4, Vec3};

use super::batch::ALL_TRIANGLES;
use super::camera::View;
use super::frustum::Frustum;
use super::target::Target;
use crate::mesh::{Bounds, Sections};
use crate::renderer::resources::store::Resources;
use crate::shader_constants::passes::view::VOLUME_MAGNIFICATION;

/// A batch with more instances draws its whole mesh, since some of them probably show each section.
const MAX_INSTANCE_COUNT: usize = 8;
/// Covers the rounding of world positions, as a fraction of their distance from the origin.
const RELATIVE_MARGIN: f32 = 8.0 * f32::EPSILON;

/// Returns the centre and the half extent of an axis-aligned box around the transformed `bounds`, grown by `margin`.
fn transform_bounds(bounds: &Bounds, transform: Mat4, margin: f32) -> (Vec3, Vec3) {
    let (center, half_extent) = bounds.transform(transform);
    (center, half_extent + margin + RELATIVE_MARGIN * (center.length() + half_extent.length()))
}

/// Returns the triangles that `is_selected` accepts under any of `transforms`.
fn find_triangles(
    sections: &Sections,
    transforms: impl Iterator<Item = Mat4> + Clone,
    margin: f32,
    is_selected: impl Fn(Vec3, Vec3) -> bool,
) -> Range<u32> {
    sections.find_triangles(|bounds| {
        transforms.clone().any(|transform| {
            let (center, half_extent) = transform_bounds(bounds, transform, margin);
            is_selected(center, half_extent)
        })
    })
}

/// Sets the triangle ranges of every batch of `target`.
pub fn cull_sections(target: &mut Target, resources: &Resources, view: &View) {
    let frustum = Frustum::new(view, target.eyes.list_views(view), target.depth);
    let upright_from_world = Mat3::from_quat(target.inputs.lighting.get_upright_rotation());
    let eye_positions = target.eyes.list_views(view).map(|eye| upright_from_world * eye.get_origin());
    // The volume stage shows a small square of the surface, straight above the eye.
    let is_above_eye = |center: Vec3, half_extent: Vec3| {
        eye_positions.clone().any(|eye_position| {
            let offset = center - eye_position;
            let gap = offset.abs() - half_extent;
            gap.x.max(gap.z) <= 1.0 / VOLUME_MAGNIFICATION && offset.y >= -half_extent.y
        })
    };

    for batch in &mut target.draw_list.batches {
        batch.triangles = ALL_TRIANGLES;
        batch.volume_triangles = ALL_TRIANGLES;
        if batch.merged_set.is_some() || batch.instances.len() > MAX_INSTANCE_COUNT {
            continue;
        }
        let Some(sections) = &resources.meshes.entries[batch.key.mesh].geometry.sections else { continue };
        let material = &resources.materials.entries[batch.key.material];
        let margin = material.culling_margin;
        let object_indices = target.draw_list.instances.get_object_indices(batch.instances.clone());
        let transforms = object_indices.iter().map(|&index| resources.objects.get_transform(index));
        batch.triangles = find_triangles(sections, transforms.clone(), margin, |center, half_extent| {
            frustum.intersects_box(center, half_extent)
        });
        if material.material.kind.definition().get_refraction().is_some() {
            let transforms = transforms.map(|transform| Mat4::from_mat3(upright_from_world) * transform);
            batch.volume_triangles = find_triangles(sections, transforms, margin, is_above_eye);
        }
    }
}
