//! Compiles GLSL with shaderc.

use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use shaderc::{CompileOptions, Compiler, EnvVersion, OptimizationLevel, ResolvedInclude, ShaderKind};

use super::files::{Result, read_source};
use super::manifest::Manifest;
use super::shader_list::{Shader, resolve_include};

/// Compiles those of `shaders` that are missing from `directory` or outdated there, on every core.
/// After an error it has written nothing.
pub fn compile_outdated(directory: &Path, shaders: &[Shader]) -> Result<()> {
    let mut manifest = Manifest::read(directory);
    let outdated =
        Vec::from_iter(shaders.iter().filter(|shader| manifest.read_current_spirv(shader).is_none()));
    let compiler = Compiler::new()?;
    let queue = Mutex::new(outdated.into_iter());
    let pop_shader = || queue.lock().ok()?.next();
    let compile_queue = || -> Result<Vec<_>> {
        let mut modules = Vec::new();
        while let Some(shader) = pop_shader() {
            modules.push((shader, compile_shader(&compiler, shader)?));
        }
        Ok(modules)
    };
    let thread_count = thread::available_parallelism().map_or(1, usize::from);
    let modules = thread::scope(|scope| -> Result<Vec<_>> {
        let workers = Vec::from_iter((0..thread_count).map(|_| scope.spawn(compile_queue)));
        let mut modules = Vec::new();
        for worker in workers {
            modules.extend(worker.join().map_err(|_| "a compiler thread panicked")??);
        }
        Ok(modules)
    })?;
    fs::create_dir_all(directory)?;
    for (shader, spirv) in modules {
        manifest.write_spirv(shader, &spirv)?;
    }
    manifest.save()
}

fn compile_shader(compiler: &Compiler, shader: &Shader) -> Result<Vec<u8>> {
    let stage = match shader.entry_point.extension().and_then(|extension| extension.to_str()) {
        Some("vert") => ShaderKind::Vertex,
        Some("frag") => ShaderKind::Fragment,
        _ => ShaderKind::Compute,
    };
    let source = read_source(&shader.entry_point)?;
    let options = create_options(shader, &source)?;
    let path = shader.entry_point.display().to_string();
    match compiler.compile_into_spirv(&source, stage, &path, "main", Some(&options)) {
        Ok(spirv) => Ok(spirv.as_binary_u8().into()),
        Err(shaderc::Error::CompilationError(_, message)) => Err(message.into()),
        Err(error) => Err(error.into()),
    }
}

fn create_options<'a>(shader: &'a Shader, source: &str) -> Result<CompileOptions<'a>> {
    let mut options = CompileOptions::new()?;
    // Vulkan cannot report the version that an instance was created for, so the SPIR-V must be valid on 1.0.
    // Only the simulation, which requires a 1.1 instance, has subgroup operations.
    let has_subgroups = source.contains("GL_KHR_shader_subgroup");
    let version = if has_subgroups { EnvVersion::Vulkan1_1 } else { EnvVersion::Vulkan1_0 };
    options.set_target_env(shaderc::TargetEnv::Vulkan, version as u32);
    options.set_warnings_as_errors();
    for name in shader.macros {
        options.add_macro_definition(name, None);
    }
    if shader.has_debug_info {
        options.set_generate_debug_info();
    }
    // Drivers optimise anyway, and shaderc's optimiser strips the names that RenderDoc shows.
    options.set_optimization_level(OptimizationLevel::Zero);
    options.set_include_callback(|name, _, includer, _| {
        let path = resolve_include(name, Path::new(includer), shader.material.as_deref());
        let content = read_source(&path).map_err(|error| error.to_string())?;
        Ok(ResolvedInclude { resolved_name: path.display().to_string(), content })
    });
    Ok(options)
}
