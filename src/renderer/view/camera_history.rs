//! A target's camera and time in its previous frame, for motion vectors.

use ash::vk;
use glam::{DMat4, Vec2, vec2};

use super::camera::View;
use super::eyes::MAX_VIEW_COUNT;
use crate::error::Result;
use crate::renderer::device::RenderDevice;
use crate::renderer::frame::Frame;
use crate::renderer::shader_interface::HistoryUniforms;
use crate::vulkan::Buffer;

#[derive(Clone, Copy)]
struct CameraSample {
    /// For each eye.
    clip_from_world: [DMat4; MAX_VIEW_COUNT],
    /// In pixels.
    jitter: Vec2,
    frame: Frame,
}

pub struct CameraHistory {
    /// The offset that the next view's projection holds, in pixels.
    pub jitter: Vec2,
    current: Option<CameraSample>,
    previous: Option<CameraSample>,
    pub uniform_buffer: Buffer,
    staged_uniforms: [Option<HistoryUniforms>; MAX_VIEW_COUNT],
}

impl CameraHistory {
    pub fn new(device: &RenderDevice, target_name: &str, view_count: usize) -> Result<Self> {
        let name = format!("{target_name} previous camera");
        let size = (view_count * size_of::<HistoryUniforms>()) as u64;
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let uniform_buffer = Buffer::device_local(&device.context, &name, size, usage)?;
        Ok(Self {
            jitter: Vec2::ZERO,
            current: None,
            previous: None,
            uniform_buffer,
            staged_uniforms: [None; _],
        })
    }

    /// Makes the next frame the first.
    pub fn reset(&mut self) {
        self.current = None;
    }

    /// Returns `None` in the first frame.
    pub fn get_previous_time(&self) -> Option<f64> {
        Some(self.previous?.frame.time)
    }

    /// Takes in the views of `frame`, and queues the upload of each previous camera that changed.
    pub fn update(
        &mut self,
        device: &mut RenderDevice,
        eye_views: impl Iterator<Item = View> + Clone,
        frame: Frame,
    ) -> Result<()> {
        if self.current.is_none_or(|current| current.frame.number != frame.number) {
            self.previous = self.current;
        }
        let mut current = CameraSample { clip_from_world: [DMat4::IDENTITY; _], jitter: self.jitter, frame };
        for (index, view) in eye_views.clone().enumerate() {
            current.clip_from_world[index] = view.projection.as_dmat4() * view.view.as_dmat4();
        }
        self.current = Some(current);

        let previous = self.previous.unwrap_or(current);
        for (index, view) in eye_views.enumerate() {
            let size = vec2(view.viewport.width, view.viewport.height);
            let world_from_position = DMat4::from_translation(view.get_origin().into());
            let uniforms = HistoryUniforms {
                clip_from_position: (previous.clip_from_world[index] * world_from_position).as_mat4(),
                viewport_per_ndc: 0.5 * size.signum(),
                jitter_step: (current.jitter - previous.jitter) / size.abs().max(Vec2::ONE),
            };
            if self.staged_uniforms[index] != Some(uniforms) {
                device.uploads.write_buffer(&self.uniform_buffer, index, &[uniforms])?;
                self.staged_uniforms[index] = Some(uniforms);
            }
        }
        Ok(())
    }
}
