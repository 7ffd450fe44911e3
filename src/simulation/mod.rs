//! Shallow water on compute shaders.
//!
//! A [`Domain`] is a bed with its settings. A [`Simulation`] records time steps on it into the host's
//! command buffer, and a [`SimulationRun`] drives one to a duration or to a steady state. The result is
//! a [`FlowField`]. [`LiveWater`] runs in a renderer's frames and is drawn by it, and a [`WaterSampler`]
//! answers gameplay's queries. Units are metres and seconds.
#![cfg_attr(doctest, doc = include_str!("../../docs/simulate.md"))]

mod convergence;
mod domain;
mod error;
mod field;
mod flow_map;
mod forcing;
mod layout;
mod levels;
mod live;
mod pipelines;
mod progress;
mod resources;
mod run;
mod sample_grid;
mod sampler;
mod settings;
mod solver;
mod tiling;

pub use domain::Domain;
pub use error::SimulationError;
pub use field::FlowField;
pub use flow_map::FlowMap;
pub use live::{Hull, Impulse, LiveOptions, LiveWater, ObstacleId};
pub use progress::{ProbeSample, Progress};
pub use run::{Goal, RunResult, RunStatus, SimulationRun};
pub use sample_grid::WaterSample;
pub use sampler::{BakedSurface, WaterSampler};
pub use settings::{Boundaries, Boundary, SimulationSettings, Sink, WaterSource};
pub use solver::{Simulation, SolverOptions};
pub use tiling::TileShape;
