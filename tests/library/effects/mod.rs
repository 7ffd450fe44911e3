//! The effect controls of materials and objects.

mod combinations;
mod directional;
mod objects;
mod reference;
