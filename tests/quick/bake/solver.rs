//! `bake` against closed-form flows and the conservation of flux.

use std::collections::BTreeSet;
use std::sync::Mutex;

use flowmat::bake::{BakeError, Cell, Mask, Options, bake, make_incompressible};
use glam::{UVec2, Vec2, uvec2, vec2};
use proptest::collection::vec;
use proptest::prelude::*;

use super::fields::{
    NO_DRAG, assert_flux_is_conserved, create_mask, create_river, create_rock_river, get_cylinder_flow,
    get_index, get_velocity, iter_centers, measure_error, solve_mask,
};
use crate::support::property::create_config;

const FLUX_TOLERANCE: f32 = 0.005;

#[test]
fn flows_round_a_cylinder() {
    let error = measure_error(&solve_mask(&create_rock_river(), NO_DRAG), get_cylinder_flow);
    assert!(error < 0.02, "{error}");
}

#[test]
fn spreads_radially_from_a_source() {
    let center = Vec2::splat(100.0);
    let mask = create_mask(uvec2(200, 200), |position| match position.distance(center) {
        ..10.0 => Cell::Inflow,
        ..95.0 => Cell::Water,
        _ => Cell::Outflow,
    });
    let baked = solve_mask(&mask, Options::default());
    let get_radial_flow = |position: Vec2| {
        let offset = position - center;
        (15.0..88.0).contains(&offset.length()).then(|| offset / offset.length_squared())
    };
    assert!(measure_error(&baked, get_radial_flow) < 0.01);
    assert!(get_velocity(&baked, Vec2::ZERO).max_element() < 0.0, "the far corner of the outflow is still");
}

#[test]
fn speeds_up_in_narrows_and_slows_near_banks() {
    let mask = create_river(uvec2(400, 101), |position| {
        (position.y - 50.5).abs() < if position.x < 200.0 { 37.5 } else { 12.5 }
    });
    let ideal = solve_mask(&mask, NO_DRAG);
    let dragged = solve_mask(&mask, Options::default());
    let get_speed = |baked, x, y| get_velocity(baked, vec2(x, y)).x;
    assert!((get_speed(&ideal, 350.0, 50.0) / get_speed(&ideal, 50.0, 50.0) - 3.0).abs() < 0.01);
    assert!(get_speed(&dragged, 50.0, 13.0) < 0.5 * get_speed(&dragged, 50.0, 50.0));
    assert_eq!(get_speed(&dragged, 50.0, 9.0), get_speed(&dragged, 50.0, 13.0), "the rim is not dilated");
    assert_eq!(get_speed(&dragged, 50.0, 8.0), 0.0);
}

#[test]
fn a_narrow_gap_leaves_the_river_moving_and_its_jet_straight() {
    let mask =
        create_river(uvec2(192, 192), |position| (position.x - 96.0).abs() > 3.0 || position.y == 70.5);
    let baked = solve_mask(&mask, Options::default());
    let mut speeds = Vec::from_iter(baked.motion.iter().map(|motion| motion.length()));
    speeds.sort_by(f32::total_cmp);
    let median_speed = speeds[speeds.len() / 2];
    assert!((0.12..0.3).contains(&median_speed), "{median_speed}");
    // Beside the gap the flow is radial, and clamping must keep that direction.
    let direction = get_velocity(&baked, vec2(105.5, 73.5)).normalize();
    assert!(direction.dot(vec2(6.5, 3.0).normalize()) > 0.99, "{direction}");
}

#[test]
fn a_large_backwater_does_not_clamp_the_river() {
    let mask = create_river(uvec2(200, 200), |position| {
        position.y < 20.0
            || (position.x - 100.0).abs() < 4.0
            || (position.y > 40.0 && (5.0..195.0).contains(&position.x))
    });
    let baked = solve_mask(&mask, Options::default());
    let clamped_count = baked.motion.iter().filter(|motion| motion.abs().max_element() > 0.9999).count();
    assert!(clamped_count < 10, "{clamped_count}");
}

/// Returns a single channel that crosses the mask vertically once for each `pitch` columns.
fn create_serpentine(side: u32, pitch: u32, channel_width: u32) -> Mask {
    create_river(UVec2::splat(side), |position| {
        let texel = position.as_uvec2();
        let turn_distance = if (texel.x / pitch).is_multiple_of(2) { texel.y } else { side - 1 - texel.y };
        texel.x % pitch < channel_width || turn_distance < channel_width
    })
}

#[test]
fn the_iteration_count_of_a_serpentine_does_not_grow_with_its_size() {
    for (pitch, channel_width) in [(2, 1), (3, 2), (7, 4)] {
        let [small, large] = [128, 405].map(|side| {
            let mask = create_serpentine(side, pitch, channel_width);
            let reports = Mutex::new(0);
            let baked = bake(&mask, Options::default(), &|_| *reports.lock().unwrap() += 1).unwrap();
            let get_turn_flux = |x: u32| -> f32 {
                let positions = (0..side).map(|y| uvec2(x, y).as_vec2());
                let water = positions
                    .filter(|&position| mask.cells()[get_index(mask.size(), position)] == Cell::Water);
                water.map(|position| get_velocity(&baked, position).x).sum()
            };
            for x in (pitch - 1..side - 1).step_by(pitch as usize) {
                let ratio = get_turn_flux(x) / get_turn_flux(pitch - 1);
                assert!((ratio - 1.0).abs() < 0.01, "pitch {pitch}: a flux ratio of {ratio} at x = {x}");
            }
            reports.into_inner().unwrap()
        });
        assert!(large <= small + 3 && large < 16, "pitch {pitch}: {small} and {large} progress reports");
    }
}

#[test]
fn ponds_lie_still() {
    let get_radius = |position: Vec2| position.distance(Vec2::splat(32.0));
    let mask = create_river(uvec2(64, 64), |position| !(10.0..11.5).contains(&get_radius(position)));
    let baked = solve_mask(&mask, Options::default());
    for position in iter_centers(baked.size).filter(|&position| get_radius(position) < 10.0) {
        assert_eq!(get_velocity(&baked, position), Vec2::ZERO);
    }
}

#[test]
fn foam_starts_at_a_rock_and_decays_downstream() {
    let reports = Mutex::new(vec![]);
    let record_progress = |done| reports.lock().unwrap().push(done);
    let baked = bake(&create_rock_river(), Options::default(), &record_progress).unwrap();
    let foam = [140, 175, 222, 330].map(|x| (0..256).map(|y| baked.foam[y * 384 + x]).fold(0.0, f32::max));
    assert!(foam[0] == 0.0 && foam[1] > 0.3 && foam[2] > 0.05 && foam[3] == 0.0, "{foam:?}");
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_sorted() && reports.last() == Some(&1.0), "{reports:?}");
}

/// Returns what `bake` must answer, from a flood fill that shares no code with it.
fn predict_outcome(mask: &Mask) -> Result<(), BakeError> {
    let size = mask.size().as_ivec2();
    let get_cell = |[x, y]: [i32; 2]| {
        let is_inside = (0..size.x).contains(&x) && (0..size.y).contains(&y);
        if is_inside { mask.cells()[(y * size.x + x) as usize] } else { Cell::Land }
    };
    let positions = iter_centers(mask.size()).map(|position| position.as_ivec2().to_array());
    let mut stack = Vec::from_iter(positions.filter(|&position| get_cell(position) == Cell::Inflow));
    let mut visited = BTreeSet::new();
    while let Some([x, y]) = stack.pop() {
        for neighbor in [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]] {
            match get_cell(neighbor) {
                Cell::Outflow if get_cell([x, y]) == Cell::Water => return Ok(()),
                Cell::Water if visited.insert(neighbor) => stack.push(neighbor),
                _ => {}
            }
        }
    }
    let is_missing = |cell| !mask.cells().contains(&cell);
    Err(match () {
        () if is_missing(Cell::Water) => BakeError::NoWater,
        () if is_missing(Cell::Inflow) => BakeError::NoInflow,
        () if is_missing(Cell::Outflow) => BakeError::NoOutflow,
        () => BakeError::Blocked,
    })
}

pub fn generate_tiny_mask(size: UVec2) -> impl Strategy<Value = Vec<Cell>> {
    let cells = &[Cell::Land, Cell::Water, Cell::Water, Cell::Water, Cell::Inflow, Cell::Outflow];
    vec(proptest::sample::select(cells), size.element_product() as usize)
}

proptest! {
    #![proptest_config(create_config(500))]

    #[test]
    fn a_tiny_mask_bakes_exactly_when_water_connects_its_ports(
        (size, cells) in (1..7u32, 1..7u32).prop_flat_map(|size| (Just(size), generate_tiny_mask(size.into()))),
        wrap: [bool; 2],
    ) {
        let size = UVec2::from(size);
        let mask = create_mask(size, |position| cells[get_index(size, position)]);
        let result = bake(&mask, Options::default(), &|_| {});
        prop_assert_eq!(result.as_ref().map(drop).map_err(|error| *error), predict_outcome(&mask));
        if let Ok(mut baked) = result {
            prop_assert!(baked.foam.iter().all(|foam| (0.0..=1.0).contains(foam)));
            prop_assert!(baked.motion.iter().all(|motion| motion.abs().cmple(Vec2::ONE).all()));
            make_incompressible(baked.size, &mut baked.motion, wrap).unwrap();
            prop_assert!(baked.motion.iter().all(|motion| motion.abs().cmple(Vec2::ONE).all()));
        }
    }
}

proptest! {
    #![proptest_config(create_config(10))]

    #[test]
    fn flux_is_conserved_among_random_rocks(
        width in 30..160u32,
        height in 30..160u32,
        land_fraction in 0.0..0.25f32,
        seed: u64,
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mask = create_river(uvec2(width, height), |_| random.f32() > land_fraction);
        assert_flux_is_conserved(&mask, &solve_mask(&mask, Options::default()), FLUX_TOLERANCE);
    }

    #[test]
    fn flux_is_conserved_in_mazes_of_thin_walls(pitch in 2..17u32, choices in vec(any::<bool>(), 80 * 80)) {
        let room_count = 160 / pitch;
        // Each room opens to the left or upwards, which makes a tree.
        let mask = create_river(UVec2::splat(room_count * pitch), |position| {
            let room = position.as_uvec2() / pitch;
            let offset = position.as_uvec2() % pitch;
            let opens_left = room.y == 0 || (room.x > 0 && choices[(room.y * room_count + room.x) as usize]);
            let is_entrance = room == uvec2(0, room_count - 1);
            (offset.x > 0 || opens_left || is_entrance) && (offset.y > 0 || (!opens_left && offset.x > 0))
        });
        assert_flux_is_conserved(&mask, &solve_mask(&mask, Options::default()), FLUX_TOLERANCE);
    }
}
