//! The progress bar of a bake.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shows a bar while `solve` runs, and passes it a function that takes the fraction done.
pub fn show_progress<T>(solve: impl FnOnce(&(dyn Fn(f32) + Sync)) -> T) -> T {
    let style = ProgressStyle::with_template("baking {wide_bar} {percent:>3}%")
        .unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(100).with_style(style).with_finish(ProgressFinish::AndClear);
    solve(&|done| bar.set_position((100.0 * done) as u64))
}
