//! The Vulkan loader, the instance and the validation layer's messages.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ash::{ext, khr, vk};
use flowmat::vulkan::Call;

use crate::error::{AppError, Result};
use crate::output::print_stderr;

pub(super) const REQUIRED_API_VERSION: u32 = vk::API_VERSION_1_2;
const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Global, because the last messages arrive while the instance is destroyed.
static VALIDATION_MESSAGE_COUNT: AtomicUsize = AtomicUsize::new(0);

pub struct Instance {
    instance: ash::Instance,
    pub entry: ash::Entry,
    pub has_debug_utils: bool,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
}

impl Instance {
    /// `surface_extensions` are those that a window's surface needs.
    pub fn new(validate: bool, surface_extensions: &[*const c_char]) -> Result<Arc<Self>> {
        let entry = load_entry()?;
        require_loader_version(&entry)?;
        // SAFETY: a query without preconditions.
        let available = unsafe { entry.enumerate_instance_extension_properties(None) }
            .call("vkEnumerateInstanceExtensionProperties")?;
        // Where no kind of surface is available, what is missing is a driver.
        if contains_extension(&available, khr::surface::NAME) {
            for &name in surface_extensions {
                // SAFETY: the names are ash's own constants.
                let name = unsafe { CStr::from_ptr(name) };
                if !contains_extension(&available, name) {
                    return Err(AppError::NoDisplay(format!("the driver lacks {}", name.to_string_lossy())));
                }
            }
        }

        let mut extensions = surface_extensions.to_vec();
        let application =
            vk::ApplicationInfo::default().application_name(c"flowmat").api_version(REQUIRED_API_VERSION);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // The layer provides this extension where the loader lacks it.
        let has_debug_utils = validate || contains_extension(&available, ext::debug_utils::NAME);
        if has_debug_utils {
            extensions.push(ext::debug_utils::NAME.as_ptr());
        }
        if contains_extension(&available, khr::portability_enumeration::NAME) {
            extensions.push(khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let layers = [VALIDATION_LAYER.as_ptr()];
        let mut validation_features = vk::ValidationFeaturesEXT::default()
            .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
        // Only a messenger in this chain receives the leaks that are reported when the instance is destroyed.
        let mut messenger_info = create_messenger_info();
        if validate {
            extensions.push(ext::validation_features::NAME.as_ptr());
            info = info
                .enabled_layer_names(&layers)
                .push_next(&mut validation_features)
                .push_next(&mut messenger_info);
        }
        let info = info.enabled_extension_names(&extensions);
        // SAFETY: every pointer in `info` outlives the call.
        let instance = match unsafe { entry.create_instance(&info, None) } {
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => return Err(AppError::NoValidationLayer),
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER | vk::Result::ERROR_EXTENSION_NOT_PRESENT) => {
                return Err(AppError::NoDriver);
            }
            result => result.call("vkCreateInstance")?,
        };
        let mut instance = Self { instance, entry, has_debug_utils, messenger: None };
        if validate {
            instance.create_messenger()?;
        }
        Ok(Arc::new(instance))
    }

    fn create_messenger(&mut self) -> Result<()> {
        let info = create_messenger_info();
        // SAFETY: the extension is enabled.
        let messenger = unsafe { self.debug_utils_functions().create_debug_utils_messenger(&info, None) };
        self.messenger = Some(messenger.call("vkCreateDebugUtilsMessengerEXT")?);
        Ok(())
    }

    fn debug_utils_functions(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.instance)
    }

    pub fn surface_functions(&self) -> khr::surface::Instance {
        khr::surface::Instance::new(&self.entry, &self.instance)
    }
}

impl std::ops::Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.instance
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(messenger) = self.messenger {
            // SAFETY: it belongs to this instance.
            unsafe { self.debug_utils_functions().destroy_debug_utils_messenger(messenger, None) };
        }
        // SAFETY: devices and surfaces hold the instance, so they are destroyed.
        unsafe { self.instance.destroy_instance(None) }
    }
}

/// Runs `command` while another thread loads the drivers, which takes about as long as reading a scene. That thread's
/// instance is never destroyed, so the drivers stay loaded until the process exits.
pub fn preload_drivers_during<T>(command: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        // The command's own instance reports any failure.
        let _ =
            std::thread::Builder::new().spawn_scoped(scope, || std::mem::forget(Instance::new(false, &[])));
        command()
    })
}

pub(super) fn contains_extension(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

fn load_entry() -> Result<ash::Entry> {
    // SAFETY: this loads the system's Vulkan loader, and the entry outlives all that it creates.
    let result = unsafe { ash::Entry::load() };
    if result.is_err() && cfg!(target_os = "macos") {
        for path in list_macos_loader_paths() {
            // SAFETY: as above.
            if let Ok(entry) = unsafe { ash::Entry::load_from(path) } {
                return Ok(entry);
            }
        }
    }
    Ok(result?)
}

/// Where the Vulkan SDK, Homebrew and MacPorts install the loader. dyld searches none of them.
fn list_macos_loader_paths() -> Vec<PathBuf> {
    let sdk_prefix = std::env::var_os("VULKAN_SDK").map(PathBuf::from).filter(|prefix| prefix.is_absolute());
    let prefixes =
        sdk_prefix.as_deref().into_iter().chain(["/usr/local", "/opt/homebrew", "/opt/local"].map(Path::new));
    prefixes.map(|prefix| prefix.join("lib/libvulkan.1.dylib")).collect()
}

/// An instance is no newer than its loader, and a 1.0 instance cannot use a newer device's functions.
fn require_loader_version(entry: &ash::Entry) -> Result<()> {
    // SAFETY: a query without preconditions.
    let version = unsafe { entry.try_enumerate_instance_version() }.call("vkEnumerateInstanceVersion")?;
    if version.is_none_or(|version| version < vk::API_VERSION_1_1) {
        return Err(AppError::OutdatedLoader);
    }
    Ok(())
}

fn create_messenger_info() -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as MessageType};
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(MessageType::VALIDATION | MessageType::PERFORMANCE)
        .pfn_user_callback(Some(handle_validation_message))
}

unsafe extern "system" fn handle_validation_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid struct whose strings live through the call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    print_stderr!("validation: {}", message.to_string_lossy());
    VALIDATION_MESSAGE_COUNT.fetch_add(1, Ordering::Relaxed);
    vk::FALSE
}

/// Fails if the validation layer has reported anything.
pub fn check_validation_messages() -> Result<()> {
    match VALIDATION_MESSAGE_COUNT.load(Ordering::Relaxed) {
        0 => Ok(()),
        count => Err(AppError::Validation(count)),
    }
}
