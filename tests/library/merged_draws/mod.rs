//! Materials that differ only in parameters share a draw, which gives the same image as separate draws.

mod equivalence;
mod grid;
