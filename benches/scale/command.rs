//! The jobs of the command line, each from start to exit.

use std::process::Stdio;
use std::time::Duration;

use image::{Rgb, RgbImage};

use crate::inputs::{MATERIALS, OBJECTS, SMALL, TEXELS, TRIANGLES, glb, grid, obj, position};
use crate::support::Bench;
use crate::table::{Figures, table, timed};

const SIZE: [&str; 4] = ["--size", "256x256", "--msaa", "1"];

pub fn run(bench: &Bench) {
    let flow = |n, map| format!("[materials.m{n}]\nkind = 'flow'\nflow = '{map}'\nspeed = {}\n", n + 1);
    let scattered = |objects, materials| {
        let object = |n| {
            let (material, at) = (n % materials, position(n));
            format!("[[objects]]\nmaterial = 'm{material}'\nposition = {at}\nscale = [{SMALL}, {SMALL}, 1]\n")
        };
        let tables = (0..materials).map(|n| flow(n, "builtin:swirl.png")).chain((0..objects).map(object));
        measure(bench, &String::from_iter(tables))
    };
    table("command objects", OBJECTS, |count| scattered(count, 8));
    table("command materials", MATERIALS, |count| scattered(count, count));
    table("command texels", TEXELS, |count| {
        let side = count.isqrt() as u32;
        let texel = |x, y| Rgb([(y * 255 / side) as u8, (x * 255 / side) as u8, 0]);
        RgbImage::from_fn(side, side, texel).save(bench.path("map.png")).unwrap();
        measure(bench, &flow(0, "map.png"))
    });
    let mesh = |name, bytes: Vec<u8>| {
        bench.write(name, bytes);
        measure(bench, &format!("[materials.m]\nkind = 'flow'\n[[objects]]\nmesh = '{name}'"))
    };
    table("command triangles, OBJ", TRIANGLES, |count| mesh("grid.obj", obj(&grid(count)).into()));
    table("command triangles, GLB", TRIANGLES, |count| mesh("grid.glb", glb(&grid(count))));
    table("command export, pixels of 8 frames", &[256 * 256, 2048 * 2048], |count| {
        export(bench, count.isqrt(), 8)
    });
    table("command export, frames of 128²", &[16, 1024], |count| export(bench, 128, count));
}

fn export(bench: &Bench, side: usize, frames: usize) -> Figures {
    let (seconds, sheet) = (frames / 8, format!("--flipbook 8x{} -o sheet.png", frames / 8));
    let formats = [
        ("PNG frames, ms", "--fps 8 -o frames/%04d.png"),
        ("flipbook, ms", &sheet),
        ("APNG, ms", "--fps 8 -o a.apng"),
        ("GIF, ms", "--fps 8 -o a.gif"),
        ("MP4, ms", "--fps 8 -o a.mp4"),
        ("WebM, ms", "--fps 8 -o a.webm"),
    ];
    let time = |(name, options)| {
        let line = format!("export builtin:swirl.png --size {side}x{side} --duration {seconds} {options}");
        (name, timed(|| bench.flowmat(&Vec::from_iter(line.split(' ')))).0)
    };
    formats.map(time).into()
}

fn measure(bench: &Bench, scene: &str) -> Figures {
    bench.write("scene.toml", scene);
    let render =
        timed(|| peak_megabytes(bench, &[&["render", "scene.toml", "-o", "out.png"], &SIZE[..]].concat()));
    let inspect = timed(|| peak_megabytes(bench, &["inspect", "scene.toml"]));
    let report = bench.report(&[&["scene.toml", "--frames", "1"], &SIZE[..]].concat());
    vec![
        ("render, ms", render.0),
        ("render, peak MB", render.1),
        ("reload, ms", report["reload_ms"].as_f64().unwrap()),
        ("inspect, ms", inspect.0),
        ("inspect, peak MB", inspect.1),
    ]
}

/// Runs the command. Only Linux tells the figure; elsewhere it is not a number.
fn peak_megabytes(bench: &Bench, args: &[&str]) -> f64 {
    let mut command = bench.command(&Bench::binary(), args);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (status, mut peak) = (format!("/proc/{}/status", child.id()), f64::NAN);
    loop {
        if let Some(exit) = child.try_wait().unwrap() {
            assert!(exit.success(), "{command:?} failed");
            return peak;
        }
        let text = std::fs::read_to_string(&status).unwrap_or_default();
        let kilobytes = text.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        peak = kilobytes.map_or(peak, |number| number.parse::<f64>().unwrap() * 1024e-6);
        std::thread::sleep(Duration::from_millis(1));
    }
}
