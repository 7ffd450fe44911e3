//! The overlay of live water. Its state is read back from the device, and drawn on a background thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::jobs::Job;
use crate::diagram::{Diagram, Legend};
use flowmat::material::Pixels;
use flowmat::scene::Scene;
use flowmat::simulation::LiveWater;

/// The least time between two requests for the same diagram.
const UPDATE_INTERVAL: Duration = Duration::from_millis(100);
/// A request that is unanswered after this many updates went to water that has been replaced since.
const MAX_POLL_COUNT: u32 = 16;

struct Drawing {
    image: Arc<Pixels>,
    legend: Option<Legend>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    ReadingBack {
        poll_count: u32,
    },
    Drawing(Job<Option<Drawing>>),
}

struct Request {
    diagram: Diagram,
    /// In simulated seconds.
    water_time: f64,
    sent_at: Instant,
}

#[derive(Default)]
pub struct LiveOverlay {
    phase: Phase,
    last_request: Option<Request>,
    drawing: Option<Drawing>,
    is_outdated: bool,
}

impl LiveOverlay {
    /// The image, in the uv space of the water's mesh.
    pub fn image(&self) -> Option<&Arc<Pixels>> {
        Some(&self.drawing.as_ref()?.image)
    }

    pub fn legend(&self) -> Option<Legend> {
        self.drawing.as_ref()?.legend
    }

    /// Whether further frames are needed to show the water's present state.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }

    /// Whether the first image is being made.
    pub fn is_starting(&self) -> bool {
        self.is_outdated && self.drawing.is_none()
    }

    /// Call it before each frame, with the live water of `scene` and the diagram if both exist. `shared_legend` is
    /// the scale that other surfaces show.
    pub fn update(
        &mut self,
        subject: Option<(&LiveWater, Diagram)>,
        scene: &Scene,
        shared_legend: Option<Legend>,
    ) {
        if self.last_request.as_ref().map(|request| request.diagram) != subject.map(|(_, diagram)| diagram) {
            *self = Self::default();
        }
        let Some((water, diagram)) = subject else { return };
        let has_new_state =
            self.last_request.as_ref().is_none_or(|request| request.water_time != water.time());
        let is_due =
            self.last_request.as_ref().is_none_or(|request| request.sent_at.elapsed() >= UPDATE_INTERVAL);
        match &mut self.phase {
            Phase::Idle if has_new_state && is_due => self.request_state(water, diagram),
            Phase::Idle => {}
            Phase::ReadingBack { poll_count } => {
                *poll_count += 1;
                if let Some(field) = water.take_state() {
                    let flow =
                        scene.find_live_water_material().and_then(|id| scene.materials[id].material.flow());
                    let default_material = LiveWater::create_default_material(field.grid);
                    let cycle_rate = flow.or(default_material.flow()).map_or(1.0, |flow| flow.speed);
                    self.phase = Phase::Drawing(Job::start(move |_| {
                        let drawing = diagram.draw_flow_field(&field, cycle_rate, shared_legend);
                        Ok(drawing.map(|(image, legend)| Drawing { image: Arc::new(image), legend }))
                    }));
                } else if *poll_count > MAX_POLL_COUNT {
                    self.request_state(water, diagram);
                }
            }
            Phase::Drawing(job) => {
                if let Some(outcome) = job.take_outcome() {
                    self.drawing = outcome.ok().flatten();
                    self.phase = Phase::Idle;
                }
            }
        }
        self.is_outdated = has_new_state || !matches!(self.phase, Phase::Idle);
    }

    fn request_state(&mut self, water: &LiveWater, diagram: Diagram) {
        water.request_state();
        self.phase = Phase::ReadingBack { poll_count: 0 };
        self.last_request = Some(Request { diagram, water_time: water.time(), sent_at: Instant::now() });
    }
}
