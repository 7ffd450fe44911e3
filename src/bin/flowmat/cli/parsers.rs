//! Parsers of values that several commands take.

use flowmat::material::MAX_TIME;
use glam::UVec2;

use crate::export::MAX_FRAME_SIDE;

/// A parser for one of the `choice!` enums, whose names `--help` lists.
macro_rules! create_choice_parser {
    ($choice:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$choice>::ALL.iter().map(|choice| choice.name())),
            |name| <$choice>::named(&name).ok_or("unknown value"),
        )
    };
}
pub(super) use create_choice_parser;

/// Parses `WxH`.
pub fn parse_size(text: &str) -> Result<UVec2, String> {
    let parse_side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_FRAME_SIDE).contains(side));
    text.split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(UVec2::new(parse_side(width)?, parse_side(height)?)))
        .ok_or(format!(
            "give two whole numbers from 1 to {MAX_FRAME_SIDE} with an x between, as in 1920x1080"
        ))
}

/// Parses seconds.
pub fn parse_time(text: &str) -> Result<f64, String> {
    let time = text.parse().ok().filter(|time: &f64| time.abs() <= MAX_TIME);
    time.ok_or(format!("give seconds with a decimal point, as in 2.5, within {MAX_TIME:e} of zero"))
}
