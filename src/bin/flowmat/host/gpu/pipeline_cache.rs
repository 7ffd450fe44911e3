//! A Vulkan pipeline cache that is kept in the user's cache directory between runs.

use std::fs;
use std::path::{Path, PathBuf};

use ash::vk;
use flowmat::vulkan::Call;

use crate::error::Result;
use crate::output::{Overwrite, Transaction, parent_directory};

/// Drivers never evict entries, so a cache that has outgrown this many bytes starts again.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// Saves the cache when dropped. A file that cannot be read or written only costs time, so it is no error.
pub struct PipelineCacheFile {
    pub handle: vk::PipelineCache,
    device: ash::Device,
    path: Option<PathBuf>,
    /// Names the versions of flowmat and the driver.
    identity: String,
    loaded_data: Vec<u8>,
}

/// Some drivers crash on corrupt data or on that of another version, so the header covers both.
fn format_header(identity: &str, data: &[u8]) -> String {
    format!("{identity} {:08x}\n", crc32fast::hash(data))
}

fn read_data(path: &Path, identity: &str) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_SIZE)?;
    let contents = fs::read(path).ok()?;
    let (header, data) = contents.split_at_checked(format_header(identity, &[]).len())?;
    (header == format_header(identity, data).as_bytes()).then(|| data.to_vec())
}

fn write_data(path: &Path, identity: &str, data: &[u8]) -> Result<()> {
    let mut transaction = Transaction::new();
    transaction.create_directory(parent_directory(path))?;
    transaction.write(path, &[format_header(identity, data).as_bytes(), data].concat(), Overwrite::Always)?;
    transaction.commit()
}

impl PipelineCacheFile {
    /// # Safety
    /// `properties` are those of `device`, which outlives the result.
    pub unsafe fn open(device: &ash::Device, properties: &vk::PhysicalDeviceProperties) -> Result<Self> {
        let file_name = format!("pipelines-{:04x}-{:04x}.bin", properties.vendor_id, properties.device_id);
        let path = dirs::cache_dir().map(|directory| directory.join("flowmat").join(file_name));
        let identity = format!(
            "flowmat {} {:08x} {:032x}",
            env!("CARGO_PKG_VERSION"),
            properties.driver_version,
            u128::from_be_bytes(properties.pipeline_cache_uuid)
        );
        let loaded_data = path.as_ref().and_then(|path| read_data(path, &identity)).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&loaded_data);
        // SAFETY: the data is empty, or what this driver returned earlier.
        let handle = unsafe { device.create_pipeline_cache(&info, None) }.call("vkCreatePipelineCache")?;
        Ok(Self { handle, device: device.clone(), path, identity, loaded_data })
    }
}

impl Drop for PipelineCacheFile {
    fn drop(&mut self) {
        // SAFETY: the cache belongs to the device, which is still alive.
        let data = unsafe { self.device.get_pipeline_cache_data(self.handle) };
        // SAFETY: likewise, and pipelines do not depend on their cache.
        unsafe { self.device.destroy_pipeline_cache(self.handle, None) };
        if let Ok(data) = data
            && let Some(path) = &self.path
            && data != self.loaded_data
        {
            let _ = write_data(path, &self.identity, &data);
        }
    }
}
