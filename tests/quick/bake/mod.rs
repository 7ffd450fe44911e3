//! The potential-flow solver, its use on meshes, the interpretation of masks, and `flowmat bake`.

mod command;
mod fields;
mod interpretation;
mod mesh_command;
mod mesh_editing;
mod mesh_flow;
mod meshes;
mod projection;
mod rerouting;
mod solver;
