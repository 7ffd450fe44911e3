//! The CPU data that gameplay queries read. It has its own lock, so a query never waits for rendering.

use std::sync::{Arc, Mutex};

use slotmap::{DefaultKey, SecondaryMap, SlotMap};

use super::handle_ids::Ids;
use crate::image::{ColorSpace, Pixels, Sampling};
use crate::material::Material;
use crate::mesh::Locator;
use crate::renderer::MaterialId;
use crate::simulation::{LiveWater, WaterSampler};
use crate::terrain::RiverCarver;
use crate::{Error, Result};

pub(super) struct FlowMap {
    pub pixels: Arc<Pixels>,
    pub sampling: Sampling,
    pub srgb: bool,
}

#[derive(Clone)]
pub(super) struct SimulationEntry {
    pub water: LiveWater,
    /// The id of its `FlowmatWaterSampler`.
    pub sampler_id: u64,
    pub is_scene_owned: bool,
}

pub(super) struct QueryState {
    pub ids: Ids,
    pub color_space: ColorSpace,
    /// A copy of each material's parameters, which `Entry::publish_material` keeps current.
    pub materials: SecondaryMap<MaterialId, Material>,
    pub locators: SlotMap<DefaultKey, Arc<Locator>>,
    pub flow_maps: SlotMap<DefaultKey, FlowMap>,
    pub simulations: SlotMap<DefaultKey, SimulationEntry>,
    pub water_samplers: SlotMap<DefaultKey, WaterSampler>,
    pub river_carvers: SlotMap<DefaultKey, Arc<Mutex<RiverCarver>>>,
}

impl QueryState {
    pub fn new(ids: Ids, color_space: ColorSpace) -> Self {
        Self {
            ids,
            color_space,
            materials: SecondaryMap::new(),
            locators: SlotMap::new(),
            flow_maps: SlotMap::new(),
            simulations: SlotMap::new(),
            water_samplers: SlotMap::new(),
            river_carvers: SlotMap::new(),
        }
    }

    pub fn find_simulation(&self, water: &LiveWater) -> Option<DefaultKey> {
        let (key, _) = self.simulations.iter().find(|(_, entry)| entry.water.mesh() == water.mesh())?;
        Some(key)
    }

    /// `id` is that of a `FlowmatMaterial`.
    pub fn get_material(&self, id: u64) -> Result<Material> {
        self.materials.get(self.ids.key(id)).copied().ok_or(Error::Stale("material"))
    }
}
