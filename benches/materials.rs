//! The full-frame GPU time of each kind of material, against its yardstick in the same run.
//!
//!     cargo bench --bench materials [-- WxH]

mod support;

use support::{Bench, median};

const ROUNDS: usize = 5;

fn main() {
    let bench = Bench::new();
    let size =
        std::env::args().find(|arg| arg.contains('x') && !arg.contains('/')).unwrap_or("1920x1080".into());
    // All read 1024² textures tiled twice, as the river does by default, so all use the same mips.
    let texture = "kind = 'texture'\nmain = 'builtin:water.jpg'\ntiling = [2, 2]\n";
    let water = "kind = 'water'\nmain = 'builtin:water.jpg'\nnoise = 'builtin:noise.png'\ntiling = [2, 2]\nforce = [0.01, 0.01]\n";
    let flow = "kind = 'flow'\nmain = 'builtin:water.jpg'\nflow = 'builtin:swirl.png'\nmain_tiling = [2, 2]\nstrength = 0.08\n";
    let river = "kind = 'river'\nflow = 'builtin:swirl.png'\n";
    let over_bed = "queue = 2501\n[materials.bed]\nkind = 'texture'\nmain = 'builtin:stone.jpg'\n\
                    [[objects]]\nmaterial = 'm'\n[[objects]]\nmaterial = 'bed'\nposition = [0, 0, -0.2]";
    let basic = "falls = 0\nwave_height = 0\ncaustics = 0\nwet_height = 0\nscene_reflection = 0\n";
    let cases = [
        ("texture", texture.into(), 0),
        ("water", water.into(), 0),
        ("flow", flow.into(), 0),
        ("flow, steady", format!("{flow}crossfade = 'steady'"), 2),
        ("river, basic", format!("{river}{basic}"), 2),
        ("flow over a bed", format!("{flow}{over_bed}"), 2),
        ("river over a bed, basic", format!("{river}{basic}{over_bed}"), 5),
        ("river over a bed, all", format!("{river}directional = true\n{over_bed}"), 6),
    ];
    let mut times = cases.each_ref().map(|_| vec![]);
    for _ in 0..ROUNDS {
        for ((_, keys, _), times) in cases.iter().zip(&mut times) {
            bench.write("scene.toml", format!("[materials.m]\n{keys}"));
            times.push(
                bench.report(&["scene.toml", "--size", &size, "--frames", "7"])["gpu_ms"].as_f64().unwrap(),
            );
        }
    }
    let times = times.map(median);
    for ((name, _, yardstick), time) in cases.iter().zip(times) {
        println!("{name:24} {time:7.2} ms  {:.2}x {}", time / times[*yardstick], cases[*yardstick].0);
    }
}
