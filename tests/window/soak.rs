//! A long, seeded run of the window. FLOWMAT_WINDOW_SOAK_ROUNDS sets its length.

use proptest::array::{uniform2, uniform3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::desktop::Desktop;
use crate::painting_fixture::{SCENE, create_pond, open_with_command};
use crate::support::directory::TestDirectory;
use crate::support::property::create_config;
use crate::support::test_image::TestImage;

const ACTIONS_PER_ROUND: usize = 40;
/// What pipelines, glyphs and staging buffers that are first needed late may add.
const MAX_HEAP_GROWTH: u64 = 4 << 20;

#[derive(Debug, Clone)]
enum Action {
    Resize([u32; 2]),
    WriteScene(String),
    WriteImage {
        seed: u64,
        side: usize,
    },
    /// Leaves the start of a file until the window reports the error, and then restores it.
    BreakFile {
        name: &'static str,
        length: usize,
    },
    Paint {
        brush_key: u8,
        path: [[u32; 2]; 3],
    },
    PressKey(&'static str),
}

/// Scenes that differ in their pipelines, their attachments and their objects.
fn generate_scene() -> impl Strategy<Value = String> {
    const PLANE: &str = "[[objects]]\nmesh = 'plane'\n[camera]\nposition = [0, 1.1, 0.6]";
    (select(&["linear", "gamma"]), select(&["", "crossfade = 'steady'"]), select(&["", PLANE])).prop_map(
        |(space, crossfade, objects)| format!("color_space = '{space}'\n{SCENE}{crossfade}\n{objects}"),
    )
}

fn generate_action() -> impl Strategy<Value = Action> {
    const KEYS: &[&str] = &["ctrl+z", "ctrl+y", "ctrl+s", "a", "v", "t", "h", "i", "x", "r", "Escape"];
    prop_oneof![
        2 => uniform2(prop_oneof![1 => Just(1), 7 => 1..400u32]).prop_map(Action::Resize),
        1 => generate_scene().prop_map(Action::WriteScene),
        1 => (any::<u64>(), 8..100usize).prop_map(|(seed, side)| Action::WriteImage { seed, side }),
        1 => (select(&["scene.toml", "main.png"]), 0..40usize)
            .prop_map(|(name, length)| Action::BreakFile { name, length }),
        4 => (1..=9u8, uniform3(uniform2(0..200u32)))
            .prop_map(|(brush_key, path)| Action::Paint { brush_key, path }),
        3 => select(KEYS).prop_map(Action::PressKey),
    ]
}

fn perform_action(directory: &TestDirectory, desktop: &Desktop, action: &Action) {
    match *action {
        Action::Resize([width, height]) => {
            drop(desktop.xdotool(&format!("windowsize WINDOW {width} {height}")))
        }
        Action::WriteScene(ref text) => directory.write("scene.toml", text),
        Action::WriteImage { seed, side } => {
            directory.save_image("main.png", &TestImage::white_noise(seed, side))
        }
        Action::BreakFile { name, length } => {
            // A pending save of the window's own must not repair the file.
            desktop.screenshot();
            let contents = directory.read(name);
            let error_count = desktop.read_log().matches("error:").count();
            directory.write(name, [&contents[..length], b"\n[["].concat());
            desktop.wait_for_log_count("error:", error_count);
            directory.write(name, contents);
        }
        Action::Paint { brush_key, path } => {
            let [from, over, to] = path.map(|[x, y]| format!("mousemove --window WINDOW {x} {y}"));
            desktop.xdotool(&format!("key {brush_key} {from} mousedown 1 {over} {to} mouseup 1"));
        }
        Action::PressKey(key) => drop(desktop.xdotool(&format!("key {key}"))),
    }
    // At least one frame sees each action.
    directory.read_process_statistics();
}

/// Reads the statistics in the same state each time. The reload also ends the history.
fn measure_idle_state(directory: &TestDirectory, desktop: &Desktop, round: usize) -> [u64; 2] {
    let color = [round as u8, 255, 7, 255];
    directory.save_image("plain.png", &TestImage::solid(color));
    desktop.xdotool("windowsize WINDOW 200 200 key ctrl+s r");
    desktop.screenshot();
    directory.write("scene.toml", "[materials.plain]\nkind = 'texture'\nmain = 'plain.png'");
    desktop
        .wait_for_screenshot("the plain scene", |image| image.width == 200 && image.to_bytes()[..4] == color);
    let statistics = directory.read_process_statistics();
    directory.write("scene.toml", SCENE);
    desktop.wait_for_screenshot("the pond", |image| image.to_bytes()[..4] != color);
    statistics
}

#[test]
fn resizes_reloads_broken_saves_and_strokes_leave_no_message_and_flat_memory() {
    let round_count = std::env::var("FLOWMAT_WINDOW_SOAK_ROUNDS").map_or(4, |text| text.parse().unwrap());
    let generate_rounds = vec(vec(generate_action(), ACTIONS_PER_ROUND), round_count..=round_count);
    proptest!(create_config(1), |(rounds in generate_rounds.no_shrink())| {
        run_rounds(&rounds);
    });
}

fn run_rounds(rounds: &[Vec<Action>]) {
    let directory = create_pond(SCENE);
    let desktop = open_with_command(&directory, directory.command_with_mock_loader(&["view", "scene.toml"]));
    desktop.xdotool("key space");
    let heaps = Vec::from_iter((1..).zip(rounds).map(|(round, actions)| {
        for action in actions {
            perform_action(&directory, &desktop, action);
        }
        let [frames, heap] = measure_idle_state(&directory, &desktop, round);
        let status = std::fs::read_to_string(format!("/proc/{}/status", desktop.app.0.id())).unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap().trim();
        println!(
            "{} actions, {frames} frames, heap {} kB, resident {resident}",
            round * ACTIONS_PER_ROUND,
            heap >> 10
        );
        heap
    }));
    // The minimum, because a sample may include another thread's temporary allocations.
    let (early, late) = heaps.split_at(heaps.len() / 2);
    assert!(*late.iter().min().unwrap() < early.iter().min().unwrap() + MAX_HEAP_GROWTH, "{heaps:?}");
    desktop.xdotool("key ctrl+s");
    desktop.quit_with("ctrl+q");
}
