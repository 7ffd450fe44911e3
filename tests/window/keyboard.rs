//! Escape, and keyboard layouts.

use std::process::Command;

use glam::DVec2;

use crate::painting_fixture::{SCENE, create_pond, decode_flow, open_scene, read_map, wait_for_backup_count};

#[test]
fn escape_cancels_a_stroke_and_never_quits() {
    let directory = create_pond(SCENE);
    let desktop = open_scene(&directory);
    desktop.xdotool("key Escape");
    desktop.comb_rightwards();
    wait_for_backup_count(&directory, 1);
    // The finished stroke is not cancelled.
    desktop.xdotool("key Escape");
    desktop.assert_flow_direction(DVec2::X);
    let combed = desktop.screenshot();
    for tool_key in ["2", "6"] {
        desktop.xdotool(&format!("key {tool_key}"));
        desktop.begin_stroke(DVec2::Y);
        desktop.wait_for_screenshot("the stroke", |image| *image != combed);
        desktop.xdotool(&format!("key Escape mousemove_relative 20 0 mouseup 1 key {tool_key}"));
        desktop.wait_for_screenshot("the cancellation", |image| *image == combed);
    }
    // The whole gesture arrives within one frame.
    desktop.send_while_stopped(|| {
        desktop.xdotool("key 2");
        desktop.begin_stroke(DVec2::Y);
        desktop.xdotool("key Escape mouseup 1");
    });
    assert!(desktop.screenshot() == combed);
    desktop.xdotool("key ctrl+z");
    desktop.wait_for_title("scene.toml - ");
    desktop.quit_with("ctrl+q");
}

#[test]
fn brush_keys_work_on_azerty_and_czech_layouts() {
    // X11 key codes of the keys labelled 1, 6 and [ on a US keyboard.
    const KEY_1: u8 = 10;
    const KEY_6: u8 = 15;
    const KEY_OPEN_BRACKET: u8 = 34;
    for layout in ["fr", "cz"] {
        let directory = create_pond(SCENE);
        let desktop = open_scene(&directory);
        let status = Command::new("setxkbmap").args(["-display", &desktop.display.name, layout]).status();
        assert!(status.unwrap().success());
        desktop.xdotool(&format!("key {KEY_6}{}", format!(" {KEY_OPEN_BRACKET}").repeat(4)));
        desktop.xdotool(&format!("mousemove --window WINDOW 100 30 click 1 key {KEY_1}"));
        desktop.paint_stroke(DVec2::X);
        desktop.screenshot();
        desktop.save_scene();
        assert!(decode_flow(&read_map(&directory, "map.png"), 32, 32).length() > 0.4, "{layout}");
        // The default radius is 5.1 texels.
        let mask = read_map(&directory, "map.mask.png");
        assert_eq!([32, 36, 38].map(|x| mask[(x, 9)][1]), [0, 0, u16::MAX], "{layout}");
    }
}
