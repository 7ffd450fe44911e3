//! `flowmat schema`: prints the JSON Schema of scene files.

use crate::error::Result;
use crate::output;

pub fn run() -> Result<()> {
    output::print(&format!("{:#}", flowmat::scene::generate_schema()))
}
