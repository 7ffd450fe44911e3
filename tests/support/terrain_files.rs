//! A small valley to simulate.

use super::directory::TestDirectory;

/// A 48 m by 24 m valley with 2 m³/s entering on the left.
pub const VALLEY_SCENE: &str = "# My level.
[terrain]
heightmap = 'valley.png'
size = [48, 24]
height_range = [0, 8]

[simulation]
boundaries = { left = { discharge = 2 } }  # the spring
";

impl TestDirectory {
    /// Writes valley.png, whose bed falls towards +X and bends towards +Z, and level.toml.
    pub fn write_valley(&self) {
        let heightmap = image::ImageBuffer::from_fn(48, 24, |column, row| {
            let distance = row as f32 - 7.0 - 0.2 * column as f32;
            let height = 1.0 + 5.0 * (0.008 * distance * distance).tanh() - 0.015 * column as f32;
            image::Luma([(height / 8.0 * 65535.0) as u16])
        });
        heightmap.save(self.path("valley.png")).unwrap();
        self.write("level.toml", VALLEY_SCENE);
    }
}
