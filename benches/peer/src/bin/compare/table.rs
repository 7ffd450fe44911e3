//! The table of medians and ratios.

use peer::catalog::Name;
use peer::run::{Measure, Mode, median, word};

use crate::runs::{Trial, flowmat, wgpu};

/// One measure of flowmat and of a rival, with a figure for each round.
struct Row {
    measure: &'static str,
    rival: String,
    ours: Vec<f64>,
    theirs: Vec<f64>,
    /// The rival is the floor, so the ratio says how many times its cost flowmat takes.
    floor: bool,
}

pub fn print(trials: &[Trial]) {
    let line = |[scene, measure, rival, ours, theirs, ratio]: [&str; 6]| {
        println!("{scene:16} {measure:24} {rival:16} {ours:27} {theirs:27} {ratio}");
    };
    line(["scene", "measure", "rival", "flowmat", "rival", "rival / flowmat"]);
    for trial in trials {
        for Row { measure, rival, ours, theirs, floor } in rows(trial) {
            let ratios = if floor { combine(&ours, &theirs, ratio) } else { combine(&theirs, &ours, ratio) };
            let ratios = match spread(&ratios) {
                _ if ratios.iter().any(|ratio| ratio.is_nan()) => "lost in the bare driver's noise".into(),
                ratios if floor => format!("flowmat / floor: {ratios}"),
                ratios => ratios,
            };
            line([&word(&trial.scene), measure, &rival, &spread(&ours), &spread(&theirs), &ratios]);
        }
    }
}

fn rows(trial: &Trial) -> Vec<Row> {
    let row = |measure, figure, ours, theirs| Row {
        measure,
        rival: format!("{theirs}"),
        ours: trial.series(ours, figure),
        theirs: trial.series(theirs, figure),
        floor: false,
    };
    let usual = flowmat(Mode::Instanced);
    let mut rows = vec![];
    if trial.scene.is_one_off() {
        let total = |measure, figure| Row {
            rival: "wgpu".into(),
            ..row(measure, figure, usual, wgpu(Mode::Instanced))
        };
        let beyond = |measure, figure| {
            let (total, bare) = (total(measure, figure), trial.series(flowmat(Mode::Bare), figure));
            let [ours, theirs] =
                [&total.ours, &total.theirs].map(|total| combine(total, &bare, |a, b| a - b));
            Row { ours, theirs, ..total }
        };
        return vec![
            total("total, ms", Measure::Total),
            beyond("beyond bare, ms", Measure::Total),
            total("after the device, ms", Measure::AfterDevice),
            total("peak memory, MiB", Measure::Memory),
            beyond("memory beyond bare, MiB", Measure::Memory),
        ];
    }
    for (measure, figure) in [("frame, ms", Measure::Frame), ("recording, ms", Measure::Recording)] {
        let rivals = trial.entrants.iter().filter(|&&entrant| entrant == wgpu(entrant.mode));
        let ours = |mode| if trial.scene == Name::Fill { flowmat(mode) } else { usual };
        rows.extend(rivals.map(|&rival| row(measure, figure, ours(rival.mode), rival)));
        if trial.entrants.contains(&flowmat(Mode::OneMaterial)) {
            let floor_row = row(measure, figure, usual, flowmat(Mode::OneMaterial));
            rows.push(Row { rival: "one material".into(), floor: true, ..floor_row });
            continue;
        }
        if figure != Measure::Frame {
            continue;
        }
        rows.push(if trial.scene == Name::Fill {
            let [ours, theirs] = [flowmat, wgpu].map(|program| {
                let [fragment, compute] =
                    [Mode::Fragment, Mode::Compute].map(|mode| trial.series(program(mode), figure));
                if median(fragment.clone()) < median(compute.clone()) { fragment } else { compute }
            });
            Row { measure, rival: "wgpu's better".into(), ours, theirs, floor: false }
        } else {
            Row {
                rival: "one fetch".into(),
                floor: true,
                ..row(measure, figure, usual, flowmat(Mode::OneFetch))
            }
        });
    }
    rows
}

fn combine(a: &[f64], b: &[f64], operation: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| operation(a, b)).collect()
}

/// A difference from the bare driver can come out below zero, and then has no ratio.
fn ratio(a: f64, b: f64) -> f64 {
    if a > 0.0 && b > 0.0 { a / b } else { f64::NAN }
}

/// "median (min..max)", each to the places that give the median three digits.
fn spread(values: &[f64]) -> String {
    let middle = median(values.to_vec());
    let [least, most] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(middle, pick));
    let places = (2.0 - middle.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{middle:.places$} ({least:.places$}..{most:.places$})")
}

#[test]
fn a_spread_gives_the_median_and_both_ends() {
    assert_eq!(spread(&[4.0, 1.0, 2.0, 30.0]), "3.00 (1.00..30.00)");
    assert_eq!(spread(&[0.0123]), "0.0123 (0.0123..0.0123)");
}
