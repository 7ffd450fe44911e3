//! `convert` and `new` replace no file that they were not told to, and write all files or none.

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

#[test]
fn existing_scene_is_replaced_only_with_force() {
    let directory = TestDirectory::new();
    directory.save_image("flow.png", &TestImage::waves(1, 0.2));
    let arguments = ["convert", "flow.png", "-o", "scenes/mine.toml"];
    directory.run(&arguments);
    let generated = directory.read("scenes/mine.toml");
    directory.run(&arguments);

    directory.write("scenes/mine.toml", "# tuned");
    directory.assert_refusal(directory.command(&arguments), &["mine.toml exists", "--force"]);
    assert_eq!(directory.read("scenes/mine.toml"), b"# tuned");
    directory.run(&[&arguments[..], &["--force"]].concat());
    assert_eq!(directory.read("scenes/mine.toml"), generated);
}

#[test]
fn gallery_scene_is_not_written_over_a_file_of_the_user() {
    let directory = TestDirectory::new();
    directory.run(&["convert", "lava", "-o", "first/lava.toml"]);
    directory.try_open("first/lava.toml").unwrap();
    let names = directory.path("first").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let last_name = names.filter(|name| name != "lava.toml").max().unwrap();
    let user_file = format!("second/{}", last_name.display());

    directory.write(&user_file, "my art");
    let command = directory.command(&["convert", "lava", "--force", "-o", "second/lava.toml"]);
    directory.assert_refusal(command, &[&user_file, "exists"]);
    assert_eq!(directory.read(&user_file), b"my art");
    assert_eq!(directory.path("second").read_dir().unwrap().count(), 1);
}

#[test]
fn new_scene_is_not_written_beside_a_foreign_map() {
    let directory = TestDirectory::new();
    directory.write("pond-flow.png", "my art");
    directory.assert_refusal(directory.command(&["new", "pond.toml"]), &["pond-flow.png exists"]);
    assert_eq!(directory.read("pond-flow.png"), b"my art");
    assert!(!directory.path("pond.toml").exists());
}
