//! A temporary directory in which to write scenes and run the command.

use std::path::PathBuf;
use std::process::{Command, Output};

use super::reference::{BACKGROUND, Layer, LayerKind};
use super::test_image::TestImage;

pub const SIZE: (usize, usize) = (200, 160);

pub struct TestDirectory(tempfile::TempDir);

impl Default for TestDirectory {
    fn default() -> Self {
        Self::new()
    }
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn save_image(&self, name: &str, image: &TestImage) {
        image.to_rgba_image().save(self.path(name)).unwrap();
    }

    /// The table of a material that shows the layer, with its textures saved.
    pub fn write_material(&self, name: &str, layer: &Layer) -> String {
        let slot = |slot: &str, image| {
            self.save_image(&format!("{name}-{slot}.png"), image);
            format!("{slot} = '{name}-{slot}.png'")
        };
        let kind_keys = match &layer.kind {
            LayerKind::Texture => "kind = 'texture'".into(),
            LayerKind::Flow { map, speed, reach, main_tiling } => {
                let axes =
                    [if reach.x > 0.0 { "left" } else { "right" }, if reach.y > 0.0 { "down" } else { "up" }]
                        .join("-");
                let (map, strength) = (slot("flow", map), reach.x.abs());
                format!(
                    "kind = 'flow'\n{map}\nspeed = {speed}\nstrength = {strength}\nflow_axes = '{axes}'\nmain_tiling = {main_tiling}"
                )
            }
            LayerKind::Water { noise, speed, force, tint } => {
                format!(
                    "kind = 'water'\n{}\nnoise_speed = {speed}\nforce = {force}\ntint = {tint}",
                    slot("noise", noise)
                )
            }
        };
        let Layer { blend, tiling, offset, .. } = layer;
        let main = slot("main", &layer.main);
        format!(
            "[materials.{name}]\n{kind_keys}\n{main}\nblend = '{blend}'\ntiling = {tiling}\noffset = {offset}\n"
        )
    }

    /// Writes scene.toml, over the reference's background.
    pub fn write_scene(&self, linear: bool, body: &str) {
        let space = if linear { "linear" } else { "gamma" };
        self.write("scene.toml", format!("color_space = '{space}'\nbackground = {BACKGROUND}\n{body}"));
    }

    /// The command, in this directory and under validation.
    pub fn command(&self, args: &[&str]) -> Command {
        let program = std::env::var("FLOWMAT_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_flowmat").into());
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(["--validate", "--device", &super::get_device_name()])
            .args(args);
        command.env("XDG_DATA_HOME", self.path("data")).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        if env!("CARGO_CRATE_NAME") == "quick" {
            // The quick tier must pass without a GPU, so it gets no driver on any machine.
            command.env("VK_DRIVER_FILES", self.path("no-driver.json"));
        }
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Output {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    #[track_caller]
    pub fn run_json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_slice(&self.run(&[args, &["--json"]].concat()).stdout).unwrap()
    }

    #[track_caller]
    pub fn render_file(&self, file: &str, time: f64, (width, height): (usize, usize)) -> TestImage {
        self.run(&[
            "render",
            file,
            "--time",
            &time.to_string(),
            "--size",
            &format!("{width}x{height}"),
            "-o",
            "out.png",
        ]);
        TestImage::load(&self.path("out.png"))
    }

    #[track_caller]
    pub fn render(&self, time: f64) -> TestImage {
        self.render_file("scene.toml", time, SIZE)
    }

    /// The command fails with one message that holds all of `causes`, and leaves out.png unchanged.
    #[track_caller]
    pub fn assert_refusal(&self, mut command: Command, causes: &[&str]) {
        self.write("out.png", "earlier work");
        let output = command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{causes:?}: {:?}, {message}", output.status);
        assert_eq!(message.matches("error:").count(), 1, "{message}");
        assert!(causes.iter().all(|cause| message.contains(cause)), "{causes:?} are not all in: {message}");
        assert_eq!(self.read("out.png"), b"earlier work");
    }

    #[track_caller]
    pub fn assert_file_refused(&self, file: &str, causes: &[&str]) {
        self.assert_refusal(self.command(&["render", file, "-o", "out.png"]), causes);
    }
}

/// An `[[objects]]` table of a quad, with any further keys.
pub fn format_quad_object(material: &str, keys: &str) -> String {
    format!("[[objects]]\nmesh = 'quad'\nmaterial = '{material}'\n{keys}\n")
}
