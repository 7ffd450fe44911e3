//! Masks as people draw and save them.

use flowmat::bake::{
    Cell, Edge, Mask, MaskColor, MaskError, OpenEdges, Options, bake_with_open_edges, interpret_mask,
};
use flowmat::material::Pixels;
use flowmat::scene::{Source, read_image};
use glam::{UVec2, Vec2, uvec2, vec2};
use image::{DynamicImage, RgbaImage};
use proptest::prelude::*;

use super::fields::{create_mask, get_index, get_velocity, iter_centers};
use crate::support::property::create_config;

const SIZE: UVec2 = uvec2(120, 90);
const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const CLEAR: [u8; 4] = [0; 4];
const TURQUOISE: [u8; 4] = [0, 162, 232, 255];
const PALE_BLUE: [u8; 4] = [153, 217, 234, 255];
const NAVY: [u8; 4] = [10, 20, 90, 255];
const GREEN: [u8; 4] = [34, 177, 76, 255];
const BROWN: [u8; 4] = [139, 69, 19, 255];
const TAN: [u8; 4] = [210, 180, 140, 255];
const GREY: [u8; 4] = [170, 170, 170, 255];
const YELLOW: [u8; 4] = [255, 242, 0, 255];
const ORANGE: [u8; 4] = [255, 127, 39, 255];

#[derive(Debug, Clone, Copy)]
enum Encoding {
    Aliased,
    Antialiased,
    Jpeg(u8),
}

const ENCODINGS: [Encoding; 4] =
    [Encoding::Aliased, Encoding::Antialiased, Encoding::Jpeg(90), Encoding::Jpeg(60)];

/// A winding river with one rock.
fn is_water(position: Vec2) -> bool {
    let center = 45.0 + 12.0 * (position.x / 17.0).sin();
    (position.y - center).abs() < 18.0 && position.distance(vec2(60.0, 42.0)) > 6.0
}

fn get_plain_cell(position: Vec2) -> Cell {
    if is_water(position) { Cell::Water } else { Cell::Land }
}

/// The same river, with its ends painted as ports.
fn get_cell_with_ports(position: Vec2) -> Cell {
    match get_plain_cell(position) {
        Cell::Water if position.x < 9.3 => Cell::Inflow,
        Cell::Water if position.x > 109.6 => Cell::Outflow,
        cell => cell,
    }
}

fn draw_image(encoding: Encoding, get_color: impl Fn(Vec2) -> [u8; 4]) -> Pixels {
    let scale = if matches!(encoding, Encoding::Aliased) { 1 } else { 2 };
    let large = RgbaImage::from_fn(SIZE.x * scale, SIZE.y * scale, |x, y| {
        get_color((uvec2(x, y).as_vec2() + 0.5) / scale as f32).into()
    });
    let mut image = image::imageops::thumbnail(&large, SIZE.x, SIZE.y);
    if let Encoding::Jpeg(quality) = encoding {
        let mut file = vec![];
        let encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, quality);
        DynamicImage::from(image).to_rgb8().write_with_encoder(encoder).unwrap();
        image = image::load_from_memory(&file).unwrap().into_rgba8();
    }
    Pixels::rgba8(SIZE.x, SIZE.y, &image).unwrap()
}

fn draw_river(encoding: Encoding, water: [u8; 4], land: [u8; 4]) -> Pixels {
    draw_image(encoding, |position| if is_water(position) { water } else { land })
}

fn get_left_to_right() -> OpenEdges {
    OpenEdges { from: vec![Edge::Left], to: vec![Edge::Right] }
}

fn to_mask_color([red, green, blue, _]: [u8; 4]) -> MaskColor {
    MaskColor::Opaque([red, green, blue])
}

/// Each cell must be what the drawing has within one and a half texels.
#[track_caller]
fn assert_matches_drawing(mask: &Mask, get_cell: fn(Vec2) -> Cell, description: &str) {
    for (position, &cell) in iter_centers(SIZE).zip(mask.cells()) {
        let mut nearby = iter_centers(uvec2(3, 3)).map(|offset| get_cell(position + 1.5 * (offset - 1.5)));
        assert!(nearby.any(|expected| expected == cell), "{description}: {cell:?} at {position}");
    }
}

#[test]
fn a_blue_or_white_river_is_water_on_any_land() {
    let palettes = [
        (BLUE, WHITE),
        (BLUE, BLACK),
        (TURQUOISE, GREEN),
        (TURQUOISE, TAN),
        (PALE_BLUE, WHITE),
        (PALE_BLUE, BLACK),
        (NAVY, WHITE),
        (WHITE, BLACK),
        (WHITE, BROWN),
        (WHITE, TAN),
        (WHITE, GREEN),
        (WHITE, GREY),
        (WHITE, NAVY),
        (WHITE, [165, 42, 42, 255]),
        (YELLOW, BLACK),
    ];
    for (water, land) in palettes {
        for encoding in ENCODINGS {
            let description = format!("{water:?} on {land:?}, {encoding:?}");
            let result = interpret_mask(&draw_river(encoding, water, land), &get_left_to_right(), None);
            assert_matches_drawing(&result.expect(&description).mask, get_plain_cell, &description);
        }
    }
    for water in [BLUE, WHITE] {
        let result = interpret_mask(&draw_river(Encoding::Aliased, water, CLEAR), &get_left_to_right(), None);
        assert_eq!(result.unwrap().mask, create_mask(SIZE, get_plain_cell));
    }
}

#[test]
fn outlines_rocks_and_shades_do_not_change_the_river() {
    let get_color = |position: Vec2| match () {
        () if is_water(position) && is_water(position + vec2(0.0, 9.0)) => TURQUOISE,
        () if is_water(position) => PALE_BLUE,
        () if position.distance(vec2(60.0, 42.0)) < 7.0 => GREY,
        () if is_water(position + vec2(0.0, 3.0)) => BLACK,
        () if position.y > 45.0 => BROWN,
        () => GREEN,
    };
    for encoding in [Encoding::Aliased, Encoding::Antialiased] {
        let result = interpret_mask(&draw_image(encoding, get_color), &get_left_to_right(), None);
        assert_matches_drawing(&result.unwrap().mask, get_plain_cell, &format!("{encoding:?}"));
    }
}

#[test]
fn painted_ports_are_found_and_their_fringes_are_no_dam() {
    for (water, land, inflow) in [
        (WHITE, BLACK, RED),
        (WHITE, BLACK, ORANGE),
        (WHITE, BROWN, RED),
        (WHITE, TAN, RED),
        (WHITE, GREEN, [237, 28, 36, 255]),
        (PALE_BLUE, BLACK, RED),
        (PALE_BLUE, GREEN, RED),
    ] {
        for encoding in ENCODINGS {
            let description = format!("{water:?} on {land:?} from {inflow:?}, {encoding:?}");
            let pixels = draw_image(encoding, |position| match get_cell_with_ports(position) {
                Cell::Land => land,
                Cell::Water => water,
                Cell::Inflow => inflow,
                Cell::Outflow => BLUE,
            });
            let edges = OpenEdges::default();
            let mut mask = interpret_mask(&pixels, &edges, None).expect(&description).mask;
            let (baked, _) =
                bake_with_open_edges(&mut mask, &edges, Options::default(), &|_| {}).expect(&description);
            for position in [vec2(14.0, 52.0), vec2(30.0, 57.0), vec2(104.0, 44.0)] {
                assert!(get_velocity(&baked, position).x > 20.0, "{description}: still at {position}");
            }
            assert_eq!(mask.cells()[0], Cell::Land, "{description}");
        }
    }
}

#[test]
fn reddish_specks_in_brown_land_are_not_inflows() {
    let pixels = draw_image(Encoding::Aliased, |position| match get_cell_with_ports(position) {
        Cell::Land if position.as_uvec2() % 7 == UVec2::ZERO && position.x > 20.0 => [210, 30, 10, 255],
        Cell::Land => BROWN,
        cell => cell.color(),
    });
    let mask = interpret_mask(&pixels, &OpenEdges::default(), None).unwrap().mask;
    assert_eq!(mask, create_mask(SIZE, get_cell_with_ports));
}

#[test]
fn a_dark_river_on_white_is_ambiguous_until_its_colour_is_named() {
    for color in [BLACK, GREEN] {
        let pixels = draw_image(Encoding::Aliased, |position| if is_water(position) { color } else { WHITE });
        let error = interpret_mask(&pixels, &get_left_to_right(), None).unwrap_err();
        assert!(
            matches!(error, MaskError::Ambiguous { first, .. } if first == to_mask_color(color)),
            "{error}"
        );
        let mask = interpret_mask(&pixels, &get_left_to_right(), Some(to_mask_color(color))).unwrap().mask;
        assert_eq!(mask, create_mask(SIZE, get_plain_cell));
    }
}

#[test]
fn a_red_spring_feeds_a_blue_river() {
    let pixels = draw_image(Encoding::Antialiased, |position| match get_plain_cell(position) {
        Cell::Water if position.distance(vec2(20.0, 55.0)) < 5.0 => RED,
        Cell::Water => BLUE,
        _ => WHITE,
    });
    let edges = OpenEdges { from: vec![], to: vec![Edge::Right] };
    let colors = interpret_mask(&pixels, &edges, None).unwrap().colors;
    let expected = [(WHITE, Cell::Land), (BLUE, Cell::Water), (RED, Cell::Inflow)];
    assert_eq!(colors, expected.map(|(color, cell)| (to_mask_color(color), cell)));
}

#[test]
fn masks_in_the_standard_colours_keep_their_meaning() {
    let from_left = OpenEdges { from: vec![Edge::Left], to: vec![] };
    type Drawing = fn(Vec2) -> [u8; 4];
    let drawings: [(&str, OpenEdges, Drawing); 7] = [
        ("ports without land", OpenEdges::default(), |p| {
            if p.x < 4.0 {
                RED
            } else if p.y > 86.0 {
                BLUE
            } else {
                WHITE
            }
        }),
        ("a drain beside an open edge", get_left_to_right(), |p| {
            if p.distance(vec2(60.0, 45.0)) < 8.0 { BLUE } else { WHITE }
        }),
        ("an outflow along a side", get_left_to_right(), |p| if p.y > 87.0 { BLUE } else { WHITE }),
        ("a sea that reaches the inflow's edge", from_left, |p| {
            if p.y > 70.0 {
                BLUE
            } else if is_water(p) {
                WHITE
            } else {
                BLACK
            }
        }),
        ("a spring in a round pool", OpenEdges::default(), |p| match p.distance(vec2(60.0, 45.0)) {
            ..6.0 => RED,
            ..40.0 => WHITE,
            _ => BLUE,
        }),
        ("grey shallows", get_left_to_right(), |p| {
            if !is_water(p) {
                BLACK
            } else if p.x < 50.0 {
                GREY
            } else {
                WHITE
            }
        }),
        ("ports of one texel", OpenEdges::default(), |p| match p.as_uvec2().to_array() {
            [5, 50] => RED,
            [110, 45] => BLUE,
            _ if is_water(p) => WHITE,
            _ => BLACK,
        }),
    ];
    for (description, edges, get_color) in drawings {
        for encoding in [Encoding::Aliased, Encoding::Antialiased, Encoding::Jpeg(90)] {
            let pixels = draw_image(encoding, get_color);
            let mask = interpret_mask(&pixels, &edges, None).expect(description).mask;
            assert!(mask == Mask::from_pixels(&pixels), "{description}, {encoding:?}");
        }
    }
    let exact = create_mask(SIZE, get_cell_with_ports);
    assert_eq!(Mask::from_pixels(&exact.to_pixels()), exact);
}

#[test]
fn an_ambiguous_mask_is_refused_until_the_water_is_named() {
    for (water, land) in [(WHITE, BLUE), (GREEN, BROWN), (TAN, YELLOW), (BLUE, PALE_BLUE), (BLACK, CLEAR)] {
        let pixels = draw_river(Encoding::Aliased, water, land);
        let result = interpret_mask(&pixels, &get_left_to_right(), None);
        assert!(matches!(result, Err(MaskError::Ambiguous { .. })), "{water:?} on {land:?}: {result:?}");
        let result = interpret_mask(&pixels, &get_left_to_right(), Some(to_mask_color(water)));
        assert_eq!(result.unwrap().mask, create_mask(SIZE, get_plain_cell));
    }
    let pixels = draw_river(Encoding::Aliased, BLUE, WHITE);
    let crosswise = OpenEdges { from: vec![Edge::Top], to: vec![Edge::Bottom] };
    let result = interpret_mask(&pixels, &crosswise, None);
    assert!(matches!(result, Err(MaskError::Ambiguous { .. })), "{result:?}");
    let error = interpret_mask(&pixels, &crosswise, "22b14c".parse().ok()).unwrap_err();
    assert!(error.to_string().contains("no part of the mask is #22b14c"), "{error}");
}

#[test]
fn textures_are_not_baked() {
    for name in ["water.jpg", "lava.jpg", "meadow.jpg", "energy.jpg"] {
        let pixels = read_image(&Source::Builtin(name.into())).unwrap();
        let edges = get_left_to_right();
        if let Ok(mut result) = interpret_mask(&pixels, &edges, None) {
            let baked = bake_with_open_edges(&mut result.mask, &edges, Options::default(), &|_| {});
            assert!(baked.is_err(), "{name} was read as {:?}", result.colors);
        }
    }
}

#[test]
fn rivers_that_stop_short_of_an_edge_are_extended_and_bends_are_not() {
    let rectangles = [
        // The main river; a tributary; a second river; and a loop that passes close to the left edge.
        [0, 30, 120, 40],
        [1, 10, 70, 18],
        [62, 10, 70, 30],
        [2, 80, 118, 86],
        [30, 40, 36, 56],
        [1, 50, 36, 56],
        [1, 50, 7, 70],
        [1, 64, 100, 70],
        [94, 40, 100, 70],
    ];
    let mut mask = create_mask(SIZE, |position| {
        let [x, y] = position.as_uvec2().to_array();
        let is_water = rectangles.iter().any(|r| (r[0]..r[2]).contains(&x) && (r[1]..r[3]).contains(&y));
        if is_water { Cell::Water } else { Cell::Land }
    });
    let (baked, gaps) =
        bake_with_open_edges(&mut mask, &get_left_to_right(), Options::default(), &|_| {}).unwrap();
    let gaps = Vec::from_iter(gaps.into_iter().map(|gap| (gap.edge, gap.positions, gap.width)));
    assert_eq!(gaps, [(Edge::Left, 10..18, 1), (Edge::Left, 80..86, 2), (Edge::Right, 80..86, 2)]);
    assert!(
        get_velocity(&baked, vec2(30.0, 14.0)).x > 15.0 && get_velocity(&baked, vec2(60.0, 83.0)).x > 15.0
    );
    assert_eq!(mask.cells()[get_index(SIZE, vec2(0.0, 60.0))], Cell::Land);
}

proptest! {
    #![proptest_config(create_config(100))]

    #[test]
    fn any_small_image_is_read_or_refused(
        width in 1..9u32,
        height in 1..9u32,
        palette in proptest::collection::vec(any::<[u8; 4]>(), 1..5),
        indices in proptest::collection::vec(any::<usize>(), 64),
    ) {
        let texels = indices[..(width * height) as usize].iter().map(|index| palette[index % palette.len()]);
        let pixels = Pixels::rgba8(width, height, Vec::from_iter(texels).as_flattened()).unwrap();
        if let Ok(result) = interpret_mask(&pixels, &get_left_to_right(), None) {
            prop_assert_eq!(result.mask.size(), uvec2(width, height));
            prop_assert!((1..=palette.len()).contains(&result.colors.len()));
        }
    }
}
