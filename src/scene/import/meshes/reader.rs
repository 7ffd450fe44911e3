//! Identifies a mesh file's format and dispatches to its reader.

use super::builder::{MeshBuilder, MissingUvs};
use super::gltf::NodeFilter;
use super::{fbx, gltf, obj};
use crate::mesh::Mesh;
use crate::scene::error::{FileError, Problem};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

const GLB_MAGIC: &[u8] = b"glTF";

/// The name for a message, the extensions and the magic numbers.
type FormatSignature = (&'static str, &'static [&'static str], &'static [&'static [u8]]);

const UNSUPPORTED_FORMATS: [FormatSignature; 13] = [
    ("a Blender file", &["blend"], &[b"BLENDER"]),
    ("an STL mesh", &["stl"], &[]),
    ("a PLY mesh", &["ply"], &[b"ply\n", b"ply\r"]),
    ("a COLLADA (DAE) file", &["dae"], &[]),
    ("a USD file", &["usd", "usda", "usdc", "usdz"], &[b"PXR-USDC"]),
    ("an Alembic file", &["abc"], &[b"Ogawa"]),
    ("a 3ds Max file", &["3ds", "max"], &[]),
    ("a Maya file", &["ma", "mb"], &[]),
    ("a Houdini file", &["hip", "hiplc", "hipnc", "bgeo"], &[]),
    ("a Cinema 4D file", &["c4d"], &[]),
    ("an X3D or VRML file", &["x3d", "wrl"], &[]),
    ("a 3MF file", &["3mf"], &[]),
    ("a CAD file", &["step", "stp", "iges", "igs", "dxf", "dwg", "skp", "3dm"], &[]),
];

/// Whether a file that starts with `header` is meant as a mesh, readable or not.
pub fn is_mesh(source: &Source, header: &[u8]) -> bool {
    let extension = source.extension();
    header.starts_with(GLB_MAGIC)
        || is_fbx(&extension, header)
        || ["obj", "gltf", "glb"].contains(&extension.as_str())
        || find_unsupported_format(&extension, header).is_some()
}

/// Whether `source` is meant as a mesh, readable or not. Fails if it cannot be opened.
pub fn is_mesh_file(source: &Source) -> Result<bool, FileError> {
    Ok(is_mesh(source, &source.read_header()?))
}

fn is_fbx(extension: &str, header: &[u8]) -> bool {
    extension == "fbx" || fbx::MAGIC_NUMBERS.iter().any(|magic| header.starts_with(magic))
}

fn find_unsupported_format(extension: &str, header: &[u8]) -> Option<&'static str> {
    let format = UNSUPPORTED_FORMATS.iter().find(|(_, extensions, magics)| {
        extensions.contains(&extension) || magics.iter().any(|magic| header.starts_with(magic))
    });
    format.map(|(name, ..)| *name)
}

/// Reads the parts that have the uv set `uv_set`. A note names the others.
pub fn read(source: &Source, uv_set: u32, report: &mut LoadReport) -> Result<Mesh, FileError> {
    build_mesh(source, MeshBuilder::new(uv_set, MissingUvs::Skip), report)
}

/// Reads every part, for terrain and obstacles. A part without uvs gets its position's x and -z.
pub fn read_geometry(source: &Source, report: &mut LoadReport) -> Result<Mesh, FileError> {
    build_mesh(source, MeshBuilder::new(0, MissingUvs::Project), report)
}

/// Reads the node `name` of a glTF file, with its descendants. A part without uvs gets its position's x and -z.
pub fn read_node(
    source: &Source,
    uv_set: u32,
    name: &str,
    report: &mut LoadReport,
) -> Result<Mesh, FileError> {
    report.record_file(source);
    require_gltf(source, "`node`")?;
    let mut builder =
        MeshBuilder::new(uv_set, if uv_set == 0 { MissingUvs::Project } else { MissingUvs::Skip });
    gltf::read(source, NodeFilter::Only(name), &mut builder, report)?;
    finish_mesh(source, builder, report)
}

/// `key` is the scene key that needs glTF.
pub fn require_gltf(source: &Source, key: &str) -> Result<(), FileError> {
    if source.read_header()?.starts_with(GLB_MAGIC) || ["gltf", "glb"].contains(&source.extension().as_str())
    {
        return Ok(());
    }
    Err(Problem::Unsupported(format!("is no glTF or GLB file, which {key} needs; export it as one"))
        .in_file(source))
}

fn build_mesh(source: &Source, mut builder: MeshBuilder, report: &mut LoadReport) -> Result<Mesh, FileError> {
    report.record_file(source);
    let header = source.read_header()?;
    let extension = source.extension();
    let unsupported_error = |name| {
        Problem::Unsupported(format!("is {name}; export the mesh as FBX, glTF, GLB or OBJ")).in_file(source)
    };
    if header.starts_with(GLB_MAGIC) {
        gltf::read(source, NodeFilter::All, &mut builder, report)?;
    } else if is_fbx(&extension, &header) {
        fbx::read(&source.read()?, &mut builder).map_err(|problem| problem.in_file(source))?;
    } else if let Some(name) = find_unsupported_format(&extension, &header) {
        return Err(unsupported_error(name));
    } else if extension == "gltf" || extension == "glb" {
        gltf::read(source, NodeFilter::All, &mut builder, report)?;
    } else if extension == "obj" {
        obj::read(&source.read_long_text()?, &mut builder).map_err(|problem| problem.in_file(source))?;
    } else {
        return Err(unsupported_error("not a mesh that flowmat reads"));
    }
    finish_mesh(source, builder, report)
}

fn finish_mesh(source: &Source, builder: MeshBuilder, report: &mut LoadReport) -> Result<Mesh, FileError> {
    report.notes.extend(builder.describe_omissions().into_iter().map(|note| format!("{source}: {note}")));
    builder.finish().map_err(|problem| problem.in_file(source))
}
