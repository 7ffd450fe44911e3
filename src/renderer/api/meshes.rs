//! The renderer's methods that add and update meshes.

use crate::error::Result;
use crate::mesh::Mesh;
use crate::renderer::Renderer;
use crate::renderer::ids::MeshId;
use crate::renderer::resources::host_mesh::{ExtraAttributes, HostMesh};

/// # Meshes
impl Renderer {
    /// Uploads a mesh. The name is shown in debuggers.
    pub fn add_mesh(&mut self, name: &str, mesh: &Mesh) -> Result<MeshId> {
        self.state.resources.meshes.add(&mut self.state.device, name, mesh)
    }

    /// Uses the host's own vertex and index buffers as a mesh.
    ///
    /// # Safety
    /// The buffers are this device's and hold all that `count` reaches. They stay valid until the
    /// mesh is removed or updated, and the frame then being recorded has finished.
    pub unsafe fn add_host_mesh(&mut self, mesh: &HostMesh) -> Result<MeshId> {
        self.state.resources.meshes.add_host_mesh(&self.state.device, mesh)
    }

    /// Replaces the geometry of a mesh, for all objects that use it. Its size and attributes may change.
    pub fn update_mesh(&mut self, id: MeshId, mesh: &Mesh) -> Result<()> {
        self.state.resources.meshes.update(&mut self.state.device, id, mesh)
    }

    /// Like [`update_mesh`](Self::update_mesh), with the host's own buffers.
    ///
    /// # Safety
    /// As for [`add_host_mesh`](Self::add_host_mesh), for the buffers of `extra` too.
    pub unsafe fn update_host_mesh(
        &mut self,
        id: MeshId,
        mesh: &HostMesh,
        extra: &ExtraAttributes,
    ) -> Result<()> {
        self.state.resources.meshes.update_host_mesh(&mut self.state.device, id, mesh, extra)
    }

    /// Removes a mesh that no object uses.
    pub fn remove_mesh(&mut self, mesh: MeshId) -> Result<()> {
        self.state.resources.meshes.remove(&mut self.state.device, mesh)
    }
}
