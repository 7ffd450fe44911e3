//! What the `[[rivers]]` of a scene do to its terrain, its simulation and its assets.

use std::sync::Arc;

use glam::{Mat4, Vec3Swizzles};

use super::assets::Assets;
use super::import::heightmap::Heightmap;
use super::model::Scene;
use super::parts::{Part, PartList, PartMaterial};
use super::queries::RIBBON_MATERIAL;
use crate::mesh::Mesh;
use crate::simulation::{Boundary, SimulationSettings, WaterSource};
use crate::terrain::{Edge, Heightfield, RiverCarver, RiverNetwork, TerrainError};

/// The side of one repeat of the ripples on a ribbon that is not baked, in widths of its first river.
const RIPPLE_SIZE: f32 = 2.0;

impl Assets {
    /// Creates [`ribbon`](Self::ribbon) again from the rivers of `scene`, quickly enough for a drag.
    pub fn update_rivers(&mut self, scene: &Scene) -> Result<(), TerrainError> {
        let mut parts = None;
        if scene.draws_ribbon() {
            let network = RiverNetwork::new(scene.rivers.values())?;
            if let Some(ribbon) = network.create_ribbon()? {
                let width = 2.0 * network.centerlines()[0].sections[0].half_width;
                parts = Some(Arc::new(create_ribbon_parts(ribbon.create_flow_mesh(RIPPLE_SIZE * width)?)));
            }
        }
        self.ribbon = parts;
        Ok(())
    }
}

fn create_ribbon_parts(mesh: Mesh) -> PartList {
    PartList {
        materials: vec![PartMaterial { name: "ribbon".into(), material: *RIBBON_MATERIAL, textures: vec![] }],
        parts: vec![Part { name: None, mesh: Arc::new(mesh), material_index: 0, transform: Mat4::IDENTITY }],
    }
}

impl Heightmap {
    /// Returns its heights with the channels of `network`, and a note on each river whose channel
    /// differs from what its points say.
    pub fn carve(self, network: &RiverNetwork) -> (Heightfield, Vec<String>) {
        let mut notes = Vec::new();
        if network.centerlines().is_empty() {
            return (self.heightfield, notes);
        }
        let mut carver = RiverCarver::new(self.heightfield, self.min_height);
        carver.update(network);
        for (planned, carved) in network.centerlines().iter().zip(carver.network().centerlines()) {
            let index = planned.spline_index;
            let mut lowest_bed = f32::INFINITY;
            let mut max_drop = 0.0;
            let mut dropped_section = &planned.sections[0];
            for (planned, carved) in planned.sections.iter().zip(&carved.sections) {
                let Some(ground) = carver.original().sample_height(carved.position.xz()) else { continue };
                lowest_bed = lowest_bed.min(carved.bed_height);
                let drop = planned.position.y - carved.position.y;
                if carved.bed_height < ground && drop > max_drop {
                    max_drop = drop;
                    dropped_section = planned;
                }
            }
            if max_drop > 0.5 * dropped_section.depth() {
                notes.push(format!(
                    "rivers[{index}] is lowered by up to {max_drop:.2} m, after points[{}], so that the ground \
                     holds its water; the Y of each `position` is the height of the banks",
                    dropped_section.span_index
                ));
            }
            if lowest_bed < self.min_height {
                notes.push(format!(
                    "the bed of rivers[{index}] falls to {lowest_bed:.2} m, but stops at {} m, the lowest height \
                     that the heightmap can store",
                    self.min_height
                ));
            }
        }
        (carver.into_heightfield(), notes)
    }
}

/// Adds the springs of `network` to the sources of `settings`, and closes the open edges of `bed`
/// behind those that lie at one. Call it on the simulation's grid, before [`Domain::new`](crate::simulation::Domain::new).
pub fn feed_rivers(
    network: &RiverNetwork,
    bed: &mut Heightfield,
    settings: &mut SimulationSettings,
) -> Result<(), TerrainError> {
    let springs = network.list_springs(bed, settings.manning)?;
    let open_edges =
        Vec::from_iter(Edge::ALL.into_iter().filter(|&edge| settings.boundaries.get(edge) == Boundary::Open));
    network.close_inlets(bed, &springs, &open_edges);
    for spring in springs {
        settings.sources.push(WaterSource {
            position: spring.position,
            radius: spring.radius,
            discharge: spring.discharge,
        });
    }
    Ok(())
}

impl Scene {
    /// Returns a note on each river that has no length, or that seems to be drawn upstream.
    pub fn list_river_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (index, river) in self.rivers.values().enumerate() {
            match &river.points[..] {
                [first, .., last] if river.has_length() => {
                    if last.position.y > first.position.y {
                        notes.push(format!(
                            "rivers[{index}] ends {:.2} m above its start, and is lowered to that height; \
                             water runs from the first point to the last",
                            last.position.y - first.position.y
                        ));
                    }
                }
                _ => notes.push(format!("rivers[{index}] is left out: it needs two distinct points")),
            }
        }
        notes
    }
}
