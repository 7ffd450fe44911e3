//! Runs flowmat and wgpu in turn on the same scenes, and compares their screenshots and their times.

mod agreement;
mod runs;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum, value_parser};
use peer::catalog::Name;
use peer::run::{Mode, Settings, anisotropy, word};

use agreement::Difference;
use runs::{Trial, flowmat};

/// Times flowmat against the same materials on wgpu.
#[derive(Parser)]
struct Options {
    /// Run only the scenes with one of these in their name
    filters: Vec<String>,
    /// How many times to run everything
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    settings: Settings,
    /// A directory to keep the screenshots in
    #[arg(long)]
    screenshots: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Options { filters, rounds, mut settings, screenshots } = Options::parse();
    let mut trials: Vec<_> = select(&filters)?.into_iter().map(Trial::new).collect();
    let temporary = tempfile::tempdir()?;
    let directory = screenshots.as_deref().unwrap_or(temporary.path());
    std::fs::create_dir_all(directory).with_context(|| format!("cannot make {}", directory.display()))?;

    // From here on the full name keeps both programs on one device.
    settings.device = flowmat(Mode::Bare).run(Name::Start, &settings, None)?.device;
    let Settings { device, size, .. } = &settings;
    println!("{device}, {}x{}, anisotropy {}", size.x, size.y, anisotropy(device));
    println!("Each figure is the median (min..max) over {rounds} rounds.\n");
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}");
        trials.iter_mut().try_for_each(|trial| trial.run_round(&settings, directory))?;
    }
    table::print(&trials);
    check_screenshots(&trials, directory)
}

fn select(filters: &[String]) -> Result<Vec<Name>> {
    let (all, names): (_, Vec<_>) =
        (Name::value_variants(), Name::value_variants().iter().map(word).collect());
    for filter in filters {
        let known = names.iter().any(|name| name.contains(filter));
        ensure!(known, "no scene is named like {filter:?}; there are {}", names.join(", "));
    }
    let wanted =
        |scene: &Name| filters.is_empty() || filters.iter().any(|filter| word(scene).contains(filter));
    Ok(all.iter().copied().filter(wanted).collect())
}

fn check_screenshots(trials: &[Trial], directory: &Path) -> Result<()> {
    println!("\n{:16} {:36} {:>6} {:>6}  codes, after 8x8 averaging", "scene", "screenshots", "mean", "99%");
    let mut disagreements = 0;
    for Trial { scene, entrants, .. } in trials {
        let mut screenshots = entrants.iter().filter_map(|entrant| {
            Some(
                image::open(entrant.screenshot(*scene, directory)?)
                    .map(|screenshot| (entrant, screenshot.into_rgb8())),
            )
        });
        let (first, reference) = screenshots.next().context("nobody drew the scene")??;
        for other in screenshots {
            let (entrant, screenshot) = other?;
            let difference @ Difference { mean, p99 } = Difference::between(&reference, &screenshot)?;
            let verdict = if difference.agrees() { "agree" } else { "DISAGREE" };
            disagreements += usize::from(!difference.agrees());
            println!(
                "{:16} {:36} {mean:6.2} {p99:6.2}  {verdict}",
                word(scene),
                format!("{first}, {entrant}")
            );
        }
    }
    ensure!(
        disagreements == 0,
        "{disagreements} pairs of screenshots disagree; keep them with --screenshots"
    );
    Ok(())
}
