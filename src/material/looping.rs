//! When materials repeat.

use super::definition::round_to_nonzero;
use super::instance::Material;

/// How nearly a count of repeats must be whole.
const TOLERANCE: f64 = 1e-9;

impl Material {
    /// Cycles a second of the clock that moves the material most.
    pub fn primary_rate(&self) -> f64 {
        let clock_rate = self.kind.definition().get_clock_rates()[0];
        if clock_rate != 0.0 { clock_rate } else { self.surface.effects.scroll.abs().max_element() }
    }

    /// The frequencies, in hertz, at which the parts of its animation repeat.
    fn list_repeat_frequencies(&self) -> impl Iterator<Item = f64> + use<> {
        self.kind
            .definition()
            .get_repeat_frequencies()
            .into_iter()
            .chain(self.surface.effects.scroll.to_array())
    }

    /// The same material with its speeds changed by the least that makes it repeat after `seconds`.
    /// What moves keeps moving. The main texture is taken to repeat after one tile of `scroll`.
    pub fn looped(mut self, seconds: f64) -> Self {
        let closes = |rate: f64| is_whole(rate * seconds);
        if !self.kind.definition().get_repeat_frequencies().into_iter().all(closes) {
            self.kind.definition_mut().close_loop(seconds);
        }
        let close_scroll =
            |rate| if closes(rate) { rate } else { round_to_nonzero(rate * seconds) / seconds };
        self.surface.effects.scroll = self.surface.effects.scroll.map(close_scroll);
        self
    }
}

/// The shortest time after which all the materials repeat, if there is one up to `longest`.
/// It is zero if none of them moves.
pub fn shortest_loop<'a>(materials: impl IntoIterator<Item = &'a Material>, longest: f64) -> Option<f64> {
    let rates = materials.into_iter().flat_map(Material::list_repeat_frequencies);
    let rates = Vec::from_iter(rates.map(f64::abs).filter(|&rate| rate > 0.0));
    let Some(slowest) = rates.iter().copied().reduce(f64::min) else { return Some(0.0) };
    let candidates =
        (1..=1_000_000).map(|repeats| f64::from(repeats) / slowest).take_while(|&time| time <= longest);
    candidates.into_iter().find(|time| rates.iter().all(|rate| is_whole(rate * time)))
}

fn is_whole(count: f64) -> bool {
    (count - count.round()).abs() <= TOLERANCE * count.abs()
}
