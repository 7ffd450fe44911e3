//! Flow that is solved on the CPU, through a mask or on a mesh. These calls need no renderer.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;
use std::sync::Arc;

use glam::UVec2;

use super::arguments::{array, get_output_array, required};
use super::meshes::FlowmatMeshDesc;
use super::status::{FlowmatResult, guard, guard_into};
use super::textures::FlowmatPixels;
use crate::bake::{Baked, Mask, MeshFlow, MeshOptions, Options, Port, bake, bake_mesh};
use crate::error::ensure;
use crate::image::{Pixels, Wrap};
use crate::material::FlowAxes;
use crate::{Error, Result};

/// A point at which water enters or leaves a mesh. On the border it opens the side that it lies on;
/// elsewhere it is a spring or a drain.
#[repr(C)]
pub struct FlowmatPort {
    /// In the mesh's space. It is moved to the nearest point of the surface.
    pub position: [f32; 3],
    /// Half its width. Zero chooses it from the width of the channel.
    pub radius: f32,
    /// Its share of the water. Unless all inflows, or all outflows, have one above zero, they share by width.
    pub discharge: f32,
}

/// How water flows on a mesh. Zeroed, it runs from the highest end of the border to the lowest.
#[repr(C)]
pub struct FlowmatMeshBakeDesc {
    /// Where water enters.
    pub inflows: *const FlowmatPort,
    /// The number of `inflows`.
    pub inflow_count: usize,
    /// Where it leaves.
    pub outflows: *const FlowmatPort,
    /// The number of `outflows`.
    pub outflow_count: usize,
    /// Meshes in the same space. Water does not cross the lines along which they cut the surface.
    pub obstacles: *const FlowmatMeshDesc,
    /// The number of `obstacles`.
    pub obstacle_count: usize,
    /// How much banks and obstacles slow the water, from 0 to 1. Null is the default of `flowmat bake`.
    pub drag: *const f32,
    /// The acceleration along -Y, or null for 9.81.
    pub gravity: *const f32,
    /// The typical speed of level water. Zero scales it with the square root of the channel's width.
    pub speed: f32,
}

/// How a material must read a flow that was baked on a mesh. Its `flow_blue` is "foam".
#[repr(C)]
#[derive(Default)]
pub struct FlowmatBakedFlow {
    /// The water moves at its true speed if the material's `strength` times its `speed` is this.
    pub full_scale: f32,
    /// The material's `tiling`.
    pub tiling: [f32; 2],
    /// The material's `offset`.
    pub offset: [f32; 2],
    /// Whether the map must be sampled with FLOWMAT_WRAP_REPEAT, instead of FLOWMAT_WRAP_CLAMP.
    pub repeats: bool,
}

fn convert_error(error: impl std::error::Error) -> Error {
    Error::Invalid(error.to_string())
}

/// # Safety
/// `ports` is null or points to `count` ports.
unsafe fn read_ports(ports: *const FlowmatPort, count: usize, name: &str) -> Result<Vec<Port>> {
    let convert_port = |port: &FlowmatPort| Port {
        position: port.position.into(),
        radius: (port.radius != 0.0).then_some(port.radius),
        discharge: (port.discharge != 0.0).then_some(port.discharge),
    };
    // SAFETY: passed on to the caller.
    Ok(unsafe { array(ports, count, name) }?.iter().map(convert_port).collect())
}

impl FlowmatMeshBakeDesc {
    /// # Safety
    /// Each pointer is null or points to as many values as its count says, or to one.
    unsafe fn read(&self) -> Result<MeshOptions> {
        let defaults = MeshOptions::default();
        // SAFETY: passed on to the caller.
        unsafe {
            let obstacles = array(self.obstacles, self.obstacle_count, "obstacles")?;
            Ok(MeshOptions {
                size: None,
                drag: self.drag.as_ref().copied().unwrap_or(defaults.drag),
                gravity: self.gravity.as_ref().copied().unwrap_or(defaults.gravity),
                speed: (self.speed != 0.0).then_some(self.speed),
                inflows: read_ports(self.inflows, self.inflow_count, "inflows")?,
                outflows: read_ports(self.outflows, self.outflow_count, "outflows")?,
                obstacles: obstacles.iter().map(|mesh| mesh.read().map(Arc::new)).collect::<Result<_>>()?,
            })
        }
    }
}

/// # Safety
/// The arrays of `mesh` and `desc` are as long as their counts.
unsafe fn solve_mesh(
    mesh: &FlowmatMeshDesc,
    desc: Option<&FlowmatMeshBakeDesc>,
    size: Option<UVec2>,
) -> Result<MeshFlow> {
    // SAFETY: passed on to the caller.
    let mesh = unsafe { mesh.read() }?;
    // SAFETY: likewise.
    let options = desc.map(|desc| unsafe { desc.read() }).transpose()?.unwrap_or_default();
    bake_mesh(&mesh, &MeshOptions { size, ..options }, &|_| ControlFlow::Continue(())).map_err(convert_error)
}

/// # Safety
/// `texels` is null or has room for four values for each texel of `size`.
unsafe fn get_texel_array<'a>(texels: *mut u16, size: UVec2) -> Result<&'a mut [MaybeUninit<u16>]> {
    ensure!(size.min_element() > 0, Invalid, "a map cannot have a size of {}x{}", size.x, size.y);
    let count = (size.x as usize).saturating_mul(size.y as usize).saturating_mul(4);
    // SAFETY: passed on to the caller.
    unsafe { get_output_array(texels, count, "texels") }
}

fn write_texels(baked: &Baked, texels: &mut [MaybeUninit<u16>]) -> Result<()> {
    texels.write_copy_of_slice(bytemuck::cast_slice(baked.to_pixels(FlowAxes::LeftDown)?.bytes()));
    Ok(())
}

/// Solves the flow through `mask`, in which white is water, black is land, red is inflow and blue is outflow.
/// `texels` gets a flow map of the same size with foam in blue, as FLOWMAT_PRECISION_U16. `drag` is as in
/// `FlowmatMeshBakeDesc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_bake_mask(
    mask: Option<&FlowmatPixels>,
    drag: Option<&f32>,
    texels: *mut u16,
) -> FlowmatResult {
    guard(|| {
        // SAFETY: the header asks this of the host.
        let mask = Mask::from_pixels(&Pixels::from_view(unsafe { required(mask, "mask")?.read() }?));
        // SAFETY: likewise, and the mask is copied by now.
        let texels = unsafe { get_texel_array(texels, mask.size()) }?;
        let options = drag.map_or_else(Options::default, |&drag| Options { drag });
        ensure!((0.0..=1.0).contains(&options.drag), Invalid, "`drag` is {}; expected 0 to 1", options.drag);
        write_texels(&bake(&mask, options, &|_| {}).map_err(convert_error)?, texels)
    })
}

/// Solves the flow on the surface of `mesh`. `texels` gets a flow map of `width` by `height` in its uv space,
/// as FLOWMAT_PRECISION_U16. `desc` may be null. Uvs that overlap are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_bake_mesh(
    mesh: Option<&FlowmatMeshDesc>,
    desc: Option<&FlowmatMeshBakeDesc>,
    width: u32,
    height: u32,
    texels: *mut u16,
    flow: Option<&mut MaybeUninit<FlowmatBakedFlow>>,
) -> FlowmatResult {
    guard_into(flow, || {
        let size = UVec2::new(width, height);
        // SAFETY: the header asks this of the host.
        let texels = unsafe { get_texel_array(texels, size) }?;
        // SAFETY: likewise.
        let flow = unsafe { solve_mesh(required(mesh, "mesh")?, desc, Some(size)) }?;
        let map = flow.create_map().map_err(convert_error)?;
        write_texels(&map.baked, texels)?;
        Ok(FlowmatBakedFlow {
            full_scale: map.full_scale,
            tiling: map.tiling.into(),
            offset: map.offset.into(),
            repeats: map.wrap == Wrap::Repeat,
        })
    })
}

/// Like flowmat_bake_mesh(), but its uvs may overlap: `colors` gets four floats for each vertex, for a
/// material whose `vertex_color` is "flow".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_bake_vertex_colors(
    mesh: Option<&FlowmatMeshDesc>,
    desc: Option<&FlowmatMeshBakeDesc>,
    colors: *mut f32,
    flow: Option<&mut MaybeUninit<FlowmatBakedFlow>>,
) -> FlowmatResult {
    guard_into(flow, || {
        let mesh = required(mesh, "mesh")?;
        // SAFETY: the header asks this of the host.
        let colors = unsafe { get_output_array(colors, mesh.vertex_count.saturating_mul(4), "colors") }?;
        // SAFETY: likewise.
        let flow = unsafe { solve_mesh(mesh, desc, None) }?;
        let flow = flow.create_vertex_colors(FlowAxes::LeftDown).map_err(convert_error)?;
        colors.write_copy_of_slice(bytemuck::cast_slice(&flow.colors));
        Ok(FlowmatBakedFlow { full_scale: flow.full_scale, tiling: [1.0; 2], ..FlowmatBakedFlow::default() })
    })
}
