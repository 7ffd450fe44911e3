//! The command on a GPU or a display that fails, and on one that offers little.

use ash::vk;
use glam::DVec2;

use crate::desktop::Desktop;
use crate::painting_fixture::{SCENE, create_pond, open_scene, open_with_command};
use crate::support::directory::TestDirectory;
use crate::support::process::wait_until;
use crate::support::test_image::TestImage;

const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;

fn open_with_mock_loader(directory: &TestDirectory) -> Desktop<'_> {
    open_with_command(directory, directory.command_with_mock_loader(&["view", "scene.toml"]))
}

/// The window ends by itself with one message, and the next one has its stroke.
#[track_caller]
fn assert_ends_and_keeps_work(directory: &TestDirectory, mut desktop: Desktop, cause: &str) {
    let status = desktop.wait_for_exit();
    let log = desktop.read_log();
    assert_eq!((status.code(), log.matches("error:").count()), (Some(1), 1), "{log}");
    assert!(log.contains(cause) && log.contains("your unsaved work is kept in"), "{log}");
    assert!(!log.contains("panicked") && !log.contains("validation:"), "{log}");
    open_scene(directory).assert_flow_direction(DVec2::X);
}

#[test]
fn the_window_outlives_a_lost_device_or_surface_with_its_painting_and_history() {
    let directory = create_pond(SCENE);
    let desktop = open_with_mock_loader(&directory);
    let blank = desktop.screenshot();
    desktop.comb_rightwards();
    let combed = desktop.wait_for_screenshot("the stroke", |image| *image != blank);
    let faults = [
        ("vkQueueSubmit", LOST),
        ("vkWaitForFences", LOST),
        ("vkAcquireNextImageKHR", LOST),
        ("vkQueuePresentKHR", LOST),
        ("vkAcquireNextImageKHR", vk::Result::ERROR_SURFACE_LOST_KHR),
        ("vkQueuePresentKHR", vk::Result::ERROR_SURFACE_LOST_KHR),
        ("vkCreateSwapchainKHR", vk::Result::ERROR_SURFACE_LOST_KHR),
        ("vkCreateImage", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY),
    ];
    for (fault_index, (function, result)) in faults.into_iter().enumerate() {
        // A resize calls all of these.
        desktop.xdotool("windowsize --sync WINDOW 210 200");
        desktop.wait_for_screenshot("the wider window", |image| image.width == 210);
        directory.inject_fault(function, result, 0);
        desktop.xdotool("windowsize --sync WINDOW 200 200");
        desktop.wait_for_log_count("the device was recreated", fault_index);
        desktop.wait_for_screenshot(function, |image| *image == combed);
    }
    desktop.xdotool("key ctrl+z");
    desktop.wait_for_screenshot("the undo", |image| *image == blank);
    // The text at the foot aside, the display has that image too.
    let top = |bytes: Vec<u8>| bytes[..4 * 200 * 10].to_vec();
    wait_until("the display", || {
        (top(desktop.display.capture_screen(200, 200).to_bytes()) == top(blank.to_bytes())).then_some(())
    });
    desktop.quit_with("ctrl+q");
}

#[test]
fn a_device_that_stays_lost_ends_the_window() {
    let directory = create_pond(SCENE);
    let desktop = open_with_mock_loader(&directory);
    desktop.comb_rightwards();
    directory.write("unplugged", "");
    desktop.xdotool("key Right");
    assert_ends_and_keeps_work(&directory, desktop, "the GPU stopped responding");
}

#[test]
fn a_destroyed_window_or_a_dead_x_server_ends_the_program_and_keeps_the_stroke_under_way() {
    let ends: [fn(&mut Desktop); 2] = [
        |desktop| drop(desktop.xdotool("windowclose WINDOW")),
        |desktop| desktop.display.server.0.kill().unwrap(),
    ];
    for end in ends {
        let directory = create_pond(SCENE);
        let mut desktop = open_scene(&directory);
        desktop.xdotool("key space 1");
        // The button stays down, so no step of the history has been backed up.
        desktop.begin_stroke(DVec2::X);
        desktop.wait_for_title("(unsaved)");
        desktop.screenshot();
        end(&mut desktop);
        assert_ends_and_keeps_work(&directory, desktop, "the connection to the display was lost");
    }
}

#[test]
fn headless_commands_report_a_lost_device_and_leave_no_file() {
    let directory = create_pond(SCENE);
    directory.write_valley();
    directory.write("out.png", "earlier work");
    let names = || {
        let entries = directory.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        std::collections::BTreeSet::from_iter(entries)
    };
    let before = names();
    let exports = ["%d.png", "out.png --flipbook 4x4", "a.apng", "a.gif", "a.mp4", "a.webm"]
        .map(|output| (format!("export scene.toml --size 32x32 --duration 2 -o {output}"), 10));
    let others = ["render scene.toml -o out.png", "steady-table main.png -o out.png", "bench scene.toml"];
    let simulation = ("simulate level.toml -o river --state state".into(), 4);
    for (line, skip_count) in
        exports.into_iter().chain(others.map(|line| (line.into(), 0))).chain([simulation])
    {
        for function in ["vkQueueSubmit", "vkWaitForFences"] {
            directory.inject_fault(function, LOST, skip_count);
            let command = directory.command_with_mock_loader(&Vec::from_iter(line.split(' ')));
            directory.assert_refusal(command, &["the GPU stopped responding", function]);
            assert_eq!(names(), before, "{line}");
        }
    }
}

#[test]
fn a_meagre_device_draws_the_same_and_names_its_limit() {
    let directory = TestDirectory::new();
    let usual = directory.render_file("river", 0.0, (96, 54));
    directory.write("meagre", "");
    let run = |line: &str| {
        let output = directory.command_with_mock_loader(&Vec::from_iter(line.split(' '))).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    run("render river --size 96x54 -o meagre.png");
    let (mean, _) = TestImage::load(&directory.path("meagre.png")).difference(&usual);
    assert!(mean < 1.0, "{mean}");
    let report: serde_json::Value =
        serde_json::from_slice(&run("bench lesson --size 8x8 --frames 1 --json")).unwrap();
    assert!(report["gpu_ms"].is_null() && report["frame_ms"].is_number(), "{report}");
    let too_wide =
        directory.command_with_mock_loader(&["render", "lesson", "--size", "4097x1", "-o", "out.png"]);
    directory.assert_refusal(too_wide, &["at most 4096x4096"]);
}
