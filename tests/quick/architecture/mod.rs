//! The rules of docs/architecture.md, checked against the source.

mod source_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use source_tree::SourceTree;

/// A top-level module may import only from those after it.
const LIBRARY_LAYERS: &[&str] = &[
    "guide",
    "ffi",
    "scene",
    "simulation",
    "renderer",
    "vulkan",
    "bake",
    "terrain",
    "material",
    "mesh",
    "image",
    "shader_reflection",
    "shader_block",
    "shader_constants",
    "error",
    "parameter",
    "parallel",
];
const COMMAND_LAYERS: &[&str] =
    &["cli", "editor", "export", "simulate", "diagram", "document", "host", "output", "interrupt", "error"];
/// The material kinds. `texture` is one too, but the renderer also needs the word for images.
const KIND_NAMES: &[&str] = &["flow", "water", "river"];

fn read_library() -> SourceTree {
    SourceTree::read("src", "lib.rs")
}

fn read_command() -> SourceTree {
    SourceTree::read("src/bin/flowmat", "main.rs")
}

/// Returns the imports that lie on a cycle of files, as `importer -> imported`.
fn find_cyclic_imports(tree: &SourceTree) -> Vec<String> {
    let mut imports = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (path, module) in &tree.modules {
        let files = tree.find_dependencies(path).into_iter().map(|other| tree.modules[&other].file.as_str());
        imports.entry(&module.file).or_default().extend(files.filter(|&file| file != module.file));
    }
    let mut cyclic_imports = vec![];
    for (&importer, imported_files) in &imports {
        for &imported in imported_files {
            let mut reachable = BTreeSet::from([imported]);
            let mut stack = vec![imported];
            while let Some(file) = stack.pop() {
                stack.extend(imports[file].iter().filter(|&&next| reachable.insert(next)));
            }
            if reachable.contains(importer) {
                cyclic_imports.push(format!("{importer} -> {imported}"));
            }
        }
    }
    cyclic_imports
}

/// Returns the imports from an earlier layer, as `importer -> imported`.
fn find_upward_imports(tree: &SourceTree, layers: &[&str]) -> Vec<String> {
    // The crate root is above all layers.
    let find_layer = |path: &[String]| {
        let name = path.first()?;
        Some(
            layers
                .iter()
                .position(|layer| layer == name)
                .unwrap_or_else(|| panic!("`{name}` is not in {layers:?}")),
        )
    };
    let mut upward_imports = vec![];
    for (path, module) in &tree.modules {
        let layer = find_layer(path);
        for other in tree.find_dependencies(path).iter().filter(|other| find_layer(other) < layer) {
            upward_imports.push(format!("{} -> {}", module.file, tree.modules[other].file));
        }
    }
    upward_imports
}

/// Splits `snake_case`, `CamelCase` and prose into lower-case words.
fn split_words(text: &str) -> Vec<String> {
    let mut separated = String::new();
    for character in text.chars() {
        if character.is_uppercase() && separated.ends_with(char::is_lowercase) {
            separated.push(' ');
        }
        separated.push(character);
    }
    separated.split(|character: char| !character.is_alphabetic()).map(str::to_lowercase).collect()
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let cyclic_imports = [read_library(), read_command()].map(|tree| find_cyclic_imports(&tree)).concat();
    assert!(cyclic_imports.is_empty(), "{cyclic_imports:#?}");
}

#[test]
fn imports_lead_only_to_lower_layers() {
    let mut upward_imports = find_upward_imports(&read_library(), LIBRARY_LAYERS);
    upward_imports.extend(find_upward_imports(&read_command(), COMMAND_LAYERS));
    assert!(upward_imports.is_empty(), "{upward_imports:#?}");
}

#[test]
fn the_renderer_names_no_material_kind() {
    let tree = read_library();
    let is_kind_name = |word: &String| KIND_NAMES.contains(&word.as_str());
    let mut violations = vec![];
    let mut module_count = 0;
    for (path, module) in tree.modules.iter().filter(|(path, _)| path.starts_with(&["renderer".into()])) {
        module_count += 1;
        // The public field `ShaderInputs::flow` is named after the slot that holds a flow map.
        if module.file == "renderer/shader_inputs.rs" {
            continue;
        }
        for text in module.words.iter().filter(|text| split_words(text).iter().any(is_kind_name)) {
            violations.push(format!("{}: {text}", module.file));
        }
        for other in tree.find_dependencies(path) {
            if other.starts_with(&["material".into()]) && other.last().is_some_and(|name| name == "texture") {
                violations.push(format!("{} -> {}", module.file, tree.modules[&other].file));
            }
        }
    }
    assert!(module_count > 1 && violations.is_empty(), "{violations:#?}");
}

#[test]
fn the_library_has_no_app_gate() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for module in read_library().modules.values() {
        let text = std::fs::read_to_string(directory.join(&module.file)).unwrap();
        assert!(!text.replace(' ', "").contains("feature=\"app\""), "{} has an `app` gate", module.file);
    }
}

#[test]
fn the_checks_follow_re_exports_and_inline_paths_and_ignore_tests() {
    let files = BTreeMap::from([
        ("lib.rs", "mod high; mod low; pub use high::Widget;"),
        ("high/mod.rs", "mod a; mod b; mod c; pub use self::{a::Widget, b::*}; pub use c::Leaf as Renamed;"),
        ("high/a.rs", "use super::{Gadget, Renamed}; pub struct Widget(Gadget, Renamed);"),
        ("high/b.rs", "pub struct Gadget; fn f() { super::a::create::<u8>(); }"),
        (
            "high/c.rs",
            "/// [`super::Widget`]\npub struct Leaf; #[cfg(test)] mod tests { use crate::Widget; }",
        ),
        ("low.rs", "use crate::high; fn f(_: high::Renamed) {}"),
    ]);
    let tree = SourceTree::parse("lib.rs", &|file| files.get(file).map(|text| text.to_string()));
    assert_eq!(find_cyclic_imports(&tree), ["high/a.rs -> high/b.rs", "high/b.rs -> high/a.rs"]);
    assert_eq!(find_upward_imports(&tree, &["high", "low"]), ["low.rs -> high/c.rs"]);
    assert_eq!(split_words("RiverBlock FLOW_MAP overflow"), ["river", "block", "flow", "map", "overflow"]);
}
