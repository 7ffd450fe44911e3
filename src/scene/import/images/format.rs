//! Identifying an image file's format.

use image::ImageFormat;

use super::validation::SUPPORTED_FORMATS;
use crate::scene::error::Problem;
use crate::scene::source::Source;

const KTX_MAGIC: &[u8] = b"\xABKTX ";
const KTX1_MAGIC: &[u8] = b"\xABKTX 11";
const BIG_TIFF_MAGICS: [&[u8]; 2] = [b"II+\0", b"MM\0+"];
const PHOTOSHOP_MAGIC: &[u8] = b"8BPS";
const HEIGHTMAP_EXTENSIONS: [&str; 5] = ["raw", "r16", "r32", "asc", "hgt"];
/// Extensions of image formats that are not read, with the name for the message.
const UNSUPPORTED_FORMATS: [(&str, &str); 10] = [
    ("psd", "a Photoshop (PSD) document"),
    ("psb", "a Photoshop (PSB) document"),
    ("xcf", "a GIMP document"),
    ("kra", "a Krita document"),
    ("afphoto", "an Affinity document"),
    ("svg", "an SVG drawing"),
    ("heic", "a HEIC image"),
    ("jxl", "a JPEG XL image"),
    ("ktx", "a KTX 1 texture"),
    ("basis", "a Basis Universal texture"),
];

/// Which decoder reads a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Dds,
    Ktx2,
    Exr,
    Tiff,
    /// Read by the `image` crate.
    Common(ImageFormat),
}

/// Whether a file that starts with `header` is meant as an image, readable or not.
pub fn is_image(source: &Source, header: &[u8]) -> bool {
    // Some magic numbers are two letters, with which a scene file may start too.
    let is_binary = header.iter().any(|&byte| byte < 9 || byte == 0xFF);
    let extension = source.extension();
    (is_binary && image::guess_format(header).is_ok())
        || has_tga_header(header)
        || [KTX_MAGIC, PHOTOSHOP_MAGIC].iter().any(|magic| header.starts_with(magic))
        || ImageFormat::from_extension(&extension).is_some()
        || extension == "ktx2"
        || UNSUPPORTED_FORMATS.iter().any(|(known, _)| *known == extension)
}

/// The content decides; `extension` matters only for formats without a magic number.
pub fn detect_format(header: &[u8], extension: &str) -> Result<Format, Problem> {
    let refuse =
        |name: &str| Err(Problem::Unsupported(format!("is {name}; export it as {SUPPORTED_FORMATS}")));
    let guessed_format = image::guess_format(header);
    // Raw samples can start with a short magic number by chance.
    let has_long_magic =
        matches!(guessed_format, Ok(ImageFormat::Png | ImageFormat::Tiff | ImageFormat::OpenExr));
    if HEIGHTMAP_EXTENSIONS.contains(&extension) && !has_long_magic {
        return Err(Problem::Unsupported(
            "is a heightmap, not an image; use it as the terrain of `flowmat simulate` or of a scene".into(),
        ));
    }
    match guessed_format {
        Ok(ImageFormat::Dds) => Ok(Format::Dds),
        Ok(ImageFormat::OpenExr) => Ok(Format::Exr),
        Ok(ImageFormat::Tiff) => Ok(Format::Tiff),
        Ok(format) => Ok(Format::Common(format)),
        Err(_) if BIG_TIFF_MAGICS.iter().any(|magic| header.starts_with(magic)) => Ok(Format::Tiff),
        Err(_) if header.starts_with(KTX1_MAGIC) => refuse("KTX 1"),
        Err(_) if header.starts_with(KTX_MAGIC) => Ok(Format::Ktx2),
        Err(_) if header.starts_with(PHOTOSHOP_MAGIC) => refuse(UNSUPPORTED_FORMATS[0].1),
        Err(_) if extension == "tga" || has_tga_header(header) => Ok(Format::Common(ImageFormat::Tga)),
        Err(_) => {
            let known = UNSUPPORTED_FORMATS.iter().find(|(known, _)| *known == extension);
            refuse(known.map_or("not an image that flowmat reads", |(_, name)| name))
        }
    }
}

/// TGA has no magic number, but its header allows few values for the palette flag, type and depth.
fn has_tga_header(header: &[u8]) -> bool {
    matches!(header.get(1..3), Some([1, 1 | 9] | [0, 2 | 3 | 10 | 11]))
        && matches!(header.get(16), Some(8 | 15 | 16 | 24 | 32))
}
