//! The geometry of a regular grid that is centred on the origin.

use glam::{IVec2, UVec2, Vec2, Vec2Swizzles};

use super::error::TerrainError;

/// One side of a grid or a mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Edge {
    /// Column 0, at -X.
    Left,
    /// The last column, at +X.
    Right,
    /// Row 0, at -Z.
    Top,
    /// The last row, at +Z.
    Bottom,
}

impl Edge {
    /// Every edge, in the order of the discriminants.
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Top, Self::Bottom];

    /// The name in scene files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Top => "top",
            Self::Bottom => "bottom",
        }
    }

    /// The edge of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|edge| name.eq_ignore_ascii_case(edge.name()))
    }

    /// The number of cells between this edge and `cell`, which lies in a grid of `size`.
    pub fn count_cells_to(self, cell: UVec2, size: UVec2) -> u32 {
        match self {
            Self::Left => cell.x,
            Self::Right => size.x.saturating_sub(cell.x + 1),
            Self::Top => cell.y,
            Self::Bottom => size.y.saturating_sub(cell.y + 1),
        }
    }

    /// The step in columns and rows that leaves the grid through this edge.
    pub fn outward_offset(self) -> IVec2 {
        match self {
            Self::Left => IVec2::NEG_X,
            Self::Right => IVec2::X,
            Self::Top => IVec2::NEG_Y,
            Self::Bottom => IVec2::Y,
        }
    }
}

/// Column and row counts with a cell size. In each two-component vector, `y` is the world's Z.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid {
    size: UVec2,
    cell_size: Vec2,
}

impl Grid {
    /// The largest column or row count.
    pub const MAX_SIDE: u32 = 16384;
    /// The smallest cell size, in metres.
    pub const MIN_CELL_SIZE: f32 = 1e-4;
    /// The largest cell size, in metres.
    pub const MAX_CELL_SIZE: f32 = 1e6;

    /// Fails if a side or the cell size is outside the limits above.
    pub fn new(size: UVec2, cell_size: Vec2) -> Result<Self, TerrainError> {
        if size.min_element() == 0 || size.max_element() > Self::MAX_SIDE {
            return Err(TerrainError::GridSize { actual: size, max_side: Self::MAX_SIDE });
        }
        let range = Self::MIN_CELL_SIZE..=Self::MAX_CELL_SIZE;
        if !range.contains(&cell_size.x) || !range.contains(&cell_size.y) {
            return Err(TerrainError::CellSize { actual: cell_size, min: *range.start(), max: *range.end() });
        }
        Ok(Self { size, cell_size })
    }

    /// A grid of the same extent with other column and row counts.
    pub fn with_size(self, size: UVec2) -> Result<Self, TerrainError> {
        if size == self.size {
            return Ok(self);
        }
        Self::new(size, self.extent() / size.as_vec2())
    }

    /// The grid of the same extent whose cells are nearest to `cell_size` metres a side.
    pub fn with_cell_size(self, cell_size: f32) -> Result<Self, TerrainError> {
        Self::new(self.size, Vec2::splat(cell_size))?;
        self.with_size((self.extent() / cell_size).round().as_uvec2().max(UVec2::ONE))
    }

    /// The grid with X and Z exchanged.
    pub fn transpose(self) -> Self {
        Self { size: self.size.yx(), cell_size: self.cell_size.yx() }
    }

    /// Column and row counts.
    #[inline]
    pub fn size(self) -> UVec2 {
        self.size
    }

    /// Metres along X and Z.
    #[inline]
    pub fn cell_size(self) -> Vec2 {
        self.cell_size
    }

    /// The size of the whole grid along X and Z, in metres.
    #[inline]
    pub fn extent(self) -> Vec2 {
        self.size.as_vec2() * self.cell_size
    }

    /// The length of a field on this grid.
    #[inline]
    pub fn cell_count(self) -> usize {
        self.size.x as usize * self.size.y as usize
    }

    /// The index of a column and row in a field.
    #[inline]
    pub fn cell_to_index(self, cell: UVec2) -> usize {
        cell.y as usize * self.size.x as usize + cell.x as usize
    }

    /// The column and row of a field index.
    #[inline]
    pub fn index_to_cell(self, index: usize) -> UVec2 {
        UVec2::new(index as u32 % self.size.x, index as u32 / self.size.x)
    }

    /// The index of a column and row, or `None` outside the grid.
    #[inline]
    pub fn find_index(self, cell: IVec2) -> Option<usize> {
        let cell = cell.as_uvec2();
        (cell.x < self.size.x && cell.y < self.size.y).then(|| self.cell_to_index(cell))
    }

    /// The indices of the cells that share a face with cell `index`.
    #[inline]
    pub fn neighbor_indices(self, index: usize) -> impl Iterator<Item = usize> {
        let cell = self.index_to_cell(index).as_ivec2();
        Edge::ALL.into_iter().filter_map(move |edge| self.find_index(cell + edge.outward_offset()))
    }

    /// The distance in metres between the centres of two cells, given by index.
    #[inline]
    pub fn measure_distance(self, first: usize, second: usize) -> f32 {
        let offset = self.index_to_cell(first).as_vec2() - self.index_to_cell(second).as_vec2();
        (offset * self.cell_size).length()
    }

    /// The world X and Z of a cell's centre.
    #[inline]
    pub fn cell_to_world(self, cell: UVec2) -> Vec2 {
        self.coordinates_to_world(cell.as_vec2())
    }

    /// The cell that contains a world X and Z, or `None` outside the grid. The border is inside.
    pub fn world_to_cell(self, position: Vec2) -> Option<UVec2> {
        let is_inside = position.abs().cmple(0.5 * self.extent()).all();
        is_inside.then(|| (self.world_to_coordinates(position) + 0.5).as_uvec2().min(self.size - 1))
    }

    /// The world X and Z of a fractional column and row. Integers are cell centres.
    #[inline]
    pub fn coordinates_to_world(self, coordinates: Vec2) -> Vec2 {
        (coordinates + 0.5 - 0.5 * self.size.as_vec2()) * self.cell_size
    }

    /// The inverse of [`coordinates_to_world`](Self::coordinates_to_world).
    #[inline]
    pub fn world_to_coordinates(self, position: Vec2) -> Vec2 {
        position / self.cell_size + 0.5 * self.size.as_vec2() - 0.5
    }

    /// The texture coordinates of a world X and Z. An image of a field has row 0 at v = 1.
    #[inline]
    pub fn world_to_uv(self, position: Vec2) -> Vec2 {
        0.5 + Vec2::new(position.x, -position.y) / self.extent()
    }

    /// The indices of the cells along an edge, by ascending row or column.
    pub fn edge_indices(self, edge: Edge) -> impl ExactSizeIterator<Item = usize> + Clone {
        let column_count = self.size.x as usize;
        let row_count = self.size.y as usize;
        let (first, stride, count) = match edge {
            Edge::Left => (0, column_count, row_count),
            Edge::Right => (column_count - 1, column_count, row_count),
            Edge::Top => (0, 1, column_count),
            Edge::Bottom => (self.cell_count() - column_count, 1, column_count),
        };
        (0..count).map(move |step| first + step * stride)
    }

    /// The indices of the up to nine cells in the 3x3 block around `cell`, which may lie outside.
    #[inline]
    #[cfg(feature = "terrain")]
    pub(super) fn block_indices(self, cell: IVec2) -> impl Iterator<Item = usize> {
        (0..9).filter_map(move |step| self.find_index(cell + IVec2::new(step % 3 - 1, step / 3 - 1)))
    }

    /// Interpolates `field` bilinearly at a fractional column and row, which is clamped to the
    /// grid. NaN values have no weight; the result is NaN if no other value has any.
    ///
    /// # Panics
    /// If `field` is shorter than [`cell_count`](Self::cell_count).
    #[inline]
    pub fn interpolate(self, field: &[f32], coordinates: Vec2) -> f32 {
        let last = self.size - 1;
        let clamped = coordinates.max(Vec2::ZERO).min(last.as_vec2());
        let low = clamped.as_uvec2().min(last);
        let high = (low + 1).min(last);
        let fraction = clamped - low.as_vec2();
        let corners = [
            (low, (1.0 - fraction.x) * (1.0 - fraction.y)),
            (UVec2::new(high.x, low.y), fraction.x * (1.0 - fraction.y)),
            (UVec2::new(low.x, high.y), (1.0 - fraction.x) * fraction.y),
            (high, fraction.x * fraction.y),
        ];
        let mut sum = 0.0;
        let mut weight_sum = 0.0;
        for (cell, weight) in corners {
            let value = field[self.cell_to_index(cell)];
            if !value.is_nan() {
                sum += weight * value;
                weight_sum += weight;
            }
        }
        sum / weight_sum
    }

    /// Fails unless `field` has one value for each cell. The error names the parameter `name`.
    pub fn check_field<T>(self, name: &'static str, field: &[T]) -> Result<(), TerrainError> {
        if field.len() != self.cell_count() {
            return Err(TerrainError::FieldLength { name, actual: field.len(), expected: self.cell_count() });
        }
        Ok(())
    }
}
