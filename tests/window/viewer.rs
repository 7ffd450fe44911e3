//! The window under Xvfb.

use crate::desktop::{Desktop, Display};
use crate::support::directory::TestDirectory;
use crate::support::process::wait_until;
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

/// The time that a title shows.
pub fn parse_time(title: &str) -> f64 {
    title.split(" s at").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn the_window_answers_keys_the_mouse_and_resizes() {
    let directory = TestDirectory::new();
    let layer = [Layer::flow(1)];
    directory.write_scene(true, &directory.write_material("m", &layer[0]));
    let desktop = Desktop::open(&directory, &["view", "scene.toml"]);
    for size in ["300 500", "1 1", "1300 200", "320 240"] {
        desktop.xdotool(&format!("windowsize --sync WINDOW {size}"));
    }
    desktop.xdotool("key h space");
    let paused = parse_time(&desktop.wait_for_title("paused"));
    desktop.xdotool("key h Right Right Right Left Up");
    let title = desktop.wait_for_title("2x paused");
    assert!((parse_time(&title) - paused - 0.2).abs() < 0.011 && title.ends_with(" ms"), "{title}");

    let flat = desktop.wait_for_screenshot("the last size", |image| image.width == 320);
    flat.assert_close_to(&reference::render(&layer, (320, 240), parse_time(&title), true), "the screenshot");
    for gesture in [
        "mousedown 1 mousemove_relative 20 9 sleep 0.1 mousemove_relative 20 9 sleep 0.1 mouseup 1",
        "click 4",
    ] {
        desktop.xdotool(&format!("mousemove --window WINDOW 160 100 sleep 0.1 {gesture}"));
        desktop.wait_for_screenshot(gesture, |image| image.difference(&flat).0 > 3.0);
        wait_until("the first view", || {
            desktop.xdotool("key r");
            (desktop.screenshot() == flat).then_some(())
        });
    }
    wait_until("sleep while paused", || desktop.is_idle().then_some(()));

    // Off the screen, it is fully obscured.
    desktop.xdotool("key space windowmove --sync WINDOW 3000 3000");
    wait_until("sleep while hidden", || desktop.is_idle().then_some(()));
    desktop.xdotool(
        "windowunmap --sync WINDOW windowmove WINDOW 0 0 windowmap --sync WINDOW windowfocus --sync WINDOW",
    );
    desktop.wait_for_screenshot("motion", |image| *image != flat);
    desktop.xdotool("windowunmap --sync WINDOW");
    wait_until("sleep while unmapped", || desktop.is_idle().then_some(()));
    desktop.xdotool("windowmap --sync WINDOW windowfocus --sync WINDOW");
    assert!(!desktop.is_idle());
    desktop.quit_with("ctrl+q");
}

#[test]
fn a_failed_screenshot_or_capture_leaves_the_window_open() {
    let directory = TestDirectory::new();
    directory.write("gone/file", "");
    let mut command = directory.command(&["view", "lesson"]);
    command.current_dir(directory.path("gone"));
    let desktop = Desktop::start(&directory, command);
    std::fs::remove_dir_all(directory.path("gone")).unwrap();
    desktop.xdotool("key space s F12");
    desktop.wait_for_log_count("error: cannot write flowmat-001.png", 0);
    desktop.wait_for_log_count("error: a capture needs", 0);
    desktop.quit_with("ctrl+q");
}

#[test]
fn the_demo_opens_at_a_scale_factor_and_exits_after_its_frames() {
    let directory = TestDirectory::new();
    let display = Display::new();
    let mut command = directory.command(&["--frames", "3"]);
    let output = command.env("DISPLAY", &display.name).env("WINIT_X11_SCALE_FACTOR", "0.5").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn saved_files_reload_and_a_broken_save_keeps_the_image() {
    let directory = TestDirectory::new();
    let scene = "[materials.m]\nkind = 'texture'\nmain = 'main.png'\n[[objects]]\nmesh = 'quad.obj'\n[camera]\nposition = [0, 0, 1]";
    let format_quad = |z| format!("v -9 -9 {z}\nv 9 -9 {z}\nv 0 9 {z}\nvt 0 0\nf 1/1 2/1 3/1");
    directory.write("scene.toml", scene);
    directory.write("quad.obj", format_quad(0));
    for (name, color) in
        [("main.png", [255, 0, 0, 255]), ("green.png", [0, 255, 0, 255]), ("blue.png", [0, 0, 255, 255])]
    {
        directory.save_image(name, &TestImage::solid(color));
    }
    let desktop = Desktop::open(&directory, &["view", "scene.toml", "--msaa", "1"]);
    desktop.xdotool("windowsize --sync WINDOW 200 200 key space");
    let time = parse_time(&desktop.wait_for_title("paused"));
    let wait_for_color = |color: [u8; 4]| {
        desktop.wait_for_screenshot(&format!("{color:?}"), |image| image.to_bytes()[..4] == color)
    };

    std::fs::rename(directory.path("green.png"), directory.path("main.png")).unwrap();
    wait_for_color([0, 255, 0, 255]);
    directory.write("main.png", &directory.read("blue.png")[..40]);
    wait_until("the error", || desktop.read_log().contains("main.png: the image is damaged").then_some(()));
    wait_for_color([0, 255, 0, 255]);
    directory.write("main.png", directory.read("blue.png"));
    wait_for_color([0, 0, 255, 255]);
    directory.write("quad.obj", format_quad(5));
    wait_for_color([0, 0, 0, 255]);
    directory.write("scene.toml", format!("color_space = 'gamma'\nbackground = [1, 1, 0]\n{scene}"));
    wait_for_color([255, 255, 0, 255]);
    assert_eq!(parse_time(&desktop.wait_for_title("paused")), time);
    desktop.quit_with("ctrl+q");
}

#[test]
fn keys_show_diagrams_and_step_through_the_axes() {
    let directory = TestDirectory::new();
    directory.save_image("map.png", &TestImage::waves(1, 0.4));
    let desktop = Desktop::open(&directory, &["view", "map.png", "--msaa", "1"]);
    desktop.xdotool("windowsize --sync WINDOW 300 300 key space Right");
    desktop.wait_for_title("paused");
    let mut seen = vec![desktop.wait_for_screenshot("the size", |image| image.width == 300)];
    for key in ["a", "v", "t", "t x", "x", "x"] {
        desktop.xdotool(&format!("key {key}"));
        seen.push(desktop.wait_for_screenshot(key, |image| !seen.contains(image)));
    }
    desktop.xdotool("key x");
    desktop.wait_for_screenshot("the first axes", |image| *image == seen[0]);
    assert!(desktop.read_log().contains("flow_axes = \"right-down\""));
    desktop.quit_with("ctrl+q");
}

#[test]
fn the_frame_log_has_a_row_for_each_frame_and_replaces_no_file() {
    let directory = TestDirectory::new();
    directory.write("scene.toml", "[materials.m]\nkind = 'texture'");
    let display = Display::new();
    let mut command =
        directory.command(&["view", "scene.toml", "--frames", "3", "--frame-log", "frames.csv"]);
    command.env("DISPLAY", &display.name);
    assert!(command.output().unwrap().status.success());
    let text = String::from_utf8(directory.read("frames.csv")).unwrap();
    let rows = Vec::from_iter(text.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(rows[0], "cpu_ms,gpu_ms,frame_ms,draw_count,is_editing");
    assert_eq!(rows.len(), 4, "{text}");
    for row in &rows[1..] {
        let cpu_ms: f64 = row.split(',').next().unwrap().parse().unwrap();
        assert!(cpu_ms > 0.0 && row.ends_with(",1,0"), "{row}");
    }
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    assert_eq!(directory.read("frames.csv"), text.as_bytes());
}
