//! The whole of `flowmat bake` against pyamg's solve alone, how it grows with the mask, and a mesh
//! against a mask of the same size.
//! It needs `python3` with the packages pyamg and pillow.
//!
//!     cargo bench --bench bake

mod support;

use std::ops::ControlFlow;

use flowmat::bake::{Edge, Mask, MeshOptions, Options, bake, bake_mesh};
use flowmat::glam::{UVec2, Vec2, Vec3, vec2, vec3};
use flowmat::mesh::{Mesh, Vertex};
use flowmat::scene::{Source, read_image};
use support::{Bench, median_ms};

const PYAMG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/pyamg_solve.py");

/// A winding river with twenty rocks.
fn river(side: u32) -> image::GrayImage {
    let mut random = fastrand::Rng::with_seed(1);
    let rocks: [(Vec2, f32); 20] =
        std::array::from_fn(|_| (vec2(random.f32(), random.f32()) * 0.7 + 0.15, 0.01 + 0.025 * random.f32()));
    image::GrayImage::from_fn(side, side, |x, y| {
        let at = vec2(x as f32, y as f32) / side as f32;
        let water = (at.y - 0.5 - 0.15 * (7.0 * at.x).sin()).abs() < 0.22 + 0.06 * (4.0 * at.x).sin()
            && rocks.iter().all(|&(centre, radius)| at.distance(centre) > radius);
        [255 * u8::from(water)].into()
    })
}

/// The same river as 100,000 uneven triangles that fill the uv square, with a fall in the middle.
fn create_river_mesh() -> Mesh {
    const COLUMN_COUNT: u32 = 400;
    const ROW_COUNT: u32 = 125;
    let mut random = fastrand::Rng::with_seed(1);
    let mut vertices = vec![];
    let mut triangles = vec![];
    for row in 0..=ROW_COUNT {
        for column in 0..=COLUMN_COUNT {
            let is_inside = row % ROW_COUNT > 0 && column % COLUMN_COUNT > 0;
            let jitter = (vec2(random.f32(), random.f32()) - 0.5) * 0.5 * f32::from(is_inside);
            let uv = (vec2(column as f32, row as f32) + jitter) / vec2(COLUMN_COUNT as f32, ROW_COUNT as f32);
            let z = 0.15 * (7.0 * uv.x).sin() + (1.0 - 2.0 * uv.y) * (0.22 + 0.06 * (4.0 * uv.x).sin());
            let y = -0.02 * uv.x - 0.03 * (40.0 * (uv.x - 0.5)).tanh();
            vertices.push(Vertex { position: 50.0 * vec3(uv.x, y, z), normal: Vec3::Y, uv });
            if row > 0 && column > 0 {
                let last = vertices.len() as u32 - 1;
                let below = last - COLUMN_COUNT - 1;
                triangles.extend([[below - 1, below, last], [below - 1, last, last - 1]]);
            }
        }
    }
    Mesh::new(vertices, triangles).unwrap()
}

/// Prints the times for a 2048² map, and their ratios to those of a mask.
fn measure_mesh(bench: &Bench, mask_library_ms: f64, mask_command_ms: f64) {
    let mesh = create_river_mesh();
    bench.write("river.glb", flowmat::terrain::encode_glb(&mesh, "river"));
    let options = MeshOptions { size: Some(UVec2::splat(2048)), ..MeshOptions::default() };
    let library = median_ms(5, || {
        bake_mesh(&mesh, &options, &|_| ControlFlow::Continue(())).unwrap().create_map().unwrap()
    });
    let command =
        median_ms(5, || bench.flowmat(&["bake", "river.glb", "--size", "2048x2048", "-o", "flow.png"]));
    println!(
        "  {} triangles: library {library:.0} ms ({:.2}x the mask), command {command:.0} ms ({:.2}x)",
        mesh.triangles().len(),
        library / mask_library_ms,
        command / mask_command_ms
    );
}

fn main() {
    let bench = Bench::new();
    for (side, runs) in [(512, 9), (2048, 5), (8192, 1)] {
        river(side).save(bench.path("mask.png")).unwrap();
        let mut mask = Mask::from_pixels(&read_image(&Source::new(bench.path("mask.png"))).unwrap());
        mask.open_edges(Edge::Left, Edge::Right);
        let library = median_ms(runs, || bake(&mask, Options::default(), &|_| {}).unwrap());
        let command = median_ms(runs, || {
            bench.flowmat(&["bake", "mask.png", "-o", "flow.png", "--from", "left", "--to", "right"])
        });
        let per_texel = command * 1e6 / f64::from(side * side);
        println!("{side}²: library {library:.0} ms, command {command:.0} ms, {per_texel:.0} ns a texel");
        if side == 2048 {
            measure_mesh(&bench, library, command);
        }
        if side <= 2048 {
            let report = bench.run("python3", &[PYAMG, "mask.png"]);
            let times = Vec::from_iter(report.split_whitespace().map(|ms| ms.parse::<f64>().unwrap()));
            println!(
                "  pyamg {:.0} ms ({:.0} ms of CPU), {:.1}x the command",
                times[0],
                times[1],
                times[0] / command
            );
        }
    }
}
