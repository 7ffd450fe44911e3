//! include/flowmat.h says what src/ffi does, in C that strict compilers accept.

use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/flowmat.h");

#[test]
fn the_header_is_not_stale() {
    let config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(Path::new(ROOT).join("src/ffi/mod.rs"));
    let bindings = builder.generate().unwrap();
    if std::env::var_os("FLOWMAT_WRITE_HEADER").is_some() {
        bindings.write_to_file(HEADER);
    }
    let mut fresh = Vec::new();
    bindings.write(&mut fresh);
    assert!(
        std::fs::read(HEADER).unwrap() == fresh,
        "include/flowmat.h is stale; run FLOWMAT_WRITE_HEADER=1 cargo test --test quick header"
    );
}

#[test]
fn the_header_compiles_as_c99_and_cpp() {
    for (compiler, language, standard) in [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++11")] {
        let output = Command::new(compiler)
            .args([
                standard,
                "-Wall",
                "-Wextra",
                "-Werror",
                "-pedantic",
                "-fsyntax-only",
                "-x",
                language,
                HEADER,
            ])
            .output()
            .unwrap_or_else(|error| panic!("cannot run {compiler}: {error}; run scripts/setup test"));
        assert!(output.status.success(), "{compiler}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
