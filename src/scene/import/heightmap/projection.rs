//! The units of georeferenced files.

use glam::{DVec2, Vec2};

pub const FOOT: f64 = 0.3048;
pub const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;
/// Of the WGS 84 ellipsoid.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

/// The unit of a file's horizontal coordinates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HorizontalUnit {
    /// This many metres.
    Linear(f64),
    Degree,
    /// Metres at the equator, which shrink with the cosine of the latitude.
    WebMercator,
}

impl HorizontalUnit {
    /// The size in metres of a cell of `cell_size` units, at the north coordinate `center_y`.
    pub fn convert_cell_size(self, cell_size: DVec2, center_y: f64) -> Vec2 {
        let scale = match self {
            Self::Linear(meters) => DVec2::splat(meters),
            Self::WebMercator => DVec2::splat(1.0 / (center_y / EQUATORIAL_RADIUS).cosh()),
            Self::Degree => {
                let (sine, cosine) = center_y.to_radians().sin_cos();
                let denominator = 1.0 - ECCENTRICITY_SQUARED * sine * sine;
                let normal_radius = EQUATORIAL_RADIUS / denominator.sqrt();
                let meridian_radius = normal_radius * (1.0 - ECCENTRICITY_SQUARED) / denominator;
                DVec2::new(normal_radius * cosine, meridian_radius) * 1_f64.to_radians()
            }
        };
        (cell_size * scale).as_vec2()
    }

    /// Metres for each unit of height, in a file that states no vertical unit.
    pub fn get_default_height_scale(self) -> f64 {
        match self {
            Self::Linear(meters) => meters,
            Self::Degree | Self::WebMercator => 1.0,
        }
    }
}

/// Metres for each unit of a name such as `Feet`, `ftUS` or `metre`.
pub fn parse_length_unit(name: &str) -> Option<f64> {
    let name = name.trim().to_lowercase();
    let words: Vec<&str> = name.split(|character: char| !character.is_alphabetic()).collect();
    let has_any = |known: &[&str]| words.iter().any(|word| known.contains(word));
    if has_any(&["ft", "ftus", "foot", "feet"]) {
        return Some(if has_any(&["us", "ftus", "survey"]) { US_SURVEY_FOOT } else { FOOT });
    }
    if has_any(&["cm", "centimeter", "centimeters", "centimetre", "centimetres"]) {
        return Some(0.01);
    }
    has_any(&["m", "meter", "meters", "metre", "metres"]).then_some(1.0)
}

/// The horizontal unit and the metres for each vertical unit in a `.prj` file, which holds
/// well-known text or ArcInfo's keywords.
pub fn parse_projection(text: &str) -> (Option<HorizontalUnit>, Option<f64>) {
    let text = text.to_uppercase();
    if !text.contains('[') {
        let find_value = |key: &str| text.lines().find_map(|line| line.trim().strip_prefix(key));
        let is_geographic = find_value("PROJECTION").is_some_and(|name| name.contains("GEOGRAPHIC"));
        let linear = find_value("UNITS").and_then(parse_length_unit).map(HorizontalUnit::Linear);
        let horizontal = if is_geographic { Some(HorizontalUnit::Degree) } else { linear };
        return (horizontal, find_value("ZUNITS").and_then(parse_length_unit));
    }
    let vertical_start = ["VERTCS[", "VERT_CS[", "VERTCRS["].iter().find_map(|keyword| text.find(keyword));
    let (horizontal_text, vertical_text) = text.split_at(vertical_start.unwrap_or(text.len()));
    let contains_any = |keywords: &[&str]| keywords.iter().any(|keyword| horizontal_text.contains(keyword));
    let horizontal = if contains_any(&["WEB_MERCATOR", "PSEUDO-MERCATOR"]) {
        Some(HorizontalUnit::WebMercator)
    } else if contains_any(&["GEOGCS[", "GEOGCRS["]) && !contains_any(&["PROJCS[", "PROJCRS["]) {
        Some(HorizontalUnit::Degree)
    } else {
        parse_last_unit(horizontal_text).map(HorizontalUnit::Linear)
    };
    (horizontal, parse_last_unit(vertical_text))
}

/// The factor of the last `UNIT["name", factor]`.
fn parse_last_unit(text: &str) -> Option<f64> {
    let (_, unit) = text.rsplit_once("UNIT[")?;
    unit.split([',', ']']).nth(1)?.trim().parse().ok()
}
