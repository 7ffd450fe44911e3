//! The examples in `--help`, and shell completions.

use std::process::Command;

use crate::desktop::Display;
use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;
use crate::support::unity_files::{format_material, format_meta};

/// The lines under a heading of `--help`.
fn read_help_section(command: &[&str], heading: &str) -> Vec<String> {
    let help = String::from_utf8(TestDirectory::new().run(&[command, &["--help"]].concat()).stdout).unwrap();
    let lines = help.lines().skip_while(|&line| line != heading).skip(1);
    lines.take_while(|line| !line.is_empty()).map(|line| line.trim().into()).collect()
}

/// With the files that the examples name.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.save_image("flow.png", &TestImage::waves(1, 0.1));
    directory.save_image("water.png", &TestImage::waves(2, 0.4));
    let falls = "v -8 2 2\nv 8 0 2\nv 8 0 -2\nv -8 2 -2\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
    directory.write("falls.obj", falls);
    directory.write("rock.obj", "v 0 3 0\nv -1 -1 1\nv 1 -1 1\nv 0 -1 -1\nf 1 2 3\nf 1 3 4\nf 1 4 2\n");
    directory.write("flow.png.meta", format_meta(2, "mipmaps: {sRGBTexture: 0}"));
    directory.write("River.mat", format_material(2, &[("_Current", 2)], &[]));
    directory.write("river.toml", "[materials.m]\nkind = 'flow'\nmain = 'water.png'\nflow = 'flow.png'");
    directory.write_valley();
    let color = |x| match x {
        0 => [255u8, 0, 0],
        15 => [0, 0, 255],
        _ => [255; 3],
    };
    image::RgbImage::from_fn(16, 16, |x, _| color(x).into()).save(directory.path("mask.png")).unwrap();
    directory
}

#[test]
fn every_command_has_examples_that_run() {
    let (display, lines) = (Display::new(), read_help_section(&[], "Commands:"));
    let commands =
        Vec::from_iter(lines.iter().filter_map(|line| line.split(' ').next()).filter(|&name| name != "help"));
    assert!(commands.len() > 10);
    for command in commands.iter().map(std::slice::from_ref).chain([&[][..]]) {
        let examples = read_help_section(command, "Examples:");
        assert!(!examples.is_empty(), "{command:?} has no examples");
        for example in examples {
            let mut args =
                Vec::from_iter(example.split_whitespace().take_while(|word| !["#", ">"].contains(word)));
            assert!(args.remove(0) == "flowmat" && args.starts_with(command), "{example}");
            // Ends the window, and keeps long jobs short.
            match args.first() {
                Some(&"export") if args.contains(&"--flipbook") => {}
                Some(&"export") => args.extend(["--size", "64x36", "--range", "0-1"]),
                Some(&"simulate") if args.contains(&"valley.png") => args.extend(["--duration", "1"]),
                Some(&"bench") if !args.contains(&"--size") => args.extend(["--size", "64x36"]),
                Some(name) if *name != "view" && commands.contains(name) => {}
                _ => args.extend(["--frames", "1"]),
            }
            let directory = create_directory();
            let output = directory.command(&args).env("DISPLAY", &display.name).output().unwrap();
            assert!(output.status.success(), "{example}: {}", String::from_utf8_lossy(&output.stderr));
            assert!(!example.contains(" > ") || !output.stdout.is_empty(), "{example} prints nothing");
        }
    }
}

#[test]
fn bash_completes_commands_choices_and_files() {
    const COMPLETE: &str = r#"source flowmat.bash; COMP_WORDS=(flowmat "$@"); COMP_CWORD=$#
        _flowmat flowmat "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\n' "${COMPREPLY[@]}""#;
    let directory = TestDirectory::new();
    directory.write("flowmat.bash", directory.run(&["completions", "bash"]).stdout);
    directory.write("my river.png", "");
    for (words, expected) in [
        (&["stea"][..], "steady-table"),
        (&["steady-table", "--g"], "--gamma"),
        (&["bake", "--from", "le"], "left"),
        (&["render", "-o", "my"], "my river.png"),
        (&["render", "--size", "my"], "my"),
    ] {
        let mut bash = Command::new("bash");
        let output =
            bash.current_dir(directory.path("")).args(["-c", COMPLETE, "bash"]).args(words).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected, "{words:?}");
    }
}
