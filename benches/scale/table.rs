//! Prints a job's figures at several sizes.

use std::time::Instant;

/// What was measured, with its unit, and the figure.
pub type Figures = Vec<(&'static str, f64)>;

/// For each size: the figure, its share per unit of size, and its growth since the size before.
pub fn table(title: &str, sizes: &[usize], mut measure: impl FnMut(usize) -> Figures) {
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    if !filters.is_empty() && !filters.iter().any(|filter| title.contains(filter)) {
        return;
    }
    let largest = std::env::var("FLOWMAT_BENCH_LARGEST").map_or(usize::MAX, |size| size.parse().unwrap());
    let (sizes, start) = (&sizes[..sizes.partition_point(|&size| size <= largest).max(1)], Instant::now());
    let columns = Vec::from_iter(sizes.iter().map(|&size| measure(size)));
    let heads =
        String::from_iter(sizes.iter().map(|size| format!(" |{size:>10} {:>7} {:>6}", "each", "growth")));
    println!("\n{:32}{heads}", format!("{title} ({:.0?})", start.elapsed()));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        print!("  {name:30}");
        let mut last = None;
        for (column, &size) in columns.iter().zip(sizes) {
            let figure = column[row].1;
            let growth = last.replace(figure).map_or_default(|last| format!("{:.1}x", figure / last));
            print!(" |{figure:10.4} {:7.1e} {growth:>6}", figure / size as f64);
        }
        println!();
    }
}

/// Milliseconds that one run takes, and its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// The least of several figures, which other programs have disturbed the least.
pub fn best(runs: usize, figure: impl FnMut(usize) -> f64) -> f64 {
    (0..runs).map(figure).fold(f64::INFINITY, f64::min)
}
