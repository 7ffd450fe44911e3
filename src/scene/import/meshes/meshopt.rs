//! Buffer views that are compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshopt::ffi;
use serde::Deserialize;

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// No stream expands by more; the vertex codec comes nearest, with 1024.
const MAX_COMPRESSION_RATIO: usize = 2048;
/// Of all views of a file.
const MAX_DECODED_SIZE: usize = u32::MAX as usize;
const MAX_VERTEX_SIZE: usize = 256;

/// The extension's object in a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompressedView {
    pub buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("its buffer is too short")]
    Truncated,
    #[error(
        "a meshopt stream has {count} elements of {stride} bytes, which its mode or filter does not allow"
    )]
    Layout { count: usize, stride: usize },
    #[error("a meshopt stream of {actual} bytes cannot hold {expected} bytes")]
    Size { actual: usize, expected: usize },
    #[error("the meshopt decoder returned status {0}")]
    Stream(i32),
}

/// The most bytes that streams of `byte_count` bytes may decode to.
pub fn get_max_decoded_size(byte_count: usize) -> usize {
    byte_count.saturating_mul(MAX_COMPRESSION_RATIO).min(MAX_DECODED_SIZE)
}

impl CompressedView {
    /// Returns the contents of the view, of at most `max_size` bytes. `buffer` is the whole of the buffer `self.buffer`.
    pub fn decode(&self, buffer: &[u8], max_size: usize) -> Result<Vec<u8>, DecodeError> {
        let Self { byte_stride: stride, count, .. } = *self;
        let stream = buffer.get(self.byte_offset..).and_then(|bytes| bytes.get(..self.byte_length));
        let stream = stream.ok_or(DecodeError::Truncated)?;
        if !self.has_valid_layout() {
            return Err(DecodeError::Layout { count, stride });
        }
        let size = count.saturating_mul(stride);
        if size > get_max_decoded_size(stream.len()).min(max_size) {
            return Err(DecodeError::Size { actual: stream.len(), expected: size });
        }
        let decode_stream = match self.mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        let mut words = vec![0_u32; size.div_ceil(4)];
        let destination = words.as_mut_ptr().cast();
        // SAFETY: `words` holds `count * stride` aligned bytes, `has_valid_layout` checked the
        // decoder's preconditions, and it reads only within `stream`, whatever that holds.
        let status = unsafe { decode_stream(destination, count, stride, stream.as_ptr(), stream.len()) };
        if status != 0 {
            return Err(DecodeError::Stream(status));
        }
        let decode_filter = match self.filter {
            Filter::None => return Ok(bytemuck::cast_slice(&words)[..size].to_vec()),
            Filter::Octahedral => ffi::meshopt_decodeFilterOct,
            Filter::Quaternion => ffi::meshopt_decodeFilterQuat,
            Filter::Exponential => ffi::meshopt_decodeFilterExp,
            Filter::Color => ffi::meshopt_decodeFilterColor,
        };
        // SAFETY: The filter rewrites the same `count * stride` bytes, and accepts this stride.
        unsafe { decode_filter(destination, count, stride) };
        Ok(bytemuck::cast_slice(&words)[..size].to_vec())
    }

    fn has_valid_layout(&self) -> bool {
        let stride = self.byte_stride;
        match (self.mode, self.filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                (4..=MAX_VERTEX_SIZE).contains(&stride) && stride.is_multiple_of(4)
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => matches!(stride, 2 | 4) && self.count.is_multiple_of(3),
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            _ => false,
        }
    }
}
