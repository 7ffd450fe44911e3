//! Strokes that raise and lower a terrain.

use flowmat::terrain::{BedStroke, Heightfield, find_changed_cells};
use glam::{UVec2, Vec2, vec2};
use proptest::prelude::*;

use crate::support::property::create_config;

/// 41 by 31 cells of 1 m at a height of 2, so that cell centres have whole coordinates.
fn create_plain() -> Heightfield {
    let mut heights = vec![2.0; 41 * 31];
    heights[0] = f32::NAN;
    Heightfield::new(UVec2::new(41, 31), Vec2::ONE, heights).unwrap()
}

#[test]
fn a_stroke_has_its_height_on_its_path_and_fades_over_its_radius() {
    // The path doubles back, which must not deepen it.
    let trench = BedStroke {
        points: vec![vec2(-8.0, 0.0), vec2(8.0, 0.0), vec2(0.0, 0.0)],
        radius: 4.0,
        height: -1.0,
    };
    let mound = BedStroke { points: vec![vec2(-8.0, 0.0)], radius: 1.0, height: 3.0 };
    let terrain = create_plain().with_strokes(&[trench, mound]).unwrap();
    for (x, z, expected) in
        [(4, 0, 1.0), (4, 2, 2.0 - 0.5625), (10, 0, 2.0 - 0.5625), (4, -4, 2.0), (-8, 0, 4.0)]
    {
        assert_eq!(terrain.sample_height(vec2(x as f32, z as f32)), Some(expected), "at {x}, {z}");
    }
    assert_eq!(terrain.height_range(), [1.0, 4.0]);
    assert!(terrain.heights()[0].is_nan());
}

fn generate_stroke() -> impl Strategy<Value = BedStroke> {
    let point = (-30.0..30f32, -30.0..30f32).prop_map(Vec2::from);
    let fields = (prop::collection::vec(point, 0..5), 0.1..9f32, -2.0..2f32);
    fields.prop_map(|(points, radius, height)| BedStroke { points, radius, height })
}

proptest! {
    #![proptest_config(create_config(64))]

    #[test]
    fn an_update_of_the_changed_cells_equals_a_full_application(
        previous in prop::collection::vec(generate_stroke(), 1..4),
        other in generate_stroke(),
        edit_index in 0..4,
    ) {
        let mut current = previous.clone();
        match edit_index {
            0 => current[0].points.extend(other.points),
            1 => drop(current.remove(0)),
            2 => current[0].height = other.height,
            _ => current.push(other),
        }
        let base = create_plain();
        let mut terrain = base.clone().with_strokes(&previous).unwrap();
        if let Some(cells) = find_changed_cells(base.grid(), &previous, &current) {
            terrain.update_strokes(&base, &current, cells).unwrap();
        }
        prop_assert_eq!(terrain, base.clone().with_strokes(&current).unwrap());
    }
}
