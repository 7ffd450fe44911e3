//! `make_incompressible` against the Helmholtz decomposition of known fields.

use flowmat::bake::make_incompressible;
use glam::{Vec2, uvec2, vec2};

use super::fields::{
    ROCK_CENTER, ROCK_RADIUS, assert_flux_is_conserved, create_field, create_rock_river, get_velocity,
};

#[test]
fn removes_a_source_and_keeps_a_vortex() {
    let size = uvec2(129, 96);
    let extent = size.as_vec2();
    for wrap in [[false; 2], [true, false], [true; 2]] {
        // On a wrapping axis the source straddles the seam.
        let center = Vec2::from(wrap.map(|wraps| if wraps { 3.0 } else { 48.0 }));
        let get_source = |position: Vec2| {
            let offset = (position - center + extent / 2.0).rem_euclid(extent) - extent / 2.0;
            5.0 * offset * (-offset.length_squared() / 200.0).exp()
        };
        let get_solenoidal = |position| get_source(position).perp() + vec2(10.0, 0.0);
        let expected = create_field(size, get_solenoidal);
        let mut actual = create_field(size, |position| get_solenoidal(position) + get_source(position));
        make_incompressible(size, &mut actual.motion, wrap).unwrap();
        let error = actual.motion.iter().zip(expected.motion).map(|(a, b)| a.distance(b)).fold(0.0, f32::max);
        assert!(error < 0.005, "{wrap:?}: {error}");
    }
}

#[test]
fn steers_round_still_texels() {
    let mask = create_rock_river();
    let mut field = create_field(mask.size(), |position| {
        if position.distance(ROCK_CENTER) > ROCK_RADIUS { vec2(100.0, 0.0) } else { Vec2::ZERO }
    });
    make_incompressible(field.size, &mut field.motion, [true; 2]).unwrap();
    assert_flux_is_conserved(&mask, &field, 0.005);
    assert_eq!(get_velocity(&field, ROCK_CENTER), Vec2::ZERO);
}
