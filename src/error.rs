use ash::vk;

use crate::parameter::ParameterError;

/// The result of a call that can fail with an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. The renderer stays usable after any of these but a lost device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver refused a call.
    #[error("{call} failed: {result} ({result:?})")]
    Vulkan {
        /// The name of the Vulkan function.
        call: &'static str,
        /// What it returned.
        result: vk::Result,
    },
    /// Device memory could not be had.
    #[error("no GPU memory for {name}: {cause}")]
    Memory {
        /// What the memory was for.
        name: String,
        /// What the allocator said.
        cause: String,
    },
    /// The handle was removed, or never came from this renderer.
    #[error("no such {0}: the handle is null or was removed")]
    Stale(&'static str),
    /// A texture, mesh or material cannot be removed while something refers to it.
    #[error("the {0} is still in use; remove or change what uses it first")]
    InUse(&'static str),
    /// The device, or the set of features that the host declared, cannot do this.
    #[error("{0}")]
    Unsupported(String),
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A file of a scene is missing, corrupt or unsupported.
    #[error("{0}")]
    File(String),
    /// A material parameter is unknown or has an unfit value.
    #[error(transparent)]
    Parameter(#[from] ParameterError),
}

impl Error {
    /// Whether the call failed for lack of device or host memory.
    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::Memory { .. }
                | Self::Vulkan {
                    result: vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                    ..
                }
        )
    }
}

/// Returns `Error::$variant` with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $variant:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Names the Vulkan function behind a `VkResult`.
pub trait Call<T> {
    /// Converts a failure into [`Error::Vulkan`] with the function name `call`.
    fn call(self, call: &'static str) -> Result<T>;
}

impl<T> Call<T> for ash::prelude::VkResult<T> {
    fn call(self, call: &'static str) -> Result<T> {
        self.map_err(|result| Error::Vulkan { call, result })
    }
}
