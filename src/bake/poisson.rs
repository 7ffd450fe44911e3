//! Poisson problems on any subset of a grid that may wrap: the corrections of an existing field.

use glam::{UVec2, Vec2};

use super::error::BakeError;
use super::solver::{self, DirichletLink, NodeRow, Progress, SparseLaplacian};
use crate::parallel;

/// The outward normals of a texel's sides, in the order of [`TexelGrid::get_neighbors`].
pub const NORMALS: [Vec2; 4] = [Vec2::NEG_X, Vec2::X, Vec2::NEG_Y, Vec2::Y];

#[derive(Clone, Copy)]
pub struct TexelGrid {
    pub size: UVec2,
    pub wrap: [bool; 2],
}

impl TexelGrid {
    /// Returns the indices of the texels left, right, above and below; `None` past an edge that does not wrap.
    pub fn get_neighbors(&self, index: usize) -> [Option<usize>; 4] {
        let width = self.size.x as usize;
        let count = width * self.size.y as usize;
        let x = (index as u32 % self.size.x) as usize;
        [
            if x > 0 { Some(index - 1) } else { self.wrap[0].then_some(index + width - 1) },
            if x + 1 < width { Some(index + 1) } else { self.wrap[0].then_some(index - x) },
            if index >= width { Some(index - width) } else { self.wrap[1].then_some(count - width + x) },
            if index + width < count { Some(index + width) } else { self.wrap[1].then_some(x) },
        ]
    }
}

/// The terms of one texel's equation.
pub struct TexelEquation {
    /// The net outflow that the potential must drive.
    pub source: f32,
    /// The conductance to a potential of zero.
    pub ground: f32,
}

/// Returns the potential of each texel. Texels whose `conductivity` is zero take no part and get zero.
/// The weight of a link is the mean of its texels' conductivities.
pub fn solve_poisson(
    grid: TexelGrid,
    conductivity: &[f32],
    get_equation: impl Fn(usize) -> TexelEquation + Sync,
    target_energy: f64,
    progress: Progress,
) -> Result<Vec<f64>, BakeError> {
    let width = grid.size.x as usize;
    let height = grid.size.y as usize;
    let find_columns = |row: &[f32]| (0..grid.size.x).filter(|&x| row[x as usize] > 0.0).collect();
    let columns: Vec<Vec<u32>> = parallel::map(conductivity.chunks(width), find_columns);
    let create_row = |y: usize| {
        let y_below = (y + 1) % height;
        let columns_below = if y + 1 < height || grid.wrap[1] { &columns[y_below][..] } else { &[] };
        let get_weight = |x: usize, axis: usize| {
            let neighbor = if axis == 0 { y * width + (x + 1) % width } else { y_below * width + x };
            conductivity[y * width + x].midpoint(conductivity[neighbor])
        };
        let mut row = NodeRow::from_texels(&columns[y], columns_below, get_weight);
        if grid.wrap[0] && columns[y].first() == Some(&0) && columns[y].last() == Some(&(grid.size.x - 1)) {
            row.link_ends(get_weight(width - 1, 0));
        }
        let mut sources = Vec::with_capacity(columns[y].len());
        for (node, &x) in columns[y].iter().enumerate() {
            let equation = get_equation(y * width + x as usize);
            sources.push(equation.source);
            if equation.ground > 0.0 {
                row.dirichlet.push(DirichletLink { node, weight: equation.ground, potential: 0.0 });
            }
        }
        (row, sources)
    };
    let (rows, sources): (_, Vec<_>) = parallel::map(0..height, create_row).into_iter().unzip();
    // Inside the pool, the many short parallel loops need not wake another thread.
    let solution = rayon::scope(|_| {
        solver::solve(SparseLaplacian::from_rows(rows), &sources, |_, _| target_energy, progress)
    })?;

    let mut potential = vec![0.0; conductivity.len()];
    for (y, row) in potential.chunks_mut(width).enumerate() {
        for (&x, &value) in columns[y].iter().zip(&solution[y]) {
            row[x as usize] = value;
        }
    }
    Ok(potential)
}
