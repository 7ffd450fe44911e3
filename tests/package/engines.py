"""What each engine does with a package: its coordinates, and the shader that it builds around a node.

The calls are assembled from the package's README, as a user would wire them.
"""

import re

import numpy as np

# What the README's connections supply, in terms of the pixel shader's inputs.
HLSL_SOURCES = {
    "UV, channel UV0": "uvs.xy",
    "UV, channel UV1": "uvs.zw",
    "TextureCoordinate, index 0": "uvs.xy",
    "TextureCoordinate, index 1": "uvs.zw",
    "Time": "clock.x",
    "Vertex Color": "color",
    "VertexColor, with its alpha appended": "color",
    "Position, space Absolute World": "position",
    "WorldPosition": "position",
    "Normal Vector, space World": "normal",
    "VertexNormalWS": "normal",
}
# The matrices that the engines' importers apply to a glTF file.
IMPORT_MATRICES = {
    "wgpu": np.eye(3),
    "unity": np.diag([-1.0, 1, 1]),
    "unreal": 100 * np.array([[1.0, 0, 0], [0, 0, 1], [0, 1, 0]]),
}
HLSL_PRELUDES = {
    "unity": "struct UnityTexture2D { Texture2D tex; SamplerState samplerstate; };\n",
    "unreal": "float4 Texture2DSample(Texture2D Tex, SamplerState Sampler, float2 UV) { return Tex.Sample(Sampler, UV); }\n",  # noqa: E501
}


def find_section(readme, material):
    return next(section for section in readme.split("\n## ") if f"`{material['mesh']}`" in section)


def parse_table(section, heading):
    rows = section.split(f"| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def convert_type(name):
    return "float" + re.sub(r"\D", "", name).replace("1", "")


def create_hlsl(engine, directory, material, shows_normals):
    section = find_section((directory / "README.md").read_text(), material)
    files = [texture["file"] for texture in material["textures"]]
    declarations = "[[vk::binding(0)]] cbuffer Frame { float4 clock; };\n"
    for index in range(len(files)):
        declarations += f"[[vk::binding({1 + 2 * index})]] Texture2D image{index};\n"
        declarations += f"[[vk::binding({2 + 2 * index})]] SamplerState state{index};\n"

    body = ""
    arguments = []
    for name, type_name, connection in parse_table(section, "input"):
        arguments.append(name)
        if type_name != "Texture 2D":
            body += f"{convert_type(type_name)} {name} = {HLSL_SOURCES[connection]};\n"
            continue
        index = files.index(connection.split("`")[1])
        if engine == "unity":
            body += f"UnityTexture2D {name}; {name}.tex = image{index}; {name}.samplerstate = state{index};\n"
        else:
            body += f"Texture2D {name} = image{index}; SamplerState {name}Sampler = state{index};\n"
    for name, type_name, _ in parse_table(section, "output"):
        arguments.append(name)
        body += f"{convert_type(type_name)} {name.replace('return', 'Color')};\n"
    if engine == "unity":
        body += f"{re.search(r'is `(flowmat_[a-z0-9_]+)`', section)[1]}_float({', '.join(arguments)});\n"
    else:
        body += re.search(r"```hlsl\n(.*)\n```", section)[1].replace("return", "Color =") + "\n"

    result = "Color"
    if material["is_lit"]:
        result = "0.5 + 0.5 * WorldNormal" if shows_normals else "Emission"
    library = (directory / ("Flowmat.hlsl" if engine == "unity" else "Flowmat.ush")).read_text()
    # The package is included twice, as two nodes of one graph would do.
    return f"""{HLSL_PRELUDES[engine]}{library}{library}{declarations}
        float4 main([[vk::location(0)]] float4 uvs : TEXCOORD0, [[vk::location(1)]] float4 color : TEXCOORD1,
                    [[vk::location(2)]] float3 position : TEXCOORD2, [[vk::location(3)]] float3 normal : TEXCOORD3)
                    : SV_Target {{
            {body}
            if (Alpha == 0) discard;
            return float4({result}, Alpha);
        }}"""


def create_wgsl(directory, material, shows_normals):
    section = find_section((directory / "README.md").read_text(), material)
    # The parameters are declared as a uniform too, which checks that their layout allows it.
    struct_name = f"Flowmat{material['kind'].title()}Material"
    declarations = f"@group(1) @binding(0) var<uniform> parameters: {struct_name};\n"
    declarations += "@group(0) @binding(0) var<uniform> clock: vec4f;\n"
    for index, texture in enumerate(material["textures"]):
        declarations += f"@group(0) @binding({1 + 2 * index}) var {texture['input']}_texture: texture_2d<f32>;\n"
        declarations += f"@group(0) @binding({2 + 2 * index}) var {texture['input']}_sampler: sampler;\n"
    call = section.split("```wgsl")[1].split("```")[0]
    result = "outputs.color.rgb"
    if material["is_lit"]:
        result = "0.5 + 0.5 * outputs.normal" if shows_normals else "outputs.emission"
    return f"""{(directory / "flowmat.wgsl").read_text()}{declarations}
        @fragment fn main(@location(0) uvs: vec4f, @location(1) color: vec4f, @location(2) position: vec3f,
                          @location(3) normal: vec3f) -> @location(0) vec4f {{
            var inputs = flowmat_default_inputs();
            inputs.uv = uvs.xy;
            inputs.second_uv = uvs.zw;
            inputs.vertex_color = color;
            inputs.position = position;
            inputs.normal = normal;
            let seconds = clock.x;
            {call}
            if outputs.visibility == 0.0 {{ discard; }}
            return vec4f({result}, outputs.color.a);
        }}"""
