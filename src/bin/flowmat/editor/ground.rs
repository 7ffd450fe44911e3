//! Finds the point of a terrain that a ray meets.

use glam::{Vec3, Vec3Swizzles};

use flowmat::terrain::Heightfield;

const BISECTION_COUNT: u32 = 16;

/// The first point at which the ray passes from above the terrain to below it. `direction` has unit length.
pub fn raycast_terrain(terrain: &Heightfield, origin: Vec3, direction: Vec3) -> Option<Vec3> {
    let step = terrain.cell_size().min_element() / 2.0;
    let half_extent = terrain.grid().extent() / 2.0;
    let [lowest, highest] = terrain.height_range();
    let first_distances = (Vec3::new(-half_extent.x, lowest - step, -half_extent.y) - origin) / direction;
    let second_distances = (Vec3::new(half_extent.x, highest + step, half_extent.y) - origin) / direction;
    let entry = first_distances.min(second_distances).max_element().max(0.0);
    let exit = first_distances.max(second_distances).min_element();
    let get_clearance = |distance: f32| {
        let point = origin + direction * distance;
        Some(point.y - terrain.sample_height(point.xz())?)
    };
    // A steep ray crosses few cells, however long it is.
    let horizontal_length = (exit - entry) * direction.xz().length();
    let step_count = (horizontal_length / step).ceil().clamp(2.0, 1e6);
    let mut last_above = None;
    for index in 0..=step_count as u32 {
        let mut below = entry + (exit - entry) * index as f32 / step_count;
        match (get_clearance(below).filter(|_| entry <= exit), last_above) {
            (Some(clearance), Some(mut above)) if clearance <= 0.0 => {
                for _ in 0..BISECTION_COUNT {
                    let middle = f32::midpoint(above, below);
                    if get_clearance(middle).is_some_and(|clearance| clearance <= 0.0) {
                        below = middle;
                    } else {
                        above = middle;
                    }
                }
                return Some(origin + direction * below);
            }
            (clearance, _) => {
                last_above = clearance.is_some_and(|clearance| clearance > 0.0).then_some(below)
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use glam::{UVec2, Vec2, vec3};

    use super::*;

    #[test]
    fn a_ray_meets_a_slope_where_the_planes_equation_says() {
        // The height is x / 2.
        let heights = (0..32 * 32).map(|index| ((index % 32) as f32 - 15.5) / 2.0).collect();
        let terrain = Heightfield::new(UVec2::splat(32), Vec2::ONE, heights).unwrap();
        let expected = vec3(6.0, 3.0, -4.0);
        for origin in [vec3(6.0, 900.0, -4.0), vec3(-40.0, 5.0, 30.0), vec3(5.0, 3.0, -4.0)] {
            let actual = raycast_terrain(&terrain, origin, (expected - origin).normalize()).unwrap();
            assert!(actual.abs_diff_eq(expected, 1e-2), "{actual} from {origin}");
            assert_eq!(raycast_terrain(&terrain, origin, (origin - expected).normalize()), None);
        }
        assert_eq!(raycast_terrain(&terrain, vec3(50.0, 9.0, 0.0), Vec3::NEG_Y), None);
    }
}
