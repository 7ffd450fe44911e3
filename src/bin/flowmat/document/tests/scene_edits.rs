//! Random sequences of the edits that the editor's tools and panels make.

use glam::{Vec2, Vec3};
use proptest::prelude::*;
use proptest::sample::Index;

use super::commands::assert_equal_contents;
use super::fixture::Project;
use super::property::create_config;
use crate::document::{self, Command, Document, EditError, EditSession, Item};
use flowmat::material::Kind;
use flowmat::simulation::{Sink, WaterSource};
use flowmat::terrain::{BedStroke, SplinePoint};

const SCENE: &str = "# A valley
[terrain]
heightmap = 'valley.png' # surveyed

[simulation]
# The tarn's outlet
manning = 0.04
";

#[derive(Debug, Clone)]
enum Edit {
    AddSpring(Vec3),
    AddSink(Vec3),
    AddBoulder(Vec3),
    /// Extends a river, if the index chooses a point.
    AddRiverPoint(Index, Vec3),
    AddStroke(Vec3),
    MoveMarker(Index, Vec3),
    Duplicate(Index),
    Delete(Index, Index),
    Rename(Index, bool),
    ApplyPreset(Index, Index),
    ChangeKind(Index, Index),
    SetExposure(i8),
}

fn generate_edit() -> impl Strategy<Value = Edit> {
    let position = || (-20.0..20f32, 0.0..9f32, -20.0..20f32).prop_map(Vec3::from);
    let index = any::<Index>;
    prop_oneof![
        position().prop_map(Edit::AddSpring),
        position().prop_map(Edit::AddSink),
        position().prop_map(Edit::AddBoulder),
        position().prop_map(Edit::AddStroke),
        (index(), position()).prop_map(|(item, position)| Edit::AddRiverPoint(item, position)),
        (index(), position()).prop_map(|(item, position)| Edit::MoveMarker(item, position)),
        index().prop_map(Edit::Duplicate),
        (index(), index()).prop_map(|(first, second)| Edit::Delete(first, second)),
        (index(), any::<bool>()).prop_map(|(item, is_quoted)| Edit::Rename(item, is_quoted)),
        (index(), index()).prop_map(|(material, preset)| Edit::ApplyPreset(material, preset)),
        (index(), index()).prop_map(|(material, kind)| Edit::ChangeKind(material, kind)),
        (-4..4i8).prop_map(Edit::SetExposure),
    ]
}

fn perform_edit(session: &mut EditSession, edit: &Edit) -> Result<(), EditError> {
    let scene = session.document().scene.clone();
    let mut items = Item::list_all(&scene);
    for (id, river) in scene.rivers.iter() {
        items.extend((0..river.points.len()).map(|index| Item::RiverPoint(id, index)));
    }
    let materials = Vec::from_iter(scene.materials.ids());
    let to_ground = |position: Vec3| Vec2::new(position.x, position.z);
    match *edit {
        Edit::AddSpring(_) | Edit::AddSink(_) | Edit::AddStroke(_) if scene.terrain.is_none() => {}
        Edit::ApplyPreset(..) | Edit::ChangeKind(..) if materials.is_empty() => {}
        Edit::AddSpring(position) => {
            document::add_spring(
                session,
                WaterSource { position: to_ground(position), radius: 2.0, discharge: position.y },
            );
        }
        Edit::AddSink(position) => {
            document::add_sink(session, Sink { position: to_ground(position), radius: position.y });
        }
        Edit::AddBoulder(position) => {
            document::add_boulder(session, position, 2.0)?;
        }
        Edit::AddRiverPoint(index, position) => {
            let target = match *index.get(&items) {
                Item::RiverPoint(id, index) => Some((id, index + 1)),
                Item::River(id) => Some((id, 0)),
                _ => None,
            };
            document::add_river_point(session, target, SplinePoint { position, width: 3.0, depth: 0.5 });
        }
        Edit::AddStroke(position) => {
            document::add_bed_stroke(
                session,
                BedStroke { points: vec![Vec2::ZERO], radius: 3.0, height: position.y },
            );
            document::extend_bed_stroke(session, to_ground(position));
        }
        Edit::MoveMarker(index, position) => document::move_marker(session, *index.get(&items), position),
        Edit::Duplicate(index) => drop(document::duplicate_items(session, &[*index.get(&items)])?),
        Edit::Delete(first, second) => {
            document::delete_items(session, &[*first.get(&items), *second.get(&items)])?
        }
        Edit::Rename(index, is_quoted) => {
            document::rename_item(
                session,
                *index.get(&items),
                if is_quoted { "a \"wet\" ström.1" } else { "plain" },
            )?;
        }
        Edit::ApplyPreset(material, preset) => {
            let presets = Vec::from_iter(document::list_presets());
            document::apply_preset(session, *material.get(&materials), presets[preset.index(presets.len())])?;
        }
        Edit::ChangeKind(material, kind) => {
            let id = *material.get(&materials);
            session.execute([Command::set_material(
                id,
                document::change_kind(&scene.materials[id], kind.get(Kind::NAMES)),
            )]);
        }
        Edit::SetExposure(exposure) => {
            document::edit_settings(session, |settings| {
                settings.environment.get_or_insert_default().exposure = exposure.into()
            });
        }
    }
    document::start_live_water(session)
}

/// Returns the edited document. An edit that is refused is part of the sequence too.
fn perform_edits(session: &mut EditSession, edits: &[Edit]) -> Document {
    for edit in edits {
        let outcome = perform_edit(session, edit);
        assert!(!matches!(outcome, Err(EditError::File(_))), "{outcome:?}");
        session.commit();
    }
    session.document().clone()
}

proptest! {
    #![proptest_config(create_config(8))]

    #[test]
    fn any_edits_survive_a_crash_and_a_save_and_are_undone(edits in prop::collection::vec(generate_edit(), 1..24)) {
        let project = Project::new();
        project.write_valley();
        project.write("scene.toml", SCENE);
        let mut editor = project.open("scene.toml");
        let original = editor.session.document().scene.clone();
        let edited = perform_edits(&mut editor.session, &edits);
        while editor.session.undo() {}
        prop_assert_eq!(&editor.session.document().scene, &original);
        prop_assert!(!editor.session.has_unsaved_work());
        while editor.session.redo() {}
        prop_assert_eq!(&editor.session.document().scene, &edited.scene);

        drop(editor);
        let mut restored = project.open("scene.toml");
        assert_equal_contents(restored.session.document(), &edited);
        restored.session.commit();
        restored.save();
        assert_equal_contents(project.open("scene.toml").session.document(), &edited);
        let text = project.read_text("scene.toml");
        let has_comments = ["# A valley", "# surveyed", "# The tarn's outlet"].iter().all(|comment| text.contains(comment));
        prop_assert!(has_comments || edited.scene.terrain.is_none(), "{}", text);
    }
}
