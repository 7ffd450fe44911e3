//! Selects the shading path of each band, again whenever the camera, the group or its material changes.

use ash::vk;
use slotmap::SecondaryMap;

use super::cost_model::{CostModel, MIN_PIXEL_COUNT, MIN_REPEAT_COUNT, is_tile_sufficient};
use super::mipless::MiplessSets;
use super::projection::{BAND_COUNT, ScreenProjection, get_band_rows};
use super::tile::{Tile, compile_tile_pipelines, is_tileable};
use crate::error::Result;
use crate::mesh::Footprint;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::{MaterialId, TargetId};
use crate::renderer::pipelines::cache::PipelineCache;
use crate::renderer::pipelines::target_options::Attachments;
use crate::renderer::resources::materials::{GpuMaterial, PreparedMaterial};
use crate::renderer::resources::objects::{GroupId, GroupKey, Objects};
use crate::renderer::resources::outputs::Output;
use crate::renderer::resources::store::Resources;
use crate::renderer::view::camera::View;
use crate::renderer::view::target::Target;
use crate::vulkan::DescriptorSet;

/// The texels of all of a target's tiles together: 85 MiB with their mips.
const MAX_TEXEL_COUNT: u32 = 8 << 20;
/// After a tile could not be allocated, no other is attempted for this many frames.
const RETRY_FRAME_COUNT: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
enum ShadingPath {
    Plain,
    Mipless,
    Tiled,
}

/// How to draw a run of bands.
pub enum BandPath<'a> {
    /// With the material's pipeline and this set 1.
    Material(&'a DescriptorSet),
    /// With this pipeline and this set 1.
    Tile(vk::Pipeline, &'a DescriptorSet),
}

/// A group that is large in a view, whether or not any band of it leaves the plain path.
struct ShadingCacheEntry {
    paths: [ShadingPath; BAND_COUNT],
    /// With the pipeline that draws from it.
    tile: Option<(Tile, vk::Pipeline)>,
    material: MaterialId,
    /// The revision of the material that the paths were selected for.
    material_revision: u64,
}

type Entries = SecondaryMap<GroupId, ShadingCacheEntry>;

#[derive(Default)]
pub struct ShadingCache {
    is_disabled: bool,
    targets: SecondaryMap<TargetId, Entries>,
    mipless_sets: MiplessSets,
    /// Scratch space for the groups whose paths must be selected again.
    outdated_groups: Vec<GroupId>,
    /// No tile is allocated before this frame.
    next_allocation_frame: u64,
}

/// The cache's entries for one target.
#[derive(Clone, Copy)]
pub struct ViewCache<'a> {
    entries: &'a Entries,
    mipless_sets: &'a MiplessSets,
}

/// Selects the paths of one view's groups.
struct PathSelector<'a> {
    device: &'a mut RenderDevice,
    pipelines: &'a mut PipelineCache,
    resources: &'a Resources,
    target: &'a Target,
    projection: ScreenProjection,
    mipless_sets: &'a mut MiplessSets,
    frame_number: u64,
    next_allocation_frame: &'a mut u64,
}

impl ShadingCache {
    /// Returns whether the setting changed, in which case every view must be updated in full.
    pub fn set_enabled(&mut self, is_enabled: bool) -> bool {
        std::mem::replace(&mut self.is_disabled, !is_enabled) == is_enabled
    }

    /// A tile holds only colour, and bands are selected for one camera.
    fn serves_target(&self, target: &Target) -> bool {
        !self.is_disabled
            && target.options.attachments == Attachments::default()
            && target.options.view_mask == 0
    }

    /// Returns a test of whether objects, given by index, cover enough of `view` to gain from the cache.
    pub fn create_coverage_test<'a>(
        &self,
        objects: &'a Objects,
        target: &Target,
        view: &View,
    ) -> impl Fn(&[u32]) -> bool + use<'a> {
        let is_served = self.serves_target(target);
        let projection = ScreenProjection::new(view, target.depth);
        move |object_indices| {
            is_served && projection.estimate_total_pixel_count(objects, object_indices) >= MIN_PIXEL_COUNT
        }
    }

    /// Compiles the pipelines that `object_count` objects of `key` could need on `target`.
    pub fn compile_pipelines(
        &self,
        device: &mut RenderDevice,
        pipelines: &mut PipelineCache,
        resources: &Resources,
        target: &Target,
        key: GroupKey,
        object_count: usize,
    ) -> Result<()> {
        let material = &resources.materials.entries[key.material];
        let geometry = resources.meshes.get_latest_geometry(key.mesh);
        let uv_area = geometry.sheet.map_or(0.0, |sheet| sheet.uv_area());
        let repeat_count =
            uv_area * object_count as f32 * material.material.surface.tiling.element_product().abs();
        let state = material.compute_state(device, &resources.textures);
        if self.serves_target(target)
            && repeat_count >= MIN_REPEAT_COUNT
            && is_tileable(material, state, &resources.textures)
        {
            compile_tile_pipelines(device, pipelines, target, state, geometry, key.is_mirrored)?;
        }
        Ok(())
    }

    /// Brings the entries of a target that has just been prepared for `view` up to date.
    pub fn update_view(
        &mut self,
        device: &mut RenderDevice,
        pipelines: &mut PipelineCache,
        resources: &Resources,
        target: &Target,
        view: &View,
        frame_number: u64,
    ) -> Result<()> {
        if !self.serves_target(target) {
            self.remove_target(device, view.target);
            return Ok(());
        }
        if !self.targets.contains_key(view.target) {
            self.targets.insert(view.target, Entries::new());
        }
        let entries = &mut self.targets[view.target];
        let mut selector = PathSelector {
            device,
            pipelines,
            resources,
            target,
            projection: ScreenProjection::new(view, target.depth),
            mipless_sets: &mut self.mipless_sets,
            frame_number,
            next_allocation_frame: &mut self.next_allocation_frame,
        };
        selector.find_outdated_groups(entries, &mut self.outdated_groups);
        for &group in &self.outdated_groups {
            let mut old_tile = entries.remove(group).and_then(|entry| entry.tile).map(|(tile, _)| tile);
            let result = selector.create_entry(entries, group, &mut old_tile);
            selector.device.deletion_queue.replace(&mut old_tile, None);
            if let Some(entry) = result? {
                entries.insert(group, entry);
            }
        }
        Ok(())
    }

    /// Prepares what `select_fill_set` can return for a material.
    pub fn update_fill_set(
        &mut self,
        device: &mut RenderDevice,
        id: MaterialId,
        material: &GpuMaterial,
    ) -> Result<()> {
        if self.is_disabled {
            return Ok(());
        }
        self.mipless_sets.update(device, id, material)
    }

    /// Returns the cheapest set 1 that evaluates a material at texels `uv_step` apart.
    pub fn select_fill_set<'a>(
        &'a self,
        id: MaterialId,
        prepared: &'a PreparedMaterial,
        uv_step: f64,
    ) -> &'a DescriptorSet {
        self.mipless_sets
            .find_set(id, prepared, uv_step)
            .filter(|_| !self.is_disabled)
            .unwrap_or(&prepared.set)
    }

    /// Lists a target's tiles, each with the material to evaluate into it every frame.
    pub fn list_tiles(&self, target: TargetId) -> impl Iterator<Item = (&Output, MaterialId)> + Clone {
        let entries = self.targets.get(target).into_iter().flat_map(|entries| entries.values());
        entries.filter_map(|entry| entry.tile.as_ref().map(|(tile, _)| (&tile.output, entry.material)))
    }

    pub fn find_view(&self, target: TargetId) -> Option<ViewCache<'_>> {
        Some(ViewCache { entries: self.targets.get(target)?, mipless_sets: &self.mipless_sets })
    }

    pub fn remove_target(&mut self, device: &mut RenderDevice, target: TargetId) {
        if let Some(entries) = self.targets.remove(target) {
            device.deletion_queue.push(entries);
        }
    }

    pub fn remove_material(&mut self, device: &mut RenderDevice, material: MaterialId) {
        self.mipless_sets.remove(device, material);
    }
}

impl<'a> ViewCache<'a> {
    /// Splits `scissor` into runs of bands that share a path. Returns `None` for a group without an entry.
    pub fn find_bands(
        self,
        group: GroupId,
        prepared: &'a PreparedMaterial,
        scissor: vk::Rect2D,
    ) -> Option<impl Iterator<Item = (vk::Rect2D, BandPath<'a>)>> {
        let entry = self.entries.get(group)?;
        let mut first_band = 0;
        Some(entry.paths.chunk_by(|first, second| first == second).map(move |run| {
            let rows = get_band_rows(first_band..first_band + run.len(), scissor.extent.height);
            first_band += run.len();
            let offset = scissor.offset.y(scissor.offset.y + rows.start as i32);
            let extent = scissor.extent.height(rows.end - rows.start);
            let path = match (run[0], &entry.tile) {
                (ShadingPath::Tiled, Some((tile, pipeline))) => BandPath::Tile(*pipeline, &tile.set),
                // The uv step was checked when the path was selected.
                (ShadingPath::Mipless, _)
                    if let Some(set) = self.mipless_sets.find_set(entry.material, prepared, 0.0) =>
                {
                    BandPath::Material(set)
                }
                _ => BandPath::Material(&prepared.set),
            };
            (vk::Rect2D { offset, extent }, path)
        }))
    }
}

impl PathSelector<'_> {
    fn find_outdated_groups(&self, entries: &Entries, outdated_groups: &mut Vec<GroupId>) {
        let Resources { objects, materials, .. } = self.resources;
        outdated_groups.clear();
        for (group, entry) in entries {
            if !objects.groups.contains_key(group)
                || self.target.draw_list.is_merged(group)
                || materials.entries[entry.material].revision != entry.material_revision
            {
                outdated_groups.push(group);
            }
        }
        if self.target.has_view_changed {
            outdated_groups.extend(objects.groups.keys());
        } else {
            for &index in &objects.moved {
                let membership = objects.memberships[index as usize];
                if membership.has_joined
                    || entries.contains_key(membership.group)
                    || self.projection.estimate_pixel_count(objects.spheres[index as usize])
                        >= MIN_PIXEL_COUNT
                {
                    outdated_groups.push(membership.group);
                }
            }
            let departed_groups = objects.departed.iter().map(|&(group, _)| group);
            outdated_groups.extend(departed_groups.filter(|&group| entries.contains_key(group)));
        }
        // A removed group sorts before one that reuses its index, so that its entry goes first.
        outdated_groups.sort_unstable();
        outdated_groups.dedup();
    }

    /// Takes `old_tile` if it has the right size. `other_entries` count towards the texel budget.
    fn create_entry(
        &mut self,
        other_entries: &Entries,
        group_id: GroupId,
        old_tile: &mut Option<Tile>,
    ) -> Result<Option<ShadingCacheEntry>> {
        let resources = self.resources;
        let Some(group) = resources.objects.groups.get(group_id) else { return Ok(None) };
        if self.target.draw_list.is_merged(group_id) {
            return Ok(None);
        }
        let cost_model = CostModel::new(&self.device.context);
        let min_pixel_count = cost_model.get_min_pixel_count(group.object_indices.len());
        let anisotropy = self.device.context.features.anisotropy;
        let Some(footprints) =
            self.projection.compute_footprints(resources, group, min_pixel_count, anisotropy)
        else {
            return Ok(None);
        };
        let material = &resources.materials.entries[group.key.material];
        self.mipless_sets.update(self.device, group.key.material, material)?;

        let mut tile = None;
        if is_tileable(material, material.get_prepared()?.state, &resources.textures) {
            let other_tiles = other_entries.values().flat_map(|entry| &entry.tile);
            let used_texel_count: u32 = other_tiles.map(|(tile, _)| tile.side().pow(2)).sum();
            let old_side = old_tile.as_ref().map(Tile::side);
            if let Some(side) =
                cost_model.select_tile_side(&footprints, old_side, MAX_TEXEL_COUNT - used_texel_count)
            {
                tile = self.acquire_tile(group.key, side, old_tile)?;
            }
        }
        let tile_side = tile.as_ref().map(|(tile, _)| tile.side());
        let paths = self.select_paths(&footprints, tile_side, group.key.material, material.get_prepared()?);
        Ok(Some(ShadingCacheEntry {
            paths,
            tile,
            material: group.key.material,
            material_revision: material.revision,
        }))
    }

    /// Returns `None` if memory is short, since plain shading gives the same result.
    fn acquire_tile(
        &mut self,
        key: GroupKey,
        side: u32,
        old_tile: &mut Option<Tile>,
    ) -> Result<Option<(Tile, vk::Pipeline)>> {
        let is_reusable = old_tile.as_ref().is_some_and(|tile| tile.side() == side);
        if !is_reusable && self.frame_number < *self.next_allocation_frame {
            return Ok(None);
        }
        match self.reuse_or_create_tile(key, side, old_tile) {
            Err(error) if error.is_out_of_memory() => {
                *self.next_allocation_frame = self.frame_number.saturating_add(RETRY_FRAME_COUNT);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn reuse_or_create_tile(
        &mut self,
        key: GroupKey,
        side: u32,
        old_tile: &mut Option<Tile>,
    ) -> Result<(Tile, vk::Pipeline)> {
        let material = &self.resources.materials.entries[key.material];
        let geometry = &self.resources.meshes.entries[key.mesh].geometry;
        let state = material.get_prepared()?.state;
        let pipeline = compile_tile_pipelines(
            self.device,
            self.pipelines,
            self.target,
            state,
            geometry,
            key.is_mirrored,
        )?;
        let tile = match old_tile.take_if(|tile| tile.side() == side) {
            Some(tile) => tile,
            None => Tile::new(self.device, material, side)?,
        };
        Ok((tile, pipeline))
    }

    fn select_paths(
        &self,
        footprints: &[Footprint; BAND_COUNT],
        tile_side: Option<u32>,
        material: MaterialId,
        prepared: &PreparedMaterial,
    ) -> [ShadingPath; BAND_COUNT] {
        let select_path = |footprint: &Footprint| {
            if tile_side.is_some_and(|side| is_tile_sufficient(side, footprint)) {
                ShadingPath::Tiled
            } else if self.mipless_sets.find_set(material, prepared, footprint.coarsest).is_some() {
                ShadingPath::Mipless
            } else {
                ShadingPath::Plain
            }
        };
        // An empty band takes its neighbour's path, which saves a draw.
        let mut path = footprints
            .iter()
            .find(|footprint| footprint.pixels > 0.0)
            .map_or(ShadingPath::Plain, select_path);
        footprints.map(|footprint| {
            if footprint.pixels > 0.0 {
                path = select_path(&footprint);
            }
            path
        })
    }
}
