//! The transform that each object had in the previous frame, for motion vectors.

use glam::Vec4;

use super::object_array::ObjectArray;

/// The three rows of an affine transform.
pub type TransformRows = [Vec4; 3];

#[derive(Default)]
pub struct TransformHistory {
    pub previous: ObjectArray<TransformRows>,
    /// As of the last `update`.
    latest: Vec<TransformRows>,
    /// The objects whose `previous` may differ from their `latest`.
    moving_objects: Vec<u32>,
    /// The objects that have no motion in the next frame.
    reset_objects: Vec<u32>,
    frame_number: u64,
}

impl TransformHistory {
    /// Makes the transform that an object has at the next `update` its previous one too.
    pub fn reset_object(&mut self, index: usize) {
        // An index beyond `latest` has no history yet.
        if index < self.latest.len() && self.reset_objects.last() != Some(&(index as u32)) {
            self.reset_objects.push(index as u32);
        }
    }

    /// Takes in the objects that `moved` since the last call. Calls with one `frame_number` form one frame.
    pub fn update(&mut self, frame_number: u64, transforms: &[TransformRows], moved: &[u32]) {
        if self.frame_number != frame_number {
            self.frame_number = frame_number;
            for index in self.moving_objects.drain(..) {
                self.previous.set(index as usize, self.latest[index as usize]);
            }
        }
        for (index, &transform) in transforms.iter().enumerate().skip(self.latest.len()) {
            self.latest.push(transform);
            self.previous.grow(index + 1, transform);
        }
        for index in self.reset_objects.drain(..) {
            self.latest[index as usize] = transforms[index as usize];
            self.previous.set(index as usize, transforms[index as usize]);
        }
        for &index in moved {
            if self.latest[index as usize] != transforms[index as usize] {
                self.latest[index as usize] = transforms[index as usize];
                self.moving_objects.push(index);
            }
        }
    }
}
