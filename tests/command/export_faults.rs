//! An export that fails says why, and leaves the directory as it was.

use std::collections::BTreeMap;
use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::export::{build_arguments, create_directory, run_export};
use crate::support::directory::TestDirectory;
use crate::support::process::{Process, wait_until};

/// Options and output of each format.
const JOBS: [(&str, &str); 6] = [
    ("", "-oout/%d.png"),
    ("--flipbook 8x8", "-oout/0.png"),
    ("", "-oout/a.apng"),
    ("", "-oout/a.gif"),
    ("", "-oout/a.mp4"),
    ("", "-oout/a.webm"),
];

fn create_directory_with_outputs() -> TestDirectory {
    let directory = create_directory();
    for name in ["0.png", "1.png", "a.apng", "a.gif", "a.mp4", "a.webm"] {
        directory.write(&format!("out/{name}"), "earlier work");
    }
    directory
}

/// What is in the directory `out`, hidden or not.
fn read_output_files(directory: &TestDirectory) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = directory.path("out").read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

fn create_export_command(directory: &TestDirectory, (options, output): (&str, &str)) -> Command {
    directory.command(&build_arguments(&format!("--size 128x128 {options}"), output))
}

/// The command, as the arguments of a shell script.
fn wrap_in_shell(script: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
    shell.current_dir(command.get_current_dir().unwrap());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

#[track_caller]
fn assert_fails_without_changes(directory: &TestDirectory, command: Command, causes: &[&str]) {
    let before = read_output_files(directory);
    directory.assert_refusal(command, causes);
    assert!(
        read_output_files(directory) == before,
        "{causes:?} left {:?}",
        read_output_files(directory).keys()
    );
}

#[test]
fn full_disk_changes_nothing() {
    let directory = create_directory_with_outputs();
    for job in JOBS {
        let mut command =
            wrap_in_shell("trap '' XFSZ; ulimit -f 4; exec \"$@\"", &create_export_command(&directory, job));
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        assert_fails_without_changes(&directory, command, &["cannot write out/", "File too large"]);
    }
}

#[test]
fn a_failed_sequence_removes_the_directories_that_it_made() {
    let directory = create_directory_with_outputs();
    std::fs::create_dir(directory.path("out/empty")).unwrap();
    for output in ["-oout/new/er/%d.png", "-oout/empty/%d.png"] {
        let mut command = wrap_in_shell(
            "trap '' XFSZ; ulimit -f 4; exec \"$@\"",
            &create_export_command(&directory, ("", output)),
        );
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        assert_fails_without_changes(&directory, command, &["File too large"]);
    }
}

#[test]
fn missing_permission_changes_nothing() {
    let directory = create_directory_with_outputs();
    let is_root = directory.path("out").metadata().unwrap().uid() == 0;
    let script =
        if is_root { "exec setpriv --inh-caps -all --bounding-set -all \"$@\"" } else { "exec \"$@\"" };
    set_permissions(directory.path("out"), Permissions::from_mode(0o555)).unwrap();
    for job in JOBS {
        assert_fails_without_changes(
            &directory,
            wrap_in_shell(script, &create_export_command(&directory, job)),
            &["cannot write", "Permission denied"],
        );
    }
    set_permissions(directory.path("out"), Permissions::from_mode(0o755)).unwrap();
    set_permissions(directory.path("out/1.png"), Permissions::from_mode(0o444)).unwrap();
    assert_fails_without_changes(
        &directory,
        create_export_command(&directory, JOBS[0]),
        &["1.png", "read-only"],
    );
}

/// Signals the whole process group once it is `ready`, as a terminal does.
#[track_caller]
fn assert_interruptible(directory: &TestDirectory, mut command: Command, ready: impl Fn() -> bool) {
    let before = read_output_files(directory);
    let mut process = Process(command.process_group(0).stderr(Stdio::piped()).spawn().unwrap());
    wait_until("the export to begin", || ready().then_some(()));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT -{}", process.0.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(wait_until("the exit", || process.0.try_wait().unwrap()).code(), Some(1));
    let stderr = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
    assert!(stderr.contains("interrupted") && read_output_files(directory) == before, "{stderr}");
}

fn write_mock_ffmpeg(directory: &TestDirectory, script: &str) {
    directory.write("bin/ffmpeg", format!("#!/bin/sh\n{script}\n"));
    set_permissions(directory.path("bin/ffmpeg"), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn interrupt_changes_nothing() {
    let directory = create_directory_with_outputs();
    let files = read_output_files(&directory).len();
    for (_, output) in JOBS.into_iter().filter(|(options, _)| options.is_empty()) {
        assert_interruptible(
            &directory,
            create_export_command(&directory, ("--duration 30000", output)),
            || read_output_files(&directory).len() > files,
        );
    }
    // An ffmpeg that has every frame and is slow to finish. Like the real one, it takes a moment to stop.
    write_mock_ffmpeg(
        &directory,
        "trap '/bin/sleep 0.5; exit 255' INT; /bin/cat >/dev/null; : >ready; for i in $(/usr/bin/seq 600); do /bin/sleep 0.1; done",
    );
    let mut command = create_export_command(&directory, ("--range 0", "-oout/a.mp4"));
    command.env("PATH", directory.path("bin"));
    assert_interruptible(&directory, command, || directory.path("ready").exists());
}

#[test]
fn missing_or_failing_ffmpeg_changes_nothing() {
    let directory = create_directory_with_outputs();
    let video = |options| {
        let mut command = create_export_command(&directory, (options, "-oout/a.mp4"));
        command.env("PATH", directory.path("bin"));
        command
    };
    assert_fails_without_changes(
        &directory,
        video(""),
        &["ffmpeg could not be started", "apt install ffmpeg"],
    );
    for (script, options, cause) in [
        ("echo no such encoder >&2; exit 3", "", "no such encoder"),
        ("for last; do :; done; echo half >\"${last#file:}\"; kill -KILL $$", "", "SIGKILL"),
        ("/bin/cat >/dev/null; echo at the end >&2; exit 1", "--range 0", "at the end"),
        ("exit 0", "", "stopped early"),
        ("/bin/cat >/dev/null", "--range 0", "wrote nothing"),
    ] {
        write_mock_ffmpeg(&directory, script);
        assert_fails_without_changes(&directory, video(options), &["a.mp4", "ffmpeg", cause]);
    }
}

#[test]
fn stale_frames_of_other_programs_are_reported_and_kept() {
    let directory = create_directory_with_outputs();
    let stderr = run_export(&directory, "--size 8x8 --fps 1 --duration 1", "out/%d.png");
    assert!(stderr.contains("out/1.png") && stderr.contains("earlier, longer run"), "{stderr}");
    assert!(directory.read("out/0.png").starts_with(b"\x89PNG"));
    assert_eq!(directory.read("out/1.png"), b"earlier work");
}

#[test]
fn stale_frames_are_removed_only_if_unmodified_and_without_a_range() {
    let directory = create_directory();
    let list_frames =
        || Vec::from_iter((0..5).filter(|index| directory.path(&format!("out/{index}.png")).exists()));
    run_export(&directory, "--size 8x8 --fps 1 --duration 5", "out/%d.png");
    run_export(&directory, "--size 8x8 --fps 1 --duration 1 --range 0", "out/%d.png");
    assert_eq!(list_frames(), [0, 1, 2, 3, 4]);

    directory.write("out/2.png", [directory.read("out/2.png"), b"edit".into()].concat());
    set_permissions(directory.path("out/3.png"), Permissions::from_mode(0o444)).unwrap();
    let stderr = run_export(&directory, "--size 8x8 --fps 1 --duration 1", "out/%d.png");
    assert!(stderr.contains("removed 2 frames") && stderr.contains("kept 2 frames"), "{stderr}");
    assert_eq!(list_frames(), [0, 2, 3]);
}

#[test]
fn replaced_outputs_keep_their_modes_and_symbolic_links() {
    let directory = create_directory_with_outputs();
    std::fs::rename(directory.path("out/1.png"), directory.path("linked.png")).unwrap();
    std::os::unix::fs::symlink("../linked.png", directory.path("out/1.png")).unwrap();
    let names = ["out/0.png", "linked.png", "out/a.gif", "out/a.mp4"];
    for name in names {
        set_permissions(directory.path(name), Permissions::from_mode(0o640)).unwrap();
    }
    for output in ["out/%d.png", "out/a.gif", "out/a.mp4"] {
        run_export(&directory, "--size 8x8 --fps 2 --duration 1", output);
    }
    assert!(directory.path("out/1.png").is_symlink());
    for name in names {
        assert_eq!(directory.path(name).metadata().unwrap().mode() & 0o777, 0o640, "{name}");
        assert_ne!(directory.read(name), b"earlier work", "{name}");
    }
}

#[test]
fn invalid_options_are_refused() {
    let directory = create_directory_with_outputs();
    for (options, output, cause) in [
        ("--duration 1e7", "-oout/new/%d.png", "300000000 frames"),
        ("--duration nan", "-oout/a.gif", "--duration"),
        ("--fps 0", "-oout/a.mp4", "--fps"),
        ("--fps 60", "-oout/a.gif", "--fps"),
        ("--fps 91", "-oout/a.apng", "more than 90"),
        ("--flipbook 1000x1000", "-oout/0.png", "256000x256000"),
        ("--size 8000x8000 --supersample 8", "-oout/%d.png", "64000x64000"),
        ("--range 0-4294967295", "-oout/%d.png", "119"),
        ("--transparent", "-oout/a.mp4", ".webm"),
        ("", "-oout/0.png", "%04d"),
        ("", "-oout/a.avi", ".mp4"),
    ] {
        assert_fails_without_changes(
            &directory,
            directory.command(&build_arguments(options, output)),
            &[cause],
        );
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let directory = create_directory_with_outputs();
    directory.write("out/7.png", directory.read("m-main.png"));
    directory.write_scene(false, "[materials.m]\nkind = 'texture'\nmain = 'out/7.png'");
    for job in [JOBS[0], ("--flipbook 2x2", "-oout/../out/7.png")] {
        assert_fails_without_changes(
            &directory,
            create_export_command(&directory, job),
            &["7.png is one of the inputs"],
        );
    }
}
