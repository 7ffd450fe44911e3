//! Wavefront OBJ.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DVec3, Mat4, Vec2, Vec3, Vec4};

use super::builder::{MeshBuilder, MissingUvs, Part};
use super::obj_statements::{ParsedChunk, Statement, missing_corner_error, split_chunks};
use crate::parallel;
use crate::scene::error::Problem;

/// The indices of a face corner's position, uv and normal, counted from 1. Zero means absent.
type Corner = [u32; 3];

const POSITION: usize = 0;
const UV: usize = 1;
const NORMAL: usize = 2;
/// The number of chunks whose statements are in memory at once.
const CHUNKS_PER_ROUND: usize = 64;

/// Faces of one object or group whose corners have the same attributes.
struct FaceGroup {
    name: Rc<str>,
    corners: Vec<Corner>,
    /// For each face.
    corner_counts: Vec<u32>,
}

#[derive(Default)]
struct Parser {
    positions: Vec<Vec3>,
    /// Ends with the last position that has a colour.
    colors: Vec<Vec4>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    groups: Vec<FaceGroup>,
    face_count: usize,
    group_name: Option<Rc<str>>,
    /// Which attributes the corners of the current group have.
    group_attributes: Option<[bool; 3]>,
    face_corners: Vec<Corner>,
}

pub fn read(text: &str, builder: &mut MeshBuilder) -> Result<(), Problem> {
    if builder.uv_set > 0 {
        return Err(Problem::Invalid("an OBJ file has only uv set 0".into()));
    }
    let mut parser = Parser::default();
    for texts in split_chunks(text).chunks(CHUNKS_PER_ROUND) {
        let chunks = parallel::map(texts, |text| ParsedChunk::parse(text));
        for chunk in chunks {
            parser.add_chunk(chunk?)?;
        }
        builder.check_capacity(parser.positions.len(), parser.face_count)?;
    }

    parser.complete_colors();
    let mut first_uses = vec![0; parser.positions.len() + 1];
    for group in parser.groups {
        let (vertices, indices) =
            weld_corners(group.corners, &mut first_uses).ok_or_else(missing_corner_error)?;
        let positions = gather_attribute(&parser.positions, &vertices, POSITION)?;
        if positions.len() != vertices.len() {
            return Err(missing_corner_error());
        }
        let normals = gather_attribute(&parser.normals, &vertices, NORMAL)?;
        let mut uvs = gather_attribute(&parser.uvs, &vertices, UV)?;
        if uvs.len() != positions.len() {
            if builder.missing_uvs == MissingUvs::Skip {
                builder.skip_part(&group.name);
                continue;
            }
            uvs.clear();
        }
        let triangles = triangulate_faces(&indices, &group.corner_counts, &positions);
        let colors = gather_attribute(&parser.colors, &vertices, POSITION)?;
        let part = Part { positions, uvs, normals, colors, triangles, ..Part::default() };
        builder.add_part(part, &[Mat4::IDENTITY])?;
    }
    Ok(())
}

impl Parser {
    fn add_chunk(&mut self, chunk: ParsedChunk) -> Result<(), Problem> {
        let mut corners = chunk.corners.as_slice();
        for statement in chunk.statements {
            match statement {
                Statement::Group(name) => {
                    self.group_name = Some(name.into());
                    self.group_attributes = None;
                }
                Statement::Position(position) => self.positions.push(position),
                Statement::Color(color) => {
                    self.colors.resize(self.positions.len() - 1, Vec4::NAN);
                    self.colors.push(color.into());
                }
                Statement::Uv(uv) => self.uvs.push(uv),
                Statement::Normal(normal) => self.normals.push(normal),
                Statement::Face { corner_count } => {
                    self.add_face(corners.split_off(..corner_count).unwrap_or_default())?
                }
            }
        }
        Ok(())
    }

    /// Scales 8-bit codes to fractions, and sets absent channels to 1.
    fn complete_colors(&mut self) {
        if self.colors.is_empty() {
            return;
        }
        self.colors.resize(self.positions.len(), Vec4::NAN);
        let channels: &mut [f32] = bytemuck::cast_slice_mut(&mut self.colors);
        let has_codes = channels.iter().any(|&channel| channel > 1.0)
            && channels.iter().all(|channel| channel.is_nan() || channel.fract() == 0.0);
        let full_scale = if has_codes { 255.0 } else { 1.0 };
        for channel in channels {
            *channel = if channel.is_nan() { 1.0 } else { *channel / full_scale };
        }
    }

    fn add_face(&mut self, corners: &[[i32; 3]]) -> Result<(), Problem> {
        let attribute_counts = [self.positions.len(), self.uvs.len(), self.normals.len()];
        self.face_corners.clear();
        for &indices in corners {
            self.face_corners
                .push(resolve_corner(indices, attribute_counts).ok_or_else(missing_corner_error)?);
        }
        let [first_corner, _, _, ..] = self.face_corners[..] else { return Ok(()) };
        let attributes = first_corner.map(|index| index > 0);
        if self.group_attributes.replace(attributes) != Some(attributes) {
            let name = self.group_name.clone().unwrap_or_else(|| "unnamed part".into());
            self.groups.push(FaceGroup { name, corners: vec![], corner_counts: vec![] });
        }
        if let Some(group) = self.groups.last_mut() {
            group.corners.extend(&self.face_corners);
            group.corner_counts.push(self.face_corners.len() as u32);
        }
        self.face_count += 1;
        Ok(())
    }
}

/// A negative index counts back from the end of its attribute's `attribute_counts` entry.
fn resolve_corner(indices: [i32; 3], attribute_counts: [usize; 3]) -> Option<Corner> {
    let mut corner = Corner::default();
    for (attribute, attribute_count) in attribute_counts.into_iter().enumerate() {
        corner[attribute] = match indices[attribute] {
            offset @ ..0 => attribute_count.checked_add_signed(offset as isize)? as u32 + 1,
            index => index as u32,
        };
    }
    (corner[POSITION] > 0).then_some(corner)
}

/// Returns the distinct corners, and for each of `corners` its index among them. Most positions have
/// one uv and normal, and are found through `first_uses` without hashing.
fn weld_corners(corners: Vec<Corner>, first_uses: &mut [u32]) -> Option<(Vec<Corner>, Vec<u32>)> {
    let mut vertices = Vec::<Corner>::new();
    let mut seam_indices = HashMap::new();
    let mut indices = Vec::with_capacity(corners.len());
    for corner in corners {
        let first_use = first_uses.get_mut(corner[POSITION] as usize)?;
        let next_index = vertices.len() as u32;
        // An entry from an earlier group points at another position, or past the end.
        let index =
            match vertices.get(*first_use as usize).filter(|known| known[POSITION] == corner[POSITION]) {
                Some(&known) if known == corner => *first_use,
                Some(_) => *seam_indices.entry(corner).or_insert(next_index),
                None => {
                    *first_use = next_index;
                    next_index
                }
            };
        if index == next_index {
            vertices.push(corner);
        }
        indices.push(index);
    }
    Some((vertices, indices))
}

/// The values of `attribute` for those of `vertices` that have it. Empty if `values` is.
fn gather_attribute<T: Copy>(values: &[T], vertices: &[Corner], attribute: usize) -> Result<Vec<T>, Problem> {
    if values.is_empty() {
        return Ok(vec![]);
    }
    let indices = vertices.iter().filter_map(|vertex| vertex[attribute].checked_sub(1));
    indices.map(|index| values.get(index as usize).copied().ok_or_else(missing_corner_error)).collect()
}

/// By ear clipping, since a river's outline is often one concave polygon.
fn triangulate_faces(mut indices: &[u32], corner_counts: &[u32], positions: &[Vec3]) -> Vec<[u32; 3]> {
    let mut triangles = Vec::with_capacity(corner_counts.len());
    let mut clipper = earcut::Earcut::new();
    let mut ears = Vec::<u32>::new();
    for face in corner_counts.iter().filter_map(|&count| indices.split_off(..count as usize)) {
        if let &[a, b, c] = face {
            triangles.push([a, b, c]);
            continue;
        }
        let offset_at = |corner: u32| {
            (positions[face[corner as usize] as usize] - positions[face[0] as usize]).as_dvec3()
        };
        let corner_count = face.len() as u32;
        let normal: DVec3 =
            (2..corner_count).map(|corner| offset_at(corner - 1).cross(offset_at(corner))).sum();
        if !normal.is_finite() {
            // As a fan, from which the builder drops and counts the triangles that are not finite.
            triangles.extend(face[1..].windows(2).map(|edge| [face[0], edge[0], edge[1]]));
        }
        let Some(normal) = normal.try_normalize() else { continue };
        let (right, up) = normal.any_orthonormal_pair();
        let outline = (0..corner_count).map(|corner| [right, up].map(|axis| axis.dot(offset_at(corner))));
        clipper.earcut(outline, &[], &mut ears);
        for &[a, b, c] in ears.as_chunks().0 {
            let ear_normal = (offset_at(b) - offset_at(a)).cross(offset_at(c) - offset_at(a));
            let corners = if ear_normal.dot(normal) >= 0.0 { [a, b, c] } else { [a, c, b] };
            triangles.push(corners.map(|corner| face[corner as usize]));
        }
    }
    triangles
}
