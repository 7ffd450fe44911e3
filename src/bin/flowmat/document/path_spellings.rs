//! One file can have several paths, such as `a/../b.png` and `b.png`. Sources are compared as they are
//! spelled, so what is read again from a backup or a scene file takes the spellings of the open document.

use std::collections::HashMap;

use super::model::{Document, get_solved_mask_key};
use flowmat::scene::{MeshSource, Scene, Source, TerrainSource};

pub struct PathSpellings {
    /// By absolute path, and by each other spelling that has been looked up.
    spellings: HashMap<Source, Source>,
}

impl PathSpellings {
    /// The spellings under which `document` knows its files.
    pub fn from_document(document: &Document) -> Self {
        let mut known_sources: Vec<Source> = document.assets.images.keys().cloned().collect();
        let mut scene = document.scene.clone();
        visit_sources(&mut scene, |source| {
            if known_sources.last() != Some(source) {
                known_sources.push(source.clone());
            }
        });
        known_sources.extend(document.report.files.keys().cloned());
        let mut spellings = HashMap::new();
        for source in known_sources {
            if !spellings.contains_key(&source) {
                let spelling = spellings.entry(source.absolute()).or_insert(source.clone()).clone();
                spellings.entry(source).or_insert(spelling);
            }
        }
        Self { spellings }
    }

    fn respell_source(&mut self, source: &mut Source) {
        if !self.spellings.contains_key(source) {
            let spelling = self.spellings.get(&source.absolute()).unwrap_or(source).clone();
            self.spellings.insert(source.clone(), spelling);
        }
        *source = self.spellings[source].clone();
    }

    pub fn respell_scene(&mut self, scene: &mut Scene) {
        visit_sources(scene, |source| self.respell_source(source));
    }

    pub fn respell_document(&mut self, document: &mut Document) {
        self.respell_scene(&mut document.scene);
        let images = &mut document.assets.images;
        for previous in Vec::from_iter(images.keys().cloned()) {
            let mut source = previous.clone();
            self.respell_source(&mut source);
            for (from, to) in
                [(get_solved_mask_key(&previous), get_solved_mask_key(&source)), (previous, source)]
            {
                if let Some(pixels) = images.remove(&from) {
                    images.insert(to, pixels);
                }
            }
        }
        for (mut mesh_source, mesh) in std::mem::take(&mut document.assets.meshes) {
            if let Some(source) = get_mesh_file(&mut mesh_source) {
                self.respell_source(source);
            }
            document.assets.meshes.insert(mesh_source, mesh);
        }
        for (mut source, fingerprint) in std::mem::take(&mut document.report.files) {
            self.respell_source(&mut source);
            document.report.files.insert(source, fingerprint);
        }
        for mut source in std::mem::take(&mut document.inferred_links) {
            self.respell_source(&mut source);
            document.inferred_links.insert(source);
        }
    }
}

fn get_mesh_file(mesh: &mut MeshSource) -> Option<&mut Source> {
    match mesh {
        MeshSource::Primitive(_) => None,
        MeshSource::File { source, .. } | MeshSource::Node { source, .. } => Some(source),
    }
}

/// Calls `visit` for each reference to a file.
pub fn visit_sources(scene: &mut Scene, mut visit: impl FnMut(&mut Source)) {
    let mut sources = vec![];
    for material in scene.materials.values_mut() {
        sources.extend(material.textures.values_mut().map(|texture| &mut texture.source));
    }
    sources.extend(scene.objects.values_mut().filter_map(|object| get_mesh_file(&mut object.mesh)));
    sources.extend(&mut scene.level);
    sources.extend(scene.environment.iter_mut().filter_map(|environment| environment.map.as_mut()));
    for link in &mut scene.flow_maps {
        sources.push(&mut link.flow_map);
        sources.extend(&mut link.mask);
        sources.extend(&mut link.land);
    }
    if let Some(terrain) = &mut scene.terrain {
        let (TerrainSource::Heightmap(source) | TerrainSource::Mesh(source)) = &mut terrain.source;
        sources.push(source);
        sources.extend(&mut terrain.water_depth);
    }
    if let Some(simulation) = &mut scene.simulation {
        sources.extend(&mut simulation.initial_depth);
        sources.extend(simulation.initial_velocity.iter_mut().flatten());
    }
    for source in sources {
        visit(source);
    }
}
