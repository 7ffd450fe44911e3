//! Optical flow between two rendered frames.

use glam::{DVec2, dvec2};

use super::test_image::TestImage;

/// The shift in uv that best takes the patch around `centre` from one image to the next.
pub fn estimate_motion(before: &TestImage, after: &TestImage, centre: DVec2) -> DVec2 {
    let grid = |reach: i32, step: f64| {
        (-reach..=reach).flat_map(move |x| (-reach..=reach).map(move |y| dvec2(x.into(), y.into()) * step))
    };
    let misfit = |shift: &DVec2| {
        let difference =
            |at| before.sample(centre + at - shift / 2.0) - after.sample(centre + at + shift / 2.0);
        grid(5, 0.008).map(|at| difference(at).length_squared()).sum::<f64>()
    };
    let best_near = |start: DVec2, step| {
        grid(10, step)
            .map(|at| (misfit(&(start + at)), start + at))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap()
            .1
    };
    best_near(best_near(DVec2::ZERO, 0.004), 0.0004)
}
