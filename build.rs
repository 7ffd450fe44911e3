//! Puts the SPIR-V of `shaders/` in `OUT_DIR`, and generates the Rust that follows from the GLSL.
//!
//! With the feature `compile-shaders` it compiles the shaders whose sources changed. Without it, it copies
//! the shipped files of `spirv/`.
//!
//! The executable also serves as the project's shader compiler, run in the package's directory:
//! - `compile DIRECTORY [NAME]...` updates the named shaders, or all, in a directory; the window reloads with it.
//! - `write-shipped` updates `spirv/`, and `check-shipped` fails if that is stale.

mod build {
    #[cfg(feature = "compile-shaders")]
    pub mod compiler;
    pub mod files;
    pub mod manifest;
    #[cfg(feature = "app")]
    pub mod package_shaders;
    pub mod rust_code;
    pub mod shader_list;
    pub mod shipped;
}

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use build::files::{Result, write_if_changed};
use build::shader_list::{SHADER_DIRECTORY, list_kinds, list_mergeable_kinds, list_shaders};
use build::{rust_code, shipped};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let result = match arguments.split_first() {
        Some((command, operands)) => run_command(command, operands),
        None => write_outputs(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    for line in error.to_string().lines() {
        if arguments.is_empty() {
            println!("cargo::error={}", line.trim());
        } else {
            eprintln!("{}", line.trim());
        }
    }
    ExitCode::FAILURE
}

fn write_outputs() -> Result<()> {
    println!("cargo::rerun-if-changed={SHADER_DIRECTORY}");
    println!("cargo::metadata=shaders={}", env::current_dir()?.join(SHADER_DIRECTORY).display());
    println!("cargo::rustc-env=FLOWMAT_SHADER_COMPILER={}", env::current_exe()?.display());
    let output_directory = PathBuf::from(env::var("OUT_DIR")?);
    let kind_list = rust_code::generate_kind_list(&list_kinds()?);
    write_if_changed(&output_directory.join("kinds.rs"), kind_list.as_bytes())?;
    let mergeable_kind_list = rust_code::generate_kind_list(&list_mergeable_kinds()?);
    write_if_changed(&output_directory.join("mergeable_kinds.rs"), mergeable_kind_list.as_bytes())?;
    let constants = rust_code::generate_constants(Path::new(SHADER_DIRECTORY))?;
    write_if_changed(&output_directory.join("shader_constants.rs"), constants.as_bytes())?;
    #[cfg(feature = "app")]
    build::package_shaders::write_package_shaders(&output_directory)?;
    write_spirv(&output_directory)
}

#[cfg(feature = "compile-shaders")]
fn write_spirv(output_directory: &Path) -> Result<()> {
    let has_debug_info = env::var("PROFILE")? == "debug" || cfg!(feature = "shader-source");
    build::compiler::compile_outdated(output_directory, &list_shaders(has_debug_info)?)
}

#[cfg(not(feature = "compile-shaders"))]
fn write_spirv(output_directory: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={}", shipped::SHIPPED_DIRECTORY);
    shipped::copy_shipped(output_directory, &list_shaders(false)?)
}

fn run_command(command: &str, operands: &[String]) -> Result<()> {
    match (command, operands) {
        #[cfg(feature = "compile-shaders")]
        ("compile", [directory, names @ ..]) => {
            let mut shaders = list_shaders(true)?;
            shaders.retain(|shader| names.is_empty() || names.contains(&shader.name));
            build::compiler::compile_outdated(Path::new(directory), &shaders)
        }
        #[cfg(feature = "compile-shaders")]
        ("write-shipped", []) => shipped::write_shipped(&list_shaders(false)?),
        ("check-shipped", []) => shipped::check_shipped(&list_shaders(false)?),
        _ => {
            Err(format!("unknown command `{command}` with {} operands; see build.rs", operands.len()).into())
        }
    }
}
