//! The shipped SPIR-V is current, and the build script compiles only what changed.

use std::path::Path;
use std::process::{Command, Output};

use crate::support::directory::TestDirectory;

fn run_compiler(package_directory: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("FLOWMAT_SHADER_COMPILER"))
        .args(arguments)
        .current_dir(package_directory)
        .output()
        .unwrap()
}

#[track_caller]
fn assert_success(output: &Output) {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_shipped_spirv_is_not_stale() {
    let package_directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("FLOWMAT_WRITE_SPIRV").is_some() {
        assert_success(&run_compiler(package_directory, &["write-shipped"]));
    }
    assert_success(&run_compiler(package_directory, &["check-shipped"]));
}

/// A package with two shaders, of which one includes a file through another.
#[cfg(feature = "compile-shaders")]
fn create_package() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("shaders/materials/unused.glsl", "");
    directory.write("shaders/inner.glsl", "const float VALUE = 1.0;\n");
    directory.write("shaders/compute/outer.glsl", "#include \"../inner.glsl\"\n");
    let main = "#version 450\n#include \"outer.glsl\"\nshared float value;\nvoid main() { value = VALUE; }\n";
    directory.write("shaders/compute/dependent.comp", main);
    directory.write("shaders/compute/independent.comp", "#version 450\nvoid main() {}\n");
    directory
}

#[test]
#[cfg(feature = "compile-shaders")]
fn a_changed_include_or_module_is_stale_and_line_endings_are_not() {
    let directory = create_package();
    let run_command = |command| run_compiler(&directory.path(""), &[command]);
    assert_success(&run_command("write-shipped"));
    directory.write("shaders/inner.glsl", "const float VALUE = 1.0;\r\n");
    assert_success(&run_command("check-shipped"));
    for (file, expected) in
        [("shaders/inner.glsl", "/dependent.comp"), ("spirv/modules.lzma2", "/modules.lzma2")]
    {
        directory.write(file, "const float VALUE = 2.0;\n");
        let output = run_command("check-shipped");
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(expected));
        assert_success(&run_command("write-shipped"));
    }
}

#[test]
#[cfg(feature = "compile-shaders")]
fn an_edit_rewrites_only_its_dependents_and_an_error_rewrites_nothing() {
    let directory = create_package();
    let compile = || run_compiler(&directory.path(""), &["compile", "out"]);
    let read_modules =
        || ["out/dependent.comp.spv", "out/independent.comp.spv"].map(|name| directory.read(name));
    assert_success(&compile());
    let original = read_modules();
    directory.write("shaders/inner.glsl", "const float VALUE = 2.0;\n");
    assert_success(&compile());
    let edited = read_modules();
    assert!(edited[0] != original[0] && edited[1] == original[1]);

    directory.write("shaders/inner.glsl", "\nconst float VALUE = undeclared;\n");
    let message = String::from_utf8(compile().stderr).unwrap();
    assert!(message.contains("inner.glsl:2") && message.contains("undeclared"), "{message}");
    assert!(read_modules() == edited);
}
