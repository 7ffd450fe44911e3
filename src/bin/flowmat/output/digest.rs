//! A hash embedded in a generated file, which proves that flowmat wrote it and that it is unmodified.
//!
//! The file holds the text `flowmat-digest=` and 16 hexadecimal digits where its format allows a
//! comment. The digits are the XXH64 of all other bytes. This detects edits, not forgery.

use std::hash::Hasher;
use std::path::Path;

use twox_hash::XxHash64;

use super::paths::get_extension;
use super::png_chunk::{PNG_CRC_SIZE, PNG_HEADER_SIZE, PNG_SIGNATURE, insert_png_chunk};

const MARKER: &str = "flowmat-digest=";
const DIGIT_COUNT: usize = 16;
const PNG_TEXT_PREFIX: &[u8] = b"tEXtComment\0";
/// The file header and the header of the JSON chunk.
const GLB_JSON_OFFSET: usize = 20;
const TIFF_ENTRY_SIZE: usize = 12;
const TIFF_SOFTWARE_TAG: u16 = 305;
const TIFF_ASCII_TYPE: u16 = 2;

/// Whether the file at `path` holds a digest that matches its contents.
pub fn is_unmodified(path: &Path) -> bool {
    path.is_file() && std::fs::read(path).is_ok_and(|contents| has_valid_digest(&contents))
}

/// Returns `contents` with a digest, or `None` if they are not in a supported format that the
/// extension of `path` names.
pub fn embed_digest(path: &Path, contents: &[u8]) -> Option<Vec<u8>> {
    let placeholder = format_placeholder();
    let mut file = match get_extension(path).as_str() {
        "png" => insert_png_chunk(contents, &[PNG_TEXT_PREFIX, placeholder.as_bytes()].concat())?,
        "glb" => insert_glb_extras(contents, &placeholder)?,
        "tif" | "tiff" => insert_tiff_tag(contents, &placeholder)?,
        "toml" | "csv" | "obj" => append_comment(contents, &placeholder),
        _ => return None,
    };
    let offset = find_text(&file, &placeholder)? + MARKER.len();
    let digits = compute_digest(&file, offset)?;
    file[offset..][..DIGIT_COUNT].copy_from_slice(digits.as_bytes());
    if file.starts_with(PNG_SIGNATURE) {
        let crc_offset = offset + DIGIT_COUNT;
        let crc = crc32fast::hash(&file[PNG_HEADER_SIZE + 4..crc_offset]);
        file[crc_offset..][..PNG_CRC_SIZE].copy_from_slice(&crc.to_be_bytes());
    }
    Some(file)
}

fn format_placeholder() -> String {
    format!("{MARKER}{}", "0".repeat(DIGIT_COUNT))
}

fn find_text(contents: &[u8], text: &str) -> Option<usize> {
    contents.windows(text.len()).position(|window| window == text.as_bytes())
}

fn has_valid_digest(contents: &[u8]) -> bool {
    // A text file that was derived from a generated one also holds the earlier digest.
    let mut offset = 0;
    while let Some(distance) = find_text(&contents[offset..], MARKER) {
        offset += distance + MARKER.len();
        if compute_digest(contents, offset)
            .is_some_and(|digits| contents[offset..].starts_with(digits.as_bytes()))
        {
            return true;
        }
    }
    false
}

/// Hashes `contents` without the digits at `offset` and, in a PNG, the checksum that follows them.
fn compute_digest(contents: &[u8], offset: usize) -> Option<String> {
    let crc_size = if contents.starts_with(PNG_SIGNATURE) { PNG_CRC_SIZE } else { 0 };
    let mut hasher = XxHash64::with_seed(0);
    hasher.write(&contents[..offset]);
    hasher.write(contents.get(offset + DIGIT_COUNT + crc_size..)?);
    Some(format!("{:016x}", hasher.finish()))
}

fn append_comment(contents: &[u8], text: &str) -> Vec<u8> {
    let separator = if contents.is_empty() || contents.ends_with(b"\n") { "" } else { "\n" };
    [contents, format!("{separator}# {text}\n").as_bytes()].concat()
}

/// Inserts a `tEXt` chunk after the header. Its checksum is left zero.
/// Sets `asset.extras.digest` in the JSON chunk.
fn insert_glb_extras(contents: &[u8], text: &str) -> Option<Vec<u8>> {
    let (header, chunks) = contents.split_at_checked(GLB_JSON_OFFSET)?;
    let json_size = u32::from_le_bytes(*header[12..].first_chunk()?);
    let (json, binary_chunk) = chunks.split_at_checked(json_size as usize)?;
    let mut root: serde_json::Value = serde_json::from_slice(json).ok()?;
    let asset = root.get_mut("asset")?.as_object_mut()?;
    let extras = asset.entry("extras").or_insert_with(|| serde_json::json!({}));
    extras.as_object_mut()?.insert("digest".into(), text.into());

    let mut json = root.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let file_size = u32::try_from(GLB_JSON_OFFSET + json.len() + binary_chunk.len()).ok()?;
    let json_size = json.len() as u32;
    Some(
        [&header[..8], &file_size.to_le_bytes(), &json_size.to_le_bytes(), b"JSON", &json, binary_chunk]
            .concat(),
    )
}

/// Appends a copy of the first directory with a `Software` tag, and points the header at it.
/// Takes little-endian TIFF with 32-bit offsets.
fn insert_tiff_tag(contents: &[u8], text: &str) -> Option<Vec<u8>> {
    let directory_offset = u32::from_le_bytes(*contents.strip_prefix(b"II*\0")?.first_chunk()?);
    let (entry_count, directory) = contents.get(directory_offset as usize..)?.split_first_chunk()?;
    let entries_size = usize::from(u16::from_le_bytes(*entry_count)) * TIFF_ENTRY_SIZE;
    let (entries, remainder) = directory.split_at_checked(entries_size)?;
    let next_directory_offset = remainder.get(..4)?;

    // Offsets must be even.
    let mut file = contents.to_vec();
    file.resize(file.len().next_multiple_of(2), 0);
    let text_offset = u32::try_from(file.len()).ok()?;
    file.extend(text.bytes().chain([0]));
    file.resize(file.len().next_multiple_of(2), 0);
    let new_directory_offset = u32::try_from(file.len()).ok()?;
    file[4..8].copy_from_slice(&new_directory_offset.to_le_bytes());

    let software_entry = [
        &TIFF_SOFTWARE_TAG.to_le_bytes()[..],
        &TIFF_ASCII_TYPE.to_le_bytes(),
        &(text.len() as u32 + 1).to_le_bytes(),
        &text_offset.to_le_bytes(),
    ]
    .concat();
    let get_tag = |entry: &&[u8]| u16::from_le_bytes([entry[0], entry[1]]);
    let mut entries = Vec::from_iter(entries.chunks(TIFF_ENTRY_SIZE));
    entries.retain(|entry| get_tag(entry) != TIFF_SOFTWARE_TAG);
    entries.push(&software_entry);
    entries.sort_by_key(get_tag);
    file.extend(u16::try_from(entries.len()).ok()?.to_le_bytes());
    file.extend(entries.concat());
    file.extend(next_directory_offset);
    Some(file)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn encode_test_image(format: image::ImageFormat) -> (image::RgbImage, Vec<u8>) {
        let image = image::RgbImage::from_fn(5, 3, |x, y| [x as u8, y as u8, 7].into());
        let mut bytes = Cursor::new(vec![]);
        image.write_to(&mut bytes, format).unwrap();
        (image, bytes.into_inner())
    }

    /// Embeds a digest and checks that a change to any other byte, or to the length, invalidates it.
    fn embed_and_verify(name: &str, contents: &[u8]) -> Vec<u8> {
        assert!(!has_valid_digest(contents));
        let file = embed_digest(Path::new(name), contents).unwrap();
        assert!(has_valid_digest(&file), "{name}");
        let crc_offset = find_text(&file, MARKER).unwrap() + MARKER.len() + DIGIT_COUNT;
        for index in 0..file.len() {
            let is_chunk_crc =
                name.ends_with("png") && (crc_offset..crc_offset + PNG_CRC_SIZE).contains(&index);
            let mut modified = file.clone();
            modified[index] ^= 1;
            assert_eq!(has_valid_digest(&modified), is_chunk_crc, "{name}, byte {index}");
            assert!(!has_valid_digest(&file[..index]), "{name}, length {index}");
        }
        file
    }

    #[test]
    fn images_with_a_digest_decode_unchanged() {
        for (name, format) in [("a.png", image::ImageFormat::Png), ("a.tif", image::ImageFormat::Tiff)] {
            let (expected, contents) = encode_test_image(format);
            let file = embed_and_verify(name, &contents);
            assert_eq!(image::load_from_memory(&file).unwrap().into_rgb8(), expected);
        }
    }

    #[test]
    fn png_text_chunk_has_a_valid_checksum() {
        let file = embed_and_verify("a.png", &encode_test_image(image::ImageFormat::Png).1);
        let reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
        assert!(reader.info().uncompressed_latin1_text[0].text.starts_with(MARKER));
    }

    #[test]
    fn glb_with_a_digest_keeps_its_binary_chunk() {
        let json = br#"{"asset":{"version":"2.0"}} "#;
        let contents =
            [&b"glTF\x02\0\0\0\x3c\0\0\0\x1c\0\0\0JSON"[..], json, b"\x04\0\0\0BIN\0data"].concat();
        let file = embed_and_verify("a.glb", &contents);
        let glb = gltf::Glb::from_slice(&file).unwrap();
        assert_eq!(glb.header.length as usize, file.len());
        assert_eq!(glb.bin.unwrap().as_ref(), b"data");
    }

    #[test]
    fn edited_text_gets_a_new_digest() {
        let mut file = embed_and_verify("a.toml", b"version = 1");
        assert!(file.starts_with(b"version = 1\n# "));
        file.extend(b"speed = 2\n");
        assert!(!has_valid_digest(&file));
        assert!(has_valid_digest(&embed_digest(Path::new("a.toml"), &file).unwrap()));
    }
}
