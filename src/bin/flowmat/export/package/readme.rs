//! The import steps of a package.

use flowmat::material::{Blend, ColorSpace, Filter, Wrap};

use super::engine::Engine;
use super::entry_point::{Port, format_texture_port, list_inputs, list_outputs};
use super::model::{PackagedMaterial, PackagedTexture};
use super::shader::get_gloss_port;
use crate::document::Document;

pub fn generate_readme(
    engine: Engine,
    document: &Document,
    materials: &[PackagedMaterial],
    textures: &[PackagedTexture],
) -> String {
    let steps = match engine {
        Engine::Unity => include_str!("templates/unity.md"),
        Engine::Unreal => include_str!("templates/unreal.md"),
        Engine::Threejs => include_str!("templates/threejs.md"),
        Engine::Wgpu => include_str!("templates/wgpu.md"),
    };
    let color_space = match document.scene.color_space {
        ColorSpace::Linear => "linear",
        ColorSpace::Gamma => "gamma",
    };
    let mut text = format!(
        "# A flowmat package for {}\n\n{steps}\nThe colours are for a project in {color_space} colour space. The flow maps have the axes `{}`: \
         the water moves that way where red and green are high.\n",
        engine.display_name(),
        engine.flow_axes().name(),
    );
    for packaged in materials {
        text +=
            &format!("\n## {}\n\nThe mesh is `{}`. ", escape_markdown(&packaged.name), packaged.mesh_file);
        text += &match engine {
            Engine::Unity | Engine::Unreal => describe_node(engine, packaged),
            Engine::Threejs => format!("Load its material with `loadMaterial('{}')`.\n", packaged.identifier),
            Engine::Wgpu => describe_wgsl_call(packaged),
        };
    }
    if matches!(engine, Engine::Unreal | Engine::Wgpu) {
        text += "\n## Textures\n\n| file | sRGB | format | mips | address u, v | filter |\n|---|---|---|---|---|---|\n";
        for texture in textures {
            text += &describe_texture(engine, texture);
        }
    }
    text
}

/// Makes `text` literal and keeps it on one line.
fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_ascii_punctuation() {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

fn describe_node(engine: Engine, packaged: &PackagedMaterial) -> String {
    let is_unity = engine == Engine::Unity;
    let inputs = list_inputs(packaged);
    let outputs = list_outputs(packaged, get_gloss_port(engine));
    let mut text = format!("Settings: {}.\n\n", list_material_settings(is_unity, packaged).join("; "));
    if is_unity {
        text += &format!("The node's **Name** is `{}`.\n", packaged.function_name());
    } else {
        let mut arguments = Vec::from_iter(inputs.iter().map(|port| port.name().to_owned()));
        for (name, _) in &packaged.textures {
            let port = format_texture_port(name);
            arguments.push(format!("{port}, {port}Sampler"));
        }
        arguments.extend(outputs[1..].iter().map(|port| port.name().to_owned()));
        text += &format!(
            "The node's **Code**:\n\n```hlsl\nreturn {}({});\n```\n",
            packaged.function_name(),
            arguments.join(", ")
        );
    }
    let format_row = |port: Port| {
        let count = port.component_count();
        let type_name = match (is_unity, count) {
            (true, 1) => "Float".into(),
            (true, _) => format!("Vector {count}"),
            (false, _) => format!("CMOT Float {count}"),
        };
        let [unity_target, unreal_target] = describe_connection(port, packaged.interface.is_lit);
        let name = if port == Port::Color && !is_unity { "return" } else { port.name() };
        format!("| {name} | {type_name} | {} |\n", if is_unity { unity_target } else { unreal_target })
    };
    text += "\n| input | type | connect it to |\n|---|---|---|\n";
    text.extend(inputs.into_iter().map(format_row));
    for (name, texture) in &packaged.textures {
        let node = if is_unity { "Texture 2D Asset" } else { "Texture Object" };
        text += &format!(
            "| {} | Texture 2D | a {node} node with `{}` |\n",
            format_texture_port(name),
            texture.file
        );
    }
    text += "\n| output | type | connect it to |\n|---|---|---|\n";
    text.extend(outputs.into_iter().map(format_row));
    text
}

/// What a port is wired to in Unity, and in Unreal.
fn describe_connection(port: Port, is_lit: bool) -> [&'static str; 2] {
    match port {
        Port::Uv => ["UV, channel UV0", "TextureCoordinate, index 0"],
        Port::Time => ["Time", "Time"],
        Port::SecondUv => ["UV, channel UV1", "TextureCoordinate, index 1"],
        Port::VertexColor => ["Vertex Color", "VertexColor, with its alpha appended"],
        Port::Position => ["Position, space Absolute World", "WorldPosition"],
        Port::Normal => ["Normal Vector, space World", "VertexNormalWS"],
        Port::Thickness => ["Scene Depth Difference, sampling Eye", "SceneDepth minus PixelDepth"],
        Port::Color if is_lit => ["Base Color", "Base Color"],
        Port::Color => ["Base Color", "Emissive Color"],
        Port::Alpha => ["Alpha, if the graph has it", "Opacity or Opacity Mask, if the material has one"],
        Port::WorldNormal => ["Normal (World Space)", "Normal"],
        Port::Roughness | Port::Smoothness => ["Smoothness", "Roughness"],
        Port::Emission => ["Emission", "Emissive Color"],
    }
}

fn list_material_settings(is_unity: bool, packaged: &PackagedMaterial) -> Vec<&'static str> {
    let surface = &packaged.material.surface;
    let is_lit = packaged.interface.is_lit;
    let is_dissolved = packaged.values.is_dissolved();
    let mut settings = vec![match is_lit {
        true => [
            "Material Lit; Fragment Normal Space World",
            "Shading Model Default Lit; Tangent Space Normal off",
        ],
        false => ["Material Unlit", "Shading Model Unlit"],
    }];
    settings.push(match surface.blend {
        Blend::Opaque if is_dissolved => ["Surface Type Opaque; Alpha Clipping on", "Blend Mode Masked"],
        Blend::Opaque => ["Surface Type Opaque", "Blend Mode Opaque"],
        Blend::Alpha if is_lit => [
            "Surface Type Transparent; Blending Mode Alpha; Preserve Specular Lighting on",
            "Blend Mode Translucent; Lighting Mode Surface ForwardShading",
        ],
        Blend::Alpha => ["Surface Type Transparent; Blending Mode Alpha", "Blend Mode Translucent"],
        Blend::Additive => ["Surface Type Transparent; Blending Mode Additive", "Blend Mode Additive"],
        Blend::Multiply => ["Surface Type Transparent; Blending Mode Multiply", "Blend Mode Modulate"],
    });
    if surface.double_sided {
        settings.push(["Render Face Both", "Two Sided on"]);
    }
    settings.into_iter().map(|[unity, unreal]| if is_unity { unity } else { unreal }).collect()
}

fn describe_wgsl_call(packaged: &PackagedMaterial) -> String {
    let surface = &packaged.material.surface;
    let mut text = format!(
        "Its blend is `{}`, and it is {}.\n\n```wgsl\nlet outputs = {}(flowmat_parameters_{}(), inputs, seconds,\n",
        surface.blend.name(),
        if surface.double_sided { "double-sided" } else { "single-sided" },
        packaged.function_name(),
        packaged.identifier,
    );
    for (name, texture) in &packaged.textures {
        text += &format!("    {name}_texture, {name}_sampler, // {}\n", texture.file);
    }
    text + ");\n```\n"
}

fn describe_texture(engine: Engine, texture: &PackagedTexture) -> String {
    let settings = texture.settings;
    let is_unreal = engine == Engine::Unreal;
    let format = match (is_unreal, settings.is_coarse) {
        (true, true) if !settings.is_data => "BC7",
        (true, true) => "VectorDisplacementmap (RGBA8)",
        (true, false) => "HDR (RGBA16F)",
        (false, true) if settings.is_srgb => "Rgba8UnormSrgb",
        (false, true) => "Rgba8Unorm",
        (false, false) => "Rgba16Float",
    };
    let [wrap_u, wrap_v] = settings
        .sampling
        .wrap
        .map(|wrap| if is_unreal && wrap == Wrap::Repeat { "wrap" } else { wrap.name() });
    let filter = match settings.sampling.filter {
        Filter::Linear => "trilinear",
        Filter::Bilinear => "bilinear",
        Filter::Point => "nearest",
    };
    let format_switch = |is_on| if is_on { "on" } else { "off" };
    let srgb = format_switch(settings.is_srgb);
    let mips = format_switch(settings.has_mips);
    format!("| `{}` | {srgb} | {format} | {mips} | {wrap_u}, {wrap_v} | {filter} |\n", texture.file)
}
