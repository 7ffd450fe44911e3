//! The window on Wayland, under a headless Weston. That has no keyboard or pointer.

use std::fs::File;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::{Command, Stdio};

use crate::support::directory::TestDirectory;
use crate::support::process::{Process, wait_until};
use crate::support::test_image::TestImage;

const SOCKET: &str = "weston";
const SIGSEGV: i32 = 11;
const MIN_VIEWPORT_SIDE: usize = 600;

fn connect_to_weston(mut command: Command, directory: &TestDirectory) -> Command {
    command.env("XDG_RUNTIME_DIR", directory.path("run")).env("WAYLAND_DISPLAY", SOCKET);
    command
}

fn start_weston(directory: &TestDirectory) -> Process {
    std::fs::DirBuilder::new().mode(0o700).create(directory.path("run")).unwrap();
    let mut command = Command::new("weston");
    command
        .args(["--backend=headless-backend.so", "--use-pixman", "--no-config"])
        .args(["--width=1400", "--height=900", "--debug", &format!("--socket={SOCKET}")])
        .env("XDG_RUNTIME_DIR", directory.path("run"))
        .stderr(Stdio::null());
    let weston = Process(command.spawn().expect("scripts/test installs Weston"));
    wait_until("Weston", || directory.path("run").join(SOCKET).exists().then_some(()));
    weston
}

/// The width and height of the rectangle that `color` fills on the screen, or `None` if it fills another shape.
/// Runs of less than [`MIN_VIEWPORT_SIDE`] pixels, as in a thumbnail, are ignored.
fn measure_rectangle(color: [u8; 4], directory: &TestDirectory) -> Option<[usize; 2]> {
    let output_directory = tempfile::tempdir().unwrap();
    let mut command = connect_to_weston(Command::new("weston-screenshooter"), directory);
    assert!(
        command
            .current_dir(&output_directory)
            .env("XDG_PICTURES_DIR", output_directory.path())
            .status()
            .unwrap()
            .success()
    );
    let screen =
        image::open(output_directory.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    let mut runs = vec![];
    for (y, row) in screen.into_rgba8().rows().enumerate() {
        let mut x = 0;
        for run in Vec::from_iter(row).chunk_by(|first, second| first == second) {
            if run[0].0 == color && run.len() >= MIN_VIEWPORT_SIDE {
                runs.push([x, y, run.len()]);
            }
            x += run.len();
        }
    }
    let [left, top, width] = *runs.first()?;
    let is_rectangle = runs.iter().zip(top..).all(|(run, y)| *run == [left, y, width]);
    is_rectangle.then_some([width, runs.len()])
}

#[test]
fn the_window_opens_reloads_and_ends_with_the_compositor() {
    // Weston 10's pixman renderer crashes in about one run of twenty. Only such a run is repeated.
    for _ in 0..5 {
        let directory = TestDirectory::new();
        let mut weston = start_weston(&directory);
        let outcome = catch_unwind(AssertUnwindSafe(|| check_window_lifetime(&directory, &mut weston)));
        let Err(panic) = outcome else { return };
        if weston.0.try_wait().unwrap().and_then(|status| status.signal()) != Some(SIGSEGV) {
            resume_unwind(panic);
        }
    }
    panic!("Weston crashed in every run");
}

fn check_window_lifetime(directory: &TestDirectory, weston: &mut Process) {
    directory.write("scene.toml", "[materials.m]\nkind = 'texture'\nmain = 'main.png'");
    directory.save_image("main.png", &TestImage::solid([255, 0, 0, 255]));
    let start = |args: &[&str]| {
        let log = File::create(directory.path("log")).unwrap();
        Process(connect_to_weston(directory.command(args), directory).stderr(log).spawn().unwrap())
    };
    let wait_for_exit = |mut app: Process| {
        let status = wait_until("the exit", || app.0.try_wait().unwrap());
        (status.code(), String::from_utf8(directory.read("log")).unwrap())
    };
    let (code, log) = wait_for_exit(start(&["view", "scene.toml", "--frames", "3"]));
    assert_eq!(code, Some(0), "{log}");

    let app = start(&["view", "scene.toml"]);
    for color in [[255, 0, 64, 255], [0, 128, 255, 255]] {
        directory.save_image("main.png", &TestImage::solid(color));
        // A flat scene is a whole square between the panels. Weston may put its last rows off the screen.
        wait_until("the image", || {
            let [width, height] = measure_rectangle(color, directory)?;
            (width < 720 && (width - 100..=width).contains(&height)).then_some(())
        });
    }
    weston.0.kill().unwrap();
    let (code, log) = wait_for_exit(app);
    assert!(code == Some(1) && log.contains("the connection to the display was lost"), "{log}");
    assert!(!log.contains("validation:") && !log.contains("panicked"), "{log}");
}
