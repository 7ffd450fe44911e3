//! The properties of the active item.

use egui::Ui;

use super::water_properties::show_water_properties;
use crate::document::{self, Command, Item};
use crate::editor::form::{Field, show_group, show_hint, show_parameter, to_sentence_case};
use crate::editor::layout::Panel;
use crate::editor::workspace::Workspace;
use flowmat::material::{ColorSpace, Environment, ObjectEffects};
use flowmat::scene::{SceneEnvironment, SceneObjectId, ToneMapping};

pub fn show_properties_panel(ui: &mut Ui, workspace: &mut Workspace) {
    let Some(item) = workspace.selection.active_item() else {
        return show_hint(ui, "Click something in the viewport or the outliner to see its properties.");
    };
    // A number that is being typed must not pass to the next item.
    ui.push_id(item, |ui| match item {
        Item::Scene => show_scene_properties(ui, workspace),
        Item::Object(id) => show_object_properties(ui, workspace, id),
        Item::Material(_) => show_hint(ui, "The Material panel shows this material."),
        _ => show_water_properties(ui, workspace, item),
    });
}

/// The field that renames `item`. It takes the keyboard if the Rename action was meant for `panel`.
pub fn show_name_field(ui: &mut Ui, workspace: &mut Workspace, item: Item, name: &str, panel: Panel) {
    let takes_focus = workspace.renaming_panel.take_if(|requested| *requested == panel).is_some();
    let label = if panel == Panel::Material { "Material name" } else { "Name" };
    let field = Field::new(label, "The name by which the scene file and programs refer to it.");
    if let Some(new_name) = field.show_text(ui, name, "None", takes_focus) {
        let outcome = document::rename_item(&mut workspace.session, item, &new_name);
        workspace.show_refusal(outcome);
    }
}

fn show_scene_properties(ui: &mut Ui, workspace: &mut Workspace) {
    document::edit_settings(&mut workspace.session, |settings| {
        let mut background = settings.background.truncate().to_array();
        Field::new("Background", "The colour behind everything.").show_color(ui, &mut background);
        settings.background = glam::Vec3::from(background).extend(settings.background.w);
        let field = Field::new(
            "Color space",
            "The space in which colours are shaded and blended. Match your engine's.",
        );
        field.show_choice(ui, &mut settings.color_space, ColorSpace::ALL.iter().copied(), |space| {
            format!("{space:?}")
        });
        let previous = settings.environment.clone().unwrap_or_default();
        let mut environment = previous.clone();
        show_group(ui, "Light", true, |ui| show_environment(ui, &mut environment));
        if environment != previous {
            settings.environment = Some(environment);
        }
    });
}

fn show_environment(ui: &mut Ui, environment: &mut SceneEnvironment) {
    for parameter in environment.lighting.parameters() {
        if let (Ok(value), Ok(default)) =
            (environment.lighting.get(parameter.name), Environment::default().get(parameter.name))
            && let Some(new_value) = show_parameter(ui, parameter, &value, &default)
        {
            // A value that is refused leaves it unchanged.
            let _ = environment.lighting.set(parameter.name, &new_value);
        }
    }
    Field::new("Shadows", "Whether the sun casts shadows.").show_checkbox(ui, &mut environment.shadows);
    let field = Field::new("Tone mapping", "How light is mapped to the range of a display.");
    field.show_choice(ui, &mut environment.tone_mapping, ToneMapping::ALL.iter().copied(), |mapping| {
        to_sentence_case(mapping.name())
    });
    let field = Field::new("Exposure", "Each unit doubles the light.").with_unit("EV");
    field.with_usual_range(-4.0..=4.0).with_limits(-16.0..=16.0).show_number(ui, &mut environment.exposure);
}

fn show_object_properties(ui: &mut Ui, workspace: &mut Workspace, id: SceneObjectId) {
    let name = workspace.session.document().scene.objects[id].name.clone().unwrap_or_default();
    show_name_field(ui, workspace, Item::Object(id), &name, Panel::Properties);
    let scene = &workspace.session.document().scene;
    let mut object = scene.objects[id].clone();
    let mesh_label = egui::Label::new(object.mesh.name()).truncate();
    Field::new("Mesh", "The built-in shape or the file.").show_row(ui, |ui| ui.add(mesh_label));
    let previous_material = object.material;
    let field = Field::new("Material", "The material that draws it.");
    field.show_choice(ui, &mut object.material, scene.materials.ids(), |material| {
        scene.materials[material].name.clone()
    });
    if scene.terrain.is_some() {
        Field::new("Obstacle", "Whether the water flows around it.").show_checkbox(ui, &mut object.obstacle);
    }
    let view_size = f64::from(workspace.camera.distance());
    let position = Field::new("Position", "Along X, Y (up) and Z.")
        .with_unit("m")
        .with_usual_range(0.0..=view_size / 2.0);
    position.show_vector(ui, object.position.as_mut());
    let rotation = Field::new("Rotation", "About X, Y and Z.").with_unit("°").with_usual_range(0.0..=180.0);
    rotation.show_vector(ui, object.rotation.as_mut());
    let scale = Field::new("Scale", "Along the object's own axes.").with_usual_range(0.0..=view_size / 5.0);
    scale.show_vector(ui, object.scale.as_mut());
    ui.add_space(4.0);
    show_group(ui, "Effects", false, |ui| {
        for parameter in object.effects.parameters() {
            if let (Ok(value), Ok(default)) =
                (object.effects.get(parameter.name), ObjectEffects::default().get(parameter.name))
                && let Some(new_value) = show_parameter(ui, parameter, &value, &default)
            {
                // A value that is refused leaves it unchanged.
                let _ = object.effects.set(parameter.name, &new_value);
            }
        }
    });
    let previous = &scene.objects[id];
    let changes_bed = (object.obstacle || previous.obstacle)
        && (object.obstacle != previous.obstacle || object.transform() != previous.transform());
    if object.material != previous_material {
        workspace.select_material(object.material);
    }
    workspace.session.execute([Command::set_object(id, object)]);
    if changes_bed {
        workspace.start_live_water();
    }
}
