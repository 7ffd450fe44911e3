//! Finds the water that flows: the connected components that touch both an inflow and an outflow.

use std::ops::Range;

use super::error::BakeError;
use super::mask::{Cell, Mask};
use super::solver::DisjointSet;
use crate::parallel;

const BOTH_PORTS: u8 = 1 << Cell::Inflow as u8 | 1 << Cell::Outflow as u8;

/// Consecutive texels of water in one row.
struct Span {
    columns: Range<usize>,
    /// One bit for each kind of [`Cell`] that is adjacent to the span.
    adjacent_kinds: u8,
}

pub struct Channels {
    /// For each row, the ranges of columns that flow.
    rows: Vec<Vec<Range<usize>>>,
}

impl Channels {
    /// Fails if no water flows.
    pub fn find(mask: &Mask) -> Result<Self, BakeError> {
        let span_rows = parallel::map(0..mask.height(), |y| find_spans(mask, y));
        let mut components = connect_spans(&span_rows);
        let mut adjacent_kinds = Vec::from_iter(span_rows.iter().flatten().map(|span| span.adjacent_kinds));
        for index in 0..adjacent_kinds.len() {
            adjacent_kinds[components.find_root(index)] |= adjacent_kinds[index];
        }
        let mut rows = vec![vec![]; span_rows.len()];
        let mut index = 0;
        for (row, spans) in rows.iter_mut().zip(span_rows) {
            for span in spans {
                if adjacent_kinds[components.find_root(index)] & BOTH_PORTS == BOTH_PORTS {
                    row.push(span.columns);
                }
                index += 1;
            }
        }
        if rows.iter().all(Vec::is_empty) {
            return Err(diagnose_missing_flow(mask));
        }
        Ok(Self { rows })
    }

    /// The columns of row `y` that flow. A row outside the mask has none.
    pub fn iter_columns(&self, y: usize) -> impl Iterator<Item = usize> {
        self.rows.get(y).into_iter().flatten().cloned().flatten()
    }
}

fn find_spans(mask: &Mask, y: usize) -> Vec<Span> {
    let cells = mask.cells();
    let mut spans = vec![];
    let mut end = 0;
    for run in cells[y * mask.width()..][..mask.width()].chunk_by(PartialEq::eq) {
        let columns = end..end + run.len();
        end = columns.end;
        if run[0] == Cell::Water {
            let [left, _, above, below] = mask.get_neighbors(columns.start, y);
            let [_, right, _, _] = mask.get_neighbors(end - 1, y);
            let ends = [cells[left], cells[right]];
            let adjacent =
                ends.iter().chain(&cells[above..][..run.len()]).chain(&cells[below..][..run.len()]);
            let adjacent_kinds = adjacent.fold(0, |kinds, &cell| kinds | 1 << cell as u8);
            spans.push(Span { columns, adjacent_kinds });
        }
    }
    spans
}

/// Returns the connected components of the spans, which are numbered row by row.
fn connect_spans(span_rows: &[Vec<Span>]) -> DisjointSet {
    let mut components = DisjointSet::new(span_rows.iter().map(Vec::len).sum());
    let mut upper_offset = 0;
    for [upper_row, lower_row] in span_rows.array_windows() {
        let lower_offset = upper_offset + upper_row.len();
        let mut upper_index = 0;
        let mut lower_index = 0;
        while let Some(upper) = upper_row.get(upper_index)
            && let Some(lower) = lower_row.get(lower_index)
        {
            if upper.columns.start < lower.columns.end && lower.columns.start < upper.columns.end {
                components.merge_sets(upper_offset + upper_index, lower_offset + lower_index);
            }
            if upper.columns.end < lower.columns.end {
                upper_index += 1;
            } else {
                lower_index += 1;
            }
        }
        upper_offset = lower_offset;
    }
    components
}

fn diagnose_missing_flow(mask: &Mask) -> BakeError {
    let requirements = [
        (Cell::Water, BakeError::NoWater),
        (Cell::Inflow, BakeError::NoInflow),
        (Cell::Outflow, BakeError::NoOutflow),
    ];
    for (cell, error) in requirements {
        if !mask.cells().contains(&cell) {
            return error;
        }
    }
    BakeError::Blocked
}
