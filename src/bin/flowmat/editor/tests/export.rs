//! The export panel.

use egui::Key;

use super::fixture::{TestEditor, create_project};

fn open_small_animation_form(editor: &mut TestEditor, duration: &str) {
    editor.click(&["File", "Export…", "Set Size"]);
    for (label, text) in [("Size X", "32"), ("Size Y", "16"), ("Duration", duration)] {
        editor.type_text(label, text, Key::Enter);
    }
}

#[test]
fn an_animation_is_exported_in_the_background() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    open_small_animation_form(&mut editor, "0.2");
    editor.choose_file(&["Export Animation…"], project.path("clip"));
    editor.wait_for_background_work();
    assert_eq!(project.read("clip.gif")[..10], *b"GIF89a\x20\0\x10\0");
}

#[test]
fn the_status_bar_cancels_an_export_which_leaves_no_file() {
    let project = create_project();
    let files = project.read_all_files();
    let mut editor = TestEditor::open(&project, "scene.toml");
    open_small_animation_form(&mut editor, "1000");
    editor.choose_file(&["Export Animation…"], project.path("clip.gif"));
    editor.wait_until("the progress bar", |editor| editor.find_widget("Exporting progress").is_some());
    editor.click(&["Cancel exporting"]);
    editor.wait_for_background_work();
    assert!(editor.shows_text("the export was cancelled"));
    assert_eq!(project.read_all_files(), files);
}

#[test]
fn a_map_is_exported_again_but_never_over_an_edited_file() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let export = |editor: &mut TestEditor| {
        editor.choose_file(&["Export tab", "Export Files…"], project.path("engine"));
        editor.wait_for_background_work();
    };
    for _ in 0..2 {
        export(&mut editor);
        assert!(editor.shows_text("exported map.png"));
    }
    assert_eq!(project.read_image("engine/map.png"), project.read_image("map.png"));
    project.write("engine/map.png", "edited");
    export(&mut editor);
    assert!(editor.shows_text("modified since"));
    assert_eq!(project.read_text("engine/map.png"), "edited");
}

#[test]
fn a_package_is_exported_for_the_chosen_engine() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Export tab", "Engine", "Unreal Engine"]);
    editor.choose_file(&["Export Package…"], project.path("engine"));
    editor.wait_for_background_work();
    assert!(editor.shows_text("has the import steps"));
    assert!(project.read_text("engine/Flowmat.ush").contains("float3 flowmat_material_"));
}
