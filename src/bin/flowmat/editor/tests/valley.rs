//! An editor on a small valley, and the use of tools on it.

use egui::Pos2;
use glam::Vec2;

use super::fixture::{Project, TestEditor};
use flowmat::terrain::Heightfield;

const SCENE: &str = "[terrain]\nheightmap = 'valley.png'\nsize = [64, 48]\nheight_range = [0, 6]\n";

pub fn open_valley() -> (Project, TestEditor) {
    let project = Project::new();
    project.write_valley();
    project.write("scene.toml", SCENE);
    let editor = TestEditor::open(&project, "scene.toml");
    (project, editor)
}

pub fn get_terrain(editor: &TestEditor) -> &Heightfield {
    &editor.workspace().session.document().assets.terrain.as_ref().unwrap().heightfield
}

pub fn get_height(editor: &TestEditor, position: Vec2) -> f32 {
    get_terrain(editor).sample_height(position).unwrap()
}

/// Where the viewport shows the ground at X and Z.
pub fn project_ground(editor: &TestEditor, position: Vec2) -> Pos2 {
    editor.project(glam::vec3(position.x, get_height(editor, position), position.y))
}

pub fn use_tool(editor: &mut TestEditor, label: &str, positions: &[Vec2]) {
    editor.click(&[label]);
    editor.wait_for_background_work();
    for &position in positions {
        editor.click_at(project_ground(editor, position));
    }
}
