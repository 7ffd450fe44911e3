//! The glTF container: JSON, buffers and accessors.
//!
//! An entry is parsed, and a buffer is read, only when geometry refers to it. So nothing else in a file
//! can cause a refusal, as it does with a parser that validates the whole document.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use base64::Engine;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::meshopt::{self, CompressedView};
use crate::scene::error::{FileError, Problem};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

const GLB_HEADER_SIZE: usize = 12;
/// An accessor without a buffer view has at most one element for each byte of data, and so many more.
const SPARE_ZERO_ELEMENT_COUNT: usize = 1 << 16;

/// Values of `componentType`.
const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub count: usize,
    pub buffer_view: Option<usize>,
    #[serde(default)]
    byte_offset: usize,
    component_type: u32,
    #[serde(default)]
    normalized: bool,
    #[serde(rename = "type")]
    pub element_type: String,
    sparse: Option<Sparse>,
}

#[derive(Deserialize)]
struct Sparse {
    count: usize,
    indices: SparseArray,
    values: SparseArray,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SparseArray {
    buffer_view: usize,
    #[serde(default)]
    byte_offset: usize,
    /// Only for indices.
    #[serde(default)]
    component_type: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BufferView {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: Option<usize>,
    #[serde(default)]
    extensions: Value,
}

impl Accessor {
    pub fn is_float(&self) -> bool {
        self.component_type == FLOAT
    }

    /// The code that stands for 1 if the components are normalized integers.
    fn max_code(&self) -> f64 {
        match self.component_type {
            BYTE => i8::MAX.into(),
            UNSIGNED_BYTE => u8::MAX.into(),
            SHORT => i16::MAX.into(),
            UNSIGNED_SHORT => u16::MAX.into(),
            _ => 1.0,
        }
    }

    /// Converts a stored component to its value.
    pub fn normalize(&self, code: f64) -> f64 {
        if self.normalized && !self.is_float() { (code / self.max_code()).max(-1.0) } else { code }
    }

    /// The factor for integer uvs and colours, whose `normalized` flag some exporters omit.
    pub fn get_missing_normalization(&self) -> f64 {
        if self.normalized { 1.0 } else { 1.0 / self.max_code() }
    }
}

pub struct GltfFile<'a> {
    pub root: Value,
    source: &'a Source,
    report: &'a mut LoadReport,
    glb_buffer: Option<&'a [u8]>,
    buffers: HashMap<usize, Rc<Cow<'a, [u8]>>>,
    /// The index of the first buffer that named each file.
    buffer_indices: HashMap<Source, usize>,
    decoded_views: HashMap<usize, Vec<u8>>,
    /// The size of the file and of the buffers that it has loaded.
    loaded_byte_count: usize,
    /// The size of `decoded_views`.
    decoded_byte_count: usize,
}

impl<'a> GltfFile<'a> {
    pub fn parse(source: &'a Source, bytes: &'a [u8], report: &'a mut LoadReport) -> Result<Self, FileError> {
        let damaged = |cause: &dyn Display| damaged_error(cause).in_file(source);
        let version_1_error =
            || Problem::Unsupported("is glTF 1; export it as glTF 2".into()).in_file(source);
        if bytes.starts_with(b"glTF\x01\0\0\0") {
            return Err(version_1_error());
        }
        let (json, glb_buffer) = if bytes.starts_with(b"glTF") {
            split_glb(bytes).ok_or_else(|| damaged(&"a chunk is longer than the file"))?
        } else {
            (bytes, None)
        };
        let text = encoding_rs::UTF_8.decode(json).0;
        let root: Value =
            serde_json::from_str(text.trim_end_matches('\0')).map_err(|cause| damaged(&cause))?;
        if root["meshes"].is_object() {
            return Err(version_1_error());
        }
        Ok(Self {
            root,
            source,
            report,
            glb_buffer,
            buffers: HashMap::new(),
            buffer_indices: HashMap::new(),
            decoded_views: HashMap::new(),
            loaded_byte_count: bytes.len(),
            decoded_byte_count: 0,
        })
    }

    pub fn damaged_error(&self, cause: impl Display) -> FileError {
        damaged_error(cause).in_file(self.source)
    }

    /// The length of the top-level array `array_name`.
    pub fn count_entries(&self, array_name: &str) -> usize {
        self.root[array_name].as_array().map_or(0, Vec::len)
    }

    /// Parses one entry of the top-level array `array_name`.
    pub fn parse_entry<T: DeserializeOwned>(&self, array_name: &str, index: usize) -> Result<T, FileError> {
        let Some(entry) = self.root[array_name].get(index) else {
            return Err(self.damaged_error(format!("{array_name}[{index}] is not there")));
        };
        T::deserialize(entry).map_err(|cause| self.damaged_error(format!("{array_name}[{index}]: {cause}")))
    }

    /// Parses the accessor whose index is `reference`, if there is one.
    pub fn parse_accessor(&self, reference: Option<&Value>) -> Result<Option<Accessor>, FileError> {
        let Some(reference) = reference else { return Ok(None) };
        let index =
            reference.as_u64().ok_or_else(|| self.damaged_error("an attribute is not an accessor index"))?;
        self.parse_entry("accessors", index as usize).map(Some)
    }

    /// Reads an accessor whose elements have `N` components. The caller has bounded its `count`.
    pub fn read_accessor<const N: usize, T: Clone>(
        &mut self,
        accessor: &Accessor,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>, FileError> {
        let expected_type = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        if accessor.element_type != expected_type {
            let actual_type = &accessor.element_type;
            return Err(self.damaged_error(format!("an accessor is {actual_type}; expected {expected_type}")));
        }
        let convert = |components: [f64; N]| convert(components.map(|code| accessor.normalize(code)));
        let Accessor { count, byte_offset, component_type, .. } = *accessor;
        let mut elements = match accessor.buffer_view {
            Some(view) => self.read_elements(view, byte_offset, component_type, count, convert)?,
            None => {
                self.check_zero_element_count(accessor)?;
                vec![convert([0.0; N]); count]
            }
        };
        if let Some(Sparse { count, indices, values }) = &accessor.sparse {
            let to_index = |[index]: [f64; 1]| index as usize;
            let indices = self.read_elements(
                indices.buffer_view,
                indices.byte_offset,
                indices.component_type,
                *count,
                to_index,
            )?;
            let values =
                self.read_elements(values.buffer_view, values.byte_offset, component_type, *count, convert)?;
            for (index, value) in indices.into_iter().zip(values) {
                *elements
                    .get_mut(index)
                    .ok_or_else(|| self.damaged_error("a sparse index is out of range"))? = value;
            }
        }
        Ok(elements)
    }

    /// Fails if an accessor without a buffer view, whose elements start as zeros, is out of proportion to the data.
    fn check_zero_element_count(&mut self, accessor: &Accessor) -> Result<(), FileError> {
        if let Some(sparse) = &accessor.sparse {
            self.read_view(sparse.values.buffer_view)?;
        }
        let actual = accessor.count;
        let expected = self.loaded_byte_count + self.decoded_byte_count + SPARE_ZERO_ELEMENT_COUNT;
        if actual > expected {
            return Err(self.damaged_error(format!(
                "an accessor without a `bufferView` has a `count` of {actual}; expected at most {expected}"
            )));
        }
        Ok(())
    }

    fn read_elements<const N: usize, T>(
        &mut self,
        view_index: usize,
        byte_offset: usize,
        component_type: u32,
        count: usize,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>, FileError> {
        let (bytes, stride) = self.read_view(view_index)?;
        let array = StridedArray { bytes: bytes.get(byte_offset..).unwrap_or_default(), stride, count };
        let elements = match component_type {
            BYTE => array.decode(i8::from_le_bytes, convert),
            UNSIGNED_BYTE => array.decode(u8::from_le_bytes, convert),
            SHORT => array.decode(i16::from_le_bytes, convert),
            UNSIGNED_SHORT => array.decode(u16::from_le_bytes, convert),
            UNSIGNED_INT => array.decode(u32::from_le_bytes, convert),
            FLOAT => array.decode(f32::from_le_bytes, convert),
            other => Err(damaged_error(format!("{other} is not a component type"))),
        };
        elements.map_err(|problem| problem.in_file(self.source))
    }

    /// Returns the decompressed bytes of a buffer view, and its stride unless it is tightly packed.
    /// A view that exceeds its buffer is empty.
    pub fn read_view(&mut self, view_index: usize) -> Result<(&[u8], Option<usize>), FileError> {
        let view: BufferView = self.parse_entry("bufferViews", view_index)?;
        // Some exporters write a stride of 0 for tightly packed data.
        let stride = view.byte_stride.filter(|&stride| stride > 0);
        let Some(extension) = meshopt::EXTENSIONS.iter().find_map(|name| view.extensions.get(name)) else {
            self.load_buffer(view.buffer)?;
            let bytes = self.buffers[&view.buffer].get(view.byte_offset..).unwrap_or_default();
            return Ok((bytes.get(..view.byte_length).unwrap_or_default(), stride));
        };
        if !self.decoded_views.contains_key(&view_index) {
            let compressed = CompressedView::deserialize(extension)
                .map_err(|cause| self.damaged_error(format!("bufferViews[{view_index}]: {cause}")))?;
            self.load_buffer(compressed.buffer)?;
            let max_size = meshopt::get_max_decoded_size(self.loaded_byte_count) - self.decoded_byte_count;
            let decoded = compressed.decode(&self.buffers[&compressed.buffer], max_size);
            let decoded = decoded.map_err(|cause| self.damaged_error(cause))?;
            self.decoded_byte_count += decoded.len();
            self.decoded_views.insert(view_index, decoded);
        }
        Ok((&self.decoded_views[&view_index], stride))
    }

    /// Decodes a data URI, or reads the file that any other names.
    pub fn read_uri(&mut self, uri: &str) -> Result<Cow<'static, [u8]>, FileError> {
        if uri.starts_with("data:") {
            let text = uri.split_once(";base64,").map_or("", |(_, text)| text).trim_end_matches('=');
            let decoded = base64::prelude::BASE64_STANDARD_NO_PAD.decode(text);
            return Ok(decoded.map_err(|cause| self.damaged_error(cause))?.into());
        }
        let file = self.resolve_uri(uri);
        self.report.record_file(&file);
        file.read()
    }

    fn resolve_uri(&self, uri: &str) -> Source {
        self.source.sibling(&percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
    }

    /// Whether attributes may be integers, whose scale a node's or a texture's transform undoes.
    pub fn is_quantized(&self) -> bool {
        let names = self.root["extensionsUsed"].as_array();
        names.is_some_and(|names| names.iter().any(|name| name == "KHR_mesh_quantization"))
    }

    fn load_buffer(&mut self, buffer_index: usize) -> Result<(), FileError> {
        if self.buffers.contains_key(&buffer_index) {
            return Ok(());
        }
        let contents = match self.root["buffers"][buffer_index]["uri"].as_str().map(str::to_owned) {
            Some(uri) => self.read_buffer_uri(buffer_index, &uri)?,
            None => match self.glb_buffer.filter(|_| buffer_index == 0) {
                Some(bytes) => Rc::new(bytes.into()),
                None => return Err(self.damaged_error(format!("buffers[{buffer_index}] has no data"))),
            },
        };
        self.buffers.insert(buffer_index, contents);
        Ok(())
    }

    /// Buffers that name one file share its contents.
    fn read_buffer_uri(&mut self, buffer_index: usize, uri: &str) -> Result<Rc<Cow<'a, [u8]>>, FileError> {
        if !uri.starts_with("data:") {
            let file = self.resolve_uri(uri).canonical();
            let first_index = self.buffer_indices.entry(file).or_insert(buffer_index);
            if let Some(contents) = self.buffers.get(first_index) {
                return Ok(contents.clone());
            }
        }
        let contents = self.read_uri(uri)?;
        self.loaded_byte_count += contents.len();
        Ok(Rc::new(contents))
    }
}

/// The elements of an accessor within a buffer.
struct StridedArray<'a> {
    bytes: &'a [u8],
    /// `None` if the elements are tightly packed.
    stride: Option<usize>,
    count: usize,
}

impl StridedArray<'_> {
    fn decode<const COMPONENT_SIZE: usize, const N: usize, Component: Into<f64>, T>(
        &self,
        read_component: impl Fn([u8; COMPONENT_SIZE]) -> Component,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>, Problem> {
        let element_size = N * COMPONENT_SIZE;
        let stride = self.stride.unwrap_or(element_size);
        if stride < element_size {
            return Err(damaged_error(format!("a stride is {stride}; expected at least {element_size}")));
        }
        let elements = self.bytes.windows(element_size).step_by(stride);
        if elements.len() < self.count {
            return Err(damaged_error("its buffer is too short"));
        }
        let read_element = |bytes: &[u8]| {
            let (components, _) = bytes.as_chunks();
            convert(std::array::from_fn(|index| read_component(components[index]).into()))
        };
        Ok(elements.take(self.count).map(read_element).collect())
    }
}

/// The JSON chunk and any binary chunk.
fn split_glb(bytes: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    fn split_chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (&[length @ .., _, _, _, _], body) = bytes.split_first_chunk::<8>()?;
        body.split_at_checked(u32::from_le_bytes(length) as usize)
    }
    let (json, remainder) = split_chunk(bytes.get(GLB_HEADER_SIZE..)?)?;
    if remainder.get(4..8) != Some(b"BIN\0") {
        return Some((json, None));
    }
    Some((json, Some(split_chunk(remainder)?.0)))
}

fn damaged_error(cause: impl Display) -> Problem {
    Problem::Invalid(format!("the glTF file is damaged or cut short ({cause}); export it again"))
}
