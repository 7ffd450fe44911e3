//! Decides which colours of a mask are water, land, inflow and outflow.
//!
//! A colour keeps its standard meaning unless the layout contradicts it. Blue that starts at the
//! inflow is a river and not an outflow, and a colour that surrounds the river is land.

use glam::Vec3;

use super::color_regions::{ColorRegion, is_red_adjacent_to_blue};
use super::error::MaskError;
use super::mask::Cell;
use super::mask_color::MaskColor;
use super::open_edges::OpenEdges;
use super::palette::IndexedImage;

/// Colours within this distance in RGB of a requested or standard colour match it.
const MATCH_DISTANCE: f32 = 0.3;
/// A colour with at least this area may be a river or its land; a smaller one is a mark or a detail.
const MIN_MAJOR_AREA: f32 = 0.05;
/// A river is at least this many times as large as the inflow and outflow that are painted in it.
const MIN_RIVER_TO_PORT_RATIO: f32 = 4.0;
/// An orange or magenta mark is an inflow only with a channel above this; below, it is brown.
const MIN_MARK_VALUE: f32 = 0.8;

struct Layout<'a> {
    regions: &'a [ColorRegion],
    open_edges: &'a OpenEdges,
    background: &'a ColorRegion,
    /// The brightest grey that is standard water.
    white: Option<&'a ColorRegion>,
    /// The largest blue.
    blue: Option<&'a ColorRegion>,
}

/// Returns the meaning of each of `regions`. `water_color` overrides the choice of the water.
pub fn assign_roles(
    image: &IndexedImage,
    regions: &[ColorRegion],
    open_edges: &OpenEdges,
    water_color: Option<MaskColor>,
) -> Result<Vec<Cell>, MaskError> {
    let whites = regions.iter().filter(|region| region.is_neutral() && region.standard_cell == Cell::Water);
    let blues = regions.iter().filter(|region| region.is_blue());
    let layout = Layout {
        regions,
        open_edges,
        background: regions.iter().find(|region| region.is_background).unwrap_or(&regions[0]),
        white: whites.max_by(|a, b| a.luma().total_cmp(&b.luma())),
        blue: blues.max_by(|a, b| a.area.total_cmp(&b.area)),
    };
    let is_water = match (water_color, layout.blue) {
        (Some(color), _) => layout.select_requested_water(color)?,
        (None, Some(blue)) if layout.is_blue_a_river(image, blue) => layout.select_blue_water(blue)?,
        (None, _) => layout.select_standard_water()?,
    };
    let assign_role = |(region, is_water): (&ColorRegion, &bool)| match region.standard_cell {
        _ if *is_water => Cell::Water,
        Cell::Inflow if layout.is_port(region) => Cell::Inflow,
        Cell::Outflow if layout.is_port(region) => Cell::Outflow,
        _ => Cell::Land,
    };
    Ok(regions.iter().zip(&is_water).map(assign_role).collect())
}

fn get_standard_color(cell: Cell) -> Vec3 {
    let [red, green, blue, _] = cell.color();
    Vec3::from([red, green, blue].map(f32::from)) / 255.0
}

impl Layout<'_> {
    fn sum_areas(&self, predicate: impl Fn(&ColorRegion) -> bool) -> f32 {
        self.regions.iter().filter(|region| predicate(region)).map(|region| region.area).sum()
    }

    fn create_ambiguity_error(&self, first: &ColorRegion, second: &ColorRegion) -> MaskError {
        MaskError::Ambiguous {
            first: MaskColor::from_vec4(first.color),
            second: MaskColor::from_vec4(second.color),
        }
    }

    fn is_blue_a_river(&self, image: &IndexedImage, blue: &ColorRegion) -> bool {
        // A light blue on dark land is standard water already.
        if blue.standard_cell == Cell::Water && self.background.is_dark() {
            return false;
        }
        let is_other_water = |region: &ColorRegion| region.standard_cell == Cell::Water && !region.is_blue();
        let has_standard_water =
            self.white.is_some() || (self.background.is_dark() && self.regions.iter().any(is_other_water));
        if !has_standard_water {
            return true;
        }
        let needs_blue_outflow = self.open_edges.to.is_empty() && self.background.standard_cell == Cell::Land;
        if blue.is_border_strip || needs_blue_outflow {
            return false;
        }
        if self.regions.iter().any(|region| region.is_blue() && region.touches_any(&self.open_edges.from)) {
            return true;
        }
        let red_area = self.sum_areas(ColorRegion::is_red);
        red_area > 0.0
            && blue.area > MIN_RIVER_TO_PORT_RATIO * red_area
            && is_red_adjacent_to_blue(image, self.regions)
    }

    fn select_blue_water(&self, blue: &ColorRegion) -> Result<Vec<bool>, MaskError> {
        // A white band from the inflow to the outflow is paper if it also lines the closed edges.
        if let Some(white) = self.white
            && !white.is_background
            && white.area >= MIN_MAJOR_AREA
            && (white.touches_any(&self.open_edges.from) || self.open_edges.from.is_empty())
            && white.touches_any(&self.open_edges.to)
        {
            return Err(self.create_ambiguity_error(blue, white));
        }
        let is_painted_outflow = |region: &ColorRegion| {
            region.standard_cell == Cell::Outflow
                && self.open_edges.to.is_empty()
                && region.rgb().distance(blue.rgb()) > MATCH_DISTANCE
                && MIN_RIVER_TO_PORT_RATIO * region.area < blue.area
        };
        // Of two blues, the one around the other is land.
        let is_surrounding = |region: &ColorRegion| {
            region.is_background
                && region.area < 1.0 - MIN_MAJOR_AREA
                && self.sum_areas(|other| !other.is_blue()) == 0.0
        };
        if is_surrounding(self.background)
            && let Some(inner) =
                self.regions.iter().find(|region| !region.is_background && !is_painted_outflow(region))
        {
            return Err(self.create_ambiguity_error(inner, self.background));
        }
        Ok(self.regions.iter().map(|region| region.is_blue() && !is_painted_outflow(region)).collect())
    }

    fn select_standard_water(&self) -> Result<Vec<bool>, MaskError> {
        if let Some(white) = self.white
            && let Some(blue) = self.blue
            && white.is_background
            && !self.open_edges.to.is_empty()
            && blue.standard_cell != Cell::Land
            && !blue.is_border_strip
            && (blue.area >= MIN_MAJOR_AREA || blue.edges.len() >= 2)
        {
            // The outflow is given, and the blue looks like a river between other edges.
            return Err(self.create_ambiguity_error(blue, white));
        }
        let has_dark_land = self.regions.iter().any(ColorRegion::is_dark);
        let is_water = |region: &ColorRegion| {
            if region.standard_cell != Cell::Water {
                return false;
            }
            let Some(white) = self.white else { return self.background.standard_cell == Cell::Land };
            // Beside white, pale greys and blues are shallows if darker land exists. Other tints are land.
            let is_shallows =
                (region.is_neutral() || region.is_blue()) && has_dark_land && !region.is_background;
            std::ptr::eq(region, white) || is_shallows
        };
        let selection = Vec::from_iter(self.regions.iter().map(is_water));
        let mut by_area = Vec::from_iter(self.regions.iter().filter(|region| !region.is_red()));
        by_area.sort_by(|a, b| b.area.total_cmp(&a.area));
        if !selection.contains(&true)
            && let [first, second, ..] = by_area[..]
        {
            return Err(self.create_ambiguity_error(second, first));
        }
        Ok(selection)
    }

    fn select_requested_water(&self, requested: MaskColor) -> Result<Vec<bool>, MaskError> {
        // Transparent texels differ from every opaque colour by at least 1.
        let get_distance = |region: &ColorRegion| region.color.distance(requested.to_vec4());
        let nearest = self.regions.iter().min_by(|a, b| get_distance(a).total_cmp(&get_distance(b)));
        let nearest = nearest.unwrap_or(self.background);
        if get_distance(nearest) > MATCH_DISTANCE {
            return Err(MaskError::ColorNotFound { requested, nearest: MaskColor::from_vec4(nearest.color) });
        }
        Ok(self.regions.iter().map(|region| std::ptr::eq(region, nearest)).collect())
    }

    /// Whether a colour whose standard meaning is a port has that meaning here.
    fn is_port(&self, region: &ColorRegion) -> bool {
        let is_inflow = region.standard_cell == Cell::Inflow;
        let has_open_edge = !if is_inflow { &self.open_edges.from } else { &self.open_edges.to }.is_empty();
        let has_standard_hue: fn(&ColorRegion) -> bool =
            if is_inflow { ColorRegion::is_red } else { ColorRegion::is_blue };
        if region.is_background && !region.is_border_strip {
            let distance = region.rgb().distance(get_standard_color(region.standard_cell));
            return !has_open_edge && (distance < MATCH_DISTANCE || region.is_blue());
        }
        if has_standard_hue(region) {
            return true;
        }
        // An orange or violet mark serves if nothing else does.
        let is_standard_port =
            |other: &ColorRegion| other.standard_cell == region.standard_cell && has_standard_hue(other);
        let is_brown = is_inflow && region.rgb().max_element() < MIN_MARK_VALUE;
        !has_open_edge && !is_brown && !self.regions.iter().any(is_standard_port)
    }
}
