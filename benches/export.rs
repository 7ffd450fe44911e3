//! Sixty 1080p PNG frames, rendering included, against ffmpeg merely encoding the same frames;
//! then the frames a second and the size of each format.
//!
//!     cargo bench --bench export [-- SCENE]

mod support;

use std::io::Write;

use support::{Bench, median, median_ms};

const FRAME_COUNT: u32 = 60;
const ROUND_COUNT: usize = 5;
const DEFAULT_SCENE: &str =
    "[materials.m]\nkind = 'flow'\nmain = 'builtin:water.jpg'\nflow = 'builtin:swirl.png'\n";
const FFMPEG_OPTIONS: &str = "-f rawvideo -pix_fmt rgb24 -video_size 1920x1080 -i frames.rgb out/%04d.png";

/// Times `write_output`, which fills the empty directory `out`. Returns milliseconds and megabytes.
fn measure_output(bench: &Bench, write_output: impl FnMut() -> String) -> [f64; 2] {
    // Replacing a file would add a flush to the disk, which only flowmat does.
    std::fs::remove_dir_all(bench.path("out")).unwrap();
    std::fs::create_dir(bench.path("out")).unwrap();
    let milliseconds = median_ms(1, write_output);
    let files = bench.path("out").read_dir().unwrap();
    [milliseconds, files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() as f64 / 1e6]
}

fn main() {
    let bench = Bench::new();
    bench.write("scene.toml", DEFAULT_SCENE);
    std::fs::create_dir(bench.path("out")).unwrap();
    let scene = match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(path) => std::path::absolute(path).unwrap().display().to_string(),
        None => "scene.toml".into(),
    };
    let measure_export = |name: &str| {
        let output = format!("out/{name}");
        let arguments =
            ["export", &scene, "--size", "1920x1080", "--fps", "30", "--duration", "2", "-o", &output];
        measure_output(&bench, || bench.flowmat(&arguments))
    };
    let has_ffmpeg = std::process::Command::new("ffmpeg").output().is_ok();
    let video_names: &[&str] = if has_ffmpeg { &["a.mp4", "a.webm"] } else { &[] };
    for name in video_names.iter().chain(&["a.apng", "a.gif", "%04d.png"]) {
        let [milliseconds, megabytes] = measure_export(name);
        println!(
            "{name:9} {:.1} frames a second, {megabytes:.1} MB",
            1e3 * f64::from(FRAME_COUNT) / milliseconds
        );
    }
    if !has_ffmpeg {
        return;
    }

    let mut raw_file = std::fs::File::create(bench.path("frames.rgb")).unwrap();
    for frame_index in 0..FRAME_COUNT {
        let frame = image::open(bench.path(&format!("out/{frame_index:04}.png"))).unwrap();
        raw_file.write_all(&frame.into_rgb8()).unwrap();
    }
    let mut gains = Vec::new();
    let mut size_ratio = 0.0;
    // In turn, so that a change in the machine's load affects both.
    for _ in 0..ROUND_COUNT {
        let [milliseconds, megabytes] = measure_export("%04d.png");
        let [ffmpeg_milliseconds, ffmpeg_megabytes] =
            measure_output(&bench, || bench.run("ffmpeg", &Vec::from_iter(FFMPEG_OPTIONS.split(' '))));
        gains.push(ffmpeg_milliseconds / milliseconds);
        size_ratio = megabytes / ffmpeg_megabytes;
    }
    let gain = median(gains.clone());
    println!(
        "PNG frames: {gain:.2} times as fast as ffmpeg, from {gains:.2?}, at {size_ratio:.2} of its size"
    );
}
