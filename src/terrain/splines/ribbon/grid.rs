//! Triangulates the regular quads, which overlap no other, as a grid. Most of a river is such.

use super::charts::Charts;
use super::patch::{LANE_COUNT, MIN_POINT_DISTANCE, Patch, Point, Seam};
use super::strips::{Quad, Row};

/// Returns whether each quad is regular: the quads near it are one run of its river, which turns by less
/// than a right angle and whose rows keep apart from bank to bank.
pub fn find_regular_quads(charts: &Charts) -> Vec<bool> {
    let quads = &charts.strips.quads;
    let has_separate_rows = Vec::from_iter(quads.iter().map(has_separate_rows));
    let is_regular = |(index, quad): (usize, &Quad)| {
        let mut expected_index = None;
        charts.list_nearby_quads(index).all(|other_index| {
            let other = &quads[other_index];
            expected_index.replace(other_index + 1).is_none_or(|expected| other_index == expected)
                && other.river_index == quad.river_index
                && has_separate_rows[other_index]
                && other.rows.iter().all(|row| row.section.heading.dot(quad.rows[0].section.heading) > 0.0)
        })
    };
    quads.iter().enumerate().map(is_regular).collect()
}

fn has_separate_rows(quad: &Quad) -> bool {
    let [start, end] = &quad.rows;
    let min_distance = 1.1 * MIN_POINT_DISTANCE * quad.half_width();
    [0, LANE_COUNT].into_iter().all(|lane| {
        let offset = Point::from_row(end, lane).flat - Point::from_row(start, lane).flat;
        offset.dot(start.section.heading).min(offset.dot(end.section.heading)) > min_distance
    })
}

/// Adds each regular quad to the patch of its chart.
pub fn triangulate_regular_quads(charts: &Charts, is_regular: &[bool], patches: &mut [Patch]) {
    for (index, quad) in charts.strips.quads.iter().enumerate() {
        if !is_regular[index] {
            continue;
        }
        let patch = &mut patches[charts.indices[index]];
        let [previous, next] = charts.get_neighbors(index);
        if !previous.is_some_and(|previous| is_regular[previous]) {
            append_row(patch, &quad.rows[0], previous);
        }
        let end_point = append_row(patch, &quad.rows[1], next.filter(|&next| !is_regular[next]));
        for left_end in end_point..end_point + LANE_COUNT as u32 {
            let left_start = left_end - (LANE_COUNT as u32 + 1);
            let [a, b, c, d] = [left_start, left_start + 1, left_end + 1, left_end];
            let measure = |from: u32, to: u32| {
                patch.points[from as usize].flat.distance_squared(patch.points[to as usize].flat)
            };
            let triangles =
                if measure(a, c) < measure(b, d) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] };
            patch.triangles.extend(triangles);
        }
    }
}

/// Returns the index of the row's first point. The row is a seam if it borders on `irregular_quad`.
fn append_row(patch: &mut Patch, row: &Row, irregular_quad: Option<usize>) -> u32 {
    let first_point = patch.points.len() as u32;
    patch.points.extend((0..=LANE_COUNT).map(|lane| Point::from_row(row, lane)));
    patch.seams.extend(irregular_quad.map(|quad_index| Seam { first_point, quad_index }));
    first_point
}
