//! The statements of an OBJ file. They are parsed without context, so chunks of a file can be parsed in parallel.

use glam::{Vec2, Vec3};

use crate::scene::error::Problem;

/// The approximate length of a chunk.
const CHUNK_BYTES: usize = 128 << 10;

/// A statement that defines geometry.
pub enum Statement {
    Group(Box<str>),
    Position(Vec3),
    /// Of the last position. Alpha is NaN if it is absent.
    Color([f32; 4]),
    Uv(Vec2),
    Normal(Vec3),
    /// It takes so many of [`ParsedChunk::corners`].
    Face {
        corner_count: usize,
    },
}

#[derive(Default)]
pub struct ParsedChunk {
    pub statements: Vec<Statement>,
    /// The indices of a position, a uv and a normal, as written. Zero means absent.
    pub corners: Vec<[i32; 3]>,
}

/// Splits `text` between statements.
pub fn split_chunks(mut text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let mut end = text.ceil_char_boundary(CHUNK_BYTES);
        for (line_index, line) in text[end..].split_inclusive(['\r', '\n']).enumerate() {
            end += line.len();
            // The first line is partial, and a backslash may continue a statement, across empty lines too.
            if line_index > 0 && line.len() > 1 && !line.contains('\\') {
                break;
            }
        }
        chunks.push(&text[..end]);
        text = &text[end..];
    }
    chunks
}

impl ParsedChunk {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut chunk = Self::default();
        let mut continued_line = String::new();
        for line in text.lines().flat_map(|line| line.split('\r')).filter(|line| !line.is_empty()) {
            let line = strip_comment(line).trim_end();
            if line.ends_with('\\') {
                continued_line.extend([line.trim_end_matches('\\'), " "]);
            } else if continued_line.is_empty() {
                chunk.parse_statement(line)?;
            } else {
                chunk.parse_statement(&(std::mem::take(&mut continued_line) + line))?;
            }
        }
        Ok(chunk)
    }

    /// Ignores all statements but those that define geometry.
    fn parse_statement(&mut self, text: &str) -> Result<(), Problem> {
        let mut words = text.split_ascii_whitespace().peekable();
        let statement = match (words.next(), words.peek()) {
            (Some("o" | "g"), Some(_)) => Statement::Group(text.trim_start()[1..].trim().into()),
            (Some("v"), Some(_)) => {
                self.statements.push(Statement::Position(parse_numbers(&mut words)?.into()));
                let Some(color) = parse_color(words) else { return Ok(()) };
                Statement::Color(color)
            }
            (Some("vt"), Some(_)) => Statement::Uv(parse_numbers(words.chain(["0"]))?.into()),
            (Some("vn"), Some(_)) => Statement::Normal(parse_numbers(words)?.into()),
            (Some("f"), _) => {
                let first_index = self.corners.len();
                for word in words {
                    self.corners.push(parse_corner(word).ok_or_else(missing_corner_error)?);
                }
                Statement::Face { corner_count: self.corners.len() - first_index }
            }
            _ => return Ok(()),
        };
        self.statements.push(statement);
        Ok(())
    }
}

/// The `#` of the Microsoft C runtime's `1.#IND` starts no comment.
fn strip_comment(line: &str) -> &str {
    let mut offsets = line.match_indices('#').map(|(offset, _)| offset);
    let is_comment = |&offset: &usize| {
        let is_special_value =
            ["IN", "IO", "QN", "QO", "SN", "J", "R"].iter().any(|tag| line[offset + 1..].starts_with(tag));
        !(is_special_value && line[..offset].ends_with("1."))
    };
    &line[..offsets.find(is_comment).unwrap_or(line.len())]
}

/// Parses the RGB or RGBA that follows a position. A single number is a weight.
fn parse_color<'a>(words: impl Iterator<Item = &'a str>) -> Option<[f32; 4]> {
    let mut channels = words.map_while(|word| word.parse::<f32>().ok());
    Some([channels.next()?, channels.next()?, channels.next()?, channels.next().unwrap_or(f32::NAN)])
}

fn parse_corner(word: &str) -> Option<[i32; 3]> {
    let mut corner = [0; 3];
    for (attribute, text) in word.split(['/']).enumerate().filter(|(_, text)| !text.is_empty()) {
        *corner.get_mut(attribute)? = text.parse().ok()?;
    }
    Some(corner)
}

fn damaged_error(cause: &str, advice: &str) -> Problem {
    Problem::Invalid(format!("the OBJ file is damaged or cut short ({cause}); {advice}"))
}

pub fn missing_corner_error() -> Problem {
    damaged_error("a face's corner is not there", "export it again")
}

/// Parses the first `N` words. Weights or colours may follow.
fn parse_numbers<'a, const N: usize>(mut words: impl Iterator<Item = &'a str>) -> Result<[f32; N], Problem> {
    let mut numbers = [0.0; N];
    for number in &mut numbers {
        let word = words.next().unwrap_or_default();
        *number = match word.parse() {
            Ok(value) => value,
            Err(_) if is_non_finite_spelling(word) => f32::NAN,
            Err(_) if word.contains(',') => {
                return Err(damaged_error(
                    "a vertex lacks a number",
                    "it has decimal commas; export it with points",
                ));
            }
            Err(_) => return Err(damaged_error("a vertex lacks a number", "export it again")),
        };
    }
    Ok(numbers)
}

/// Recognises `-nan(ind)`, `NaNQ`, `1.#QNAN0`, `-1.#IND00`, `1.#INF` and the `∞` of .NET.
fn is_non_finite_spelling(word: &str) -> bool {
    let magnitude = word.trim_start_matches(['+', '-']).to_lowercase();
    ["nan", "qnan", "snan", "1.#", "∞"].iter().any(|prefix| magnitude.starts_with(prefix))
}
