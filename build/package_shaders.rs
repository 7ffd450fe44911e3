//! Generates `shaders/flowmat/evaluate.glsl` as one file in each language that `flowmat package` writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::{Result, read_source, write_if_changed};
use super::shader_list::{parse_include, resolve_include};

const GLSL_ROOT: &str = "shaders/flowmat/evaluate.glsl";
const HLSL_ROOT: &str = "shaders/flowmat/flowmat.hlsl";
const TEXTURE_TYPE: &str = "FlowmatTexture";
/// WGSL has no combined image and sampler, so each texture parameter becomes two.
const SEPARATE_SAMPLER_PRELUDE: &str = "#version 450
#define FlowmatTexture texture2D
#define FLOWMAT_SAMPLE(image, state, st) texture(sampler2D(image, state), st)
#define FLOWMAT_SAMPLE_LEVEL(image, state, st, level) textureLod(sampler2D(image, state), st, level)
#define FLOWMAT_SAMPLE_SLOPED(image, state, st, dx, dy) textureGrad(sampler2D(image, state), st, dx, dy)
#define FLOWMAT_DERIVATIVES(value) vec4(dFdx(value), dFdy(value))
";

pub fn write_package_shaders(output_directory: &Path) -> Result<()> {
    let glsl = inline_includes(Path::new(GLSL_ROOT), &mut HashSet::new())?;
    let hlsl = inline_includes(Path::new(HLSL_ROOT), &mut HashSet::new())?;
    let wgsl = translate_to_wgsl(&glsl)?;
    for (name, text) in [("package.glsl", glsl), ("package.hlsl", hlsl), ("package.wgsl", wgsl)] {
        write_if_changed(&output_directory.join(name), text.as_bytes())?;
    }
    Ok(())
}

/// Returns the text of `path` with each file that it includes for the first time.
fn inline_includes(path: &Path, included_paths: &mut HashSet<PathBuf>) -> Result<String> {
    let mut text = String::new();
    if !included_paths.insert(path.into()) {
        return Ok(text);
    }
    for line in read_source(path)?.lines() {
        match parse_include(line) {
            Some(name) => text += &inline_includes(&resolve_include(name, path, None), included_paths)?,
            None => text += &format!("{line}\n"),
        }
    }
    Ok(text)
}

/// Splits `line` into identifiers and the text between them.
fn split_tokens(line: &str) -> Vec<&[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    line.as_bytes().chunk_by(|left, right| is_word(left) == is_word(right)).collect()
}

/// Gives every texture parameter a sampler parameter, and every use of one its sampler.
fn separate_samplers(glsl: &str) -> Result<String> {
    let code_lines = Vec::from_iter(glsl.lines().map(|line| line.split("//").next().unwrap_or(line)));
    let mut texture_names = HashSet::new();
    let mut text = Vec::new();
    for line in code_lines {
        let tokens = split_tokens(line);
        for (index, &token) in tokens.iter().enumerate() {
            text.extend(token);
            let is_declaration = index >= 2 && tokens[index - 2] == TEXTURE_TYPE.as_bytes();
            if line.starts_with('#') {
                continue;
            } else if is_declaration {
                texture_names.insert(token);
                text.extend([b", sampler ", token, b"_sampler"].concat());
            } else if texture_names.contains(token) {
                text.extend([b", ", token, b"_sampler"].concat());
            }
        }
        text.push(b'\n');
    }
    Ok(String::from_utf8(text)?)
}

fn translate_to_wgsl(glsl: &str) -> Result<String> {
    let source = format!("{SEPARATE_SAMPLER_PRELUDE}{}void main() {{}}\n", separate_samplers(glsl)?);
    let options = naga::front::glsl::Options::from(naga::ShaderStage::Fragment);
    let mut module = naga::front::glsl::Frontend::default()
        .parse(&options, &source)
        .map_err(|errors| format!("{GLSL_ROOT} for WGSL: {}", errors.emit_to_string(&source)))?;
    module.entry_points.clear();
    for (_, function) in module.functions.iter_mut() {
        // The user's own entry point may have this name.
        if function.name.as_deref() == Some("main") {
            function.name = Some("flowmat_unused".into());
        }
    }
    let info =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::empty())
            .validate(&module)
            .map_err(|error| format!("{GLSL_ROOT} for WGSL: {}", error.emit_to_string(&source)))?;
    Ok(naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty())?)
}
