//! The host's handle to live water.

use std::sync::{Arc, Mutex};

use glam::{Mat4, UVec2};

use super::bed::ObstacleId;
use super::disturbance::{Disturbance, Hull, Impulse};
use super::inputs::{LiveInputs, StateRequest};
use super::material;
use super::pacing::Pacing;
use super::task::{LiveTask, SharedState};
use crate::material::{Material, Slot};
use crate::mesh::Mesh;
use crate::renderer::frame_task::TaskId;
use crate::renderer::{MaterialId, MeshId, TextureId};
use crate::simulation::domain::Domain;
use crate::simulation::error::{SimulationError, check_range};
use crate::simulation::field::FlowField;
use crate::simulation::sample_grid::SampleGrid;
use crate::simulation::sampler::WaterSampler;
use crate::simulation::settings::{Boundaries, SimulationSettings, Sink, WaterSource};
use crate::terrain::Grid;
use crate::{Error, Renderer};

const MAX_STEP_COUNT: f64 = 1024.0;
const MAX_HULL_COUNT: f64 = 256.0;
const MAX_IMPULSE_COUNT: f64 = 1024.0;

/// The choices that a [`LiveWater`] starts with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LiveOptions {
    /// The simulated seconds in one second of [`Frame::time`](crate::renderer::Frame::time).
    pub time_scale: f32,
    /// The most steps in one frame, from 1 to 1024. Where a frame would need more, the water runs slower.
    pub max_step_count: u32,
}

impl Default for LiveOptions {
    fn default() -> Self {
        Self { time_scale: 1.0, max_step_count: 8 }
    }
}

/// Shallow water that [`Renderer::prepare`] steps by the time between frames. Add an object with its
/// [`mesh`](Self::mesh) and [`material`](Self::material) to see it.
///
/// The renderer owns the water, and this is a handle: it can be cloned and used from any thread, and
/// dropping it removes nothing. Edits take effect at the next step. Positions are those of the mesh,
/// in which the grid is centred on the origin.
#[derive(Clone)]
pub struct LiveWater {
    shared: Arc<SharedState>,
    task: TaskId,
    mesh: MeshId,
    material: MaterialId,
    flow_texture: TextureId,
    depth_texture: TextureId,
}

/// # Creation and drawing
impl LiveWater {
    /// The largest column or row count.
    pub const MAX_SIDE: u32 = 2048;
    /// The largest time scale.
    pub const MAX_TIME_SCALE: f32 = 1000.0;

    /// Adds water to `renderer` in the initial state of `domain`, whose probes it ignores.
    pub fn new(
        renderer: &mut Renderer,
        domain: &Domain,
        options: LiveOptions,
    ) -> Result<Self, SimulationError> {
        Self::check_grid(domain.grid())?;
        check_time_scale(options.time_scale)?;
        check_range("max_step_count", options.max_step_count, 1.0, MAX_STEP_COUNT)?;
        let inputs = LiveInputs::new(domain, Pacing::new(options.time_scale, options.max_step_count))?;
        let samples = Arc::new(SampleGrid::new(&domain.bed, &domain.depth, &domain.velocity));
        let shared = Arc::new(SharedState { inputs: Mutex::new(inputs), samples });
        let task = LiveTask::new(renderer.context(), domain, shared.clone())?;
        let mesh = task.surface.describe_mesh();
        let [flow_texture, depth_texture] = task.surface.describe_textures();
        let mut water = Self {
            shared,
            task: TaskId::default(),
            mesh: MeshId::default(),
            material: MaterialId::default(),
            flow_texture: TextureId::default(),
            depth_texture: TextureId::default(),
        };
        let mut add_resources = || {
            // SAFETY: the task owns the buffers and the image, and initialises them before any draw. It
            // is added to the renderer with them, and removed after them.
            unsafe {
                water.mesh = renderer.add_host_mesh(&mesh)?;
                renderer.declare_mesh_rise(water.mesh);
                water.flow_texture = renderer.add_host_texture(&flow_texture)?;
                water.depth_texture = renderer.add_host_texture(&depth_texture)?;
            }
            let material = Self::create_default_material(domain.grid());
            water.material = renderer.add_material("live water", material, &water.list_textures())?;
            Ok::<(), Error>(())
        };
        if let Err(error) = add_resources() {
            water.remove_resources(renderer)?;
            return Err(error.into());
        }
        water.task = renderer.add_task(Box::new(task));
        Ok(water)
    }

    /// Fails unless `grid` has 2 to [`MAX_SIDE`](Self::MAX_SIDE) cells a side.
    pub fn check_grid(grid: Grid) -> Result<(), SimulationError> {
        if grid.size().max_element() > Self::MAX_SIDE {
            let cell_size = grid.cell_size().max_element();
            return Err(SimulationError::GridSize {
                cell_size,
                size: grid.size().as_vec2(),
                max_side: Self::MAX_SIDE,
            });
        }
        check_range("cell count of the shorter side", grid.size().min_element(), 2.0, Self::MAX_SIDE.into())
    }

    /// Removes the water with its mesh, material and textures, which nothing else may still use.
    pub fn remove(&self, renderer: &mut Renderer) -> crate::Result<()> {
        self.remove_resources(renderer)?;
        renderer.remove_task(self.task)
    }

    fn remove_resources(&self, renderer: &mut Renderer) -> crate::Result<()> {
        let ignore_stale = |result| match result {
            Err(Error::Stale(_)) => Ok(()),
            result => result,
        };
        ignore_stale(renderer.remove_mesh(self.mesh))?;
        ignore_stale(renderer.remove_material(self.material))?;
        ignore_stale(renderer.remove_texture(self.flow_texture))?;
        ignore_stale(renderer.remove_texture(self.depth_texture))
    }

    /// The grid of the water.
    pub fn grid(&self) -> Grid {
        self.shared.samples.tiling.grid
    }

    /// The wet part of the surface, with normals. It continues level into the banks, and its uvs span the grid.
    pub fn mesh(&self) -> MeshId {
        self.mesh
    }

    /// A river that has both textures and moves at the true speed.
    pub fn material(&self) -> MaterialId {
        self.material
    }

    /// The flow map, with foam in blue. Along the grid's longer side, a vector of length 1 is 4 m/s.
    pub fn flow_texture(&self) -> TextureId {
        self.flow_texture
    }

    /// The depth in metres, which is negative on the banks.
    pub fn depth_texture(&self) -> TextureId {
        self.depth_texture
    }

    /// Both textures with their slots.
    pub fn list_textures(&self) -> [(Slot, TextureId); 2] {
        [(Slot::Flow, self.flow_texture), (Slot::Depth, self.depth_texture)]
    }

    /// The parameters that [`material`](Self::material) starts with, for water on `grid`.
    pub fn create_default_material(grid: Grid) -> Material {
        material::create_default_material(grid)
    }

    /// Returns `material` with the tiling, offset, strength and flow map encoding that show this water
    /// at its true speed.
    pub fn adapt_material(&self, material: impl Into<Material>) -> Material {
        material::adapt_material(self.grid(), material.into())
    }
}

/// # Edits
impl LiveWater {
    /// Replaces the sources.
    pub fn set_sources(&self, sources: &[WaterSource]) -> Result<(), SimulationError> {
        self.edit_settings(|settings| settings.sources = sources.to_vec())
    }

    /// Replaces the sinks.
    pub fn set_sinks(&self, sinks: &[Sink]) -> Result<(), SimulationError> {
        self.edit_settings(|settings| settings.sinks = sinks.to_vec())
    }

    /// Replaces the conditions on the edges.
    pub fn set_boundaries(&self, boundaries: Boundaries) -> Result<(), SimulationError> {
        self.edit_settings(|settings| settings.boundaries = boundaries)
    }

    /// Replaces Manning's roughness coefficient.
    pub fn set_manning(&self, manning: f32) -> Result<(), SimulationError> {
        self.edit_settings(|settings| settings.manning = manning)
    }

    fn edit_settings(&self, edit: impl FnOnce(&mut SimulationSettings)) -> Result<(), SimulationError> {
        let mut inputs = self.shared.lock_inputs();
        let mut settings = inputs.settings.clone();
        edit(&mut settings);
        inputs.set_settings(settings)
    }

    /// Replaces the terrain under the obstacles in a rectangle of cells. `heights` is in row-major order.
    /// NaN leaves a cell unchanged, and a no-data cell stays one.
    ///
    /// No water is lost: a submerged bed rises at 3 m/s, so that the water runs off. Before the first
    /// frame, it replaces the water instead. The same holds for obstacles.
    pub fn set_bed(&self, origin: UVec2, size: UVec2, heights: &[f32]) -> Result<(), SimulationError> {
        self.shared.lock_inputs().edit_bed(|bed| bed.set_terrain(origin, size, heights))
    }

    /// Raises the bed to the upper surface of a mesh, as [`add_obstacles`](crate::terrain::add_obstacles) does.
    pub fn add_obstacle(&self, mesh: Arc<Mesh>, transform: Mat4) -> Result<ObstacleId, SimulationError> {
        self.shared.lock_inputs().edit_bed(|bed| bed.add_obstacle(mesh, transform))
    }

    /// Moves an obstacle.
    pub fn set_obstacle_transform(&self, id: ObstacleId, transform: Mat4) -> Result<(), SimulationError> {
        self.shared.lock_inputs().edit_bed(|bed| bed.set_obstacle_transform(id, transform))
    }

    /// Removes an obstacle.
    pub fn remove_obstacle(&self, id: ObstacleId) -> Result<(), SimulationError> {
        self.shared.lock_inputs().edit_bed(|bed| bed.remove_obstacle(id))
    }

    /// Replaces the hulls, of which there may be 256. Set them each frame: they do not move by themselves.
    pub fn set_hulls(&self, hulls: &[Hull]) -> Result<(), SimulationError> {
        check_range("number of hulls", hulls.len() as f64, 0.0, MAX_HULL_COUNT)?;
        for hull in hulls {
            Disturbance::from_hull(self.grid(), hull)?;
        }
        let mut inputs = self.shared.lock_inputs();
        inputs.hulls.clear();
        inputs.hulls.extend(hulls.iter().flat_map(|hull| Disturbance::from_hull(self.grid(), hull)));
        Ok(())
    }

    /// Pushes the water once. At most 1024 impulses can wait for one step.
    pub fn add_impulse(&self, impulse: Impulse) -> Result<(), SimulationError> {
        let disturbance = Disturbance::from_impulse(self.grid(), &impulse)?;
        let mut inputs = self.shared.lock_inputs();
        check_range(
            "number of impulses for one step",
            inputs.impulses.len() as f64 + 1.0,
            0.0,
            MAX_IMPULSE_COUNT,
        )?;
        inputs.impulses.push(disturbance);
        Ok(())
    }
}

/// # Time
impl LiveWater {
    /// Sets the simulated seconds in one second of the frames. It is 0 for a pause, or from 0.001 to 1000.
    pub fn set_time_scale(&self, time_scale: f32) -> Result<(), SimulationError> {
        check_time_scale(time_scale)?;
        self.shared.lock_inputs().pacing.time_scale = time_scale;
        Ok(())
    }

    /// The simulated seconds in one second of the frames.
    pub fn time_scale(&self) -> f32 {
        self.shared.lock_inputs().pacing.time_scale
    }

    /// Makes the following frames step until the simulated time is `seconds`, to within a step, however
    /// many frames that takes. Water never runs backwards. `None` makes it follow the frames' time again.
    pub fn set_target_time(&self, seconds: Option<f64>) -> Result<(), SimulationError> {
        check_range("seconds", seconds.unwrap_or(0.0), 0.0, crate::material::MAX_TIME)?;
        self.shared.lock_inputs().pacing.set_target_time(seconds);
        Ok(())
    }

    /// How many steps the target time probably takes, beyond those of the recorded frames.
    pub fn count_missing_steps(&self) -> u32 {
        self.shared.lock_inputs().pacing.count_missing_steps()
    }

    /// The simulated seconds at the last completed frame.
    pub fn time(&self) -> f64 {
        self.shared.lock_inputs().pacing.reported_time
    }
}

/// # Results
impl LiveWater {
    /// Returns the sampler for gameplay, which follows the water.
    pub fn sampler(&self) -> WaterSampler {
        WaterSampler::from_grid(self.shared.samples.clone())
    }

    /// Makes the next frame save the water for [`take_state`](Self::take_state). It replaces an earlier request.
    pub fn request_state(&self) {
        self.shared.lock_inputs().state_request = StateRequest::Requested;
    }

    /// Returns the requested state once a later frame has reported that frame as completed, and `None`
    /// until then. [`Domain::set_initial_state`] restores it.
    pub fn take_state(&self) -> Option<FlowField> {
        let request = &mut self.shared.lock_inputs().state_request;
        match std::mem::take(request) {
            StateRequest::Complete(state) => Some(state),
            unfinished_request => {
                *request = unfinished_request;
                None
            }
        }
    }
}

fn check_time_scale(time_scale: f32) -> Result<(), SimulationError> {
    if time_scale == 0.0 {
        return Ok(());
    }
    check_range("time_scale", time_scale, 0.001, LiveWater::MAX_TIME_SCALE.into())
}
