//! Starts the two programs, and keeps their figures round by round.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use peer::catalog::Name;
use peer::run::{Measure, Mode, Report, Settings, median, word};

/// A program in one of its modes.
#[derive(Clone, Copy, PartialEq)]
pub struct Entrant {
    program: &'static str,
    pub mode: Mode,
}

pub const fn flowmat(mode: Mode) -> Entrant {
    Entrant { program: "flowmat", mode }
}

pub const fn wgpu(mode: Mode) -> Entrant {
    Entrant { program: "wgpu", mode }
}

impl fmt::Display for Entrant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{} {}", self.program, word(&self.mode)))
    }
}

impl Entrant {
    /// Who runs a scene. The others' screenshots are compared with the first one's.
    pub fn all_for(scene: Name) -> Vec<Self> {
        use Mode::*;
        match scene {
            Name::Fill => vec![flowmat(Fragment), wgpu(Fragment), flowmat(Compute), wgpu(Compute)],
            Name::Start | Name::Load => vec![flowmat(Instanced), wgpu(Instanced), flowmat(Bare)],
            Name::Surfaces | Name::SurfacesMoving | Name::SurfacesHidden => {
                vec![flowmat(Instanced), wgpu(PerObject), wgpu(Instanced), flowmat(OneFetch)]
            }
            Name::Materials => vec![flowmat(Instanced), wgpu(Instanced), flowmat(OneMaterial)],
            Name::Sorted => vec![flowmat(Instanced), flowmat(OneMaterial)],
            // With one object to a material, wgpu's two modes record the same commands.
            _ => vec![flowmat(Instanced), wgpu(Instanced), flowmat(OneFetch)],
        }
    }

    /// Where its screenshot goes, if it draws the scene's materials.
    pub fn screenshot(self, scene: Name, directory: &Path) -> Option<PathBuf> {
        let name = format!("{}.{}.{}.png", word(&scene), self.program, word(&self.mode));
        (!matches!(self.mode, Mode::Bare | Mode::OneFetch | Mode::OneMaterial)).then(|| directory.join(name))
    }

    pub fn run(self, scene: Name, settings: &Settings, screenshot: Option<PathBuf>) -> Result<Report> {
        let path = std::env::current_exe()?.with_file_name(format!("on-{}", self.program));
        let mut command = Command::new(&path);
        command.args([word(&scene), word(&self.mode)]);
        command.arg(format!("--size={}x{}", settings.size.x, settings.size.y));
        command.arg(format!("--device={}", settings.device));
        command.arg(format!("--seconds={}", settings.seconds.as_secs_f64()));
        if let Some(screenshot) = screenshot {
            command.arg("--screenshot").arg(screenshot);
        }
        let output = command.output();
        let output = output
            .with_context(|| format!("cannot start {}; `cargo build --release` builds it", path.display()))?;
        // Drivers chatter there, so it is shown only on failure.
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{self} failed on {} ({}):\n{errors}", word(&scene), output.status);
        serde_json::from_slice(&output.stdout).with_context(|| format!("{self} printed no report"))
    }
}

/// All the runs of one scene.
pub struct Trial {
    pub scene: Name,
    pub entrants: Vec<Entrant>,
    rounds: Vec<Vec<(Entrant, Report)>>,
}

impl Trial {
    pub fn new(scene: Name) -> Self {
        Self { scene, entrants: Entrant::all_for(scene), rounds: vec![] }
    }

    /// Runs each entrant in turn. The first round also saves the screenshots.
    pub fn run_round(&mut self, settings: &Settings, directory: &Path) -> Result<()> {
        let (start, mut reports) = (Instant::now(), vec![]);
        // A one-off scene gives one sample a process, so it is repeated for about as long as a round of frames.
        while reports.is_empty() || self.scene.is_one_off() && start.elapsed() / 4 < settings.seconds {
            let saves = self.rounds.is_empty() && reports.is_empty();
            let mut order = self.entrants.clone();
            // Nobody always goes first.
            order.rotate_left(self.rounds.len() % self.entrants.len());
            for entrant in order {
                let screenshot = entrant.screenshot(self.scene, directory).filter(|_| saves);
                reports.push((entrant, entrant.run(self.scene, settings, screenshot)?));
            }
        }
        self.rounds.push(reports);
        Ok(())
    }

    /// One figure for each round.
    pub fn series(&self, entrant: Entrant, measure: Measure) -> Vec<f64> {
        let figure = |round: &Vec<(Entrant, Report)>| {
            let own = round.iter().filter(|(who, _)| *who == entrant);
            median(own.map(|(_, report)| report.figures.get(&measure).copied().unwrap_or(f64::NAN)).collect())
        };
        self.rounds.iter().map(figure).collect()
    }
}
