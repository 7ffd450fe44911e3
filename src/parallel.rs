//! Loops on rayon's thread pool, or without the `terrain` feature on the calling thread.
//!
//! Each distinct parallel iterator instantiates rayon's scheduler again, which is slow to compile. These share one.

use std::sync::{Mutex, PoisonError};

use glam::UVec2;
#[cfg(feature = "terrain")]
use rayon::prelude::*;

/// Enough for a task to outweigh its scheduling, even if an element takes a nanosecond.
#[cfg(feature = "terrain")]
const ELEMENTS_PER_TASK: usize = 4096;

fn run_tasks(task_count: usize, run_task: &(dyn Fn(usize) + Sync)) {
    #[cfg(feature = "terrain")]
    (0..task_count).into_par_iter().for_each(run_task);
    #[cfg(not(feature = "terrain"))]
    (0..task_count).for_each(run_task);
}

/// Calls `process` with each item, which should be a row's worth of work or more.
pub fn for_each<T: Send>(items: impl IntoIterator<Item = T>, process: impl Fn(T) + Sync) {
    let items = Vec::from_iter(items.into_iter().map(|item| Mutex::new(Some(item))));
    run_tasks(items.len(), &|index| {
        if let Some(item) = items[index].lock().unwrap_or_else(PoisonError::into_inner).take() {
            process(item);
        }
    });
}

/// Like [`for_each`], and returns the results in the order of the items.
#[cfg(feature = "terrain")]
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, process: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items = Vec::from_iter(items);
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    for_each(items.into_iter().zip(&mut results), |(item, result)| *result = Some(process(item)));
    results.into_iter().flatten().collect()
}

/// Calls `update` with the index and the values of each row.
pub fn update_rows<T: Send>(field: &mut [T], row_length: usize, update: impl Fn(usize, &mut [T]) + Sync) {
    for_each(field.chunks_mut(row_length).enumerate(), |(row_index, row)| update(row_index, row));
}

/// Calls `update` with the index and the value of each element.
#[cfg(feature = "terrain")]
pub fn update_elements<T: Send>(values: &mut [T], update: impl Fn(usize, &mut T) + Sync) {
    update_rows(values, ELEMENTS_PER_TASK, |task_index, values| {
        for (index, value) in (task_index * ELEMENTS_PER_TASK..).zip(values) {
            update(index, value);
        }
    });
}

/// Creates `count` elements from their indices.
#[cfg(feature = "terrain")]
pub fn create_elements<T: Send + bytemuck::Zeroable>(
    count: usize,
    get_value: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(count);
    update_elements(&mut values, |index, value| *value = get_value(index));
    values
}

/// Creates a field from the value of each column and row.
pub fn create_field<T: Send + Clone + Default>(size: UVec2, get_value: impl Fn(UVec2) -> T + Sync) -> Vec<T> {
    let mut field = vec![T::default(); size.x as usize * size.y as usize];
    update_rows(&mut field, size.x as usize, |row_index, row| {
        for (column_index, value) in row.iter_mut().enumerate() {
            *value = get_value(UVec2::new(column_index as u32, row_index as u32));
        }
    });
    field
}

#[cfg(all(test, feature = "terrain"))]
mod tests {
    use super::*;

    #[test]
    fn results_have_the_order_of_a_sequential_loop_at_any_count() {
        for count in [0, 1, ELEMENTS_PER_TASK - 1, ELEMENTS_PER_TASK, 3 * ELEMENTS_PER_TASK + 1] {
            let square = |index: usize| index * index;
            let expected = Vec::from_iter((0..count).map(square));
            assert_eq!(map(0..count, square), expected);
            assert_eq!(create_elements(count, square), expected);
        }
    }
}
