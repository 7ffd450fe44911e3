//! Saved GLSL shows in the window of a development build.
#![cfg(all(debug_assertions, feature = "compile-shaders"))]

use std::path::Path;

use crate::desktop::Desktop;
use crate::support::directory::TestDirectory;
use crate::support::reference::Layer;
use crate::support::test_image::TestImage;

const EDITED_FILE: &str = "source/shaders/materials/texture.glsl";

/// Copies the GLSL into `directory`, so that the test edits no file of the package.
fn copy_shaders(directory: &TestDirectory) {
    let package_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    for entry in walkdir::WalkDir::new(package_directory.join("shaders")) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = format!("source/{}", path.strip_prefix(package_directory).unwrap().display());
            directory.write(&name, std::fs::read(path).unwrap());
        }
    }
}

#[test]
fn a_saved_shader_shows_and_an_error_keeps_the_last_image() {
    let directory = TestDirectory::new();
    copy_shaders(&directory);
    directory.write_scene(false, &directory.write_material("m", &Layer::texture(TestImage::waves(1, 0.45))));
    let mut command = directory.command(&["view", "scene.toml"]);
    command.env("FLOWMAT_SOURCE_DIRECTORY", directory.path("source"));
    let desktop = Desktop::start(&directory, command);
    desktop.xdotool("windowsize --sync WINDOW 320 240 key space");
    let original = desktop.wait_for_screenshot("the size", |image| image.width == 320);

    let source = String::from_utf8(directory.read(EDITED_FILE)).unwrap();
    let (body, _) = source.rsplit_once('}').unwrap();
    directory.write(EDITED_FILE, format!("{body}    surface.color.rgb = surface.color.bgr;\n}}\n"));
    let edited = desktop.wait_for_screenshot("the edit", |image| *image != original);
    let texels =
        original.texels.iter().map(|texel| glam::dvec4(texel.z, texel.y, texel.x, texel.w)).collect();
    edited.assert_close_to(&TestImage { texels, ..original.clone() }, "the swapped channels");

    directory.write(EDITED_FILE, format!("{body}    undeclared_function();\n}}\n"));
    desktop.wait_for_log_count("undeclared_function", 0);
    assert!(desktop.read_log().contains("texture.glsl:") && desktop.screenshot() == edited);

    directory.write(EDITED_FILE, source);
    desktop.wait_for_screenshot("the original", |image| *image == original);
    desktop.quit_with("ctrl+q");
}
