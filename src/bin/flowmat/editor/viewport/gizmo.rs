//! The handles that move, rotate and scale the selected objects.

use egui::{Color32, Pos2};
use glam::{DQuat, DVec3, EulerRot, Mat4, Vec3, Vec4};
use transform_gizmo::math::Transform;
use transform_gizmo::{Gizmo, GizmoConfig, GizmoInteraction, GizmoMode, GizmoOrientation, GizmoVisuals};

use super::projection::ViewProjection;
use crate::document::Command;
use crate::editor::tools::{Drag, SceneTool};
use crate::editor::workspace::Workspace;
use flowmat::scene::Object;

/// Converts Vulkan's clip space with reversed depth to OpenGL's, with a finite far plane.
const OPENGL_FROM_VULKAN: Mat4 = Mat4::from_cols(
    Vec4::X,
    Vec4::NEG_Y,
    Vec4::new(0.0, 0.0, -2.0001, 0.0),
    Vec4::new(0.0, 0.0, 1.0001, 1.0),
);
const SNAP_ANGLE_DEGREES: f32 = 15.0;

#[derive(Default)]
pub struct ObjectGizmo {
    gizmo: Gizmo,
    /// The unrounded transforms of the selected objects, which a drag accumulates into.
    transforms: Vec<Transform>,
}

impl ObjectGizmo {
    /// `is_hovered` says that the pointer is over the viewport, and nothing else has taken it.
    pub fn show(
        &mut self,
        painter: &egui::Painter,
        view: &ViewProjection,
        is_hovered: bool,
        workspace: &mut Workspace,
    ) {
        let ids = workspace.selection.list_objects();
        let tool = workspace.tools.active_tool;
        if ids.is_empty() || !SceneTool::TRANSFORM_TOOLS.contains(&tool) {
            return;
        }
        let objects = &workspace.session.document().scene.objects;
        let is_active = workspace.tools.drag == Some(Drag::Gizmo) && self.transforms.len() == ids.len();
        if !is_active {
            self.transforms = ids.iter().map(|&id| to_gizmo_transform(&objects[id])).collect();
        }
        let context = painter.ctx();
        let pointer = context.input(|input| input.pointer.clone());
        let position = pointer.latest_pos().unwrap_or(Pos2::ZERO);
        let is_pressed = is_hovered && pointer.primary_pressed() && workspace.tools.drag.is_none();
        self.gizmo.update_config(create_config(context, view, tool));
        let interaction = GizmoInteraction {
            cursor_pos: position.into(),
            hovered: is_hovered,
            drag_started: is_pressed,
            dragging: is_pressed || is_active,
        };
        let result = self.gizmo.update(interaction, &self.transforms);
        if is_pressed && self.gizmo.is_focused() {
            workspace.tools.drag = Some(Drag::Gizmo);
        }
        // A press without motion must not round the objects' numbers.
        if let Some((_, transforms)) = result.filter(|_| is_active && pointer.delta() != egui::Vec2::ZERO) {
            let mut commands = vec![];
            for (&id, transform) in ids.iter().zip(&transforms) {
                let is_alone = ids.len() == 1;
                commands
                    .push(Command::set_object(id, apply_transform(&objects[id], transform, tool, is_alone)));
            }
            let changes_bed = ids.iter().any(|&id| objects[id].obstacle);
            workspace.session.execute(commands);
            if changes_bed {
                workspace.start_live_water();
            }
            self.transforms = transforms;
        }
        self.paint(painter);
    }

    fn paint(&self, painter: &egui::Painter) {
        let data = self.gizmo.draw();
        let mut mesh = egui::Mesh { indices: data.indices, ..egui::Mesh::default() };
        for (position, [red, green, blue, alpha]) in data.vertices.into_iter().zip(data.colors) {
            mesh.colored_vertex(
                position.into(),
                egui::Rgba::from_rgba_premultiplied(red, green, blue, alpha).into(),
            );
        }
        painter.add(mesh);
    }
}

fn create_config(context: &egui::Context, view: &ViewProjection, tool: SceneTool) -> GizmoConfig {
    let to_rows = |matrix: Mat4| matrix.as_dmat4().transpose().to_cols_array_2d().into();
    let (modes, orientation) = match tool {
        SceneTool::Rotate => (GizmoMode::all_rotate(), GizmoOrientation::Global),
        SceneTool::Scale => (GizmoMode::all_scale(), GizmoOrientation::Local),
        _ => (GizmoMode::all_translate(), GizmoOrientation::Global),
    };
    GizmoConfig {
        view_matrix: to_rows(view.view),
        projection_matrix: to_rows(OPENGL_FROM_VULKAN * view.projection),
        viewport: view.rect,
        modes,
        orientation,
        snapping: context.input(|input| input.modifiers.command),
        snap_angle: SNAP_ANGLE_DEGREES.to_radians(),
        pixels_per_point: context.pixels_per_point(),
        visuals: GizmoVisuals {
            x_color: Color32::from_rgb(245, 70, 85),
            y_color: Color32::from_rgb(130, 220, 50),
            z_color: Color32::from_rgb(60, 140, 255),
            inactive_alpha: 0.85,
            stroke_width: 3.0,
            ..GizmoVisuals::default()
        },
        ..GizmoConfig::default()
    }
}

fn to_gizmo_transform(object: &Object) -> Transform {
    let radians = object.rotation.as_dvec3().map(f64::to_radians);
    Transform {
        scale: object.scale.as_dvec3().to_array().into(),
        rotation: DQuat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z).to_array().into(),
        translation: object.position.as_dvec3().to_array().into(),
    }
}

/// Writes what `tool` changes, rounded so that the scene file stays readable.
fn apply_transform(object: &Object, transform: &Transform, tool: SceneTool, is_alone: bool) -> Object {
    // Adding zero turns -0 into 0.
    let round = |vector: DVec3, scale: f64| ((vector * scale).round() / scale).as_vec3() + Vec3::ZERO;
    let mut object = object.clone();
    if tool == SceneTool::Move || !is_alone {
        object.position = round(DVec3::from_array(transform.translation.into()), 1e3);
    }
    if tool == SceneTool::Rotate {
        let (yaw, pitch, roll) = DQuat::from_array(transform.rotation.into()).to_euler(EulerRot::YXZ);
        object.rotation = round(DVec3::new(pitch, yaw, roll).map(f64::to_degrees), 1e2);
    }
    if tool == SceneTool::Scale {
        let scale: [f64; 3] = transform.scale.into();
        object.scale = scale.map(|factor| format!("{factor:.3e}").parse().unwrap_or(1.0)).into();
    }
    object
}
