//! The actions on the selection, and those that add to the scene.

use std::sync::Arc;

use glam::Vec3;

use super::layout::Panel;
use super::workspace::Workspace;
use crate::document::{self, Document, EditError, Item, round_length};
use flowmat::mesh::{Bounds, Mesh, Primitive};
use flowmat::scene::{MeshSource, Object, SceneMaterial};

/// The size of a new shape, as a fraction of the camera's distance to its target.
const NEW_SHAPE_SCALE: f32 = 0.1;

pub fn add_shape(workspace: &mut Workspace, primitive: Primitive) -> Result<(), EditError> {
    let material = document::find_or_add_stone_material(&mut workspace.session)?;
    let object = Object {
        name: Some(primitive.name().into()),
        position: workspace.find_placement(),
        scale: Vec3::splat(round_length(workspace.camera.distance() * NEW_SHAPE_SCALE)),
        obstacle: workspace.session.document().scene.terrain.is_some(),
        ..Object::new(MeshSource::Primitive(primitive), material)
    };
    let id = document::add_object(&mut workspace.session, object, Arc::new(Mesh::from(primitive)));
    workspace.select_item(Item::Object(id));
    Ok(())
}

pub fn add_material(workspace: &mut Workspace) -> Result<(), EditError> {
    let material = SceneMaterial {
        name: "material".into(),
        material: flowmat::material::Texture::default().into(),
        textures: Default::default(),
    };
    let id = document::add_material(&mut workspace.session, material)?;
    workspace.select_item(Item::Material(id));
    workspace.requested_panel = Some(Panel::Material);
    Ok(())
}

pub fn duplicate_selection(workspace: &mut Workspace) -> Result<(), EditError> {
    let copies = document::duplicate_items(&mut workspace.session, workspace.selection.items())?;
    if let Some(&last_copy) = copies.last() {
        workspace.select_item(last_copy);
        workspace.selection.replace(copies);
        workspace.messages.show_notice("duplicated; the copy lies on its original until you move it");
    }
    Ok(())
}

pub fn delete_selection(workspace: &mut Workspace) -> Result<(), EditError> {
    let scene = &workspace.session.document().scene;
    let changes_water = workspace.selection.items().iter().any(|item| item.affects_water(scene));
    let outcome = document::delete_items(&mut workspace.session, workspace.selection.items());
    if changes_water {
        workspace.start_live_water();
    }
    workspace.selection.replace([]);
    outcome
}

/// Frames the selection, or everything if the selection has no extent.
pub fn frame_selection(workspace: &mut Workspace) {
    let document = workspace.session.document();
    let mut points = vec![];
    for &item in workspace.selection.items() {
        append_extreme_points(document, item, &mut points);
    }
    let bounds =
        if points.is_empty() { document.assets.bounds(&document.scene) } else { Bounds::around(points) };
    workspace.camera.frame_bounds(bounds);
}

fn append_extreme_points(document: &Document, item: Item, points: &mut Vec<Vec3>) {
    if let Some((position, radius)) = document::locate_marker(document, item) {
        points.extend([position - 2.0 * radius, position + 2.0 * radius]);
    }
    if let Item::River(id) = item
        && let Some(river) = document.scene.rivers.get(id)
    {
        points.extend(river.points.iter().map(|point| point.position));
    }
    if let Item::Object(id) = item
        && let Some(object) = document.scene.objects.get(id)
        && let Some(mesh) = document.assets.meshes.get(&object.mesh)
    {
        let transform = object.transform();
        points.extend(mesh.bounds().corners().map(|corner| transform.transform_point3(corner)));
    }
}
