//! Properties of arbitrary edits to the whole scene.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};
use proptest::prelude::*;
use proptest::sample::Index;

use super::fixture::{MAP_SIZE, MATERIALS, Project, create_map};
use super::property::create_config;
use crate::document::command::{Command, SceneSettings};
use crate::document::history::MAX_STEP_COUNT;
use crate::document::scene_delta::have_equal_contents;
use crate::document::{Document, EditSession};
use flowmat::material::{Material, Pixels, Slot, Texture, Water};
use flowmat::mesh::Primitive;
use flowmat::scene::{Camera, MeshSource, Object, SceneMaterial, TextureFile};

#[derive(Debug, Clone)]
enum Edit {
    AddObject(Index),
    MoveObject(Index, i8),
    RemoveObject(Index),
    AddMaterialWithNewImage,
    SetTiling(Index, u8),
    ChangeKind(Index),
    RenameMaterial(Index),
    RemoveMaterial(Index),
    SetCamera(Option<u8>),
    PaintTexel(u32, u32, u8),
}

fn generate_steps() -> impl Strategy<Value = Vec<Vec<Edit>>> {
    let edit = prop_oneof![
        any::<Index>().prop_map(Edit::AddObject),
        any::<(Index, i8)>().prop_map(|(object, x)| Edit::MoveObject(object, x)),
        any::<Index>().prop_map(Edit::RemoveObject),
        Just(Edit::AddMaterialWithNewImage),
        any::<(Index, u8)>().prop_map(|(material, tiling)| Edit::SetTiling(material, tiling)),
        any::<Index>().prop_map(Edit::ChangeKind),
        any::<Index>().prop_map(Edit::RenameMaterial),
        any::<Index>().prop_map(Edit::RemoveMaterial),
        any::<Option<u8>>().prop_map(Edit::SetCamera),
        (0..MAP_SIZE.x, 0..MAP_SIZE.y, any::<u8>()).prop_map(|(x, y, code)| Edit::PaintTexel(x, y, code)),
    ];
    prop::collection::vec(prop::collection::vec(edit, 1..4), 1..8)
}

/// `serial` is unique to the edit. The first material and the first object are never removed.
fn create_commands(document: &Document, edit: &Edit, serial: usize) -> Vec<Command> {
    let scene = &document.scene;
    let material_ids: Vec<_> = scene.materials.ids().collect();
    let object_ids: Vec<_> = scene.objects.ids().collect();
    let modify_material = |index: &Index, modify: &dyn Fn(&mut SceneMaterial)| {
        let id = *index.get(&material_ids);
        let mut material = scene.materials[id].clone();
        modify(&mut material);
        vec![Command::set_material(id, material)]
    };
    match edit {
        Edit::AddObject(material) => {
            let object = Object::new(MeshSource::Primitive(Primitive::Cube), *material.get(&material_ids));
            let mesh = Command::Mesh(object.mesh.clone(), Some(Arc::new(Primitive::Cube.into())));
            vec![mesh, Command::Object(scene.objects.clone().push(object.clone()), Some(Box::new(object)))]
        }
        Edit::MoveObject(index, x) => {
            let id = *index.get(&object_ids);
            let object = Object { position: Vec3::X * f32::from(*x), ..scene.objects[id].clone() };
            vec![Command::Object(id, Some(Box::new(object)))]
        }
        Edit::RemoveObject(index) if index.index(object_ids.len()) > 0 => {
            vec![Command::Object(*index.get(&object_ids), None)]
        }
        Edit::AddMaterialWithNewImage => {
            let source = document.source.sibling(&format!("new-{serial}.png"));
            let pixels = Arc::new(Pixels::rgba8(1, 1, &[serial as u8; 4]).unwrap());
            let textures = [(Slot::Main, TextureFile::new(Slot::Main, source.clone()))].into();
            let material = SceneMaterial {
                name: format!("new-{serial}"),
                material: Texture::default().into(),
                textures,
            };
            let id = scene.materials.clone().push(material.clone());
            vec![Command::Image(source, Some(pixels)), Command::set_material(id, material)]
        }
        Edit::SetTiling(index, tiling) => modify_material(index, &|material| {
            material.material.surface.tiling = Vec2::splat(f32::from(*tiling))
        }),
        Edit::ChangeKind(index) if index.index(material_ids.len()) > 0 => {
            modify_material(index, &|material| material.material = Material::from(Water::default()))
        }
        Edit::RenameMaterial(index) => {
            modify_material(index, &|material| material.name = format!("renamed-{serial}"))
        }
        Edit::RemoveMaterial(index) if index.index(material_ids.len()) > 0 => {
            let id = *index.get(&material_ids);
            let users = scene.objects.iter().filter(|(_, object)| object.material == id);
            users.map(|(user, _)| Command::Object(user, None)).chain([Command::Material(id, None)]).collect()
        }
        Edit::SetCamera(height) => {
            let camera = height.map(|height| Camera {
                position: Vec3::new(0.0, height.into(), 2.0),
                target: Vec3::ZERO,
                fov: 40.0,
                height: None,
            });
            vec![Command::Settings(Box::new(SceneSettings { camera, ..SceneSettings::from_scene(scene) }))]
        }
        Edit::PaintTexel(x, y, code) => {
            let texel = (UVec2::new(*x, *y), Vec4::splat(f32::from(*code) / 255.0));
            Command::write_texels(document, &document.source.sibling("map.png"), &[texel])
        }
        Edit::RemoveObject(_) | Edit::ChangeKind(_) | Edit::RemoveMaterial(_) => vec![],
    }
}

/// Returns the document before the first step, and after each one that changed it.
fn execute_steps(session: &mut EditSession, steps: &[Vec<Edit>]) -> Vec<Document> {
    let mut states = vec![session.document().clone()];
    let mut serial = 0;
    for step in steps {
        for edit in step {
            serial += 1;
            session.execute(create_commands(session.document(), edit, serial));
        }
        session.commit();
        states.push(session.document().clone());
    }
    states
}

fn create_project() -> Project {
    let project = Project::with_map(&create_map(|_| Vec2::X));
    project.write("scene.toml", MATERIALS);
    project.write_image("scene-land.png", &Pixels::rgba8(1, 1, &[9; 4]).unwrap());
    project
}

fn is_identical(first: &Document, second: &Document) -> bool {
    first.scene == second.scene && first.assets.images == second.assets.images
}

#[track_caller]
pub fn assert_equal_contents(actual: &Document, expected: &Document) {
    assert!(
        have_equal_contents(&actual.scene, &expected.scene),
        "{:#?}\nexpected {:#?}",
        actual.scene,
        expected.scene
    );
    for texture in expected.scene.textures() {
        assert_eq!(actual.assets.images[&texture.source], expected.assets.images[&texture.source]);
    }
    assert!(actual.scene.objects.values().all(|object| actual.assets.meshes.contains_key(&object.mesh)));
}

proptest! {
    #![proptest_config(create_config(32))]

    #[test]
    fn undo_and_redo_visit_every_state_and_change_sets_update_a_replica(steps in generate_steps()) {
        let project = create_project();
        let session = &mut project.open("scene.toml").session;
        let mut replica = session.document().clone();
        let mut states = execute_steps(session, &steps);
        states.dedup_by(|first, second| is_identical(first, second));
        let mut visited = vec![];
        loop {
            let changes = session.take_changes();
            for mut command in Command::from_changes(session.document(), &changes) {
                command.apply(&mut replica);
            }
            prop_assert!(is_identical(&replica, session.document()));
            visited.push(session.document().clone());
            if !session.undo() {
                break;
            }
        }
        prop_assert!(!session.has_unsaved_work());
        visited.dedup_by(|first, second| is_identical(first, second));
        prop_assert_eq!(visited.len(), states.len());
        prop_assert!(visited.iter().rev().zip(&states).all(|(actual, expected)| is_identical(actual, expected)));
        while session.redo() {}
        prop_assert!(is_identical(session.document(), &states[states.len() - 1]));
    }

    #[test]
    fn a_cancelled_step_leaves_no_change(steps in generate_steps()) {
        let project = create_project();
        let session = &mut project.open("scene.toml").session;
        let original = session.document().clone();
        for (serial, edit) in steps.iter().flatten().enumerate() {
            session.execute(create_commands(session.document(), edit, serial));
        }
        session.cancel();
        prop_assert!(is_identical(session.document(), &original) && !session.has_unsaved_work() && !session.undo());
    }

    #[test]
    fn a_backup_restores_the_whole_document(steps in generate_steps()) {
        let project = create_project();
        let states = execute_steps(&mut project.open("scene.toml").session, &steps);
        let restored = &mut project.open("scene.toml").session;
        assert_equal_contents(restored.document(), &states[steps.len()]);
        restored.undo();
        prop_assert!(is_identical(restored.document(), &states[0]));
    }

    #[test]
    fn a_saved_document_reopens_equal_and_can_still_be_undone(steps in generate_steps()) {
        let project = create_project();
        let mut editor = project.open("scene.toml");
        let states = execute_steps(&mut editor.session, &steps);
        editor.save();
        assert_equal_contents(project.open("scene.toml").session.document(), &states[steps.len()]);
        prop_assert!(project.read_text("scene.toml").contains("# Tuned by eye"));
        while editor.session.undo() {}
        assert_equal_contents(editor.session.document(), &states[0]);
    }

    #[test]
    fn a_reload_merges_unsaved_edits_with_those_of_another_program(steps in generate_steps()) {
        let project = create_project();
        let mut editor = project.open("scene.toml");
        let mut expected = execute_steps(&mut editor.session, &steps).pop().unwrap();
        let had_unsaved_work = editor.session.has_unsaved_work();
        project.write("scene.toml", format!("background = [1, 0, 0]\n{MATERIALS}"));
        editor.reload();
        expected.scene.background = Vec4::new(1.0, 0.0, 0.0, 1.0);
        assert_equal_contents(editor.session.document(), &expected);
        prop_assert!(!had_unsaved_work || editor.session.has_unsaved_work());
    }
}

#[test]
fn the_oldest_steps_are_dropped() {
    let project = create_project();
    let session = &mut project.open("scene.toml").session;
    let steps: Vec<_> =
        (0..MAX_STEP_COUNT + 20).map(|step| vec![Edit::SetCamera(Some(step as u8))]).collect();
    let states = execute_steps(session, &steps);
    while session.undo() {}
    assert!(is_identical(session.document(), &states[20]));
}
