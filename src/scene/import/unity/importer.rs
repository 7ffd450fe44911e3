//! From a `.mat` file to a material and its textures.

use std::collections::{BTreeMap, HashMap};

use super::project::{Project, read_serialized};
use super::properties::{PropertyMapping, SavedProperties, is_assigned};
use super::texture_settings::{get_meta_source, read_texture_settings};
use super::yaml::Node;
use crate::material::{ColorSpace, Material, Sampling, Slot, Value};
use crate::scene::error::{FileError, Problem};
use crate::scene::model::SceneMaterial;
use crate::scene::report::LoadReport;
use crate::scene::source::Source;

const MAX_VARIANT_DEPTH: usize = 16;
const RESTORE_ADVICE: &str = "restore it, or save it again from Unity";
const RENDER_TEXTURE_FILE_ID: &str = "8400000";
const BUILTIN_GUID_PREFIX: &str = "0000000000000000";
/// The value of `m_CustomRenderQueue` that selects the shader's queue.
const SHADER_RENDER_QUEUE: f64 = -1.0;

pub fn is_material(source: &Source, header: &[u8]) -> bool {
    source.extension() == "mat" || header.starts_with(b"%YAML")
}

/// Imports materials, and caches each project's index of GUIDs.
#[derive(Default)]
pub struct Importer {
    guid_indexes: HashMap<Project, HashMap<String, Source>>,
}

impl Importer {
    /// `mapping` pairs further Unity properties with keys.
    pub fn import(
        &mut self,
        source: &Source,
        mapping: &[(String, String)],
        report: &mut LoadReport,
    ) -> Result<(SceneMaterial, ColorSpace), FileError> {
        let invalid_error = |message: String| Problem::Invalid(message).in_file(source);
        let mapping = PropertyMapping(mapping);
        let project = Project::find_enclosing(source);
        let mut properties = self.read_properties(source, &project, 0, report)?;
        if let Some(settings) = project.settings() {
            report.record_file(&settings);
        }
        let color_space = project.color_space()?;
        properties.validate_mapping(mapping).map_err(invalid_error)?;
        let mut material = properties.select_kind(mapping).map_err(invalid_error)?;

        let mut textures = BTreeMap::new();
        for &slot in material.slots() {
            let Some((property, node)) = properties.take_texture(slot.name(), mapping) else { continue };
            if slot == Slot::Main {
                set_uv_transform(&mut material, &node)
                    .map_err(|error| invalid_error(format!("{property}: {error}")))?;
            }
            if !is_assigned(&node) {
                continue;
            }
            let asset =
                self.resolve_reference(&project, &property, node.get("m_Texture")).map_err(invalid_error)?;
            report.record_file(&get_meta_source(&asset));
            let mut texture = read_texture_settings(&asset)?;
            if material.slots().contains(&Slot::Flow) {
                texture.sampling = Sampling::default();
            }
            if color_space == ColorSpace::Gamma {
                texture.srgb = slot.is_color();
            }
            textures.insert(slot, texture);
        }
        // A file that is truncated among its colours parses without error.
        if material.get("tint").is_ok()
            && mapping.find_property("tint", &properties.numbers, |_| true).is_none()
        {
            report
                .notes
                .push(format!("{source}: has no tint, so it is left neutral; --map PROPERTY=tint names one"));
        }
        properties.move_numbers_into(&mut material, mapping).map_err(invalid_error)?;

        let unused_names = properties.list_unused().join(", ");
        if !unused_names.is_empty() {
            report
                .notes
                .push(format!("{source}: ignored {unused_names}; --map PROPERTY=KEY gives one a meaning"));
        }
        Ok((SceneMaterial { name: source.stem(), material, textures }, color_space))
    }

    /// `depth` counts the variants that derive from `source`.
    fn read_properties(
        &mut self,
        source: &Source,
        project: &Project,
        depth: usize,
        report: &mut LoadReport,
    ) -> Result<SavedProperties, FileError> {
        let invalid_error = |message: String| Problem::Invalid(message).in_file(source);
        report.record_file(source);
        let material = Node::parse_object(&read_serialized(source)?, "Material")
            .map_err(|problem| problem.in_file(source))?
            .ok_or_else(|| invalid_error("holds no Unity material".into()))?;
        let sections = material.get("m_SavedProperties");
        // YAML has no end marker, but Unity writes floats and then colours last, even when there are none.
        if !sections.get("m_Colors").is_collection {
            if !sections.get("m_Floats").is_collection {
                return Err(invalid_error(format!("is cut short before its numbers; {RESTORE_ADVICE}")));
            }
            report
                .notes
                .push(format!("{source}: ends before its colours, so it may be cut short; {RESTORE_ADVICE}"));
        }

        let mut properties = SavedProperties::default();
        let parent_reference = material.get("m_Parent");
        if !parent_reference.get("guid").text.is_empty() {
            if depth == MAX_VARIANT_DEPTH {
                return Err(invalid_error(format!("is a variant more than {MAX_VARIANT_DEPTH} deep")));
            }
            let parent = self
                .resolve_reference(project, "the parent material", parent_reference)
                .map_err(invalid_error)?;
            properties = self.read_properties(&parent, project, depth + 1, report)?;
        }
        let read_section =
            |name| sections.get(name).properties().map(|(name, node)| (name.into(), node.clone()));
        properties.textures.extend(read_section("m_TexEnvs"));
        properties.numbers.extend(["m_Ints", "m_Floats", "m_Colors"].into_iter().flat_map(read_section));
        if let Some(queue) = material.get("m_CustomRenderQueue").parse_number()
            && queue != SHADER_RENDER_QUEUE
        {
            properties.render_queue = Some(queue);
        }
        Ok(properties)
    }

    /// Finds the file of `reference`. `description` names the reference in an error.
    fn resolve_reference(
        &mut self,
        project: &Project,
        description: &str,
        reference: &Node,
    ) -> Result<Source, String> {
        let guid = reference.get("guid").text.to_lowercase();
        if reference.get("fileID").text == RENDER_TEXTURE_FILE_ID {
            return Err(format!(
                "{description} (GUID {guid}) is a RenderTexture, which has pixels only while Unity runs; \
                 save it as an image and assign that"
            ));
        }
        if guid.starts_with(BUILTIN_GUID_PREFIX) {
            return Err(format!(
                "{description} (GUID {guid}) is built into Unity and has no file; assign an image of your own"
            ));
        }
        if !self.guid_indexes.contains_key(project) {
            let index =
                project.create_index().map_err(|error| format!("cannot resolve {description}: {error}"))?;
            self.guid_indexes.insert(project.clone(), index);
        }
        self.guid_indexes[project].get(&guid).cloned().ok_or_else(|| {
            format!(
                "no .meta file under {} has the GUID {guid} of {description}; open the material inside its \
                 project, or copy that file and its .meta beside it",
                project.root
            )
        })
    }
}

/// Copies the tiling and offset of the property `texture`.
fn set_uv_transform(material: &mut Material, texture: &Node) -> Result<(), String> {
    for (key, value) in [("tiling", texture.get("m_Scale")), ("offset", texture.get("m_Offset"))] {
        if !value.children.is_empty() {
            material.set(key, &Value::Numbers(value.parse_numbers())).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}
