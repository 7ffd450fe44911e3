//! The window on a private X server, driven as a user would.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::support::directory::TestDirectory;
use crate::support::process::{Process, wait_until};
use crate::support::test_image::TestImage;

pub struct Display {
    pub name: String,
    pub server: Process,
}

impl Display {
    pub fn new() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Process(
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("scripts/test installs Xvfb"),
        );
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { name: format!(":{number}"), server }
    }

    /// The top left corner of the screen, as the server has it.
    pub fn capture_screen(&self, width: usize, height: usize) -> TestImage {
        let options = format!(
            "-loglevel error -f x11grab -draw_mouse 0 -video_size {width}x{height} -i {} -frames:v 1 \
             -pix_fmt rgba -f rawvideo -",
            self.name
        );
        TestImage::from_bytes(
            width,
            height,
            &Command::new("ffmpeg").args(options.split(' ')).output().unwrap().stdout,
        )
    }
}

pub struct Desktop<'a> {
    pub app: Process,
    pub display: Display,
    window: String,
    directory: &'a TestDirectory,
}

impl<'a> Desktop<'a> {
    pub fn open(directory: &'a TestDirectory, args: &[&str]) -> Self {
        Self::start(directory, directory.command(args))
    }

    /// Returns once the command shows frames and has the keyboard.
    pub fn start(directory: &'a TestDirectory, mut command: Command) -> Self {
        let (display, log) = (Display::new(), std::fs::File::create(directory.path("log")).unwrap());
        let app = Process(command.env("DISPLAY", &display.name).stderr(log).spawn().unwrap());
        let mut desktop = Self { app, display, window: String::new(), directory };
        desktop.window = wait_until("the window", || {
            assert!(desktop.app.0.try_wait().unwrap().is_none(), "{}", desktop.read_log());
            Some(desktop.xdotool("search --name GPU")).filter(|id| !id.is_empty())
        });
        desktop.xdotool("windowfocus --sync WINDOW");
        desktop
    }

    /// WINDOW stands for the app's window.
    pub fn xdotool(&self, args: &str) -> String {
        let args = args.replace("WINDOW", &self.window);
        let output = Command::new("xdotool")
            .args(args.split(' '))
            .env("DISPLAY", &self.display.name)
            .output()
            .unwrap();
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn read_log(&self) -> String {
        String::from_utf8_lossy(&self.directory.read("log")).into()
    }

    #[track_caller]
    pub fn wait_for_log_count(&self, text: &str, times: usize) {
        wait_until(text, || (self.read_log().matches(text).count() > times).then_some(()));
    }

    #[track_caller]
    pub fn wait_for_title(&self, part: &str) -> String {
        wait_until(part, || Some(self.xdotool("getwindowname WINDOW")).filter(|title| title.contains(part)))
    }

    pub fn screenshot(&self) -> TestImage {
        let path = self.directory.path("flowmat-001.png");
        self.xdotool("key s");
        let image = wait_until("a screenshot", || path.exists().then(|| TestImage::load(&path)));
        std::fs::remove_file(path).unwrap();
        image
    }

    /// Takes screenshots until `predicate` accepts one.
    #[track_caller]
    pub fn wait_for_screenshot(
        &self,
        description: &str,
        predicate: impl Fn(&TestImage) -> bool,
    ) -> TestImage {
        wait_until(description, || Some(self.screenshot()).filter(&predicate))
    }

    /// The process has used no processor time for a while.
    pub fn is_idle(&self) -> bool {
        let ticks = || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.app.0.id())).unwrap();
            stat.split(' ').skip(13).take(2).collect::<String>()
        };
        let before = ticks();
        std::thread::sleep(Duration::from_millis(500));
        ticks() == before
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_until("the exit", || self.app.0.try_wait().unwrap())
    }

    /// Sends the keys, and expects an exit with no validation message.
    #[track_caller]
    pub fn quit_with(mut self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
        assert!(self.wait_for_exit().success(), "{}", self.read_log());
    }

    /// The window finds all of this input waiting at once.
    pub fn send_while_stopped(&self, input: impl FnOnce()) {
        let signal = |name| {
            let mut kill = Command::new("sh");
            assert!(
                kill.args(["-c", &format!("kill -{name} {}", self.app.0.id())]).status().unwrap().success()
            );
        };
        signal("STOP");
        input();
        signal("CONT");
    }
}

impl Drop for Desktop<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.read_log());
        }
    }
}
