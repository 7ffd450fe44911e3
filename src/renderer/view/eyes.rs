//! The cameras of a target: the `View`'s own, or one for each view of a multiview pass.

use ash::vk;
use glam::Mat4;

use super::camera::View;
use crate::error::{Result, ensure};
use crate::renderer::device::RenderDevice;
use crate::renderer::resources::textures::Textures;
use crate::shader_constants::passes::view as glsl;
use crate::vulkan::Owned;

/// Every device with `multiview` supports this many.
pub const MAX_VIEW_COUNT: usize = glsl::MAX_VIEW_COUNT as usize;

/// The camera of one view of a multiview pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Eye {
    /// From the world to the camera.
    pub view: Mat4,
    /// From the camera to Vulkan's clip space.
    pub projection: Mat4,
}

impl Eye {
    /// The most that a target can have.
    pub const MAX_COUNT: usize = MAX_VIEW_COUNT;
}

pub struct Eyes {
    /// Zero without multiview.
    view_mask: u32,
    /// Empty without multiview, and until they are set.
    eyes: Vec<Eye>,
    /// They changed since the target was last prepared.
    pub have_changed: bool,
    /// An array view of the white texture, for the screen-sized images that are absent.
    array_placeholder: Option<Owned<vk::ImageView>>,
}

impl Eyes {
    pub fn new(view_mask: u32) -> Result<Self> {
        ensure!(
            view_mask.bit_width() as usize <= MAX_VIEW_COUNT,
            Unsupported,
            "`view_mask` is {view_mask:#b}; expected only the lowest {MAX_VIEW_COUNT} bits"
        );
        Ok(Self { view_mask, eyes: vec![], have_changed: false, array_placeholder: None })
    }

    /// The length of the arrays that shaders declare.
    pub fn get_array_length(&self) -> usize {
        if self.view_mask == 0 { 1 } else { MAX_VIEW_COUNT }
    }

    pub fn set(&mut self, eyes: &[Eye]) -> Result<()> {
        let view_mask = self.view_mask;
        let expected = view_mask.bit_width() as usize;
        let actual = eyes.len();
        ensure!(
            actual == expected,
            Invalid,
            "got {actual} eyes; expected {expected} for the `view_mask` {view_mask:#b}"
        );
        for (index, Eye { view, projection }) in eyes.iter().enumerate() {
            ensure!(
                view.is_finite() && projection.is_finite(),
                Invalid,
                "the matrices of eye {index} must be finite; got {view} and {projection}"
            );
        }
        self.have_changed |= self.eyes != eyes;
        eyes.clone_into(&mut self.eyes);
        Ok(())
    }

    pub fn ensure_set(&self) -> Result<()> {
        let view_mask = self.view_mask;
        ensure!(
            view_mask == 0 || !self.eyes.is_empty(),
            Invalid,
            "the target has the `view_mask` {view_mask:#b} but no eyes; set them before `prepare`"
        );
        Ok(())
    }

    /// Yields `view` with the matrices of each eye, or without multiview as it is.
    pub fn list_views(&self, view: &View) -> impl Iterator<Item = View> + Clone {
        let eye_views =
            self.eyes.iter().map(|eye| View { view: eye.view, projection: eye.projection, ..*view });
        eye_views.chain(self.eyes.is_empty().then_some(*view))
    }

    /// Returns a white image view of the type that the target's shaders declare for screen-sized images.
    pub fn get_screen_placeholder(
        &mut self,
        device: &RenderDevice,
        textures: &Textures,
    ) -> Result<vk::ImageView> {
        let white = textures.get_or_white(None);
        let Some(image) = white.image.as_ref().filter(|_| self.view_mask != 0) else { return Ok(white.view) };
        if let Some(view) = &self.array_placeholder {
            return Ok(**view);
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(image.levels.image)
            .view_type(vk::ImageViewType::TYPE_2D_ARRAY)
            .format(image.format)
            .subresource_range(image.levels.range(0..1));
        let view = Owned::new(&device.context, "flowmat white array", &info)?;
        Ok(**self.array_placeholder.insert(view))
    }
}
