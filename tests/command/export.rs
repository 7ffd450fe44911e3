//! Every format of `flowmat export`, decoded, and the seams of its loops.

use std::process::Command;

use glam::{DVec3, DVec4};

use crate::support::directory::TestDirectory;
use crate::support::reference::{self, Layer, LayerKind, decode, encode};
use crate::support::test_image::TestImage;

/// Odd both ways.
const SIZE: (usize, usize) = (81, 65);
const FOUR_FRAMES: &str = "--size 81x65 --fps 2 --duration 2";

pub fn build_arguments<'a>(options: &'a str, output: &'a str) -> Vec<&'a str> {
    ["export", "scene.toml", output].into_iter().chain(options.split_whitespace()).collect()
}

/// Returns what the command said.
#[track_caller]
pub fn run_export(directory: &TestDirectory, options: &str, output: &str) -> String {
    String::from_utf8(directory.run(&build_arguments(options, &format!("--output={output}"))).stderr).unwrap()
}

pub fn create_directory() -> TestDirectory {
    create_layer_scene(&create_water_layer(), false)
}

fn create_water_layer() -> Layer {
    Layer::water(1, 0.3)
}

fn create_layer_scene(layer: &Layer, linear: bool) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_scene(linear, &directory.write_material("m", layer));
    directory
}

fn render_reference(time: f64) -> TestImage {
    reference::render(&[create_water_layer()], SIZE, time, false)
}

/// The frames `directory/0.png` and on.
fn load_sequence(directory: &TestDirectory, directory_path: &str) -> Vec<TestImage> {
    let paths = (0..).map(|number| directory.path(&format!("{directory_path}/{number}.png")));
    paths.take_while(|path| path.exists()).map(|path| TestImage::load(&path)).collect()
}

fn crop_cell(image: &TestImage, left: usize, top: usize) -> TestImage {
    let rows = image.texels.chunks(image.width).skip(top).take(SIZE.1);
    TestImage {
        width: SIZE.0,
        height: SIZE.1,
        texels: rows.flat_map(|row| &row[left..][..SIZE.0]).copied().collect(),
    }
}

/// Runs ffmpeg or ffprobe on a file.
fn run_tool(directory: &TestDirectory, program: &str, before: &str, name: &str, after: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).args(before.split_whitespace()).arg("-i").arg(directory.path(name));
    let output = command.args(after.split_whitespace()).output().expect("scripts/test installs ffmpeg");
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn decode_frames(directory: &TestDirectory, name: &str, (width, height): (usize, usize)) -> Vec<TestImage> {
    // ffmpeg's own VP9 decoder drops alpha.
    let decoder = if name.ends_with("webm") { "-c:v libvpx-vp9" } else { "" };
    let raw = "-vsync passthrough -sws_flags accurate_rnd+full_chroma_int -f rawvideo -pix_fmt rgba -";
    let bytes = run_tool(directory, "ffmpeg", decoder, name, raw);
    bytes.chunks(4 * width * height).map(|frame| TestImage::from_bytes(width, height, frame)).collect()
}

/// Each frame is within `codes` of its time's reference, on average.
#[track_caller]
fn assert_four_frames(frames: &[TestImage], codes: f64) {
    assert_eq!(frames.len(), 4);
    for (number, frame) in (0..).zip(frames) {
        let error = crop_cell(frame, 0, 0).difference(&render_reference(f64::from(number) / 2.0)).0;
        assert!(error < codes, "frame {number} is off by {error}");
    }
}

#[test]
fn a_sequence_matches_the_reference_and_says_only_the_device() {
    let directory = create_directory();
    let message = run_export(&directory, FOUR_FRAMES, "new/%d.png");
    assert!(message.lines().count() == 1 && !message.contains(['\r', '\x1b']), "{message}");
    assert_four_frames(&load_sequence(&directory, "new"), 1.0);
    run_export(&directory, &format!("{FOUR_FRAMES} --start -7.25 --range 3"), "late/%04d.png");
    TestImage::load(&directory.path("late/0003.png"))
        .assert_close_to(&render_reference(-5.75), "a later start");
}

#[test]
fn a_flipbook_runs_along_its_rows() {
    let directory = create_directory();
    run_export(&directory, "--size 81x65 --duration 2 --flipbook 2x2", "sheet.png");
    let sheet = TestImage::load(&directory.path("sheet.png"));
    assert_eq!((sheet.width, sheet.height), (162, 130));
    assert_four_frames(
        &[0, 1, 2, 3].map(|cell| crop_cell(&sheet, cell % 2 * SIZE.0, cell / 2 * SIZE.1)),
        1.0,
    );
}

#[test]
fn an_apng_matches_the_reference_and_repeats_forever() {
    let directory = create_directory();
    run_export(&directory, FOUR_FRAMES, "out.apng");
    assert_four_frames(&decode_frames(&directory, "out.apng", SIZE), 1.0);
    let mut reader = png::Decoder::new(std::io::Cursor::new(directory.read("out.apng"))).read_info().unwrap();
    let animation = reader.info().animation_control.unwrap();
    assert_eq!((animation.num_frames, animation.num_plays), (4, 0));
    for _ in 0..4 {
        reader.next_frame(&mut vec![0; 3 * SIZE.0 * SIZE.1]).unwrap();
        let control = reader.info().frame_control.unwrap();
        assert_eq!(control.delay_den, 2 * control.delay_num);
    }
}

#[test]
fn a_gif_has_one_palette_and_its_still_pixels_never_change() {
    let directory = create_directory();
    run_export(&directory, FOUR_FRAMES, "out.gif");
    assert_four_frames(&decode_frames(&directory, "out.gif", SIZE), 6.0);

    let map = TestImage::from_fn(16, 16, |uv| DVec4::splat(if uv.y > 0.5 { 128.0 / 255.0 } else { 0.8 }));
    let kind = LayerKind::Flow { map, speed: 0.4, reach: glam::DVec2::ONE, main_tiling: glam::DVec2::ONE };
    let directory = create_layer_scene(&Layer { kind, ..Layer::flow(1) }, false);
    run_export(&directory, "--size 81x65 --fps 30 --duration 0.5", "out.gif");
    let decoder = gif::Decoder::new(std::io::Cursor::new(directory.read("out.gif"))).unwrap();
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    let frames = Vec::from_iter(decoder.into_iter().map(Result::unwrap));
    assert_eq!(frames.iter().map(|frame| frame.delay).sum::<u16>(), 50);
    let still = 5 * SIZE.0..27 * SIZE.0;
    for pair in frames.windows(2) {
        assert!(pair[1].palette.is_none() && pair[0].buffer != pair[1].buffer);
        assert!(pair[0].buffer[still.clone()] == pair[1].buffer[still.clone()]);
    }
}

#[test]
fn video_has_its_colours_and_their_tags_whatever_its_name() {
    let directory = create_directory();
    for (name, size) in [("-y a:b %d.mp4", (82, 66)), ("pipe:1 'a'.webm", SIZE)] {
        let message = run_export(&directory, FOUR_FRAMES, name);
        assert_eq!(message.contains("82x66"), size != SIZE, "{message}");
        // ffmpeg would read this name as a pattern.
        std::fs::rename(directory.path(name), directory.path(&name.replace('%', ""))).unwrap();
        let name = name.replace('%', "");
        assert_four_frames(&decode_frames(&directory, &name, size), 4.0);
        let tags = String::from_utf8(run_tool(&directory, "ffprobe", "-show_streams", &name, "")).unwrap();
        for tag in "color_range=tv color_space=bt709 color_primaries=bt709 color_transfer=iec61966-2-1 pix_fmt=yuv420p r_frame_rate=2/1".split(' ') {
            assert!(tags.contains(tag), "{tag} is not in {tags}");
        }
    }
    // The wrong matrix or range would move so strong a colour by over ten codes.
    let green = TestImage::solid([30, 220, 40, 255]);
    let directory = create_layer_scene(&Layer::texture(green.clone()), true);
    for name in ["out.mp4", "out.webm"] {
        run_export(&directory, "--size 33x17 --fps 1 --duration 1", name);
        let size = if name == "out.mp4" { (34, 18) } else { (33, 17) };
        let error =
            decode_frames(&directory, name, size)[0]
                .difference(&TestImage::from_fn(size.0, size.1, |_| green.texels[0]));
        assert!(error.0 < 1.5, "{name}: {error:?}");
    }
}

#[test]
fn transparent_light_is_exact_over_black() {
    let (directory, layer) = (create_directory(), create_water_layer());
    let shade = layer.shader(0.0, false);
    let light = TestImage::from_fn(SIZE.0, SIZE.1, |uv| shade(uv) * shade(uv).w);
    let first = |alpha: &str, name: &str| {
        run_export(&directory, &format!("{FOUR_FRAMES} --range 0 --transparent{alpha}"), name);
        decode_frames(&directory, &name.replace("%d", "0"), SIZE).remove(0)
    };
    let premultiplied = first("=premultiplied", "%d.png");
    premultiplied.assert_close_to(&light, "premultiplied");
    assert!(premultiplied.texels.iter().all(|texel| texel.w == 0.0));
    for (name, codes) in [("%d.png", 1.0), ("out.apng", 1.0), ("out.webm", 4.0)] {
        let error = first("", name).map(|texel| texel * texel.w).difference(&light).0;
        assert!(error < codes, "{name} is off by {error}");
    }
    for (texel, light) in first("", "out.gif").texels.iter().zip(&premultiplied.texels) {
        assert_eq!(texel.w, light.max_element().round());
    }
}

#[test]
fn supersampling_averages_light() {
    let directory = create_layer_scene(&Layer::texture(TestImage::white_noise(1, 48)), true);
    let large = directory.render_file("scene.toml", 0.0, (48, 48));
    run_export(&directory, "--size 16x16 --supersample 3 --range 0", "small/%d.png");
    let average = |pixel: usize| {
        let texel = |i: usize| large.texels[(pixel / 16 * 3 + i / 3) * 48 + pixel % 16 * 3 + i % 3];
        encode((0..9).map(|i| decode(texel(i).truncate())).sum::<DVec3>() / 9.0).extend(1.0)
    };
    let expected = TestImage { width: 16, height: 16, texels: (0..256).map(average).collect() };
    load_sequence(&directory, "small")[0].assert_close_to(&expected, "the average");
}

#[test]
fn the_parts_of_a_split_job_are_the_very_same_frames() {
    let directory = create_directory();
    let job = format!("{FOUR_FRAMES} --loop --start 1.3");
    run_export(&directory, &job, "whole/%d.png");
    for range in ["2-3", "0-1"] {
        assert!(
            !run_export(&directory, &format!("{job} --range {range}"), "parts/%d.png").contains("earlier")
        );
    }
    assert!(
        (0..4)
            .all(|k| directory.read(&format!("whole/{k}.png")) == directory.read(&format!("parts/{k}.png")))
    );
    run_export(&directory, &job, "whole.gif");
    run_export(&directory, &format!("{job} --range 2-3"), "part.gif");
    assert!(decode_frames(&directory, "whole.gif", SIZE)[2..] == decode_frames(&directory, "part.gif", SIZE));
}

/// A scene of one material with these keys, which `;` parts.
fn create_material_scene(kind: &str, keys: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.save_image("main.png", &TestImage::waves(1, 0.45));
    directory.save_image("map.png", &TestImage::waves(2, 0.45));
    let (slot, keys) = (if kind == "water" { "noise" } else { "flow" }, keys.replace(';', "\n"));
    directory.write_scene(
        false,
        &format!("[materials.m]\nkind = '{kind}'\nmain = 'main.png'\n{slot} = 'map.png'\n{keys}"),
    );
    directory
}

/// Checks that the loop moves and closes. Returns its seconds, and what the command said.
#[track_caller]
fn measure_seam(directory: &TestDirectory, options: &str, directory_path: &str) -> (f64, String) {
    let options = format!("--size 32x32 --fps 4 --loop {options}");
    let message = run_export(directory, &options, &format!("{directory_path}/%d.png"));
    let frames = load_sequence(directory, directory_path);
    let seconds = frames.len() as f64 / 4.0;
    run_export(directory, &format!("{options} --start {seconds} --range 0"), "next/%d.png");
    let gap = load_sequence(directory, "next")[0].difference(&frames[0]).0;
    assert!(gap < 0.02, "the seam of {options} is {gap} codes");
    assert!(frames.iter().any(|frame| frame.difference(&frames[0]).0 > 0.5), "{options} is still");
    (seconds, message)
}

#[test]
fn a_mirrored_scroll_loops_after_two_tiles() {
    let directory = create_material_scene("flow", "");
    directory.write_scene(
        true,
        "[materials.m]\nkind = 'texture'\nmain = { path = 'main.png', wrap = 'mirror' }\nscroll = [1, 0]",
    );
    assert_eq!(measure_seam(&directory, "", "shortest").0, 2.0);
    let message = measure_seam(&directory, "--duration 5", "adjusted").1;
    assert!(message.contains("scroll of `m` goes from [1, 0] to [1.2, 0]"), "{message}");
}

#[test]
fn loops_are_the_shortest_and_close_at_any_duration() {
    for (kind, keys, shortest) in [
        ("flow", "speed = -0.25", 2.0),
        ("flow", "speed = 0.25; scroll = [0.5, -0.25]; directional = true", 4.0),
        ("flow", "speed = 0; scroll = [1, 0]", 1.0),
        ("flow", "speed = 0.25; crossfade = 'none'", 4.0),
        ("flow", "speed = 1; jump = [0.25, 0.5]", 4.0),
        ("flow", "speed = 0.25; phase_noise = 0.7; phase = 0.2", 2.0),
        ("water", "noise_speed = 1; noise_drift = 0.2; phase = 0.3", 5.0),
        ("river", "speed = 0.5", 1.0),
    ] {
        let directory = create_material_scene(kind, keys);
        let (seconds, message) = measure_seam(&directory, "", "alone");
        assert!(seconds == shortest && !message.contains("note"), "{keys}: {seconds} s, {message}");
        let (seconds, message) = measure_seam(&directory, "--duration 2.8", "fitted");
        assert!(seconds == 2.75 && message.contains("to close the loop"), "{keys}: {seconds} s, {message}");
    }
}

#[test]
fn changed_speeds_are_reported_and_slow_materials_keep_moving() {
    for (kind, keys, report) in [
        ("flow", "speed = 0.7", "speed of `m` goes from 0.7 to 0.75"),
        ("flow", "speed = -0.001", "speed of `m` goes from -0.001 to -0.25"),
        ("water", "noise_speed = 0.001", "noise_speed of `m` goes from 0.001 to 0.5"),
        ("water", "noise_speed = 1", "noise_drift of `m` goes from 0.05 to 0\n"),
    ] {
        let message = measure_seam(&create_material_scene(kind, keys), "--duration 2", "out").1;
        assert!(message.contains(report), "{message}");
    }
}

#[test]
fn a_loop_that_is_too_long_suggests_a_duration() {
    let directory = create_material_scene("water", "noise_speed = 0.125");
    directory.assert_refusal(
        directory.command(&build_arguments("--loop", "-oout.gif")),
        &["120 s", "--duration 8,"],
    );
}
