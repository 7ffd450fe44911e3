//! Flow maps whose properties are known by construction.

use glam::DVec2;

use super::test_image::TestImage;

pub fn create_flow_map(value: impl Fn(DVec2) -> DVec2) -> TestImage {
    TestImage::from_fn(256, 256, |uv| value(uv).extend(0.0).extend(1.0))
}

/// A vortex with a radius of 0.4, in still water.
pub fn vortex(uv: DVec2) -> DVec2 {
    (uv - 0.5).perp() * (0.4 - uv.distance(DVec2::splat(0.5))).max(0.0) * 8.0
}
