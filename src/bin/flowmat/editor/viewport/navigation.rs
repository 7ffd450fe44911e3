//! Moves the camera with the pointer and the keyboard.

use egui::{Key, PointerButton};
use glam::{Vec2, Vec3};

use crate::host::camera::OrbitCamera;

const SCROLL_POINTS_PER_ZOOM_STEP: f32 = 40.0;
/// The zoom steps for a pinch by a factor of e.
const PINCH_ZOOM_STEPS: f32 = 8.0;
/// In multiples of the distance to the camera's target, a second.
const FLY_SPEED: f32 = 0.6;
const FAST_FLY_FACTOR: f32 = 3.0;
/// In seconds. A longer frame does not move the camera further.
const MAX_FLY_STEP: f32 = 0.1;
const FLY_KEYS: [(Key, Vec3); 6] = [
    (Key::W, Vec3::NEG_Z),
    (Key::S, Vec3::Z),
    (Key::A, Vec3::NEG_X),
    (Key::D, Vec3::X),
    (Key::Q, Vec3::NEG_Y),
    (Key::E, Vec3::Y),
];

#[derive(Default)]
pub struct Navigator {
    /// A fly key was pressed since the secondary button went down.
    is_flying: bool,
}

impl Navigator {
    /// If `is_primary_taken`, an unmodified drag with the primary button is left to a tool.
    pub fn move_camera(
        &mut self,
        camera: &mut OrbitCamera,
        viewport: &egui::Response,
        is_primary_taken: bool,
    ) {
        let context = &viewport.ctx;
        let drag = Vec2::from(<[f32; 2]>::from(viewport.drag_delta() / viewport.rect.size()));
        let is_shift_down = context.input(|input| input.modifiers.shift);
        if viewport.is_pointer_button_down_on() && context.input(|input| input.pointer.secondary_down()) {
            self.fly(camera, context);
        } else {
            self.is_flying = false;
        }
        if self.is_flying {
            camera.look_around(drag);
        } else if viewport.dragged_by(PointerButton::Middle) || viewport.dragged() && is_shift_down {
            let size = Vec2::new(viewport.rect.width(), viewport.rect.height());
            camera.pan(drag, size.as_uvec2().max(glam::UVec2::ONE));
        } else if viewport.dragged_by(PointerButton::Secondary) || viewport.dragged() && !is_primary_taken {
            camera.rotate(drag);
        }
        if viewport.hovered() {
            let scroll = context.input(|input| input.smooth_scroll_delta.y);
            let pinch = context.input(|input| input.zoom_delta());
            camera.zoom(scroll / SCROLL_POINTS_PER_ZOOM_STEP + PINCH_ZOOM_STEPS * pinch.ln());
        }
    }

    fn fly(&mut self, camera: &mut OrbitCamera, context: &egui::Context) {
        let offset = context.input(|input| {
            let direction: Vec3 =
                FLY_KEYS.iter().filter(|(key, _)| input.key_down(*key)).map(|(_, axis)| *axis).sum();
            let speed = if input.modifiers.shift { FLY_SPEED * FAST_FLY_FACTOR } else { FLY_SPEED };
            direction.normalize_or_zero() * speed * input.stable_dt.min(MAX_FLY_STEP)
        });
        if offset != Vec3::ZERO {
            self.is_flying = true;
            camera.fly(offset);
            context.request_repaint();
        }
    }
}
