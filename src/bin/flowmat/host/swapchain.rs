//! A window's surface and swapchain.
//!
//! Acquiring signals the semaphore of a frame in flight, which that frame's submission waits for. The
//! submission signals the semaphore of the image, which presenting waits for.

use std::sync::Arc;

use ash::{khr, vk};
use glam::UVec2;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

use super::gpu::{Frames, Gpu, Instance, PresentSemaphores};
use crate::error::{AppError, Result};
use flowmat::vulkan::{Call, MipChain, Owned};

/// A hidden window may never get an image, and its events must still be processed.
const ACQUIRE_TIMEOUT_NS: u64 = 250_000_000;
/// Frames are sRGB-encoded already and are copied byte for byte, so the formats are UNORM.
const FORMATS: [vk::Format; 2] = [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM];
const IMAGE_USAGE: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(
    vk::ImageUsageFlags::COLOR_ATTACHMENT.as_raw() | vk::ImageUsageFlags::TRANSFER_DST.as_raw(),
);

pub fn create_display_error(cause: impl ToString) -> AppError {
    // winit prefixes the cause with a location in its own source.
    let message = cause.to_string();
    let cause = message.rsplit_once(": ").map_or(message.as_str(), |(_, cause)| cause);
    AppError::NoDisplay(cause.trim_end_matches('.').into())
}

/// The size of the window's contents in pixels.
pub fn get_window_size(window: &Window) -> UVec2 {
    <[u32; 2]>::from(window.inner_size()).into()
}

pub struct Surface {
    pub handle: vk::SurfaceKHR,
    pub instance: Arc<Instance>,
    window: Arc<Window>,
}

impl Surface {
    /// Creates an instance with the extensions that the window's display needs, and the surface.
    pub fn new(window: &Arc<Window>, validate: bool) -> Result<Self> {
        let display = window.display_handle().map_err(create_display_error)?.as_raw();
        let native_window = window.window_handle().map_err(create_display_error)?.as_raw();
        let extensions = ash_window::enumerate_required_extensions(display).map_err(create_display_error)?;
        let instance = Instance::new(validate, extensions)?;
        // SAFETY: the instance has the extensions for `display`, and the surface keeps the window alive.
        let handle =
            unsafe { ash_window::create_surface(&instance.entry, &instance, display, native_window, None) };
        Ok(Self { handle: handle.call("vkCreate*SurfaceKHR")?, instance, window: window.clone() })
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: a swapchain owns its surface, and destroys itself first.
        unsafe { self.instance.surface_functions().destroy_surface(self.handle, None) }
    }
}

pub struct SwapchainImage {
    pub levels: MipChain,
    pub view: Owned<vk::ImageView>,
    render_semaphore: Owned<vk::Semaphore>,
}

pub struct AcquiredImage {
    index: u32,
    pub semaphores: PresentSemaphores,
}

pub struct Swapchain {
    images: Vec<SwapchainImage>,
    /// One for each frame in flight.
    acquire_semaphores: Vec<Owned<vk::Semaphore>>,
    handle: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    pub format: vk::Format,
    /// The window's size when the swapchain was created, or `None` if it must be created again.
    window_size: Option<UVec2>,
    surface: Surface,
    gpu: Arc<Gpu>,
}

impl Swapchain {
    pub fn new(gpu: &Arc<Gpu>, surface: Surface) -> Result<Self> {
        let mut acquire_semaphores = vec![];
        for _ in 0..Frames::IN_FLIGHT {
            acquire_semaphores.push(Owned::new(
                &gpu.context,
                "image acquired",
                &vk::SemaphoreCreateInfo::default(),
            )?);
        }
        Ok(Self {
            images: vec![],
            acquire_semaphores,
            handle: vk::SwapchainKHR::null(),
            functions: khr::swapchain::Device::new(&gpu.instance, &gpu.context.device),
            format: choose_format(gpu, &surface)?,
            window_size: None,
            surface,
            gpu: gpu.clone(),
        })
    }

    /// Acquires an image for the frame in flight `slot_index`, whose previous submission has finished.
    /// Returns `None` if no image is available now.
    pub fn acquire_image(&mut self, slot_index: usize) -> Result<Option<AcquiredImage>> {
        // Wayland does not report a resize as out of date.
        let window_size = get_window_size(&self.surface.window);
        if self.window_size != Some(window_size) && !self.recreate_images(window_size)? {
            return Ok(None);
        }
        let semaphore = *self.acquire_semaphores[slot_index];
        // SAFETY: the swapchain is current, and no operation on this slot's semaphore is pending.
        let result = unsafe {
            self.functions.acquire_next_image(self.handle, ACQUIRE_TIMEOUT_NS, semaphore, vk::Fence::null())
        };
        if matches!(result, Ok((_, true)) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR)) {
            self.window_size = None;
        }
        if let Err(vk::Result::ERROR_OUT_OF_DATE_KHR | vk::Result::TIMEOUT | vk::Result::NOT_READY) = result {
            return Ok(None);
        }
        let (index, _) = result.call("vkAcquireNextImageKHR")?;
        let semaphores = PresentSemaphores {
            acquired: semaphore,
            rendered: *self.images[index as usize].render_semaphore,
        };
        Ok(Some(AcquiredImage { index, semaphores }))
    }

    pub fn get_image(&self, image: &AcquiredImage) -> &SwapchainImage {
        &self.images[image.index as usize]
    }

    /// Returns `false` if the swapchain was out of date, so that the image was not presented.
    pub fn present_image(&mut self, image: AcquiredImage) -> Result<bool> {
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(std::slice::from_ref(&image.semaphores.rendered))
            .swapchains(std::slice::from_ref(&self.handle))
            .image_indices(std::slice::from_ref(&image.index));
        self.surface.window.pre_present_notify();
        // SAFETY: the image was acquired, and a submitted frame signals its semaphore.
        let result = unsafe { self.functions.queue_present(self.gpu.queue, &info) };
        if result != Ok(false) {
            self.window_size = None;
        }
        if result == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) {
            return Ok(false);
        }
        result.call("vkQueuePresentKHR")?;
        Ok(true)
    }

    /// Returns `false` if the window cannot have a swapchain now.
    fn recreate_images(&mut self, window_size: UVec2) -> Result<bool> {
        let surfaces = self.gpu.instance.surface_functions();
        // SAFETY: the surface is alive, and belongs to the adapter's instance.
        let capabilities = unsafe {
            surfaces.get_physical_device_surface_capabilities(self.gpu.adapter.handle, self.surface.handle)
        };
        let capabilities = capabilities.call("vkGetPhysicalDeviceSurfaceCapabilitiesKHR")?;
        let size = choose_size(&capabilities, window_size);
        if size.min(window_size).min_element() == 0 {
            return Ok(false);
        }
        let info = describe_swapchain(&capabilities, size)?
            .surface(self.surface.handle)
            .image_format(self.format)
            .old_swapchain(self.handle);
        self.gpu.wait_idle();
        // SAFETY: every value is within `capabilities`.
        let result = unsafe { self.functions.create_swapchain(&info, None) };
        self.destroy_images();
        // The window may have changed again since the capabilities were read.
        if result == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) {
            return Ok(false);
        }
        self.handle = result.call("vkCreateSwapchainKHR")?;

        let context = &self.gpu.context;
        context.set_debug_name(self.handle, "window");
        // SAFETY: the swapchain was just created.
        let images = unsafe { self.functions.get_swapchain_images(self.handle) };
        for image in images.call("vkGetSwapchainImagesKHR")? {
            let levels = MipChain::color(image, size, 1);
            context.set_debug_name(image, "window");
            self.images.push(SwapchainImage {
                levels,
                view: levels.view(context, "window", self.format, 0..1)?,
                render_semaphore: Owned::new(context, "image rendered", &vk::SemaphoreCreateInfo::default())?,
            });
        }
        self.window_size = Some(window_size);
        Ok(true)
    }

    /// The GPU must be idle.
    fn destroy_images(&mut self) {
        self.images.clear();
        self.window_size = None;
        // SAFETY: no pending work uses its images, and a null handle is allowed.
        unsafe { self.functions.destroy_swapchain(std::mem::take(&mut self.handle), None) }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.gpu.wait_idle();
        self.destroy_images();
    }
}

fn choose_format(gpu: &Gpu, surface: &Surface) -> Result<vk::Format> {
    // SAFETY: the adapter was chosen because it can present to `surface`.
    let offered = unsafe {
        gpu.instance
            .surface_functions()
            .get_physical_device_surface_formats(gpu.adapter.handle, surface.handle)
    };
    let offered = offered.call("vkGetPhysicalDeviceSurfaceFormatsKHR")?;
    for format in FORMATS {
        if offered.contains(&vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
        {
            return Ok(format);
        }
    }
    Err(AppError::NoDevice(format!(
        "the window's surface offers none of the formats {FORMATS:?} on this device"
    )))
}

fn choose_size(capabilities: &vk::SurfaceCapabilitiesKHR, window_size: UVec2) -> UVec2 {
    let to_size = |extent: vk::Extent2D| UVec2::new(extent.width, extent.height);
    match to_size(capabilities.current_extent) {
        // The surface takes its size from the swapchain.
        UVec2::MAX => window_size
            .max(to_size(capabilities.min_image_extent))
            .min(to_size(capabilities.max_image_extent)),
        current_size => current_size,
    }
}

fn describe_swapchain(
    capabilities: &vk::SurfaceCapabilitiesKHR,
    size: UVec2,
) -> Result<vk::SwapchainCreateInfoKHR<'static>> {
    let supported_usage = capabilities.supported_usage_flags;
    if !supported_usage.contains(IMAGE_USAGE) {
        return Err(AppError::NoDevice(format!(
            "the window's images support {supported_usage:?} on this device; expected {IMAGE_USAGE:?}"
        )));
    }
    let max_image_count =
        if capabilities.max_image_count == 0 { u32::MAX } else { capabilities.max_image_count };
    // The lowest supported bit, which is OPAQUE wherever that is supported.
    let composite_alpha = 1 << capabilities.supported_composite_alpha.as_raw().trailing_zeros().min(3);
    // Any other transform declares that the frames are rotated already.
    let mut transform = vk::SurfaceTransformFlagsKHR::IDENTITY;
    if !capabilities.supported_transforms.contains(transform) {
        transform = capabilities.current_transform;
    }
    Ok(vk::SwapchainCreateInfoKHR::default()
        .min_image_count((capabilities.min_image_count + 1).min(max_image_count))
        .image_extent(vk::Extent2D { width: size.x, height: size.y })
        .image_array_layers(1)
        .image_usage(IMAGE_USAGE)
        .pre_transform(transform)
        .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(composite_alpha))
        .present_mode(vk::PresentModeKHR::FIFO)
        .clipped(true))
}
