//! Captures, replayed by RenderDoc's own Python module.

use std::process::Command;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::desktop::{Desktop, Display};
use crate::support::directory::{TestDirectory, format_quad_object};
use crate::support::reference::Layer;
use crate::support::terrain_files::VALLEY_SCENE;

/// Two RenderDocs at once can corrupt its shader cache, `~/.renderdoc/vkshaders.cache`, and from then
/// on its overlay crashes every window. A poisoned lock still holds, so it is not unwrapped.
static ONE_RENDERDOC: Mutex<()> = Mutex::new(());

fn capture_and_replay(args: &[&str]) -> Value {
    let directory = TestDirectory::new();
    let objects = format_quad_object("lava", "")
        + &format_quad_object("lava", "position = [0, 0, -1]")
        + &format_quad_object("glow", "");
    directory.write_scene(
        true,
        &(directory.write_material("lava", &Layer::flow(1))
            + &directory.write_material("glow", &Layer::water(2, 0.1))
            + &objects),
    );
    capture_scene(&directory, args, "draws")
}

/// Captures a command on scene.toml. `action_kind` is `draws` or `dispatches`.
fn capture_scene(directory: &TestDirectory, args: &[&str], action_kind: &str) -> Value {
    let _turn = ONE_RENDERDOC.lock();
    let display = Display::new();
    let run = |program, args: &[&str]| {
        let output = Command::new(program)
            .args(args)
            .current_dir(directory.path(""))
            .env("DISPLAY", &display.name)
            .output()
            .unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let flowmat = [
        "capture",
        "--wait-for-exit",
        "--working-dir",
        ".",
        env!("CARGO_BIN_EXE_flowmat"),
        "--device",
        "llvmpipe",
    ];
    run("renderdoccmd", &[&flowmat, args, &["scene.toml", "--capture", "frame.rdc"]].concat());
    // Debian builds the module for its own interpreter.
    serde_json::from_slice(&run(
        "/usr/bin/python3",
        &["-c", include_str!("replay.py"), "frame.rdc", action_kind],
    ))
    .unwrap()
}

#[test]
fn a_captured_frame_explains_itself() {
    let draw = |labels, instances, textures, push: [f32; 3]| json!({ "labels": labels, "instances": instances, "textures": textures, "push": push, "source": cfg!(debug_assertions) });
    let draws = [
        draw(
            "scene/flowmat/opaque/lava",
            2,
            ["lava-main.png", "lava-flow.png", "flowmat white"],
            [0.25, 0.0, 1.0],
        ),
        draw(
            "scene/flowmat/transparent/glow",
            1,
            ["glow-main.png", "glow-noise.png", "flowmat white"],
            [0.5, 0.125, 2.0],
        ),
    ];
    let frame = capture_and_replay(&["render", "--time", "25", "--size", "64x64", "-o", "out.png"]);
    assert_eq!(frame, json!({ "draws": draws, "unnamed": [] }));
}

#[test]
fn each_dispatch_and_resource_of_live_water_is_named() {
    let directory = TestDirectory::new();
    directory.write_valley();
    let rock = "[materials.rock]\nkind = 'texture'\n[[objects]]\nmesh = 'cube'\nscale = [4, 9, 4]\nobstacle = true\n";
    directory.write("scene.toml", format!("{VALLEY_SCENE}live = true\n{rock}"));
    let arguments = ["render", "--time", "0.05", "--size", "32x32", "-o", "out.png"];
    let frame = capture_scene(&directory, &arguments, "dispatches");
    let labels =
        Vec::from_iter(frame["dispatches"].as_array().unwrap().iter().map(|label| label.as_str().unwrap()));
    for name in ["schedule", "step", "live_edit", "forcing", "live_surface", "live_samples"] {
        let expected = format!("live water/simulation {name}");
        assert!(labels.iter().any(|label| label.starts_with(&expected)), "{expected} is not in {labels:?}");
    }
    assert!(!labels.contains(&"") && frame["unnamed"] == json!([]), "{frame}");
}

#[test]
fn the_window_is_captured_too() {
    let frame = capture_and_replay(&["view", "--frames", "2"]);
    let mut labels = frame["draws"].as_array().unwrap().iter().map(|draw| draw["labels"].as_str().unwrap());
    assert!(labels.any(|label| label.starts_with("scene/flowmat/opaque/lava")), "{frame}");
}

#[test]
fn a_capture_that_cannot_be_saved_leaves_the_window_open() {
    let _turn = ONE_RENDERDOC.lock();
    let directory = TestDirectory::new();
    directory.write("gone/file", "");
    let mut command = Command::new("renderdoccmd");
    command.args([
        "capture",
        "--wait-for-exit",
        "--working-dir",
        ".",
        env!("CARGO_BIN_EXE_flowmat"),
        "lesson",
    ]);
    command.current_dir(directory.path("gone")).env("XDG_DATA_HOME", directory.path("data"));
    let desktop = Desktop::start(&directory, command);
    desktop.xdotool("key space F12");
    desktop.wait_for_log_count("saved flowmat-001.rdc", 0);
    std::fs::remove_dir_all(directory.path("gone")).unwrap();
    desktop.xdotool("key F12");
    desktop.wait_for_log_count("error: cannot write flowmat-001.rdc", 0);
    desktop.xdotool("key Up");
    desktop.wait_for_title("2x paused");
    desktop.quit_with("ctrl+q");
}

#[test]
fn without_renderdoc_the_message_says_how_to_start_it() {
    let directory = TestDirectory::new();
    directory.assert_refusal(
        directory.command(&["render", "--capture", "a.rdc", "-o", "out.png"]),
        &["renderdoccmd capture"],
    );
}
