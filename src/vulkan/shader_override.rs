//! Lets a development tool replace compiled-in shaders while the process runs.

use std::borrow::Cow;
use std::sync::OnceLock;

type ShaderOverride = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

static OVERRIDE: OnceLock<ShaderOverride> = OnceLock::new();

/// Passes each compiled-in SPIR-V module through `find_replacement` when a pipeline is created from it.
/// Only the first call in a process has an effect.
///
/// # Safety
/// A replacement is valid SPIR-V with the interface of the module that it replaces.
pub unsafe fn set_shader_override(
    find_replacement: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
) {
    OVERRIDE.get_or_init(|| Box::new(find_replacement));
}

/// Returns the replacement of `spirv`, or `spirv` if it has none.
pub(crate) fn resolve_spirv(spirv: &[u8]) -> Cow<'_, [u8]> {
    match OVERRIDE.get().and_then(|find_replacement| find_replacement(spirv)) {
        Some(replacement) => Cow::Owned(replacement),
        None => Cow::Borrowed(spirv),
    }
}
