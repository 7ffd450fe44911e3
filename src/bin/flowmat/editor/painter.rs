//! Turns the pointer's path over a view into strokes, and draws the brush's outline.

use egui::{Color32, Event, PointerButton, Pos2, Rect, Response, TouchPhase};
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::picking::Picker;
use crate::document::{Brush, DAB_SPACING, Document, EditError, FlowEditor, UvFrame};
use flowmat::scene::SceneObjectId;

pub const MIN_BRUSH_SIZE: f32 = 0.002;
pub const MAX_BRUSH_SIZE: f32 = 0.5;
/// The distance between samples of the pointer's path, in points.
const PATH_STEP: f32 = 1.0;
const MAX_PATH_STEP_COUNT: f32 = 1000.0;
const OUTLINE_POINT_COUNT: u8 = 48;

/// The point of a flow map under the pointer.
pub struct PointerHit {
    pub object: SceneObjectId,
    pub uv: Vec2,
    /// Projects an offset from `uv`, with a z of zero, to the screen.
    pub screen_from_offset: Mat4,
}

/// What a view passes to the painter in each frame.
pub struct PaintInput<'a> {
    pub response: &'a Response,
    pub document: &'a Document,
    pub flow_editor: &'a mut FlowEditor,
}

struct Drag {
    view: egui::Id,
    pointer: Pos2,
    pressure: f32,
    /// The object of the open stroke.
    object: Option<SceneObjectId>,
    /// The frame at the last dab, and the world distance to the next.
    last_dab: Option<(UvFrame, f32)>,
}

/// What one frame's input led to.
#[derive(Default)]
pub struct PaintOutcome {
    /// The object on which a stroke began.
    pub object: Option<SceneObjectId>,
    pub refusal: Option<EditError>,
}

pub struct Painter {
    pub brush: Brush,
    /// If it is not active, a drag turns the camera.
    pub is_active: bool,
    pub uses_pressure: bool,
    /// What the platform last reported for a pen or a finger that is down.
    reported_pressure: Option<f32>,
    drag: Option<Drag>,
    picker: Picker,
}

impl Default for Painter {
    fn default() -> Self {
        Self {
            brush: Brush::default(),
            is_active: false,
            uses_pressure: true,
            reported_pressure: None,
            drag: None,
            picker: Picker::default(),
        }
    }
}

/// Maps clip space to the points of `rect`.
fn get_screen_from_clip(rect: Rect) -> Mat4 {
    let half_size = Vec3::new(rect.width(), rect.height(), 2.0) / 2.0;
    Mat4::from_translation(Vec3::new(rect.center().x, rect.center().y, 0.0)) * Mat4::from_scale(half_size)
}

impl Painter {
    pub fn is_stroking(&self) -> bool {
        self.drag.is_some()
    }

    /// Ignores the pointer until its button is pressed again.
    pub fn end_stroke(&mut self) {
        self.drag = None;
    }

    /// Paints on the objects that a 3D view shows.
    pub fn track_scene_pointer(&mut self, input: PaintInput, clip_from_world: Mat4) -> PaintOutcome {
        let rect = input.response.rect;
        let document = input.document;
        let mut picker = std::mem::take(&mut self.picker);
        let outcome = self.track_pointer(input, |point| {
            let fraction = <[f32; 2]>::from((point - rect.min) / rect.size());
            let hit = picker.pick_surface(document, clip_from_world, fraction.into())?;
            let [along_u, along_v] = hit.tangents.map(|tangent| tangent.extend(0.0));
            let world_from_offset = Mat4::from_cols(along_u, along_v, Vec4::ZERO, hit.position.extend(1.0));
            let screen_from_offset = get_screen_from_clip(rect) * clip_from_world * world_from_offset;
            Some(PointerHit { object: hit.object, uv: hit.uv, screen_from_offset })
        });
        self.picker = picker;
        outcome
    }

    /// Queues the dabs of this frame's pointer events in a view, where `pick` finds the map under a point.
    pub fn track_pointer(
        &mut self,
        mut input: PaintInput,
        mut pick: impl FnMut(Pos2) -> Option<PointerHit>,
    ) -> PaintOutcome {
        let mut outcome = PaintOutcome::default();
        let response = input.response;
        if self.drag.as_ref().is_some_and(|drag| drag.view != response.id) {
            // The other view may have been hidden since the drag began.
            self.drag.take_if(|_| {
                response.ctx.input(|input| !input.pointer.any_down() && !input.pointer.any_released())
            });
            return outcome;
        }
        if !self.is_active {
            self.release_drag(input.flow_editor);
            return outcome;
        }
        // Every event is processed, because a slow frame may hold a whole stroke.
        for event in response.ctx.input(|input| input.events.clone()) {
            let position = match event {
                Event::Touch { phase, force, .. } => {
                    self.reported_pressure =
                        force.filter(|_| matches!(phase, TouchPhase::Start | TouchPhase::Move));
                    continue;
                }
                Event::PointerMoved(position) => position,
                Event::PointerButton {
                    pos: position,
                    button: PointerButton::Primary,
                    pressed,
                    modifiers,
                } => {
                    let layer = response.ctx.layer_id_at(position);
                    let is_over_view = response.interact_rect.contains(position)
                        && layer.is_none_or(|layer| layer.order == egui::Order::Background);
                    self.release_drag(input.flow_editor);
                    if pressed && is_over_view && !modifiers.shift {
                        let pressure = self.get_pressure();
                        self.drag = Some(Drag {
                            view: response.id,
                            pointer: position,
                            pressure,
                            object: None,
                            last_dab: None,
                        });
                        self.brush.settings.is_reversed = modifiers.command;
                    }
                    position
                }
                _ => continue,
            };
            self.extend_drag(position, &mut input, &mut pick, &mut outcome);
        }
        if let Some(hit) = response.hover_pos().and_then(&mut pick) {
            self.draw_outline(&mut input, &hit);
        }
        outcome
    }

    fn get_pressure(&self) -> f32 {
        self.reported_pressure.filter(|pressure| self.uses_pressure && pressure.is_finite()).unwrap_or(1.0)
    }

    fn release_drag(&mut self, flow_editor: &mut FlowEditor) {
        if self.drag.take().is_some() {
            flow_editor.end_stroke();
        }
    }

    /// The frame at `hit`, and the brush's radius there in world units.
    fn compute_brush_footprint(
        brush: &Brush,
        input: &mut PaintInput,
        hit: &PointerHit,
    ) -> Option<(UvFrame, f32)> {
        let surface = input.flow_editor.get_target(input.document, hit.object).ok()?.solver.surface;
        Some((surface.find_frame(hit.uv)?, brush.size * surface.reference_length))
    }

    fn extend_drag(
        &mut self,
        pointer: Pos2,
        input: &mut PaintInput,
        pick: &mut impl FnMut(Pos2) -> Option<PointerHit>,
        outcome: &mut PaintOutcome,
    ) {
        let pressure = self.get_pressure();
        let Some(drag) = &mut self.drag else { return };
        let step_count = (drag.pointer.distance(pointer) / PATH_STEP).ceil().clamp(1.0, MAX_PATH_STEP_COUNT);
        for step in 1..=step_count as u32 {
            let fraction = step as f32 / step_count;
            let Some(hit) = pick(drag.pointer.lerp(pointer, fraction)) else { continue };
            if drag.object.replace(hit.object) != Some(hit.object) {
                drag.last_dab = None;
                outcome.object = Some(hit.object);
                outcome.refusal =
                    input.flow_editor.begin_stroke(input.document, hit.object, &self.brush).err();
            }
            let is_due = drag
                .last_dab
                .is_none_or(|(frame, spacing)| frame.convert_to_world(hit.uv - frame.uv).length() >= spacing);
            if is_due && let Some((frame, radius)) = Self::compute_brush_footprint(&self.brush, input, &hit) {
                input
                    .flow_editor
                    .extend_stroke(hit.uv.extend(drag.pressure + (pressure - drag.pressure) * fraction));
                drag.last_dab = Some((frame, DAB_SPACING * radius));
            }
        }
        drag.pointer = pointer;
        drag.pressure = pressure;
    }

    /// A circle in the world, in the plane that touches the surface.
    fn draw_outline(&self, input: &mut PaintInput, hit: &PointerHit) {
        let Some((frame, radius)) = Self::compute_brush_footprint(&self.brush, input, hit) else { return };
        let first_axis = frame.tangents[0].normalize_or_zero();
        let second_axis = frame.tangents[1].reject_from_normalized(first_axis).normalize_or_zero();
        let mut points = vec![];
        for index in 0..OUTLINE_POINT_COUNT {
            let angle = f32::from(index) / f32::from(OUTLINE_POINT_COUNT) * std::f32::consts::TAU;
            let offset = frame.convert_to_uv(radius * (first_axis * angle.cos() + second_axis * angle.sin()));
            let point = hit.screen_from_offset.project_point3(offset.extend(0.0));
            if point.truncate().is_finite() {
                points.push(Pos2::new(point.x, point.y));
            }
        }
        let response = input.response;
        let painter = response.ctx.layer_painter(response.layer_id).with_clip_rect(response.interact_rect);
        painter.add(egui::Shape::closed_line(points.clone(), (3.0, Color32::from_black_alpha(140))));
        painter.add(egui::Shape::closed_line(points, (1.0, Color32::WHITE)));
    }
}
