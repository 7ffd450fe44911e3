//! ESRI ASCII grids, with the `.prj` file that gives their units.

use std::collections::HashMap;

use glam::{DVec2, UVec2};

use super::projection::{HorizontalUnit, parse_projection};
use super::raster::{Encoding, Raster, validate_size};
use crate::parallel;
use crate::scene::error::{FileError, Problem};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

/// The header lies within this many bytes.
const MAX_HEADER_BYTES: u64 = 4096;
const HEADER_KEYS: [&str; 12] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
    "nodata",
    "byteorder",
];

/// Whether the file starts with the header of a grid.
pub fn is_ascii_grid(source: &Source) -> bool {
    read_prefix(source).is_ok_and(|text| {
        let header = Header::parse(&text);
        ["ncols", "nrows"].iter().all(|key| header.entries.contains_key(key))
    })
}

pub fn read(source: &Source, report: &mut LoadReport) -> Result<Raster, FileError> {
    // The size is checked before the whole file is read.
    Header::parse(&read_prefix(source)?).get_size().map_err(|error| error.in_file(source))?;
    let text = source.read_long_text()?;
    let header = Header::parse(&text);
    let mut raster = parse_grid(&header, &text).map_err(|error| error.in_file(source))?;

    let projection_source = source.sibling(&format!("{}.prj", source.stem()));
    report.record_file(&projection_source);
    let projection = projection_source.read_text().unwrap_or_default();
    apply_units(&mut raster, &header, &projection).map_err(|error| error.in_file(source))?;
    Ok(raster)
}

fn read_prefix(source: &Source) -> Result<String, FileError> {
    Ok(encoding_rs::UTF_8.decode(&source.read_prefix(MAX_HEADER_BYTES)?).0.into_owned())
}

struct ParseError {
    line: Option<usize>,
    problem: Problem,
}

impl ParseError {
    fn new(line: Option<usize>, message: String) -> Self {
        Self { line, problem: Problem::Invalid(message) }
    }

    fn in_file(self, source: &Source) -> FileError {
        FileError { file: source.clone(), line: self.line, problem: self.problem }
    }
}

struct Header<'a> {
    /// The line number and the value of each key.
    entries: HashMap<&'static str, (usize, &'a str)>,
    line_count: usize,
    byte_count: usize,
}

impl<'a> Header<'a> {
    /// The header ends at the last key before the first line of numbers. Other text in it is ignored.
    fn parse(text: &'a str) -> Self {
        let mut header = Self { entries: HashMap::new(), line_count: 0, byte_count: 0 };
        let mut byte_count = 0;
        for (line_index, line) in split_lines(text).enumerate() {
            byte_count += line.len();
            let mut tokens = line.split(|character| is_separator(character) || "=:".contains(character));
            let Some(first) = tokens.find(|token| !token.is_empty()) else { continue };
            if let Some(key) = HEADER_KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(first)) {
                let value = tokens.find(|token| !token.is_empty()).unwrap_or_default();
                header.entries.insert(key, (line_index + 1, value));
                header.line_count = line_index + 1;
                header.byte_count = byte_count;
            } else if !header.entries.is_empty() && parse_number::<f32>(first).is_some() {
                break;
            }
            if byte_count as u64 > MAX_HEADER_BYTES {
                break;
            }
        }
        header
    }

    /// The value of the first of `keys` that is present.
    fn find_number(&self, keys: &[&str]) -> Result<Option<f64>, ParseError> {
        let Some((key, &(line, value))) = keys.iter().find_map(|key| self.entries.get_key_value(key)) else {
            return Ok(None);
        };
        let error =
            || ParseError::new(Some(line), format!("`{key}` is `{}`; expected a number", truncate(value)));
        parse_number(value).map(Some).ok_or_else(error)
    }

    fn get_number(&self, keys: &[&str]) -> Result<f64, ParseError> {
        let message = || format!("the header has no `{}`; expected an ESRI ASCII grid", keys[0]);
        self.find_number(keys)?.ok_or_else(|| ParseError::new(None, message()))
    }

    fn get_size(&self) -> Result<UVec2, ParseError> {
        let size = DVec2::new(self.get_number(&["ncols"])?, self.get_number(&["nrows"])?);
        if size.fract() != DVec2::ZERO {
            return Err(ParseError::new(None, format!("`ncols` and `nrows` are {size}; expected integers")));
        }
        validate_size(size.as_uvec2()).map_err(|problem| ParseError { line: None, problem })
    }
}

/// Lines with their terminators: LF, CRLF, or CR in a text whose first line ends so.
fn split_lines(text: &str) -> std::str::SplitInclusive<'_, char> {
    let first_terminator = text.find(['\r', '\n']).map_or("", |index| &text[index..]);
    let is_carriage_return =
        first_terminator.starts_with('\r') && !first_terminator.trim_start_matches('\r').starts_with('\n');
    text.split_inclusive(if is_carriage_return { '\r' } else { '\n' })
}

/// White space, a semicolon, a byte order mark, or the end-of-file marker of DOS.
fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ';' | '\u{feff}' | '\u{1a}' | '\0')
}

/// Accepts the decimal comma that GIS programs write in some locales, and spellings of NaN.
fn parse_number<T: std::str::FromStr>(token: &str) -> Option<T> {
    if let Ok(value) = token.parse() {
        return Some(value);
    }
    let lowercase = token.to_lowercase();
    let is_nan = ["na", "null", "*"].contains(&&*lowercase)
        || lowercase.contains("nan")
        || lowercase.contains(".#ind");
    if is_nan { "nan".parse().ok() } else { token.trim_end_matches(',').replace(',', ".").parse().ok() }
}

fn truncate(token: &str) -> String {
    token.chars().take(24).flat_map(char::escape_debug).collect()
}

fn parse_grid(header: &Header, text: &str) -> Result<Raster, ParseError> {
    let size = header.get_size()?;
    let lines: Vec<&str> = split_lines(&text[header.byte_count..]).collect();
    let rows: Vec<Result<Vec<f32>, &str>> = parallel::map(&lines, |line| parse_line(line));
    let mut values = Vec::with_capacity(rows.iter().flatten().map(Vec::len).sum());
    let mut irregular_line = None;
    for (line_index, row) in rows.into_iter().enumerate() {
        let line = Some(header.line_count + line_index + 1);
        let row = row.map_err(|token| {
            ParseError::new(
                line,
                format!("`{}` is not a number; expected heights between spaces", truncate(token)),
            )
        })?;
        if !row.is_empty() && row.len() != size.x as usize {
            irregular_line = irregular_line.or(line);
        }
        values.extend(row);
    }
    let expected_count = size.x as usize * size.y as usize;
    if values.len() != expected_count {
        let message = format!(
            "the grid has {} values; expected {expected_count}, which is `ncols` {} by `nrows` {}",
            values.len(),
            size.x,
            size.y
        );
        return Err(ParseError::new(irregular_line, message));
    }
    let mut raster = Raster::new("ESRI ASCII grid", size, values, Encoding::Floats);
    raster.no_data = header.find_number(&["nodata_value", "nodata"])?;
    if raster.values.iter().all(|value| value.is_nan() || value.fract() == 0.0) {
        raster.encoding = Encoding::Integers;
    }
    Ok(raster)
}

/// The tokens before any `#` comment.
fn split_values(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|token| !token.is_empty()).take_while(|token| !token.starts_with('#'))
}

/// The values of a line, or the first token that is no number.
fn parse_line(line: &str) -> Result<Vec<f32>, &str> {
    split_values(line).map(|token| parse_number(token).ok_or(token)).collect()
}

/// Returns `text` with `edits`, each a sample's index and value, by ascending index. All other text stays.
pub fn patch(text: &str, edits: &[(usize, f32)]) -> String {
    let tokens = split_lines(&text[Header::parse(text).byte_count..]).flat_map(split_values);
    let mut edits = edits.iter().peekable();
    let mut patched = String::with_capacity(text.len());
    let mut copied_length = 0;
    for (index, token) in tokens.enumerate() {
        let Some((_, value)) = edits.next_if(|edit| edit.0 == index) else { continue };
        let number = token.trim_end_matches(',');
        let offset = token.as_ptr().addr() - text.as_ptr().addr();
        patched += &text[copied_length..offset];
        patched += &value.to_string().replace('.', if number.contains(',') { "," } else { "." });
        copied_length = offset + number.len();
    }
    patched + &text[copied_length..]
}

fn apply_units(raster: &mut Raster, header: &Header, projection: &str) -> Result<(), ParseError> {
    let cell_size =
        DVec2::new(header.get_number(&["cellsize", "dx"])?, header.get_number(&["cellsize", "dy"])?);
    let extent = cell_size * raster.size.as_dvec2();
    let west = header.find_number(&["xllcorner", "xllcenter"])?.unwrap_or(0.0);
    let south = header.find_number(&["yllcorner", "yllcenter"])?.unwrap_or(0.0);
    let (stated_unit, height_scale) = parse_projection(projection);

    let mut unit = stated_unit.unwrap_or(HorizontalUnit::Linear(1.0));
    let fits_globe = west.abs() <= 361.0 && south >= -91.0 && south + extent.y <= 91.0;
    if stated_unit.is_none() && fits_globe && cell_size.max_element() <= 0.1 {
        // Read as metres, such a grid would be several times higher than wide.
        let no_data = raster.no_data.map(|value| value as f32);
        let heights = raster.values.iter().filter(|&&value| Some(value) != no_data && value > -9000.0);
        let relief =
            heights.clone().copied().fold(f32::MIN, f32::max) - heights.copied().fold(f32::MAX, f32::min);
        if f64::from(relief) > 3.0 * extent.max_element() {
            unit = HorizontalUnit::Degree;
            raster
                .notes
                .push(format!("`cellsize` {} is taken as degrees; set `size` if it is not", cell_size.x));
        }
    }
    raster.cell_size = Some(unit.convert_cell_size(cell_size, south + 0.5 * extent.y));
    raster.height_scale = height_scale.unwrap_or(unit.get_default_height_scale());
    Ok(())
}
