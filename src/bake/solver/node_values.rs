//! A vector with one value for each node of a [`SparseLaplacian`](super::SparseLaplacian).

use rayon::prelude::*;

/// The smallest number of nodes that is worth a task on another thread.
const NODES_PER_TASK: usize = 1 << 14;

/// Rows of differing lengths in one allocation. Indexing gives a row.
pub struct NodeValues<T = f32> {
    values: Vec<T>,
    /// The offset of each row, followed by the total length.
    offsets: Vec<usize>,
}

impl<T: Default + Clone + Send> NodeValues<T> {
    pub fn zeros(row_lengths: impl Iterator<Item = usize>) -> Self {
        let mut offsets = vec![0];
        let mut length = 0;
        for row_length in row_lengths {
            length += row_length;
            offsets.push(length);
        }
        Self { values: vec![T::default(); length], offsets }
    }

    /// Each row with its index.
    pub fn par_rows_mut(&mut self) -> impl IndexedParallelIterator<Item = (usize, &mut [T])> {
        let rows_per_task = NODES_PER_TASK * self.offsets.len() / (self.values.len() + 1);
        let mut rest = &mut self.values[..];
        let rows = Vec::from_iter(
            self.offsets.array_windows().filter_map(|[start, end]| rest.split_off_mut(..end - start)),
        );
        rows.into_par_iter().enumerate().with_min_len(rows_per_task)
    }

    /// Calls `update` with the index and the values of each row. It is not generic, for the reason in `crate::parallel`.
    pub fn update_rows(&mut self, update: &(dyn Fn(usize, &mut [T]) + Sync)) {
        self.par_rows_mut().for_each(|(y, row)| update(y, row));
    }

    /// The index in [`as_slice`](Self::as_slice) of the first node of row `y`.
    pub fn row_offset(&self, y: usize) -> usize {
        self.offsets[y]
    }

    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<T> std::ops::Index<usize> for NodeValues<T> {
    type Output = [T];

    fn index(&self, y: usize) -> &[T] {
        &self.values[self.offsets[y]..self.offsets[y + 1]]
    }
}
