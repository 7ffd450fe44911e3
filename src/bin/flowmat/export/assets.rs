//! Copies a scene's maps and water meshes into a directory, for an engine to import.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::document::Document;
use crate::error::Result;
use crate::output::{self, Overwrite, Transaction};
use crate::simulate::river_files::list_companion_maps;
use flowmat::scene::{MeshSource, Source, read_image};
use flowmat::terrain::encode_glb;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssetKind {
    FlowMap,
    /// Depth, distance to the shore and carved heights.
    TerrainMap,
    WaterMesh,
}

/// The files of `document` that can be exported.
pub fn list_assets(document: &Document) -> BTreeMap<Source, AssetKind> {
    let scene = &document.scene;
    let mut assets = BTreeMap::new();
    for map in document.flow_maps() {
        assets.insert(map.file.source.clone(), AssetKind::FlowMap);
    }
    if let Some(depth_map) = scene.terrain.as_ref().and_then(|terrain| terrain.water_depth.as_ref()) {
        assets.insert(depth_map.clone(), AssetKind::TerrainMap);
        for source in list_companion_maps(depth_map) {
            assets.insert(source, AssetKind::TerrainMap);
        }
    }
    for object in scene.objects.values() {
        if let MeshSource::File { source, .. } = &object.mesh
            && !assets.contains_key(source)
            && scene.materials[object.material].material.flow().is_some()
        {
            assets.insert(source.clone(), AssetKind::WaterMesh);
        }
    }
    assets
}

/// Writes the assets of `kinds`, with the document's unsaved painting, all or none. It replaces only files
/// that flowmat wrote and nobody edited. Returns their paths.
pub fn export_assets(document: &Document, kinds: &[AssetKind], directory: &Path) -> Result<Vec<PathBuf>> {
    let mut transaction = Transaction::new();
    transaction.create_directory(directory)?;
    let mut paths = vec![];
    for (source, kind) in list_assets(document) {
        if !kinds.contains(&kind) {
            continue;
        }
        let (extension, contents) = encode_asset(document, &source)?;
        let mut path = directory.join(format!("{}.{extension}", source.stem()));
        let mut number = 1;
        while paths.contains(&path) {
            number += 1;
            path = directory.join(format!("{}-{number}.{extension}", source.stem()));
        }
        if !std::fs::read(&path).is_ok_and(|existing| existing == contents) {
            output::reject_input_overwrite(&path, &document.inputs())?;
            let has_digest = source.path().is_some_and(output::is_unmodified) && source.read()? == contents;
            let marked_contents = if has_digest { None } else { output::embed_digest(&path, &contents) };
            transaction.write(&path, &marked_contents.unwrap_or(contents), Overwrite::IfUnmodified)?;
        }
        paths.push(path);
    }
    transaction.commit()?;
    Ok(paths)
}

/// The extension and the contents of the exported file. An unedited file is copied, with its metadata.
fn encode_asset(document: &Document, source: &Source) -> Result<(String, Vec<u8>)> {
    if let Some(pixels) = document.assets.images.get(source)
        && !read_image(source).is_ok_and(|stored| stored == **pixels)
    {
        let name = Path::new(if pixels.is_float() { "map.exr" } else { "map.png" });
        return Ok((output::get_extension(name), output::encode_pixels(name, pixels)?));
    }
    for (mesh_source, mesh) in &document.assets.meshes {
        if matches!(mesh_source, MeshSource::File { source: file, .. } if file == source)
            && source.extension() != "glb"
        {
            return Ok(("glb".into(), encode_glb(mesh, &source.stem())));
        }
    }
    Ok((source.extension(), source.read()?.to_vec()))
}
