//! The system's clipboard. The panels' other behaviour is tested by label, in src/bin/flowmat/editor/tests.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::desktop::Desktop;
use crate::support::directory::TestDirectory;
use crate::support::process::Process;

#[test]
fn a_name_is_pasted_from_another_program() {
    let directory = TestDirectory::new();
    directory.write("scene.toml", "[materials.m]\nkind = 'texture'\n");
    let desktop = Desktop::open(&directory, &["view", "scene.toml"]);
    let mut command = Command::new("xclip");
    command.args(["-quiet", "-selection", "clipboard", "-display", &desktop.display.name]);
    command.stdin(Stdio::piped()).stderr(Stdio::null());
    let mut clipboard_owner = Process(command.spawn().expect("scripts/setup installs xclip"));
    clipboard_owner.0.stdin.take().unwrap().write_all(b"pasted").unwrap();
    desktop.xdotool("key space F2 ctrl+a ctrl+v Return");
    desktop.save_scene();
    assert!(directory.read("scene.toml").starts_with(b"[materials.pasted]"));
}
