//! The pipeline cache that the command keeps between runs.

use std::path::PathBuf;

use crate::support::directory::TestDirectory;
use crate::support::reference::Layer;

#[test]
fn the_cache_is_saved_reused_and_replaced_if_corrupt_and_never_fails_a_run() {
    let directory = TestDirectory::new();
    directory.write_scene(true, &directory.write_material("flow", &Layer::flow(1)));
    let render_with_cache = |cache_directory: &str| {
        let mut command = directory.command(&["render", "scene.toml", "--size", "32x32", "-o", "out.png"]);
        let output = command.env("XDG_CACHE_HOME", directory.path(cache_directory)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        directory.read("out.png")
    };
    let expected = render_with_cache("cache");
    let entries = std::fs::read_dir(directory.path("cache/flowmat")).unwrap();
    let paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    let [path] = &paths[..] else { panic!("expected one cache file; got {paths:?}") };
    let get_modification_time = || path.metadata().unwrap().modified().unwrap();
    let saved_at = get_modification_time();
    assert!(render_with_cache("cache") == expected);
    assert_eq!(get_modification_time(), saved_at, "a cache that held everything was written again");

    let mut corrupt = std::fs::read(path).unwrap();
    *corrupt.last_mut().unwrap() ^= 1;
    for contents in [&corrupt[..], &corrupt[..10]] {
        std::fs::write(path, contents).unwrap();
        assert!(render_with_cache("cache") == expected);
        assert!(std::fs::read(path).unwrap() != contents);
    }
    // A file where the directory should be.
    assert!(render_with_cache("scene.toml") == expected);
}
