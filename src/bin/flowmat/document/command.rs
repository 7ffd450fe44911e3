//! The edit commands. Every change to a document is a sequence of these.

use std::collections::BTreeMap;
use std::mem::swap;
use std::sync::Arc;

use glam::{UVec2, Vec4};

use super::model::{Document, create_revision};
use super::tiles::{TileOrigin, crop_tile, get_tile_origin, list_tiles};
use flowmat::material::{ColorSpace, Pixels};
use flowmat::mesh::Mesh;
use flowmat::scene::{
    Camera, ChangeSet, FlowMapLink, IdList, ImageChange, ImageRegion, MeshSource, Object, Scene,
    SceneEnvironment, SceneMaterial, SceneMaterialId, SceneObjectId, SceneRiverId, SceneSimulation,
    SceneTerrain, Source,
};
use flowmat::terrain::RiverSpline;

/// Everything in a scene but its materials and objects.
#[derive(Debug, Clone, PartialEq)]
pub struct SceneSettings {
    pub color_space: ColorSpace,
    pub background: Vec4,
    pub camera: Option<Camera>,
    pub environment: Option<SceneEnvironment>,
    pub level: Option<Source>,
    pub flow_maps: Vec<FlowMapLink>,
    pub terrain: Option<SceneTerrain>,
    pub simulation: Option<SceneSimulation>,
    pub rivers: IdList<SceneRiverId, RiverSpline>,
}

impl SceneSettings {
    pub fn from_scene(scene: &Scene) -> Self {
        // Exhaustive, so that a new field of `Scene` does not compile until it can be undone.
        let Scene {
            color_space,
            background,
            camera,
            environment,
            level,
            flow_maps,
            terrain,
            simulation,
            materials: _,
            objects: _,
            rivers,
        } = scene;
        Self {
            color_space: *color_space,
            background: *background,
            camera: *camera,
            environment: environment.clone(),
            level: level.clone(),
            flow_maps: flow_maps.clone(),
            terrain: terrain.clone(),
            simulation: simulation.clone(),
            rivers: rivers.clone(),
        }
    }

    fn swap_with_scene(&mut self, scene: &mut Scene) {
        swap(&mut self.color_space, &mut scene.color_space);
        swap(&mut self.background, &mut scene.background);
        swap(&mut self.camera, &mut scene.camera);
        swap(&mut self.environment, &mut scene.environment);
        swap(&mut self.level, &mut scene.level);
        swap(&mut self.flow_maps, &mut scene.flow_maps);
        swap(&mut self.terrain, &mut scene.terrain);
        swap(&mut self.rivers, &mut scene.rivers);
        swap(&mut self.simulation, &mut scene.simulation);
    }
}

/// Sets one part of a document. An unused id or source adds the part, and `None` removes it.
///
/// A command holds the value that the document lacks: the new value before [`apply`](Self::apply), and
/// the previous value after it.
#[derive(Debug, Clone)]
pub enum Command {
    Settings(Box<SceneSettings>),
    Material(SceneMaterialId, Option<Box<SceneMaterial>>),
    Object(SceneObjectId, Option<Box<Object>>),
    Mesh(MeshSource, Option<Arc<Mesh>>),
    Image(Source, Option<Arc<Pixels>>),
    /// The image must exist and be uncompressed.
    ImageTile(Source, TileOrigin, Pixels),
}

/// The part of a document that a command sets.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Settings,
    Material(SceneMaterialId),
    Object(SceneObjectId),
    Mesh(MeshSource),
    Image(Source),
    ImageTile(Source, TileOrigin),
}

impl Command {
    pub fn set_material(id: SceneMaterialId, material: SceneMaterial) -> Self {
        Self::Material(id, Some(Box::new(material)))
    }

    pub fn set_object(id: SceneObjectId, object: Object) -> Self {
        Self::Object(id, Some(Box::new(object)))
    }

    /// Adds `link` to `scene`, or replaces the link of the same flow map.
    pub fn set_link(scene: &Scene, link: FlowMapLink) -> Self {
        let mut links = Scene { flow_maps: scene.flow_maps.clone(), ..Scene::default() };
        links.set_flow_map_link(link);
        Self::Settings(Box::new(SceneSettings {
            flow_maps: links.flow_maps,
            ..SceneSettings::from_scene(scene)
        }))
    }

    /// One command for each tile of the image `source` that contains one of `texels`.
    pub fn write_texels(document: &Document, source: &Source, texels: &[(UVec2, Vec4)]) -> Vec<Self> {
        let image = &document.assets.images[source];
        let mut tiles = BTreeMap::new();
        for &(position, color) in texels {
            let origin = get_tile_origin(position);
            let tile = tiles.entry(origin).or_insert_with(|| crop_tile(image, origin));
            tile.set(position - UVec2::from(origin), color);
        }
        tiles.into_iter().map(|(origin, tile)| Self::ImageTile(source.clone(), origin, tile)).collect()
    }

    /// Commands that copy the tiles of `pixels` that intersect `region` into the image `source`.
    pub fn copy_tiles(source: &Source, pixels: &Pixels, region: ImageRegion) -> impl Iterator<Item = Self> {
        list_tiles(region).map(|origin| Self::ImageTile(source.clone(), origin, crop_tile(pixels, origin)))
    }

    /// Commands that repeat `changes` on a replica of `document`.
    pub fn from_changes(document: &Document, changes: &ChangeSet) -> Vec<Self> {
        let Document { scene, assets, .. } = document;
        let mut commands = vec![];
        if changes.settings || changes.terrain {
            commands.push(Self::Settings(Box::new(SceneSettings::from_scene(scene))));
        }
        for &id in &changes.materials {
            commands.push(Self::Material(id, scene.materials.get(id).cloned().map(Box::new)));
        }
        for &id in &changes.objects {
            commands.push(Self::Object(id, scene.objects.get(id).cloned().map(Box::new)));
        }
        for source in &changes.meshes {
            commands.push(Self::Mesh(source.clone(), assets.meshes.get(source).cloned()));
        }
        for (source, change) in &changes.images {
            match (change, assets.images.get(source)) {
                (ImageChange::Regions(regions), Some(pixels)) => {
                    for &region in regions {
                        commands.extend(Self::copy_tiles(source, pixels, region));
                    }
                }
                (_, pixels) => commands.push(Self::Image(source.clone(), pixels.cloned())),
            }
        }
        commands
    }

    pub fn apply(&mut self, document: &mut Document) -> ChangeSet {
        self.swap_with_document(document)
    }

    /// Undoes [`apply`](Self::apply). Commands that were applied later must have been reverted.
    pub fn revert(&mut self, document: &mut Document) -> ChangeSet {
        self.swap_with_document(document)
    }

    fn swap_with_document(&mut self, document: &mut Document) -> ChangeSet {
        if matches!(self, Self::Object(..) | Self::Mesh(..)) {
            document.object_revision = create_revision();
        }
        let Document { scene, assets, .. } = document;
        let mut changes = ChangeSet::default();
        match self {
            Self::Settings(settings) => {
                changes.settings = true;
                changes.terrain = settings.terrain != scene.terrain;
                let river_ids = settings.rivers.ids().chain(scene.rivers.ids());
                changes
                    .rivers
                    .extend(river_ids.filter(|&id| settings.rivers.get(id) != scene.rivers.get(id)));
                settings.swap_with_scene(scene);
            }
            Self::Material(id, value) => {
                let previous = match value.take() {
                    Some(material) => scene.materials.insert(*id, *material),
                    None => scene.materials.remove(*id),
                };
                *value = previous.map(Box::new);
                changes.materials.insert(*id);
            }
            Self::Object(id, value) => {
                let previous = match value.take() {
                    Some(object) => scene.objects.insert(*id, *object),
                    None => scene.objects.remove(*id),
                };
                *value = previous.map(Box::new);
                changes.objects.insert(*id);
            }
            Self::Mesh(source, value) => {
                *value = match value.take() {
                    Some(mesh) => assets.meshes.insert(source.clone(), mesh),
                    None => assets.meshes.remove(source),
                };
                changes.meshes.insert(source.clone());
            }
            Self::Image(source, value) => {
                *value = match value.take() {
                    Some(pixels) => assets.images.insert(source.clone(), pixels),
                    None => assets.images.remove(source),
                };
                changes.add_image(source.clone());
            }
            Self::ImageTile(source, origin, tile) => {
                let image = assets.images.get_mut(source).expect("a tile's image is in the document");
                let previous = crop_tile(image, *origin);
                let origin = UVec2::from(*origin);
                Arc::make_mut(image).paste(origin, tile);
                changes.add_image_region(source.clone(), ImageRegion { origin, end: origin + tile.size() });
                *tile = previous;
            }
        }
        changes
    }

    /// Whether `document` already has the value that this command holds.
    pub fn is_no_op(&self, document: &Document) -> bool {
        let Document { scene, assets, .. } = document;
        match self {
            Self::Settings(settings) => **settings == SceneSettings::from_scene(scene),
            Self::Material(id, material) => material.as_deref() == scene.materials.get(*id),
            Self::Object(id, object) => object.as_deref() == scene.objects.get(*id),
            Self::Mesh(source, mesh) => {
                mesh.as_ref().map(Arc::as_ptr) == assets.meshes.get(source).map(Arc::as_ptr)
            }
            Self::Image(source, pixels) => pixels.as_ref() == assets.images.get(source),
            Self::ImageTile(source, origin, tile) => assets.images.get(source).is_some_and(|image| {
                UVec2::from(*origin).cmplt(image.size()).all() && crop_tile(image, *origin) == *tile
            }),
        }
    }

    pub fn target(&self) -> Target {
        match self {
            Self::Settings(_) => Target::Settings,
            Self::Material(id, _) => Target::Material(*id),
            Self::Object(id, _) => Target::Object(*id),
            Self::Mesh(source, _) => Target::Mesh(source.clone()),
            Self::Image(source, _) => Target::Image(source.clone()),
            Self::ImageTile(source, origin, _) => Target::ImageTile(source.clone(), *origin),
        }
    }

    /// The memory that it holds, approximately.
    pub fn byte_count(&self) -> usize {
        let payload = match self {
            Self::Settings(_) => size_of::<SceneSettings>(),
            Self::Material(..) => size_of::<SceneMaterial>(),
            Self::Object(..) => size_of::<Object>(),
            Self::Mesh(_, mesh) => {
                mesh.as_ref().map_or(0, |mesh| size_of_val(mesh.vertices()) + size_of_val(mesh.triangles()))
            }
            Self::Image(_, pixels) => pixels.as_ref().map_or(0, |pixels| pixels.bytes().len()),
            Self::ImageTile(_, _, tile) => tile.bytes().len(),
        };
        size_of::<Self>() + payload
    }
}
