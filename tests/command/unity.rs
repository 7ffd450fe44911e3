//! Rendering and converting Unity materials.

use crate::support::directory::SIZE;
use crate::support::reference::{self, Layer};
use crate::support::unity_files::{FLOW, MAT, create_project, format_material};

#[test]
fn a_material_and_its_conversion_match_the_reference() {
    let layer = Layer { tiling: [2.0, 1.0].into(), offset: [0.25, 0.0].into(), ..Layer::flow(1) };
    for linear in [false, true] {
        let directory = create_project(linear.into());
        directory.write(MAT, format_material(2, &[("_BaseMap", 1), ("_Current", 2)], &[]));
        directory.assert_file_refused(MAT, &["--map", "_Current"]);
        directory.run(&["convert", MAT, "--map", "_Current=flow", "-o", "Assets/river.toml"]);
        directory.write(MAT, format_material(2, FLOW, &[]));
        let image = directory.render_file(MAT, 3.0, SIZE);
        image.assert_close_to(&reference::render(std::slice::from_ref(&layer), SIZE, 3.0, linear), MAT);
        assert!(image == directory.render_file("Assets/river.toml", 3.0, SIZE));
    }
}
