//! Centerlines, junctions, carving and springs.

use flowmat::glam::{UVec2, Vec2, Vec3, Vec3Swizzles, vec2};
use flowmat::terrain::{Drainage, Edge, Heightfield, RiverCarver, RiverNetwork, RiverSpline};
use proptest::prelude::*;

use super::fixtures::{
    assert_close, create_network, create_spline, create_terrain, generate_tangled_splines, sample_field,
};
use crate::support::property::create_config;

fn carve(terrain: &Heightfield, splines: &[RiverSpline]) -> Heightfield {
    let mut carver = RiverCarver::new(terrain.clone(), f32::NEG_INFINITY);
    carver.update(&create_network(splines));
    Heightfield::clone(carver.heightfield())
}

fn get_hill_height(position: Vec2) -> f32 {
    3.0 * (position.x / 7.0).sin() * (position.y / 9.0).cos() - 0.02 * position.x
}

#[test]
fn centerline_passes_through_its_points_and_follows_a_circle() {
    let get_position = |step: usize| {
        let plan = 20.0 * Vec2::from_angle(0.6 * step as f32);
        [plan.x, -0.1 * step as f32, plan.y]
    };
    let positions: [_; 8] = std::array::from_fn(get_position);
    let network = create_network(&[create_spline(&positions, 3.0, 1.0)]);
    let sections = &network.centerlines()[0].sections;
    for position in positions {
        assert!(sections.iter().any(|section| section.position.abs_diff_eq(position.into(), 1e-4)));
    }
    for section in sections.iter().filter(|section| (1..6).contains(&section.span_index)) {
        let plan = section.position.xz();
        assert_close(&[plan.length(), section.heading.dot(plan.perp()) / 20.0], &[20.0, 1.0], 0.04);
    }
}

#[test]
fn straight_channel_has_the_stated_profile() {
    let terrain = create_terrain([161, 81], 0.25, |position| -0.05 * position.x);
    let carved = carve(&terrain, &[create_spline(&[[-30.0, 1.5, 0.0], [30.0, -1.5, 0.0]], 8.0, 2.0)]);
    let expected = sample_field(terrain.grid(), |position| {
        let fraction = ((position.y.abs() - 1.2) / 2.8).clamp(0.0, 1.0);
        -0.05 * position.x - 2.0 * (1.0 - 3.0 * fraction.powi(2) + 2.0 * fraction.powi(3))
    });
    assert_close(carved.heights(), &expected, 1e-3);
}

#[test]
fn channel_cuts_through_a_ridge_with_soft_banks_and_leaves_a_basin() {
    let get_height = |position: Vec2| {
        6.0 * (-((position.x + 20.0) / 8.0).powi(2)).exp()
            - 5.0 * (-(position.distance(vec2(25.0, 0.0)) / 8.0).powi(2)).exp()
    };
    let terrain = create_terrain([201, 121], 0.5, get_height);
    let spline = create_spline(&[[-60.0, 0.0, 0.0], [-20.0, 6.0, 0.0], [60.0, 0.0, 0.0]], 8.0, 1.0);
    let carved = carve(&terrain, &[spline]);
    for step in -90..90 {
        let position = vec2(0.5 * step as f32, 0.0);
        assert_close(&[carved.sample_height(position).unwrap()], &[get_height(position).min(-1.0)], 1e-3);
    }
    for (index, height) in carved.heights().iter().enumerate() {
        for neighbor in carved.grid().neighbor_indices(index) {
            assert!((height - carved.heights()[neighbor]).abs() < 0.5, "a bank is steeper than 45 degrees");
        }
    }
}

#[test]
fn river_is_lowered_into_an_open_valley_and_takes_its_junctions_along() {
    // A valley 3 m deep crosses the tributary, and runs off the terrain on both sides.
    let terrain =
        create_terrain([161, 161], 0.5, |position| -3.0 * (-((position.x + 20.0) / 6.0).powi(2)).exp());
    let splines = [
        create_spline(&[[0.0, 0.0, -50.0], [0.0, 0.0, 50.0]], 4.0, 1.0),
        create_spline(&[[-35.0, 0.0, 0.0], [0.0, 0.0, 0.0]], 4.0, 1.0),
        create_spline(&[[0.0, 0.0, 20.0], [50.0, 0.0, 20.0]], 4.0, 1.0),
    ];
    let carved = carve(&terrain, &splines);
    let positions = [[-35.0, 0.0], [0.0, -20.0], [-10.0, 0.0], [0.0, 10.0], [30.0, 20.0]];
    let heights = positions.map(|position| carved.sample_height(position.into()).unwrap());
    // The ground may lie a fifth of the depth below the banks.
    assert_close(&heights, &[-1.0, -1.0, -3.8, -3.8, -3.8], 0.03);
}

#[test]
fn deep_cut_has_the_stated_profile_around_a_bend() {
    let terrain = create_terrain([301, 161], 0.5, |_| 10.0);
    let positions: [_; 11] = std::array::from_fn(|step| {
        let plan = 40.0 * Vec2::from_angle(0.4 * step as f32 - 0.4) - vec2(0.0, 35.0);
        [plan.x, 0.0, plan.y]
    });
    let carved = carve(&terrain, &[create_spline(&positions, 4.0, 1.0)]);
    for (index, height) in carved.heights().iter().enumerate() {
        let offset = carved.grid().cell_to_world(carved.grid().index_to_cell(index)) + vec2(0.0, 35.0);
        let fraction = (((offset.length() - 40.0).abs() - 2.0) / 20.0).min(1.0);
        if fraction > 0.0 && offset.y > offset.x.abs() {
            assert_close(&[*height], &[10.0 * fraction.powi(2) * (3.0 - 2.0 * fraction)], 0.4);
        }
    }
}

#[test]
fn waterfall_keeps_its_lip() {
    let terrain = create_terrain([121, 61], 0.5, |position| if position.x < 0.25 { 10.0 } else { 0.0 });
    let positions = [[-40.0, 10.0, 0.0], [0.25, 10.0, 0.0], [0.25, 0.0, 0.0], [40.0, 0.0, 0.0]];
    let carved = carve(&terrain, &[create_spline(&positions, 6.0, 1.0)]);
    let heights = [-2.0, 0.0, 0.5, 2.0].map(|x| carved.sample_height(vec2(x, 0.0)).unwrap());
    assert_close(&heights, &[9.0, 9.0, -1.0, -1.0], 1e-3);
}

#[test]
fn carving_stops_at_the_lowest_code_and_skips_no_data() {
    let terrain = create_terrain([41, 21], 1.0, |position| if position.x == 3.0 { f32::NAN } else { 0.5 });
    let mut carver = RiverCarver::new(terrain, 0.0);
    carver.update(&create_network(&[create_spline(&[[-30.0, 0.5, 0.0], [30.0, 0.5, 0.0]], 6.0, 2.0)]));
    assert_eq!(carver.heightfield().height_range(), [0.0, 0.5]);
    assert_eq!(carver.heightfield().heights().iter().filter(|height| height.is_nan()).count(), 21);
}

#[test]
fn ends_inside_other_rivers_are_junctions_and_only_sources_are_fed() {
    let splines = [
        create_spline(&[[-40.0, 2.0, 0.0], [40.0, 0.0, 0.0]], 8.0, 1.0),
        // Too deep, too low, and only as far as the bank.
        RiverSpline {
            discharge: Some(2.0),
            ..create_spline(&[[-30.0, 3.0, 25.0], [-10.0, 0.5, 4.0]], 3.0, 2.0)
        },
        create_spline(&[[10.0, 1.5, -1.0], [30.0, 0.0, -25.0]], 4.0, 0.5),
        create_spline(&[[0.0, 20.0, 0.0], [0.0, 19.0, 20.0]], 4.0, 0.5),
    ];
    let network = create_network(&splines);
    let get_hosts =
        |index| [network.get_origin(index), network.get_confluence(index)].map(|host| Some(host?.centerline));
    assert_eq!([0, 1, 2, 3].map(get_hosts), [[None, None], [None, Some(0)], [Some(0), None], [None, None]]);
    assert_eq!(network.centerlines()[0], create_network(&splines[..1]).centerlines()[0]);
    let mouth = network.centerlines()[1].sections.last().unwrap();
    assert_close(&[mouth.position.z, mouth.position.y, mouth.bed_height], &[0.0, 1.25, 0.25], 0.03);
    assert_close(&[network.centerlines()[2].sections[0].bed_height], &[-0.25], 0.03);

    let springs = network.list_springs(&create_terrain([100, 60], 1.0, |_| 0.0), 0.03).unwrap();
    let positions = Vec::from_iter(springs.iter().map(|spring| spring.position));
    assert_eq!(positions, [vec2(-40.0, 0.0), vec2(-30.0, 25.0), Vec2::ZERO]);
    assert_eq!(springs[1].discharge, 2.0);
}

#[test]
fn river_from_outside_is_fed_inside_a_closed_inlet() {
    let splines = [create_spline(&[[-90.0, 0.0, 0.0], [90.0, 0.0, 0.0]], 6.0, 1.0)];
    let network = create_network(&splines);
    let mut bed = carve(&create_terrain([60, 30], 1.0, |_| 0.0), &splines);
    let springs = network.list_springs(&bed, 0.03).unwrap();
    assert!((-28.0..-24.0).contains(&springs[0].position.x), "{springs:?}");
    network.close_inlets(&mut bed, &springs, &Edge::ALL);
    let find_lowest =
        |edge| bed.grid().edge_indices(edge).map(|index| bed.heights()[index]).fold(0.0, f32::min);
    assert_eq!([Edge::Left, Edge::Right].map(find_lowest), [0.0, -1.0]);

    let distant = create_network(&[create_spline(&[[100.0, 0.0, 0.0], [200.0, 0.0, 0.0]], 6.0, 1.0)]);
    assert!(
        distant.list_springs(&bed, 0.03).unwrap_err().to_string().contains("rivers[0] passes over no cell")
    );
}

#[test]
fn coincident_points_are_merged_and_bad_splines_are_named() {
    let plain = create_network(&[create_spline(&[[0.0; 3], [10.0, 0.0, 0.0], [20.0, 0.0, 9.0]], 2.0, 1.0)]);
    let positions = [[0.0; 3], [0.0; 3], [10.0, 0.0, 0.0], [10.001, 0.0, 0.0], [20.0, 0.0, 9.0]];
    let repeated =
        create_network(&[create_spline(&[[5.0; 3]; 3], 2.0, 1.0), create_spline(&positions, 2.0, 1.0)]);
    let list_positions = |network: &RiverNetwork| {
        Vec::from_iter(network.centerlines()[0].sections.iter().map(|section| section.position))
    };
    assert_eq!(list_positions(&repeated), list_positions(&plain));
    assert_eq!(repeated.centerlines()[0].spline_index, 1);

    for (position, width, cause) in [
        ([f32::NAN; 3], 2.0, "rivers[0]: `position`"),
        ([9.0; 3], 0.0, "`width` is 0"),
        ([9e5; 3], 0.01, "limit is 500000"),
    ] {
        let message =
            RiverNetwork::new(&[create_spline(&[[0.0; 3], position], width, 1.0)]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(create_config(48))]

    #[test]
    fn no_centerline_runs_uphill(splines in generate_tangled_splines()) {
        for centerline in create_network(&splines).centerlines() {
            for [start, end] in centerline.sections.array_windows() {
                prop_assert!(end.position.y <= start.position.y && end.bed_height <= start.bed_height);
                prop_assert!(end.depth() >= 0.0 && end.heading.is_normalized() && end.position.is_finite());
            }
        }
    }

    /// The flood fill of `Drainage` finds how high water must rise to get from the spring to the mouth.
    #[test]
    fn carved_bed_holds_back_no_water(
        offsets in prop::collection::vec((-15.0..15.0_f32, -2.0..2.0_f32), 5),
        width in 0.3..8.0_f32,
        cell_size in 0.5..2.0_f32,
    ) {
        let terrain = create_terrain([(100.0 / cell_size) as u32, (60.0 / cell_size) as u32], cell_size, |position| {
            5.0 + get_hill_height(position)
        });
        let get_position = |index: usize| [20.0 * index as f32 - 40.0, offsets[index].1 - index as f32, offsets[index].0];
        let positions: [_; 5] = std::array::from_fn(get_position);
        let splines = [create_spline(&positions, width, 1.0)];
        let carved = carve(&terrain, &splines);
        let grid = carved.grid();
        let locate = |position: Vec3| grid.cell_to_index(grid.world_to_cell(position.xz()).unwrap());
        let mouth = locate(positions[4].into());
        let drainage = Drainage::new(&carved, |index| index == mouth);
        for section in &create_network(&splines).centerlines()[0].sections {
            let index = locate(section.position);
            let ponded_depth = drainage.levels()[index] - carved.heights()[index];
            prop_assert!(ponded_depth < 0.1 * cell_size, "{ponded_depth} m at {}", section.position);
        }
    }

    #[test]
    fn update_equals_a_fresh_carve_and_reports_its_cells(
        before in generate_tangled_splines(),
        selection in any::<prop::sample::Index>(),
        offset in (-9.0..9.0_f32, -2.0..2.0_f32, -9.0..9.0_f32),
    ) {
        let terrain = create_terrain([90, 70], 0.8, get_hill_height);
        let mut after = before.clone();
        let mut points = Vec::from_iter(after.iter_mut().flat_map(|spline| &mut spline.points));
        prop_assume!(!points.is_empty());
        selection.get_mut(&mut points).position += Vec3::from(offset);

        let mut carver = RiverCarver::new(terrain.clone(), f32::NEG_INFINITY);
        carver.update(&create_network(&before));
        let previous = carver.heightfield().clone();
        let cells = carver.update(&create_network(&after)).unwrap_or(UVec2::ZERO..UVec2::ZERO);
        let current = carver.heightfield().clone();
        prop_assert_eq!(&*current, &carve(&terrain, &after));
        let rebuilt = Heightfield::from_grid(terrain.grid(), current.heights().to_vec()).unwrap();
        prop_assert_eq!(current.height_range(), rebuilt.height_range());
        for (index, height) in current.heights().iter().enumerate() {
            let cell = terrain.grid().index_to_cell(index);
            prop_assert!(*height <= terrain.heights()[index]);
            prop_assert!(*height == previous.heights()[index] || (cell.cmpge(cells.start) & cell.cmplt(cells.end)).all());
        }
        carver.update(&RiverNetwork::default());
        prop_assert_eq!(&**carver.heightfield(), &terrain);
    }
}
