//! Assembles the files of a package.

use std::path::PathBuf;

use flowmat::scene::{LoadReport, read_field};

use super::derived_textures::TextureDeriver;
use super::engine::Engine;
use super::groups::group_objects;
use super::kinds::find_interface;
use super::manifest::generate_manifest;
use super::materials::MaterialPackager;
use super::model::PackageFiles;
use super::readme::generate_readme;
use super::scenery::package_scenery;
use super::shader::{generate_glsl_module, generate_hlsl, generate_wgsl};
use super::unity_meta::generate_meta;
use super::writer::write_files;
use crate::document::Document;
use crate::error::{PackageError, Result};
use crate::host::gpu::GpuOptions;

/// The files of a three.js package that do not depend on the scene.
const THREEJS_FILES: [(&str, &str); 4] = [
    ("flowmat.js", include_str!("templates/flowmat.js")),
    ("page.js", include_str!("templates/page.js")),
    ("index.html", include_str!("templates/index.html")),
    ("package.json", include_str!("templates/npm-package.json")),
];

pub struct PackageOptions {
    pub engine: Engine,
    pub directory: PathBuf,
    /// Replace files that were edited or came from elsewhere.
    pub is_forced: bool,
}

/// Returns a summary for the user.
pub fn write_package(
    document: &Document,
    options: &PackageOptions,
    gpu_options: &GpuOptions,
) -> Result<String> {
    let engine = options.engine;
    let scene = &document.scene;
    let anisotropy = gpu_options.anisotropy;
    let depth_source = document.scene.terrain.as_ref().and_then(|terrain| terrain.water_depth.as_ref());
    let mut packager = MaterialPackager {
        water_depth: depth_source.map(|source| read_field(source, &mut LoadReport::default())).transpose()?,
        document,
        engine,
        anisotropy: anisotropy.into(),
        deriver: TextureDeriver::new(gpu_options, scene.color_space),
        identifiers: Default::default(),
        texture_files: Default::default(),
        mesh_files: PackageFiles::new(),
    };
    let groups = group_objects(document)?;
    let mut materials = Vec::new();
    let mut land_groups = Vec::new();
    for group in &groups {
        match find_interface(&scene.materials[group.material_id].material) {
            Some(interface) => materials.push(packager.package_group(group, interface)?),
            None => land_groups.push(group),
        }
    }
    if materials.is_empty() {
        return Err(PackageError::NoSurface { scene: document.source.to_string() }.into());
    }
    let scenery =
        if engine == Engine::Threejs { package_scenery(&mut packager, &land_groups)? } else { Vec::new() };

    let mut texts = vec![
        (
            "README.md".to_owned(),
            generate_readme(engine, document, &materials, &packager.texture_files.textures),
        ),
        ("flowmat.json".into(), generate_manifest(document, &materials, scenery, anisotropy)),
    ];
    let world_signs = engine.get_world_signs(scene);
    match engine {
        Engine::Unity => {
            texts.push(("Flowmat.hlsl".into(), generate_hlsl(engine, &materials, world_signs)));
            for texture in &packager.texture_files.textures {
                let name = format!("{}.meta", texture.file);
                let meta = generate_meta(&options.directory.join(&name), texture.settings, anisotropy);
                texts.push((name, meta));
            }
        }
        Engine::Unreal => texts.push(("Flowmat.ush".into(), generate_hlsl(engine, &materials, world_signs))),
        Engine::Wgpu => texts.push(("flowmat.wgsl".into(), generate_wgsl(&materials))),
        Engine::Threejs => {
            texts.push(("shaders.js".into(), generate_glsl_module(&materials)));
            texts.extend(THREEJS_FILES.map(|(name, text)| (name.to_owned(), text.to_owned())));
        }
    }
    let mut files = packager.mesh_files;
    files.extend(packager.texture_files.files);
    files.extend(texts.into_iter().map(|(name, text)| (name, text.into_bytes())));
    write_files(&options.directory, &files, &document.inputs(), options.is_forced)?;
    let plural = if materials.len() == 1 { "" } else { "s" };
    let readme = options.directory.join("README.md");
    Ok(format!("packaged {} material{plural}; {} has the import steps", materials.len(), readme.display()))
}
