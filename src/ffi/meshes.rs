//! Meshes: from data, built in, or in the host's buffers.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use ash::vk::{Buffer as VkBuffer, Format as VkFormat, Handle, IndexType as VkIndexType};

use super::arguments::{array, known_format, label, required, text, unknown};
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use crate::Result;
use crate::error::ensure;
use crate::mesh::{Bounds, Mesh, Primitive, Vertex};
use crate::renderer::{Attribute, ExtraAttributes, HostMesh, Indices};

/// Names a mesh of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatMesh {
    /// Zero is null.
    pub id: u64,
}

/// One corner of a triangle.
#[repr(C)]
pub struct FlowmatVertex {
    /// In the mesh's own space.
    pub position: [f32; 3],
    /// Points away from the front face. Only lit materials read it.
    pub normal: [f32; 3],
    /// (0, 0) is the bottom left of a texture.
    pub uv: [f32; 2],
}

/// Indexed triangles in your memory, counter-clockwise seen from the front.
#[repr(C)]
pub struct FlowmatMeshDesc {
    /// Shown in debuggers and errors. May be null.
    pub name: *const c_char,
    /// The corners.
    pub vertices: *const FlowmatVertex,
    /// How many `vertices` there are.
    pub vertex_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
    /// How many `indices` there are.
    pub index_count: usize,
}

/// Where one vertex attribute lies in a buffer of yours.
#[repr(C)]
pub struct FlowmatAttribute {
    /// Has vertex-buffer usage.
    pub buffer: VkBuffer,
    /// Bytes before the first vertex's value. Like the stride, a multiple of a component's size.
    pub offset: u64,
    /// Bytes from one vertex to the next.
    pub stride: u32,
    /// Any vertex format that shaders read as floats.
    pub format: VkFormat,
}

/// A triangle list in your own buffers.
#[repr(C)]
pub struct FlowmatHostMeshDesc {
    /// Three components.
    pub positions: FlowmatAttribute,
    /// Two components.
    pub uvs: FlowmatAttribute,
    /// Three components. With a null buffer, lit materials use the triangles' own normals.
    pub normals: FlowmatAttribute,
    /// If it is null, vertices are drawn in order.
    pub index_buffer: VkBuffer,
    /// Bytes before the first index.
    pub index_offset: u64,
    /// 16 or 32 bits.
    pub index_type: VkIndexType,
    /// The number of indices, or of vertices if there are none.
    pub count: u32,
    /// The uvs have (0, 0) at a texture's top left, as in glTF.
    pub v_runs_down: bool,
    /// The lowest corner of a box around the mesh. If both corners are zero, objects are never
    /// culled and sort by their origin.
    pub bounds_min: [f32; 3],
    /// The highest corner.
    pub bounds_max: [f32; 3],
}

/// The optional attributes of a `FlowmatMeshDesc`, which only some kinds of material read.
#[repr(C)]
pub struct FlowmatMeshAttributes {
    /// Red, green, blue and alpha of each vertex. If it is null, vertices are white.
    pub colors: *const f32,
    /// A second u and v for each vertex. If it is null, they equal the first.
    pub second_uvs: *const f32,
}

/// The optional attributes of a `FlowmatHostMeshDesc`, which only some kinds of material read.
#[repr(C)]
pub struct FlowmatHostMeshAttributes {
    /// Red, green, blue and optionally alpha. With a null buffer, vertices are white.
    pub colors: FlowmatAttribute,
    /// Two components. With a null buffer, the second uv equals the first.
    pub second_uvs: FlowmatAttribute,
}

impl FlowmatMeshAttributes {
    /// # Safety
    /// Each array is null or has an entry for each vertex of `mesh`.
    unsafe fn add_to_mesh(&self, mut mesh: Mesh) -> Result<Mesh> {
        let vertex_count = mesh.vertices().len();
        if !self.colors.is_null() {
            // SAFETY: passed on to the caller.
            let colors = unsafe { array(self.colors, 4 * vertex_count, "colors") }?;
            mesh = mesh.with_colors(bytemuck::pod_collect_to_vec(colors))?;
        }
        if !self.second_uvs.is_null() {
            // SAFETY: passed on to the caller.
            let second_uvs = unsafe { array(self.second_uvs, 2 * vertex_count, "second_uvs") }?;
            mesh = mesh.with_second_uvs(bytemuck::pod_collect_to_vec(second_uvs))?;
        }
        Ok(mesh)
    }
}

/// # Safety
/// Each array is null or as long as its count in `desc`.
unsafe fn read_mesh(desc: &FlowmatMeshDesc, attributes: Option<&FlowmatMeshAttributes>) -> Result<Mesh> {
    // SAFETY: passed on to the caller.
    let mesh = unsafe { desc.read() }?;
    match attributes {
        // SAFETY: passed on to the caller.
        Some(attributes) => unsafe { attributes.add_to_mesh(mesh) },
        None => Ok(mesh),
    }
}

impl FlowmatAttribute {
    fn read(&self) -> Result<Attribute> {
        let &Self { buffer, offset, stride, format } = self;
        Ok(Attribute { buffer, offset, stride, format: known_format(format)? })
    }

    /// Returns `None` for a null buffer.
    fn read_optional(&self) -> Result<Option<Attribute>> {
        Ok(Some(self.read()?).filter(|attribute| !attribute.buffer.is_null()))
    }
}

impl FlowmatMeshDesc {
    /// # Safety
    /// Each array is null or as long as its count.
    pub(super) unsafe fn read(&self) -> Result<Mesh> {
        // SAFETY: passed on to the caller.
        let vertices = unsafe { array(self.vertices, self.vertex_count, "vertices") }?;
        // SAFETY: likewise.
        let (triangles, rest) = unsafe { array(self.indices, self.index_count, "indices") }?.as_chunks();
        ensure!(rest.is_empty(), Invalid, "{} indices make no whole triangles", self.index_count);
        let vertex = |v: &FlowmatVertex| Vertex {
            position: v.position.into(),
            normal: v.normal.into(),
            uv: v.uv.into(),
        };
        Mesh::new(vertices.iter().map(vertex).collect(), triangles.to_vec())
    }
}

impl FlowmatHostMeshDesc {
    fn read(&self) -> Result<HostMesh> {
        let indices =
            Indices { buffer: self.index_buffer, offset: self.index_offset, index_type: self.index_type };
        let bounded = [self.bounds_min, self.bounds_max] != [[0.0; 3]; 2];
        Ok(HostMesh {
            positions: self.positions.read()?,
            uvs: self.uvs.read()?,
            normals: self.normals.read_optional()?,
            indices: (!indices.buffer.is_null()).then_some(indices),
            count: self.count,
            v_runs_down: self.v_runs_down,
            bounds: bounded.then(|| Bounds { min: self.bounds_min.into(), max: self.bounds_max.into() }),
        })
    }
}

/// # Safety
/// `shape` is null or a C string.
pub(super) unsafe fn primitive(shape: *const c_char) -> Result<Primitive> {
    // SAFETY: passed on to the caller.
    let shape = unsafe { text(shape, "shape") }?;
    Primitive::named(&shape).ok_or_else(|| unknown("shape", &shape, Primitive::ALL.iter().map(|p| p.name())))
}

/// Uploads a mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_mesh(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatMeshDesc>,
    mesh: Option<&mut MaybeUninit<FlowmatMesh>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    unsafe { flowmat_add_mesh_with_attributes(renderer, desc, None, mesh) }
}

/// Uploads a mesh with colours or second uvs. `attributes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_mesh_with_attributes(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatMeshDesc>,
    attributes: Option<&FlowmatMeshAttributes>,
    mesh: Option<&mut MaybeUninit<FlowmatMesh>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, mesh, |entry| {
        let desc = required(desc, "desc")?;
        // SAFETY: the header asks this of the host.
        let name = unsafe { label(desc.name, "flowmat mesh") };
        // SAFETY: likewise.
        let mesh = unsafe { read_mesh(desc, attributes) }?;
        Ok(FlowmatMesh { id: entry.ids.id(entry.renderer.add_mesh(&name, &mesh)?) })
    })
}

/// Uploads a built-in shape, named as in scene files: "plane" or "sphere", for example. Each fits
/// the centred unit cube, with its axis along Y.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_primitive(
    renderer: FlowmatRenderer,
    shape: *const c_char,
    mesh: Option<&mut MaybeUninit<FlowmatMesh>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, mesh, |entry| {
        // SAFETY: the header asks this of the host.
        let shape = unsafe { primitive(shape) }?;
        Ok(FlowmatMesh { id: entry.ids.id(entry.renderer.add_mesh(shape.name(), &shape.into())?) })
    })
}

/// Uses your own buffers as a mesh. They must hold all that `count` reaches, and stay valid until
/// the mesh is removed or updated, and the frame then being recorded has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_host_mesh(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatHostMeshDesc>,
    mesh: Option<&mut MaybeUninit<FlowmatMesh>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, mesh, |entry| {
        let host = required(desc, "desc")?.read()?;
        // SAFETY: the header asks this of the host.
        let key = unsafe { entry.renderer.add_host_mesh(&host) }?;
        Ok(FlowmatMesh { id: entry.ids.id(key) })
    })
}

/// Replaces the geometry of a mesh, for all objects that use it. Its size and attributes may change,
/// and it keeps its name. `attributes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_update_mesh(
    renderer: FlowmatRenderer,
    mesh: FlowmatMesh,
    desc: Option<&FlowmatMeshDesc>,
    attributes: Option<&FlowmatMeshAttributes>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        let geometry = unsafe { read_mesh(required(desc, "desc")?, attributes) }?;
        entry.renderer.update_mesh(entry.ids.key(mesh.id), &geometry)
    })
}

/// Like flowmat_update_mesh(), with your own buffers, under the rules of flowmat_add_host_mesh().
/// `attributes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_update_host_mesh(
    renderer: FlowmatRenderer,
    mesh: FlowmatMesh,
    desc: Option<&FlowmatHostMeshDesc>,
    attributes: Option<&FlowmatHostMeshAttributes>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let host_mesh = required(desc, "desc")?.read()?;
        let mut extra = ExtraAttributes::default();
        if let Some(attributes) = attributes {
            extra.colors = attributes.colors.read_optional()?;
            extra.second_uvs = attributes.second_uvs.read_optional()?;
        }
        // SAFETY: the header asks this of the host.
        unsafe { entry.renderer.update_host_mesh(entry.ids.key(mesh.id), &host_mesh, &extra) }
    })
}

/// Removes a mesh that no object uses.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_mesh(renderer: FlowmatRenderer, mesh: FlowmatMesh) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.remove_mesh(entry.ids.key(mesh.id)))
}
