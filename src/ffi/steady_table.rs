//! Reading back the table of the steady cross-fade, and packed textures.

use std::mem::MaybeUninit;

use super::arguments::required;
use super::materials::FlowmatMaterial;
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use super::textures::FlowmatTexture;
use crate::error::{Result, ensure};
use crate::image::Pixels;
use crate::renderer::{SteadyStatistics, SteadyTable};

/// `FlowmatStatistics` in flowmat's GLSL, 48 bytes.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSteadyStatistics {
    /// The mean of the first mip level.
    pub near_mean: [f32; 4],
    /// The mean of the last mip level.
    pub far_mean: [f32; 4],
    /// The texture's size in texels.
    pub size: [f32; 2],
    /// The table's slices for each mip level.
    pub slices_per_level: f32,
    /// The variance of the first mip level.
    pub variance: f32,
}

/// The result of flowmat_take_steady_table().
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSteadyTable {
    /// The texels and `statistics` have been written, and the request has ended.
    pub is_ready: bool,
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// The uniforms that go with the texels.
    pub statistics: FlowmatSteadyStatistics,
}

impl From<SteadyStatistics> for FlowmatSteadyStatistics {
    fn from(statistics: SteadyStatistics) -> Self {
        Self {
            near_mean: statistics.near_mean.into(),
            far_mean: statistics.far_mean.into(),
            size: statistics.size.into(),
            slices_per_level: statistics.slices_per_level,
            variance: statistics.variance,
        }
    }
}

/// The host's memory for the texels of one image.
struct Destination {
    pointer: std::ptr::NonNull<u8>,
    size: usize,
}

impl Destination {
    fn new(name: &'static str, pointer: *mut u8, size: usize, image_size: glam::UVec2) -> Result<Self> {
        let pointer = required(std::ptr::NonNull::new(pointer), name)?;
        let min_size = 4 * image_size.element_product() as usize;
        ensure!(size >= min_size, Invalid, "the size of `{name}` is {size}; expected at least {min_size}");
        Ok(Self { pointer, size })
    }

    /// # Safety
    /// The memory must be writable for the size that it was declared with.
    unsafe fn write_pixels(self, pixels: &Pixels) {
        let bytes = pixels.bytes();
        // SAFETY: no more than the declared size is written.
        unsafe { self.pointer.as_ptr().copy_from(bytes.as_ptr(), bytes.len().min(self.size)) };
    }
}

/// Makes the next flowmat_prepare() compute a texture's table for the steady cross-fade, and copy it
/// for flowmat_take_steady_table(). No material has to use the texture.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_request_steady_table(
    renderer: FlowmatRenderer,
    texture: FlowmatTexture,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.request_steady_table(entry.ids.key(texture.id)))
}

/// Gives the requested table once a later flowmat_prepare() has reported the frame of the copy as
/// finished. `texels` has room for `size` bytes, and gets four bytes for each texel, top row first.
/// With null `texels` and a `size` of 0, it gives only the table's width and height.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_take_steady_table(
    renderer: FlowmatRenderer,
    texture: FlowmatTexture,
    texels: *mut u8,
    size: usize,
    table: Option<&mut MaybeUninit<FlowmatSteadyTable>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, table, |entry| {
        let [width, height] = SteadyTable::SIZE.to_array();
        let pending = FlowmatSteadyTable { width, height, ..FlowmatSteadyTable::default() };
        if texels.is_null() && size == 0 {
            return Ok(pending);
        }
        let destination = Destination::new("texels", texels, size, SteadyTable::SIZE)?;
        let Some(table) = entry.renderer.take_steady_table(entry.ids.key(texture.id))? else {
            return Ok(pending);
        };
        // SAFETY: the host has room for `size` bytes.
        unsafe { destination.write_pixels(&table.pixels) };
        Ok(FlowmatSteadyTable { is_ready: true, statistics: table.statistics.into(), ..pending })
    })
}

/// Makes the next flowmat_prepare() copy the texture into which a river's slots are packed, and its steady
/// table, for flowmat_take_packed_texture(). Gives the side of that square texture in texels.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_request_packed_texture(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    side: Option<&mut MaybeUninit<u32>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, side, |entry| {
        Ok(entry.renderer.request_packed_texture(entry.ids.key(material.id))?.x)
    })
}

/// Like flowmat_take_steady_table(), and also fills `packed_texels`, which has room for `packed_size` bytes,
/// with four bytes for each texel of the packed texture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_take_packed_texture(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    packed_texels: *mut u8,
    packed_size: usize,
    table_texels: *mut u8,
    table_size: usize,
    table: Option<&mut MaybeUninit<FlowmatSteadyTable>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, table, |entry| {
        let material = entry.ids.key(material.id);
        let [width, height] = SteadyTable::SIZE.to_array();
        let pending = FlowmatSteadyTable { width, height, ..FlowmatSteadyTable::default() };
        let image_size = entry.renderer.get_requested_packed_size(material)?;
        let packed_destination = Destination::new("packed_texels", packed_texels, packed_size, image_size)?;
        let table_destination =
            Destination::new("table_texels", table_texels, table_size, SteadyTable::SIZE)?;
        let Some(packed) = entry.renderer.take_packed_texture(material)? else { return Ok(pending) };
        // SAFETY: the host has room for `packed_size` bytes.
        unsafe { packed_destination.write_pixels(&packed.pixels) };
        // SAFETY: the host has room for `table_size` bytes.
        unsafe { table_destination.write_pixels(&packed.table.pixels) };
        Ok(FlowmatSteadyTable { is_ready: true, statistics: packed.table.statistics.into(), ..pending })
    })
}
