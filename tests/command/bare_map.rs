//! Rendering a flow map without a scene.

use glam::dvec2;

use crate::support::directory::TestDirectory;
use crate::support::flow_maps::{create_flow_map, vortex};

#[test]
fn a_bare_map_moves_only_where_it_flows_whatever_its_midpoint() {
    for midpoint in [0.5, 0.4] {
        let directory = TestDirectory::new();
        directory.save_image("map.png", &create_flow_map(|uv| midpoint + vortex(uv)));
        let [before, after] = [0.0, 0.3].map(|time| directory.render_file("map.png", time, (128, 128)));
        let change = |v: f64| {
            (0..32)
                .map(|n| dvec2(0.35 + f64::from(n) / 100.0, v))
                .map(|uv| before.sample(uv).distance(after.sample(uv)))
                .sum::<f64>()
        };
        assert!(change(0.03) < 0.15 && change(0.3) > 0.8, "{} and {}", change(0.03), change(0.3));
    }
}
