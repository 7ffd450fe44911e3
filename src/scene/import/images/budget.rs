//! The limit on the memory that all images of a scene take together.

use super::reader::read_decoded_size;
use crate::scene::error::{FileError, Problem};
use crate::scene::source::Source;

/// The size of one float image of the largest dimensions.
const TEXTURE_BUDGET_BYTES: u64 = 4 << 30;

/// Fails if the distinct files `sources` would decode to more than the budget. Reads only headers.
pub fn check_texture_budget<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<(), FileError> {
    let mut total_bytes = 0;
    let mut image_count = 0;
    let mut largest = None;
    for source in sources {
        let byte_count = read_decoded_size(source)?;
        total_bytes += byte_count;
        image_count += 1;
        if largest.is_none_or(|(_, largest_bytes)| byte_count > largest_bytes) {
            largest = Some((source, byte_count));
        }
    }
    let Some((source, byte_count)) = largest.filter(|_| total_bytes > TEXTURE_BUDGET_BYTES) else {
        return Ok(());
    };
    let problem = Problem::TooLarge(format!(
        "is the largest ({} MiB) of {image_count} images that decode to {} MiB, and the limit for a scene is {} MiB; \
         scale them down",
        byte_count.div_ceil(1 << 20),
        total_bytes.div_ceil(1 << 20),
        TEXTURE_BUDGET_BYTES >> 20,
    ));
    Err(problem.in_file(source))
}
