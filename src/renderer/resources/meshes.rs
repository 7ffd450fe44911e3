//! Meshes, uploaded from plain data or borrowed from the host.

use std::collections::{HashMap, HashSet};
use std::mem::offset_of;
use std::ops::Range;

use ash::vk::{self, Format};
use glam::{Vec2, Vec4};
use slotmap::SlotMap;

use super::host_mesh::{Attribute, ExtraAttributes, HostMesh, Indices};
use crate::error::{Error, Result, ensure};
use crate::material::definition::VertexAttributes;
use crate::mesh::{Mesh, Sections, Sheet, Vertex};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::MeshId;
use crate::vulkan::{Buffer, Commands};

/// A mesh with more triangles is not tested for being a `Sheet`.
pub const MAX_SHEET_TRIANGLE_COUNT: usize = 16_384;
/// Position, uv, normal, colour and second uv have the vertex bindings and locations from 1 up.
pub const ATTRIBUTE_COUNT: usize = 5;
const MIN_FINE_TRIANGLE_COUNT: u32 = 128;
const FIRST_EXTRA_ATTRIBUTE: usize = 3;

/// The part of a mesh that a pipeline depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexLayout {
    /// The stride and format of each attribute that the shader reads.
    pub bindings: [Option<(u32, Format)>; ATTRIBUTE_COUNT],
    /// The optional attributes that the shader reads and the mesh has.
    pub present: VertexAttributes,
    pub v_runs_down: bool,
}

/// One version of a mesh's contents.
pub struct Geometry {
    pub source: HostMesh,
    extra: ExtraAttributes,
    pub sheet: Option<Sheet>,
    pub sections: Option<Sections>,
    /// A steep part of it hangs over another part.
    pub has_overhang: bool,
    pub is_planar: bool,
    /// The side of a square that holds two of its triangles, on average and in uv.
    pub uv_spacing: f32,
    /// Whether the w of each position is how far its y rose since the previous frame.
    pub has_rise: bool,
    /// `None` for the host's.
    buffer: Option<Buffer>,
}

pub struct GpuMesh {
    pub geometry: Geometry,
    name: String,
    pub use_count: usize,
}

#[derive(Default)]
pub struct Meshes {
    pub entries: SlotMap<MeshId, GpuMesh>,
    /// Geometry that becomes current at the next prepared frame.
    pending_updates: HashMap<MeshId, Geometry>,
}

/// The result of `Meshes::apply_updates`.
#[derive(Default)]
pub struct AppliedUpdates {
    pub meshes: HashSet<MeshId>,
    /// One of the meshes may need other pipelines.
    pub has_layout_changed: bool,
}

fn compute_uv_spacing(uv_area: f64, index_count: u32) -> f32 {
    (6.0 * uv_area / f64::from(index_count.max(1))).sqrt() as f32
}

impl Geometry {
    /// Allocates a buffer for `mesh`, and queues its upload.
    fn upload(device: &mut RenderDevice, name: &str, mesh: &Mesh) -> Result<Self> {
        let vertex_count = mesh.vertices().len();
        let max_vertex_count = u64::from(device.context.limits.max_draw_indexed_index_value) + 1;
        ensure!(
            vertex_count as u64 <= max_vertex_count,
            Unsupported,
            "{name}: the mesh has {vertex_count} vertices; this device draws at most {max_vertex_count}"
        );
        let index_count = 3 * mesh.triangles().len();
        let Ok(count) = u32::try_from(index_count) else {
            return Err(Error::Unsupported(format!(
                "{name}: the mesh has {index_count} indices; the limit is {}",
                u32::MAX
            )));
        };

        let arrays: [&[u8]; 4] = [
            bytemuck::cast_slice(mesh.vertices()),
            bytemuck::cast_slice(mesh.colors().unwrap_or_default()),
            bytemuck::cast_slice(mesh.second_uvs().unwrap_or_default()),
            bytemuck::cast_slice(mesh.triangles()),
        ];
        let [colors_offset, second_uvs_offset, indices_offset, size] = [1, 2, 3, 4]
            .map(|array_count| arrays[..array_count].iter().map(|array| array.len()).sum::<usize>());
        let usage = vk::BufferUsageFlags::VERTEX_BUFFER | vk::BufferUsageFlags::INDEX_BUFFER;
        let buffer = Buffer::device_local(&device.context, name, size as u64, usage)?;
        device.uploads.write_concatenated(&buffer, 0, &arrays)?;

        let create_attribute = |offset: usize, stride: usize, format| Attribute {
            buffer: buffer.handle(),
            offset: offset as u64,
            stride: stride as u32,
            format,
        };
        let vertex_size = size_of::<Vertex>();
        let source = HostMesh {
            positions: create_attribute(offset_of!(Vertex, position), vertex_size, Format::R32G32B32_SFLOAT),
            uvs: create_attribute(offset_of!(Vertex, uv), vertex_size, Format::R32G32_SFLOAT),
            normals: Some(create_attribute(
                offset_of!(Vertex, normal),
                vertex_size,
                Format::R32G32B32_SFLOAT,
            )),
            indices: Some(Indices {
                buffer: buffer.handle(),
                offset: indices_offset as u64,
                index_type: vk::IndexType::UINT32,
            }),
            count,
            v_runs_down: false,
            bounds: Some(mesh.bounds()),
        };
        let colors = create_attribute(colors_offset, size_of::<Vec4>(), Format::R32G32B32A32_SFLOAT);
        let second_uvs = create_attribute(second_uvs_offset, size_of::<Vec2>(), Format::R32G32_SFLOAT);
        let extra = ExtraAttributes {
            colors: mesh.colors().and(Some(colors)),
            second_uvs: mesh.second_uvs().and(Some(second_uvs)),
        };
        let sheet =
            if mesh.triangles().len() <= MAX_SHEET_TRIANGLE_COUNT { Sheet::from_mesh(mesh) } else { None };
        let mut uv_area = 0.0;
        for triangle in mesh.triangles() {
            let [first, second, third] = triangle.map(|index| mesh.vertices()[index as usize].uv);
            uv_area += f64::from((second - first).perp_dot(third - first).abs()) / 2.0;
        }
        let uv_spacing = compute_uv_spacing(uv_area, count);
        Ok(Self {
            source,
            extra,
            sheet,
            sections: Sections::from_mesh(mesh),
            has_overhang: crate::mesh::has_overhang(mesh),
            is_planar: mesh.is_planar(),
            uv_spacing,
            has_rise: false,
            buffer: Some(buffer),
        })
    }

    fn from_host_mesh(device: &RenderDevice, source: &HostMesh, extra: &ExtraAttributes) -> Result<Self> {
        source.validate(&device.context, extra)?;
        // The uvs of a host's mesh are taken to cover the unit square.
        let uv_spacing = compute_uv_spacing(1.0, source.count);
        Ok(Self {
            source: *source,
            extra: *extra,
            sheet: None,
            sections: None,
            has_overhang: false,
            is_planar: false,
            uv_spacing,
            has_rise: false,
            buffer: None,
        })
    }

    /// Whether it has enough triangles for a displacement to show.
    pub fn is_fine(&self) -> bool {
        self.source.count / 3 >= MIN_FINE_TRIANGLE_COUNT
    }

    /// In binding order. Positions are bound in place of a missing attribute, which the shader then ignores.
    fn list_attributes(&self) -> [Attribute; ATTRIBUTE_COUNT] {
        let HostMesh { positions, uvs, normals, .. } = self.source;
        [
            positions,
            uvs,
            normals.unwrap_or(positions),
            self.extra.colors.unwrap_or(positions),
            self.extra.second_uvs.unwrap_or(positions),
        ]
    }

    /// Returns the layout for a shader that reads the optional attributes `used`.
    pub fn get_layout(&self, used: VertexAttributes) -> VertexLayout {
        let attributes = self.list_attributes();
        let is_used = [true, true, used.normal, used.color, used.second_uv];
        VertexLayout {
            bindings: std::array::from_fn(|index| {
                is_used[index].then_some((attributes[index].stride, attributes[index].format))
            }),
            present: VertexAttributes {
                normal: used.normal && self.source.normals.is_some(),
                color: used.color && self.extra.colors.is_some(),
                second_uv: used.second_uv && self.extra.second_uvs.is_some(),
            },
            v_runs_down: self.source.v_runs_down,
        }
    }

    fn bind_attributes(&self, commands: Commands, indices: Range<usize>) {
        let attributes = self.list_attributes();
        let buffers = attributes.map(|attribute| attribute.buffer);
        let offsets = attributes.map(|attribute| attribute.offset);
        commands.bind_vertices(1 + indices.start as u32, &buffers[indices.clone()], &offsets[indices]);
    }

    /// Binds positions, uvs, normals and indices.
    pub fn bind(&self, commands: Commands) {
        self.bind_attributes(commands, 0..FIRST_EXTRA_ATTRIBUTE);
        if let Some(Indices { buffer, offset, index_type }) = self.source.indices {
            commands.bind_indices(buffer, offset, index_type);
        }
    }

    /// Binds colours and second uvs.
    pub fn bind_extra_attributes(&self, commands: Commands) {
        self.bind_attributes(commands, FIRST_EXTRA_ATTRIBUTE..ATTRIBUTE_COUNT);
    }

    /// Draws the part of `triangles` that the mesh has.
    pub fn draw(&self, commands: Commands, triangles: Range<u32>, instances: Range<u32>) {
        let instance_count = instances.end - instances.start;
        let end = triangles.end.saturating_mul(3).min(self.source.count);
        let first = (3 * triangles.start).min(end);
        match self.source.indices {
            Some(_) => commands.draw_indexed(end - first, instance_count, first, 0, instances.start),
            None => commands.draw(end - first, instance_count, first, instances.start),
        }
    }
}

impl Meshes {
    pub fn get(&self, id: MeshId) -> Result<&GpuMesh> {
        self.entries.get(id).ok_or(Error::Stale("mesh"))
    }

    pub fn add(&mut self, device: &mut RenderDevice, name: &str, mesh: &Mesh) -> Result<MeshId> {
        let geometry = Geometry::upload(device, name, mesh)?;
        Ok(self.entries.insert(GpuMesh { geometry, name: name.into(), use_count: 0 }))
    }

    pub fn add_host_mesh(&mut self, device: &RenderDevice, mesh: &HostMesh) -> Result<MeshId> {
        let geometry = Geometry::from_host_mesh(device, mesh, &ExtraAttributes::default())?;
        Ok(self.entries.insert(GpuMesh { geometry, name: "flowmat mesh".into(), use_count: 0 }))
    }

    pub fn update(&mut self, device: &mut RenderDevice, id: MeshId, mesh: &Mesh) -> Result<()> {
        let geometry = Geometry::upload(device, &self.get(id)?.name, mesh)?;
        device.deletion_queue.push(self.pending_updates.insert(id, geometry));
        Ok(())
    }

    pub fn update_host_mesh(
        &mut self,
        device: &mut RenderDevice,
        id: MeshId,
        mesh: &HostMesh,
        extra: &ExtraAttributes,
    ) -> Result<()> {
        self.get(id)?;
        let geometry = Geometry::from_host_mesh(device, mesh, extra)?;
        device.deletion_queue.push(self.pending_updates.insert(id, geometry));
        Ok(())
    }

    pub fn remove(&mut self, device: &mut RenderDevice, id: MeshId) -> Result<()> {
        if self.get(id)?.use_count > 0 {
            return Err(Error::InUse("mesh"));
        }
        device.deletion_queue.push((self.entries.remove(id), self.pending_updates.remove(&id)));
        Ok(())
    }

    pub fn has_pending_updates(&self) -> bool {
        !self.pending_updates.is_empty()
    }

    /// Returns the geometry that the next prepared frame will draw.
    pub fn get_latest_geometry(&self, id: MeshId) -> &Geometry {
        self.pending_updates.get(&id).unwrap_or(&self.entries[id].geometry)
    }

    pub fn apply_updates(&mut self, device: &mut RenderDevice) -> AppliedUpdates {
        let all_attributes = VertexAttributes { normal: true, color: true, second_uv: true };
        let mut updates = AppliedUpdates::default();
        for (id, geometry) in self.pending_updates.drain() {
            let current = &mut self.entries[id].geometry;
            updates.has_layout_changed |= current.get_layout(all_attributes)
                != geometry.get_layout(all_attributes)
                || current.has_overhang != geometry.has_overhang
                || current.is_planar != geometry.is_planar
                || current.is_fine() != geometry.is_fine();
            updates.meshes.insert(id);
            device.deletion_queue.push(std::mem::replace(current, geometry));
        }
        updates
    }

    pub fn list_buffers(&self) -> impl Iterator<Item = &Buffer> {
        let geometries =
            self.entries.values().map(|mesh| &mesh.geometry).chain(self.pending_updates.values());
        geometries.flat_map(|geometry| &geometry.buffer)
    }
}
