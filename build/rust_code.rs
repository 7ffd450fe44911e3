//! Generates the Rust that follows from the GLSL.

use std::path::{Path, PathBuf};

use super::files::{Result, get_stem, has_extension, list_directory, read_source};

/// Generates a call of the includer's `declare_kinds!`, in which `oil_film.glsl` is `oil_film: OilFilm`.
pub fn generate_kind_list(kinds: &[PathBuf]) -> String {
    let mut entries = String::new();
    for kind in kinds {
        let module_name = get_stem(kind);
        let words = module_name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
        entries += &format!("{module_name}: {},", String::from_iter(words));
    }
    format!("declare_kinds! {{ {entries} }}")
}

/// Generates a module for each subdirectory and each `.glsl` or `.comp` file, with a constant for
/// each `#define NAME <number>` in it.
pub fn generate_constants(directory: &Path) -> Result<String> {
    let mut modules = String::new();
    for path in list_directory(directory)? {
        let items = if path.is_dir() {
            generate_constants(&path)?
        } else if has_extension(&path, &["glsl", "comp"]) {
            read_source(&path)?.lines().filter_map(translate_define).collect()
        } else {
            continue;
        };
        if !items.is_empty() {
            modules += &format!("pub mod {} {{\n{items}}}\n", get_stem(&path));
        }
    }
    Ok(modules)
}

/// An integer, with or without the suffix `u`, becomes a `u32`, and any other number an `f32`.
fn translate_define(line: &str) -> Option<String> {
    let code = line.strip_prefix("#define ")?.split("//").next()?;
    let (name, value) = code.trim().split_once(' ')?;
    if let Ok(integer) = value.trim().trim_end_matches('u').parse::<u32>() {
        return Some(format!("pub const {name}: u32 = {integer};\n"));
    }
    let float = value.trim().parse::<f32>().ok()?;
    Some(format!("pub const {name}: f32 = {float:?};\n"))
}
