//! The `[[rivers]]` tables, and their conversions to and from splines.
//!
//! The doc comments of the fields are the descriptions in the JSON Schema.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::deserializer::Entry;
use super::values::{Bounded, Checked, Text, bounds, get_optional};
use crate::scene::error::FileError;
use crate::scene::id_list::IdList;
use crate::scene::model::SceneRiverId;
use crate::terrain::{RiverNetwork, RiverSpline, SplinePoint};

const DEFAULT_DEPTH: f32 = 1.0;

bounds! {
    DischargeRange: 0.0..=1e7, "must lie between 0 and 10 million cubic metres a second";
    PositionRange: -1e6..=1e6, "must lie within 1000 km of the origin";
    WidthRange: 0.01..=1e5, "must lie between 0.01 m and 100 km";
    DepthRange: 0.0..=1e5, "must lie between 0 and 100 km";
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RiverTable {
    /// A label for the editor and for messages.
    name: Option<Checked<Text>>,
    /// The cubic metres a second that enter at the first point. By default they fill the channel to
    /// about half its depth, and none enter a river that branches from another.
    discharge: Option<Checked<Bounded<f32, DischargeRange>>>,
    /// The points that the river passes through, from upstream to downstream.
    points: Vec<PointTable>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PointTable {
    /// The centre of the river, at the height of its banks.
    position: Checked<Bounded<Vec3, PositionRange>>,
    /// The distance between the banks.
    width: Checked<Bounded<f32, WidthRange>>,
    /// How far the bed lies below `position`.
    #[schemars(extend("default" = DEFAULT_DEPTH))]
    depth: Option<Checked<Bounded<f32, DepthRange>>>,
}

/// Returns the tables of `rivers`, or `None` if there are none.
pub fn format_rivers(rivers: &IdList<SceneRiverId, RiverSpline>) -> Option<Vec<RiverTable>> {
    let format_point = |point: &SplinePoint| PointTable {
        position: Checked(point.position),
        width: Checked(point.width),
        depth: Some(Checked(point.depth)),
    };
    let format_river = |river: &RiverSpline| RiverTable {
        name: river.name.clone().map(Checked),
        discharge: river.discharge.map(Checked),
        points: river.points.iter().map(format_point).collect(),
    };
    (!rivers.is_empty()).then(|| rivers.values().map(format_river).collect())
}

/// `entry` locates the list `tables`.
pub fn read_rivers(
    tables: Vec<RiverTable>,
    entry: Entry,
) -> Result<IdList<SceneRiverId, RiverSpline>, FileError> {
    let limit = RiverNetwork::MAX_RIVER_COUNT;
    if tables.len() > limit {
        return Err(entry.create_error(format!("a scene holds at most {limit} rivers; got {}", tables.len())));
    }
    let read_point = |table: PointTable| SplinePoint {
        position: table.position.0,
        width: table.width.0,
        depth: get_optional(table.depth).unwrap_or(DEFAULT_DEPTH),
    };
    let read_river = |table: RiverTable| RiverSpline {
        name: get_optional(table.name),
        discharge: get_optional(table.discharge),
        points: table.points.into_iter().map(read_point).collect(),
    };
    Ok(tables.into_iter().map(read_river).collect())
}
