//! The choice of a river for a terrain without a scene.

use flowmat::glam::{Vec2, Vec2Swizzles};
use flowmat::terrain::{Edge, Heightfield, Inflow, RiverChoice, RiverSettings, choose_river};
use proptest::prelude::*;

use super::fixtures::{create_terrain, generate_rough_terrain, get_valley_height};
use crate::support::property::create_config;

fn choose(terrain: &Heightfield) -> RiverChoice {
    choose_river(terrain, &RiverSettings::default()).unwrap()
}

#[test]
fn river_follows_the_valley_in_each_direction() {
    let identity: fn(Vec2) -> Vec2 = |position| position;
    let cases = [
        ([256, 80], identity, Edge::Left, Edge::Right),
        ([256, 80], |position| -position, Edge::Right, Edge::Left),
        ([80, 256], |position| position.yx(), Edge::Top, Edge::Bottom),
    ];
    for (size, to_valley, inflow_edge, outflow_edge) in cases {
        let river = choose(&create_terrain(size, 0.5, |position| get_valley_height(to_valley(position))));
        assert_eq!((river.inflow, river.outflow_edge), (Inflow::Edge(inflow_edge), Some(outflow_edge)));
        assert_eq!((river.cell_size, &river.walls[..]), (None, &[][..]));
        for position in river.path.into_iter().map(to_valley) {
            assert!(
                (position.y - 6.0 * (position.x / 12.0).sin()).abs() < 1.5,
                "{position} is off the floor"
            );
        }
    }
}

#[test]
fn discharge_nearly_fills_a_channel_without_flooding_its_plain() {
    let slope = 0.002_f32;
    let terrain = create_terrain([300, 90], 1.0, |position| {
        let bank = if position.y.abs() < 6.0 { 0.0 } else { 1.0 + 0.002 * position.y.abs() };
        bank - slope * position.x
    });
    let river = choose(&terrain);
    let depth = (0.03 * river.discharge / 12.0 / slope.sqrt()).powf(0.6);
    assert!((0.4..0.95).contains(&depth), "{} m³/s has a normal depth of {depth} m", river.discharge);
    assert!((river.width - 12.0).abs() < 1.0, "the width is {}", river.width);
}

#[test]
fn river_enters_and_leaves_a_channel_within_no_data() {
    let terrain = create_terrain([256, 60], 0.5, |position| {
        let height = get_valley_height(position);
        if position.x.abs() > 55.0 || height + 0.01 * position.x > 1.5 { f32::NAN } else { height }
    });
    let river = choose(&terrain);
    assert!(
        matches!(river.inflow, Inflow::Source { position, .. } if position.x < -45.0),
        "{:?}",
        river.inflow
    );
    assert_eq!(river.outflow_edge, None);
    assert!(river.path[river.path.len() - 1].x > 54.0);
}

#[test]
fn cell_size_suits_tiny_and_very_wet_terrains() {
    assert_eq!(choose(&create_terrain([64, 12], 2.0, get_valley_height)).cell_size, Some(0.5));
    let plane = create_terrain([256, 40], 1.0, |position| -0.01 * position.x);
    let settings = RiverSettings { max_wet_cell_count: 256 * 40 / 4, ..RiverSettings::default() };
    let river = choose_river(&plane, &settings).unwrap();
    assert_eq!((river.cell_size, river.walls), (Some(2.0), vec![Edge::Top, Edge::Bottom]));
    // The same area at twice the length.
    let strip = create_terrain([512, 20], 1.0, |position| -0.01 * position.x);
    assert_eq!(choose_river(&strip, &settings).unwrap().cell_size, Some(2.5));
}

proptest! {
    #![proptest_config(create_config(6))]

    #[test]
    fn any_terrain_gets_a_river_on_its_data(terrain in generate_rough_terrain(7)) {
        let river = choose(&terrain);
        prop_assert!(river.discharge > 0.0 && river.discharge.is_finite(), "{}", river.discharge);
        if let Inflow::Source { position, radius } = river.inflow {
            prop_assert!(radius > 0.0 && terrain.grid().world_to_cell(position).is_some());
        }
    }
}
