//! `reroute` on baked, painted and foreign fields.

use flowmat::bake::{BakeError, Baked, Cell, Mask, Options, infer_mask, reroute};
use glam::{UVec2, Vec2, uvec2, vec2};
use proptest::prelude::*;

use super::fields::{
    NO_DRAG, ROCK_CENTER, ROCK_RADIUS, assert_flux_is_conserved, create_field, create_mask, create_river,
    create_rock_river, get_cylinder_flow, get_index, get_velocity, iter_centers, measure_error, solve_mask,
};
use super::solver::generate_tiny_mask;
use crate::support::property::create_config;

fn paint_mask(mask: &Mask, cell: Cell, is_covered: impl Fn(Vec2) -> bool) -> Mask {
    create_mask(mask.size(), |position| {
        if is_covered(position) { cell } else { mask.cells()[get_index(mask.size(), position)] }
    })
}

fn apply_edit(field: &Baked, before: &Mask, after: &Mask, wrap: [bool; 2]) -> Result<Baked, BakeError> {
    let mut edited = field.clone();
    let result = reroute(&mut edited.motion, Some(&mut edited.foam), before, after, wrap);
    assert!(result.is_ok() || edited == *field, "{result:?} changed the field");
    result.map(|()| edited)
}

#[track_caller]
fn assert_unchanged(before: &Baked, after: &Baked, is_checked: impl Fn(Vec2) -> bool) {
    for (index, position) in iter_centers(before.size).enumerate().filter(|&(_, p)| is_checked(p)) {
        assert_eq!(after.motion[index], before.motion[index], "at {position}");
    }
}

#[test]
fn a_rock_in_uniform_flow_gives_the_flow_past_a_cylinder_and_removing_it_restores_the_flow() {
    let rock = create_rock_river();
    let open = create_river(rock.size(), |_| true);
    let uniform = create_field(open.size(), |_| vec2(100.0, 0.0));
    let diverted = apply_edit(&uniform, &open, &rock, [false; 2]).unwrap();
    let error = measure_error(&diverted, get_cylinder_flow);
    assert!(error < 0.07, "{error}");
    assert_flux_is_conserved(&rock, &diverted, 0.01);
    assert_unchanged(&uniform, &diverted, |position| position.distance(ROCK_CENTER) > 8.0 * ROCK_RADIUS);
    assert_eq!(get_velocity(&diverted, ROCK_CENTER), Vec2::ZERO);
    assert!(diverted.foam.iter().any(|&foam| foam > 0.3));

    let restored = apply_edit(&diverted, &rock, &open, [false; 2]).unwrap();
    let get_uniform_flow = |position: Vec2| (position.distance(ROCK_CENTER) < 40.0).then_some(Vec2::X);
    let error = measure_error(&restored, get_uniform_flow);
    assert!(error < 0.04, "{error}");
    assert!(restored.foam.iter().all(|&foam| foam < 0.05));
}

#[test]
fn a_rock_across_a_painted_swirl_diverts_it_and_leaves_its_far_side() {
    let center = Vec2::splat(96.0);
    let swirl = create_field(uvec2(192, 192), |position| {
        let offset = position - center;
        60.0 * offset.perp().normalize() * (1.0 - ((offset.length() - 60.0) / 8.0).powi(2)).max(0.0)
    });
    let before = infer_mask(swirl.size, &swirl.motion).unwrap();
    let after = paint_mask(&before, Cell::Land, |position| position.distance(vec2(156.0, 96.0)) < 9.0);
    let edited = apply_edit(&swirl, &before, &after, [false; 2]).unwrap();
    assert_unchanged(&swirl, &edited, |position| position.x < 85.0);
    let detour_flux: f32 = (96..192)
        .map(|x| vec2(x as f32, 96.0))
        .filter(|&position| after.cells()[get_index(swirl.size, position)] == Cell::Water)
        .map(|position| get_velocity(&edited, position).y)
        .sum();
    assert!((detour_flux / (60.0 * 8.0 * 4.0 / 3.0) - 1.0).abs() < 0.05, "{detour_flux}");
}

#[test]
fn an_edge_that_a_vortex_crosses_has_no_spike() {
    let vortex = create_field(uvec2(96, 96), |position| (position - 48.0).perp());
    let before = Mask::new(vortex.size, Cell::Water);
    let after = paint_mask(&before, Cell::Land, |position| position.distance(vec2(28.0, 60.0)) < 8.0);
    let edited = apply_edit(&vortex, &before, &after, [false; 2]).unwrap();
    for position in iter_centers(uvec2(1, 40)) {
        let change = get_velocity(&edited, position).distance(get_velocity(&vortex, position));
        assert!(change < 0.04 * get_velocity(&vortex, position).length(), "{change} at {position}");
    }
}

#[test]
fn a_thin_wall_holds_with_and_without_its_mask() {
    let mask = create_mask(uvec2(96, 192), |position| match position.as_uvec2().to_array() {
        [48, ..160] => Cell::Land,
        [..48, 0] => Cell::Inflow,
        [_, 0] => Cell::Outflow,
        _ => Cell::Water,
    });
    let baked = solve_mask(&mask, Options::default());
    for before in [infer_mask(baked.size, &baked.motion).unwrap(), mask] {
        let after = paint_mask(&before, Cell::Land, |position| position.distance(vec2(36.0, 60.0)) < 6.0);
        let edited = apply_edit(&baked, &before, &after, [false; 2]).unwrap();
        assert_unchanged(&baked, &edited, |position| position.x > 50.0 && position.y < 150.0);
        let beside_rock = vec2(27.0, 60.0);
        assert!(get_velocity(&edited, beside_rock).y > 1.2 * get_velocity(&baked, beside_rock).y);
    }
}

#[test]
fn the_still_banks_of_a_foreign_map_stay_still() {
    let is_water = |position: Vec2| (position.y - 32.0).abs() < 16.0;
    let field = create_field(uvec2(128, 64), |position| vec2(40.0, 0.0) * f32::from(is_water(position)));
    let before = infer_mask(field.size, &field.motion).unwrap();
    let after = paint_mask(&before, Cell::Land, |position| position.distance(vec2(64.0, 28.0)) < 6.0);
    let edited = apply_edit(&field, &before, &after, [false; 2]).unwrap();
    assert_unchanged(&field, &edited, |position| !is_water(position));
    assert_flux_is_conserved(&after, &edited, 0.02);

    let dammed = paint_mask(&before, Cell::Land, |position| (position.x - 64.0).abs() < 2.0);
    assert_eq!(apply_edit(&field, &before, &dammed, [false; 2]), Err(BakeError::Blocked));
}

#[test]
fn closing_a_branch_stops_it_and_opening_it_restarts_it() {
    let is_island = |position: Vec2| (position.y - 32.0).abs() < 4.0 && (position.x - 192.0).abs() < 160.0;
    let open = create_river(uvec2(384, 64), |position| !is_island(position));
    let is_dam = |position: Vec2| position.y < 32.0 && (position.x - 192.0).abs() < 2.0;
    let closed = paint_mask(&open, Cell::Land, is_dam);
    let get_branch_ratio =
        |field: &Baked| get_velocity(field, vec2(90.0, 14.0)).x / get_velocity(field, vec2(90.0, 50.0)).x;

    let stopped = apply_edit(&solve_mask(&open, Options::default()), &open, &closed, [false; 2]).unwrap();
    assert!(get_branch_ratio(&stopped).abs() < 0.03, "{}", get_branch_ratio(&stopped));
    let restarted = apply_edit(&solve_mask(&closed, NO_DRAG), &closed, &open, [false; 2]).unwrap();
    assert!((get_branch_ratio(&restarted) - 1.0).abs() < 0.05, "{}", get_branch_ratio(&restarted));

    let dammed = paint_mask(&open, Cell::Land, |position| (position.x - 192.0).abs() < 2.0);
    assert_eq!(apply_edit(&stopped, &closed, &dammed, [false; 2]), Err(BakeError::Blocked));
}

#[test]
fn a_rock_on_the_seam_of_a_repeating_map_acts_as_it_does_in_the_middle() {
    let size = uvec2(96, 96);
    let field = create_field(size, |_| vec2(20.0, 10.0));
    let open = Mask::new(size, Cell::Water);
    let shift_by_half = |position: Vec2| (position + 48.0) % 96.0;
    let is_rock = |position: Vec2| position.distance(Vec2::splat(48.0)) < 5.0;
    let middle = apply_edit(&field, &open, &paint_mask(&open, Cell::Land, is_rock), [true; 2]).unwrap();
    let corner_rock = paint_mask(&open, Cell::Land, |position| is_rock(shift_by_half(position)));
    let corner = apply_edit(&field, &open, &corner_rock, [true; 2]).unwrap();
    for position in iter_centers(size).filter(|&position| !is_rock(position)) {
        let difference = get_velocity(&middle, position) - get_velocity(&corner, shift_by_half(position));
        assert!(difference.length() < 0.2, "{difference} at {position}");
    }
}

#[test]
fn a_new_outflow_gives_the_flow_that_baking_gives() {
    let before = create_river(uvec2(96, 64), |_| true);
    let after = paint_mask(&before, Cell::Outflow, |position| position.distance(vec2(48.0, 32.0)) < 6.0);
    let edited = apply_edit(&solve_mask(&before, Options::default()), &before, &after, [false; 2]).unwrap();
    let expected = solve_mask(&after, Options::default());
    assert!(measure_error(&edited, |position| Some(get_velocity(&expected, position))) < 0.01);
}

#[test]
fn mismatched_sizes_are_refused_with_both_values() {
    let mask = Mask::new(uvec2(4, 3), Cell::Water);
    let other = Mask::new(uvec2(3, 4), Cell::Water);
    let error = reroute(&mut [Vec2::X; 12], None, &mask, &other, [false; 2]).unwrap_err();
    assert_eq!(error.to_string(), "the mask is 3x4; expected 4x3");
    let error = reroute(&mut [Vec2::X; 5], None, &mask, &mask, [false; 2]).unwrap_err();
    assert_eq!(error, BakeError::FieldLength { actual: 5, size: mask.size() });
}

proptest! {
    #![proptest_config(create_config(500))]

    #[test]
    fn any_edit_of_a_tiny_field_stays_in_range_or_is_blocked(
        (size, before, after) in (1..7u32, 1..7u32)
            .prop_flat_map(|size| (Just(size), generate_tiny_mask(size.into()), generate_tiny_mask(size.into()))),
        velocities in proptest::collection::vec([-1.0..1.0f32, -1.0..1.0f32], 36),
        has_ports: bool,
        wrap: [bool; 2],
    ) {
        let size = UVec2::from(size);
        let [before, after] = [before, after].map(|cells| {
            create_mask(size, |position| match cells[get_index(size, position)] {
                cell if cell.is_port() && !has_ports => Cell::Water,
                cell => cell,
            })
        });
        let field = create_field(size, |position| velocities[get_index(size, position)].into());
        match apply_edit(&field, &before, &after, wrap) {
            Ok(edited) => prop_assert!(edited.motion.iter().all(|motion| motion.abs().max_element() <= 1.0001)),
            Err(error) => prop_assert!(!matches!(error, BakeError::NotConverged { .. }), "{}", error),
        }
    }
}
