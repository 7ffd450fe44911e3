//! Adds a chunk to a PNG file that is already encoded.

pub const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The signature and the `IHDR` chunk.
pub const PNG_HEADER_SIZE: usize = 33;
pub const PNG_CRC_SIZE: usize = 4;

/// Returns `png` with a chunk after its header, or `None` if it is no PNG. `body` is the chunk's type and data.
pub fn insert_png_chunk(png: &[u8], body: &[u8]) -> Option<Vec<u8>> {
    let (header, chunks) =
        png.split_at_checked(PNG_HEADER_SIZE).filter(|_| png.starts_with(PNG_SIGNATURE))?;
    // The length does not count the chunk's type.
    let length = u32::try_from(body.len().checked_sub(4)?).ok()?;
    Some([header, &length.to_be_bytes(), body, &crc32fast::hash(body).to_be_bytes(), chunks].concat())
}
