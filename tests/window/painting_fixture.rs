//! A scene to paint on, and the input that paints and saves it.

use std::process::Command;

use glam::{DVec2, dvec2};

use crate::desktop::Desktop;
use crate::support::directory::TestDirectory;
use crate::support::motion::estimate_motion;
use crate::support::process::wait_until;
use crate::support::test_image::TestImage;

pub type Rgba16Image = image::ImageBuffer<image::Rgba<u16>, Vec<u16>>;

const WINDOW_SIZE: f64 = 200.0;
const CENTER: DVec2 = DVec2::splat(0.5);
pub const STILL_TEXEL: [u16; 4] = [32768, 32768, 12345, 54321];
pub const SCENE: &str = "# My pond
[materials.pond]
strength = 0.4 # by eye
kind = 'flow'
flow_axes = 'left-down' # as exported
# The textures
flow = 'map.png'
main = 'main.png'
speed = 0.5
";

/// Writes `scene` with a 16-bit map of still water, whose blue and alpha hold data.
pub fn create_pond(scene: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("scene.toml", scene);
    directory.save_image("main.png", &TestImage::white_noise(1, 48));
    Rgba16Image::from_pixel(64, 64, STILL_TEXEL.into()).save(directory.path("map.png")).unwrap();
    directory
}

pub fn open_scene(directory: &TestDirectory) -> Desktop<'_> {
    open_with_command(directory, directory.command(&["view", "scene.toml", "--msaa", "1"]))
}

/// Opens the window small and paused, with a wide brush.
pub fn open_with_command(directory: &TestDirectory, command: Command) -> Desktop<'_> {
    let desktop = Desktop::start(directory, command);
    desktop.xdotool(&format!("windowsize --sync WINDOW {WINDOW_SIZE} {WINDOW_SIZE} key space"));
    desktop.wait_for_screenshot("the size", |image| image.width == WINDOW_SIZE as usize);
    desktop.xdotool(&format!("key{}", " bracketright".repeat(4)));
    desktop
}

pub fn read_map(directory: &TestDirectory, name: &str) -> Rgba16Image {
    image::open(directory.path(name)).unwrap().into_rgba16()
}

/// Red and green, from -1 to 1.
pub fn decode_flow(map: &Rgba16Image, x: u32, y: u32) -> DVec2 {
    dvec2(map[(x, y)][0].into(), map[(x, y)][1].into()) / 32767.5 - 1.0
}

#[track_caller]
pub fn wait_for_backup_count(directory: &TestDirectory, expected: usize) {
    wait_until("the backup", || {
        let backups = std::fs::read_dir(directory.path("data/flowmat/unsaved")).ok()?.flatten();
        let count = backups.filter(|backup| backup.path().join("work.json").exists()).count();
        (count == expected).then_some(())
    });
}

/// The xdotool commands that drag through the centre of the window and keep the button down. Up is positive.
fn format_drag(direction: DVec2) -> String {
    let [start, end] = [-0.35, 0.35].map(|offset| {
        let position = ((CENTER + direction * dvec2(offset, -offset)) * WINDOW_SIZE).round();
        format!("mousemove --window WINDOW {} {}", position.x, position.y)
    });
    format!("{start} mousedown 1 {end}")
}

impl Desktop<'_> {
    pub fn begin_stroke(&self, direction: DVec2) {
        self.xdotool(&format_drag(direction));
    }

    pub fn paint_stroke(&self, direction: DVec2) {
        self.xdotool(&format!("{} mouseup 1", format_drag(direction)));
    }

    pub fn comb_rightwards(&self) {
        self.xdotool("key 1");
        self.paint_stroke(DVec2::X);
        self.wait_for_title("(unsaved)");
    }

    pub fn save_scene(&self) {
        self.wait_for_title("(unsaved)");
        self.xdotool("key ctrl+s");
        self.wait_for_title("scene.toml - ");
    }

    /// Asserts that the centre of the image moves along `expected` between two frames.
    #[track_caller]
    pub fn assert_flow_direction(&self, expected: DVec2) {
        let before = self.screenshot();
        self.xdotool("key Right");
        let actual = estimate_motion(&before, &self.screenshot(), CENTER);
        assert!(
            actual.length() > 0.004 && actual.normalize().dot(expected) > 0.95,
            "{actual} is not along {expected}"
        );
    }
}
