//! The time to move one point of a 1 km river: its network, its carving and its ribbon.
//!
//!     cargo bench --bench splines

mod support;

use flowmat::glam::{UVec2, Vec2, Vec3};
use flowmat::terrain::{Grid, Heightfield, RiverCarver, RiverNetwork, RiverSpline, SplinePoint};
use support::median_ms;

const RUN_COUNT: usize = 21;
const POINT_COUNT: usize = 41;

/// Hills on a slope, 1024 m a side.
fn create_terrain(side: u32) -> Heightfield {
    let grid = Grid::new(UVec2::splat(side), Vec2::splat(1024.0 / side as f32)).unwrap();
    let get_height = |index| {
        let position = grid.cell_to_world(grid.index_to_cell(index));
        3.0 * (position.x / 31.0).sin() * (position.y / 23.0).cos() - 0.02 * position.x
    };
    Heightfield::from_grid(grid, (0..grid.cell_count()).map(get_height).collect()).unwrap()
}

fn create_river(width: f32) -> RiverSpline {
    let create_point = |index: usize| {
        let x = 21.0 * index as f32 - 420.0;
        SplinePoint { position: Vec3::new(x, -0.02 * x, 40.0 * (x / 40.0).sin()), width, depth: 1.5 }
    };
    RiverSpline { points: (0..POINT_COUNT).map(create_point).collect(), ..RiverSpline::default() }
}

fn main() {
    for (side, width) in [(1024, 6.0), (2048, 6.0), (4096, 6.0), (2048, 3.0), (2048, 20.0)] {
        let mut river = create_river(width);
        let mut carver = RiverCarver::new(create_terrain(side), f32::NEG_INFINITY);
        let network = RiverNetwork::new([&river]).unwrap();
        carver.update(&network);
        let sections = network.centerlines()[0].sections.array_windows();
        let length: f32 = sections.map(|[start, end]| start.position.distance(end.position)).sum();
        let ribbon_ms = median_ms(RUN_COUNT, || network.create_ribbon().unwrap());

        let mut move_point = |index: usize, offset: Vec3| {
            river.points[index].position += offset;
            let network = RiverNetwork::new([&river]).unwrap();
            (carver.update(&network).unwrap(), network.create_ribbon().unwrap())
        };
        let sideways_ms = median_ms(RUN_COUNT, || move_point(POINT_COUNT / 2, 0.5 * Vec3::Z));
        // Below the mouth, the first point sets the height of the whole river.
        move_point(0, -17.0 * Vec3::Y);
        let whole_ms = median_ms(RUN_COUNT, || move_point(0, -0.01 * Vec3::Y));
        println!(
            "{length:.0} m by {width} m on {side}²: ribbon alone {ribbon_ms:.1} ms; with carving, one point \
             {sideways_ms:.1} ms, a point that lowers the whole river {whole_ms:.1} ms"
        );
    }
}
