//! A grid of land, water, inflows and outflows.

use glam::{UVec2, Vec3, Vec4};

use crate::material::{Pixels, Texels};
use crate::parallel;
use crate::terrain::Edge;

/// One texel of a mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    /// Black or transparent.
    Land,
    /// White.
    Water,
    /// Red: where water enters.
    Inflow,
    /// Blue: where water leaves.
    Outflow,
}

impl Cell {
    /// Its colour in a mask.
    pub fn color(self) -> [u8; 4] {
        match self {
            Self::Land => [0, 0, 0, 255],
            Self::Water => [255; 4],
            Self::Inflow => [255, 0, 0, 255],
            Self::Outflow => [0, 0, 255, 255],
        }
    }

    /// Whether it is an inflow or an outflow.
    pub fn is_port(self) -> bool {
        matches!(self, Self::Inflow | Self::Outflow)
    }

    /// Classifies one texel of a mask in the four standard colours.
    pub(super) fn from_color(color: Vec4) -> Self {
        let [red, green, blue, alpha] = color.to_array();
        if alpha < 0.5 {
            return Self::Land;
        }
        let is_bright = compute_luma(color.truncate()) >= 0.5;
        let dominant = red.max(blue);
        let others = green.midpoint(red.min(blue));
        // JPEG desaturates the rim of a port beside white. Read as land, that rim would be a dam.
        let min_tint = if !is_bright && others > 0.04 { 0.2 } else { 0.4 };
        if dominant - others > min_tint && green < 0.75 * dominant {
            if red > blue { Self::Inflow } else { Self::Outflow }
        } else if is_bright {
            Self::Water
        } else {
            Self::Land
        }
    }
}

pub fn compute_luma(color: Vec3) -> f32 {
    0.3 * color.x + 0.59 * color.y + 0.11 * color.z
}

impl Edge {
    /// The number of texels along this edge of an image of `size`.
    pub(super) fn get_length(self, size: UVec2) -> usize {
        match self {
            Self::Left | Self::Right => size.y as usize,
            Self::Top | Self::Bottom => size.x as usize,
        }
    }

    /// Returns the index of the texel that is `position` texels along this edge and `depth` inside it.
    pub(super) fn get_index(self, size: UVec2, position: usize, depth: usize) -> usize {
        let width = size.x as usize;
        match self {
            Self::Left => position * width + depth,
            Self::Right => position * width + width - 1 - depth,
            Self::Top => depth * width + position,
            Self::Bottom => (size.y as usize - 1 - depth) * width + position,
        }
    }

    /// The largest depth at which water still counts as meant to reach this edge.
    pub(super) fn get_max_gap(self, size: UVec2) -> usize {
        let extent = size.element_sum() as usize - self.get_length(size);
        (3 + extent / 512).min(extent / 4)
    }
}

/// Land and water, and where the water enters and leaves.
#[derive(Clone, PartialEq, Eq)]
pub struct Mask {
    size: UVec2,
    cells: Vec<Cell>,
}

impl Mask {
    /// Creates a mask of one kind of cell, with at least one texel a side.
    pub fn new(size: UVec2, fill: Cell) -> Self {
        let size = size.max(UVec2::ONE);
        Self { size, cells: vec![fill; size.x as usize * size.y as usize] }
    }

    /// Reads an image in the four colours of [`Cell`], which may be anti-aliased or lossy.
    /// [`interpret_mask`](super::interpret_mask) also reads other colours.
    pub fn from_pixels(pixels: &Pixels) -> Self {
        let pixels = &*pixels.decompressed();
        let mut mask = Self::new(pixels.size(), Cell::Land);
        let width = mask.width();
        parallel::update_rows(&mut mask.cells, width, |y, row| {
            let mut previous_color = Vec4::ZERO;
            let mut previous_cell = Cell::Land;
            for (x, cell) in row.iter_mut().enumerate() {
                let color = pixels.texel(y * width + x);
                if color != previous_color {
                    previous_color = color;
                    previous_cell = Cell::from_color(color);
                }
                *cell = previous_cell;
            }
        });
        mask
    }

    /// Returns an 8-bit image in the four colours.
    pub fn to_pixels(&self) -> Pixels {
        let texels = Texels::U8(self.cells.iter().map(|cell| cell.color()).collect());
        Pixels::new(self.size.x, self.size.y, texels).expect("a mask's cells fill its size")
    }

    /// Width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Top row first.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Top row first.
    pub fn cells_mut(&mut self) -> &mut [Cell] {
        &mut self.cells
    }

    /// Makes the water on one edge an inflow, and that on another an outflow.
    pub fn open_edges(&mut self, from: Edge, to: Edge) {
        self.open_edge(from, Cell::Inflow);
        self.open_edge(to, Cell::Outflow);
    }

    /// Turns the water on an edge into `port`.
    pub fn open_edge(&mut self, edge: Edge, port: Cell) {
        for position in 0..edge.get_length(self.size) {
            let cell = &mut self.cells[edge.get_index(self.size, position, 0)];
            if *cell == Cell::Water {
                *cell = port;
            }
        }
    }

    pub(super) fn width(&self) -> usize {
        self.size.x as usize
    }

    pub(super) fn height(&self) -> usize {
        self.size.y as usize
    }

    /// Returns the indices of the texels left, right, above and below; past an edge, the texel's own.
    pub(super) fn get_neighbors(&self, x: usize, y: usize) -> [usize; 4] {
        let width = self.width();
        let index = y * width + x;
        [
            index - usize::from(x > 0),
            index + usize::from(x + 1 < width),
            index - width * usize::from(y > 0),
            index + width * usize::from(y + 1 < self.height()),
        ]
    }
}

impl std::fmt::Debug for Mask {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Mask").field("size", &self.size).finish_non_exhaustive()
    }
}
