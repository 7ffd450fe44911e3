//! Support code shared by all test targets. Each target uses a subset and declares the module `pub`.
#![expect(missing_docs, reason = "the module is public only within a test executable")]

pub mod directory;
pub mod files;
pub mod flow_maps;
pub mod heap;
pub mod image_files;
pub mod lighting_reference;
pub mod mesh_files;
pub mod motion;
pub mod mutation;
pub mod process;
pub mod property;
pub mod reference;
pub mod river_reference;
pub mod terrain_files;
pub mod test_image;
pub mod unity_files;

/// Returns a substring of the name of the device that tests run on.
pub fn get_device_name() -> String {
    std::env::var("FLOWMAT_TEST_DEVICE").unwrap_or("llvmpipe".into())
}
