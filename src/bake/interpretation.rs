//! Reads a mask in the colours that people draw with.

use std::collections::HashMap;

use super::color_regions::{ColorRegion, measure_regions};
use super::color_roles::assign_roles;
use super::error::MaskError;
use super::mask::{Cell, Mask};
use super::mask_color::MaskColor;
use super::open_edges::OpenEdges;
use super::palette::IndexedImage;
use crate::material::Pixels;
use crate::parallel;
use crate::terrain::Edge;

/// In a drawing, at least this fraction of the water has one of the water's colours; the rest is
/// anti-aliasing. A photograph or a texture has less.
const MIN_PURE_WATER_FRACTION: f32 = 0.4;
/// The width of the fringe that lossy compression leaves around an inflow or outflow, in texels.
const PORT_FRINGE_WIDTH: usize = 2;

/// A band of land with less than this fraction of the image is a wall between two channels.
const MIN_BAND_AREA: f32 = 0.03;

/// A mask, and the colours that it was read from.
#[derive(Debug, Clone, PartialEq)]
pub struct InterpretedMask {
    /// Its edges are not yet opened.
    pub mask: Mask,
    /// Each colour of the image with its meaning, largest area first.
    pub colors: Vec<(MaskColor, Cell)>,
}

/// Reads an image as a mask.
///
/// An image in the four colours of [`Cell`] gives the result of [`Mask::from_pixels`]. In others,
/// a blue or white river is water, and the colours around it are land. `open_edges` tells where
/// the river runs, and `water_color` names its colour where that would be ambiguous.
pub fn interpret_mask(
    pixels: &Pixels,
    open_edges: &OpenEdges,
    water_color: Option<MaskColor>,
) -> Result<InterpretedMask, MaskError> {
    let pixels = &*pixels.decompressed();
    let image = IndexedImage::new(pixels);
    let regions = measure_regions(&image, open_edges);
    let roles = assign_roles(&image, &regions, open_edges, water_color)?;
    let is_standard = |(region, &role): (&ColorRegion, &Cell)| {
        role == region.standard_cell && (role.is_port() || region.is_neutral())
    };
    let mask = if regions.iter().zip(&roles).all(is_standard) {
        Mask::from_pixels(pixels)
    } else {
        check_water_is_flat(&image, &roles)?;
        apply_roles(&image, &roles)
    };
    let background = regions.iter().zip(&roles).find(|(region, _)| region.is_background);
    if water_color.is_none()
        && let Some((background, Cell::Water)) = background
        && let Some(texel) = find_land_band(&mask, open_edges)
    {
        let band_color = MaskColor::from_vec4(regions[image.get_color_index(texel)].color);
        return Err(MaskError::Ambiguous {
            first: band_color,
            second: MaskColor::from_vec4(background.color),
        });
    }
    let mut colors = Vec::from_iter(regions.iter().zip(roles));
    colors.sort_by(|(a, _), (b, _)| b.area.total_cmp(&a.area));
    let colors =
        colors.into_iter().map(|(region, role)| (MaskColor::from_vec4(region.color), role)).collect();
    Ok(InterpretedMask { mask, colors })
}

/// Returns a texel of a wide band of land that runs from an inflow edge to an outflow edge without
/// touching a closed one. It is as likely a river that was drawn dark on white paper.
fn find_land_band(mask: &Mask, open_edges: &OpenEdges) -> Option<usize> {
    let list_texels = |edge: Edge| {
        (0..edge.get_length(mask.size())).map(move |position| edge.get_index(mask.size(), position, 0))
    };
    let mut is_reached = vec![false; mask.cells().len()];
    let mut stack = Vec::from_iter(open_edges.from.iter().copied().flat_map(list_texels));
    let mut band = Vec::new();
    while let Some(texel) = stack.pop() {
        if mask.cells()[texel] == Cell::Land && !std::mem::replace(&mut is_reached[texel], true) {
            band.push(texel);
            stack.extend(mask.get_neighbors(texel % mask.width(), texel / mask.width()));
        }
    }
    let touches = |edge: Edge| list_texels(edge).any(|texel| is_reached[texel]);
    let is_closed = |edge: &Edge| !open_edges.from.contains(edge) && !open_edges.to.contains(edge);
    let touches_closed_edge =
        [Edge::Left, Edge::Right, Edge::Top, Edge::Bottom].into_iter().filter(is_closed).any(touches);
    let is_wide = band.len() as f32 >= MIN_BAND_AREA * mask.cells().len() as f32;
    if !is_wide || touches_closed_edge || !open_edges.to.iter().copied().any(touches) {
        return None;
    }
    band.get(band.len() / 2).copied()
}

fn check_water_is_flat(image: &IndexedImage, roles: &[Cell]) -> Result<(), MaskError> {
    let mut pure_count = 0;
    let mut line_count = 0;
    let mut water_count = 0;
    for (entry, _) in image.palette.iter().zip(roles).filter(|&(_, &role)| role == Cell::Water) {
        // Thin lines have one colour without a flat area. Several such colours are a gradient.
        if entry.is_flat {
            pure_count += entry.pure_count;
        } else {
            line_count = entry.pure_count.max(line_count);
        }
        water_count += entry.texel_count;
    }
    pure_count += line_count;
    if (pure_count as f32) < MIN_PURE_WATER_FRACTION * water_count as f32 {
        return Err(MaskError::ContinuousTone { flat_percent: (100 * pure_count / water_count) as u32 });
    }
    Ok(())
}

fn apply_roles(image: &IndexedImage, roles: &[Cell]) -> Mask {
    let mut mask = Mask::new(image.size, Cell::Land);
    parallel::update_elements(mask.cells_mut(), |texel, cell| {
        *cell = roles[image.get_color_index(texel)];
    });
    remove_port_speckles(image, &mut mask);
    // The fringe between a port and the water can resemble a colour of the land, and would be a dam.
    let mut frontier =
        Vec::from_iter((0..image.texel_count()).filter(|&texel| mask.cells()[texel].is_port()));
    for _ in 0..PORT_FRINGE_WIDTH {
        for texel in std::mem::take(&mut frontier) {
            for neighbor in mask.get_neighbors(texel % mask.width(), texel / mask.width()) {
                if mask.cells()[neighbor] == Cell::Land && !image.is_pure(neighbor) {
                    mask.cells_mut()[neighbor] = mask.cells()[texel];
                    frontier.push(neighbor);
                }
            }
        }
    }
    mask
}

/// Noise or dithering in brown land can resemble a blend with red. Such texels become land unless
/// they are connected to a texel of the port's own colour.
fn remove_port_speckles(image: &IndexedImage, mask: &mut Mask) {
    let mut stack = vec![];
    let mut candidates = HashMap::new();
    for (texel, cell) in mask.cells_mut().iter_mut().enumerate().filter(|(_, cell)| cell.is_port()) {
        if image.is_pure(texel) {
            stack.push(texel);
        } else {
            candidates.insert(texel, std::mem::replace(cell, Cell::Land));
        }
    }
    while let Some(texel) = stack.pop() {
        for neighbor in mask.get_neighbors(texel % mask.width(), texel / mask.width()) {
            if let Some(port) = candidates.remove(&neighbor) {
                mask.cells_mut()[neighbor] = port;
                stack.push(neighbor);
            }
        }
    }
}
