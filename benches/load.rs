//! From file to first frame against decoding alone.
//!
//!     cargo bench --bench load

mod support;

use support::{Bench, median_ms};

fn main() {
    let bench = Bench::new();
    let first_frame = |scene: &str| {
        bench.write("scene.toml", format!("[materials.m]\nkind = 'texture'\n{scene}"));
        let runs = (0..3).map(|_| bench.report(&["scene.toml", "--size", "256x256", "--frames", "1"]));
        support::median(runs.map(|report| report["reload_ms"].as_f64().unwrap()).collect())
    };

    let photo = image::load_from_memory(include_bytes!("../assets/lava.jpg")).unwrap();
    for (side, alpha) in [(1296, false), (4096, false), (4096, true)] {
        let scaled = photo.resize_exact(side, side, image::imageops::Triangle);
        if alpha { scaled.into_rgba8().into() } else { scaled }.save(bench.path("big.png")).unwrap();
        let decoding = median_ms(3, || image::open(bench.path("big.png")).unwrap());
        let whole = first_frame("main = 'big.png'");
        println!(
            "{side}² PNG, alpha {alpha}: decoding {decoding:.0} ms, to first frame {whole:.0} ms, {:.2}x",
            whole / decoding
        );
    }
}
