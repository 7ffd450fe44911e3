//! The modules of one crate and the paths that they name, read from their tokens.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path. For a module, they start below the crate root.
pub type Segments = Vec<String>;

/// The source of a module, without its attributes, comments and `#[cfg(test)]` items.
#[derive(Default)]
pub struct Module {
    /// Relative to the directory of the crate root. An inline module has the file of its parent.
    pub file: String,
    /// The text of every identifier and literal.
    pub words: BTreeSet<String>,
    /// Every path of several segments, in `use` declarations or elsewhere.
    paths: Vec<Segments>,
    /// The paths that `use` declarations bind, by name.
    imports: BTreeMap<String, Segments>,
    glob_imports: Vec<Segments>,
}

enum Target {
    Module(Segments),
    /// With the module that defines the item.
    Item(Segments),
}

pub struct SourceTree {
    pub modules: BTreeMap<Segments, Module>,
}

impl SourceTree {
    /// `read_file` takes a path relative to the directory of `root_file`.
    pub fn parse(root_file: &str, read_file: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut tree = Self { modules: BTreeMap::new() };
        let text = read_file(root_file).expect(root_file);
        tree.parse_module(vec![], root_file, text.parse().unwrap(), read_file);
        tree
    }

    pub fn read(directory: &str, root_file: &str) -> Self {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
        Self::parse(root_file, &|file| std::fs::read_to_string(directory.join(file)).ok())
    }

    fn parse_module(
        &mut self,
        path: Segments,
        file: &str,
        tokens: TokenStream,
        read_file: &dyn Fn(&str) -> Option<String>,
    ) {
        let mut module = Module { file: file.into(), ..Module::default() };
        let mut children = vec![];
        module.scan_tokens(tokens, &mut children);
        for (name, body) in children {
            let child = [&path[..], &[name]].concat();
            if let Some(body) = body {
                self.parse_module(child, file, body, read_file);
                continue;
            }
            let stem = child.join("/");
            let candidates = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
            let (file, text) =
                candidates.iter().find_map(|file| Some((file, read_file(file)?))).expect(&stem);
            self.parse_module(child, file, text.parse().unwrap(), read_file);
        }
        self.modules.insert(path, module);
    }

    /// Returns the modules that define the items which `module` names, through any re-exports.
    pub fn find_dependencies(&self, module: &Segments) -> BTreeSet<Segments> {
        let mut dependencies = BTreeSet::new();
        for path in &self.modules[module].paths {
            match self.resolve_path(module, path) {
                Some(Target::Item(owner)) => dependencies.insert(owner),
                Some(Target::Module(owner)) if path.last().is_some_and(|last| last == "*") => {
                    dependencies.insert(owner)
                }
                _ => false,
            };
        }
        dependencies
    }

    /// Returns `None` for a path that leads out of the crate.
    fn resolve_path(&self, module: &Segments, path: &[String]) -> Option<Target> {
        let mut current = module.clone();
        for (index, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => current.clear(),
                "super" => drop(current.pop()),
                "self" | "*" => {}
                name => match self.resolve_name(&current, name, index == 0)? {
                    Target::Module(next) => current = next,
                    item => return Some(item),
                },
            }
        }
        Some(Target::Module(current))
    }

    fn resolve_name(&self, module: &Segments, name: &str, is_first_segment: bool) -> Option<Target> {
        let child = [&module[..], &[name.into()]].concat();
        if self.modules.contains_key(&child) {
            return Some(Target::Module(child));
        }
        let source = &self.modules[module];
        // `use name;` exports a macro of this module, and `use name::name;` is from another crate.
        if let Some(path) = source.imports.get(name).filter(|path| path[0] != name) {
            return self.resolve_path(module, path);
        }
        if is_first_segment {
            return None;
        }
        for glob in source.glob_imports.iter().filter(|_| !source.words.contains(name)) {
            if let Some(Target::Module(other)) = self.resolve_path(module, glob)
                && self.modules[&other].words.contains(name)
            {
                return self.resolve_name(&other, name, false);
            }
        }
        Some(Target::Item(module.clone()))
    }
}

impl Module {
    /// `children` receives the name of each declared module, and its body if it is inline.
    fn scan_tokens(&mut self, tokens: TokenStream, children: &mut Vec<(String, Option<TokenStream>)>) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            match rest {
                [hash, TokenTree::Group(attribute), tail @ ..] if is_punctuation(hash, '#') => {
                    let is_test_only = attribute.to_string().replace(' ', "") == "[cfg(test)]";
                    rest = if is_test_only { skip_item(tail) } else { tail };
                }
                [hash, bang, _, tail @ ..] if is_punctuation(hash, '#') && is_punctuation(bang, '!') => {
                    rest = tail
                }
                [TokenTree::Ident(keyword), TokenTree::Ident(name), end, tail @ ..] if keyword == "mod" => {
                    let body = if let TokenTree::Group(body) = end { Some(body.stream()) } else { None };
                    children.push((name.to_string(), body));
                    rest = tail;
                }
                [TokenTree::Ident(keyword), tail @ ..] if keyword == "use" => {
                    rest = self.scan_path(tail, vec![], true)
                }
                [TokenTree::Ident(_), ..] => rest = self.scan_path(rest, vec![], false),
                [TokenTree::Group(group), tail @ ..] => {
                    self.scan_tokens(group.stream(), children);
                    rest = tail;
                }
                [other, tail @ ..] => {
                    self.words.insert(other.to_string());
                    rest = tail;
                }
                [] => {}
            }
        }
    }

    /// Records the path or `use` tree at the start of `tokens`, and returns the tokens after it.
    fn scan_path<'a>(
        &mut self,
        mut tokens: &'a [TokenTree],
        mut path: Segments,
        is_use: bool,
    ) -> &'a [TokenTree] {
        while let [TokenTree::Ident(segment), tail @ ..] = tokens {
            self.words.insert(segment.to_string());
            path.push(segment.to_string());
            match tail {
                [a, b, next @ ..] if is_punctuation(a, ':') && is_punctuation(b, ':') => tokens = next,
                [TokenTree::Ident(keyword), alias, next @ ..] if is_use && keyword == "as" => {
                    self.imports.insert(alias.to_string(), path.clone());
                    self.paths.push(path);
                    return next;
                }
                _ => {
                    if is_use && let Some(name) = path.iter().rfind(|&segment| segment != "self") {
                        self.imports.insert(name.clone(), path.clone());
                    }
                    self.paths.extend((path.len() > 1).then_some(path));
                    return tail;
                }
            }
        }
        match tokens {
            [TokenTree::Group(group), ..] if is_use => {
                for branch in Vec::from_iter(group.stream()).split(|token| is_punctuation(token, ',')) {
                    self.scan_path(branch, path.clone(), true);
                }
            }
            [star, ..] if is_use && is_punctuation(star, '*') => {
                path.push("*".into());
                self.glob_imports.push(path.clone());
                self.paths.push(path);
            }
            // Generic arguments follow the path.
            [_, ..] if path.len() > 1 => self.paths.push(path),
            _ => {}
        }
        tokens.get(1..).unwrap_or_default()
    }
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}

/// Returns the tokens after the first semicolon or block.
fn skip_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_end = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        token => is_punctuation(token, ';'),
    };
    tokens.iter().position(is_end).map_or(&[], |end| &tokens[end + 1..])
}
