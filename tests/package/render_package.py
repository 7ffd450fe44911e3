"""Renders a wgpu, Unity or Unreal package with wgpu on Vulkan, to frame-INDEX.png in the current directory.

A river shows only its emission, or with --normals its normal in the engine's coordinates.
"""

import argparse
import json
import os
import struct
from pathlib import Path

import numpy as np
import OpenEXR
import wgpu
from engines import IMPORT_MATRICES, create_hlsl, create_wgsl
from hlsl_compilers import COMPILERS
from PIL import Image

VERTEX_SHADER = """
struct Vertex {
    @builtin(position) clip_position: vec4f,
    @location(0) uvs: vec4f, @location(1) color: vec4f, @location(2) position: vec3f, @location(3) normal: vec3f,
}
@vertex fn main(@location(0) clip_position: vec4f, @location(1) uvs: vec4f, @location(2) color: vec4f,
                @location(3) position: vec4f, @location(4) normal: vec4f) -> Vertex {
    return Vertex(clip_position, uvs, color, position.xyz, normal.xyz);
}"""
ADDRESS_MODES = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}
BLEND_FACTORS = {
    "opaque": ("one", "zero"),
    "alpha": ("src-alpha", "one-minus-src-alpha"),
    "additive": ("src-alpha", "one"),
    "multiply": ("dst", "zero"),
}


def read_mesh(path):
    contents = path.read_bytes()
    (json_length,) = struct.unpack_from("<I", contents, 12)
    gltf = json.loads(contents[20 : 20 + json_length])

    def read_accessor(index, dtype):
        accessor = gltf["accessors"][index]
        view = gltf["bufferViews"][accessor["bufferView"]]
        width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        offset = 28 + json_length + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.ndarray((accessor["count"], width), dtype, contents, offset, (view.get("byteStride", 4 * width), 4))

    primitive = gltf["meshes"][0]["primitives"][0]
    indices = read_accessor(primitive["indices"], "<u4")[:, 0]
    return {name: read_accessor(index, "<f4")[indices] for name, index in primitive["attributes"].items()}


def create_vertices(path, engine, scene_from_engine, camera, aspect):
    mesh = read_mesh(path)
    positions = mesh["POSITION"] @ IMPORT_MATRICES[engine].T
    normals = mesh["NORMAL"] @ np.sign(IMPORT_MATRICES[engine]).T
    uvs = np.hstack([mesh["TEXCOORD_0"], mesh.get("TEXCOORD_1", mesh["TEXCOORD_0"])])
    if engine == "unity":
        uvs[:, 1::2] = 1 - uvs[:, 1::2]
    ones = np.ones((len(uvs), 1))
    camera_from_world = np.linalg.inv(np.reshape(camera["world_from_camera"], (4, 4)).T)
    x, y, z, _ = camera_from_world @ np.hstack([positions @ scene_from_engine.T, ones]).T
    clip = np.stack([x / (aspect * camera["half_height"]), y / camera["half_height"], 0.01 * ones[:, 0], -z], 1)
    colors = mesh.get("COLOR_0", ones.repeat(4, 1))
    return np.hstack([clip, uvs, colors, positions, ones, normals, ones]).astype(np.float32)


def read_texels(path):
    if path.suffix == ".exr":
        return OpenEXR.File(str(path)).channels()["RGBA"].pixels.astype(np.float16)
    # Pillow would reduce 16 bits to 8, so the test converts such a file beforehand.
    raw_path = path.with_suffix(".rgba16")
    image = Image.open(path)
    if raw_path.exists():
        return (np.fromfile(raw_path, np.uint16).reshape(image.height, image.width, 4) / 65535).astype(np.float16)
    return np.asarray(image.convert("RGBA"))


def create_texture_bindings(device, directory, engine, textures):
    resources = []
    for settings in textures:
        texels = read_texels(directory / settings["file"])
        if engine == "unity":
            texels = texels[::-1]
        size = (texels.shape[1], texels.shape[0], 1)
        texel_format = "rgba8unorm-srgb" if settings["srgb"] else "rgba8unorm"
        texel_format = texel_format if texels.dtype == np.uint8 else "rgba16float"
        texture = device.create_texture(size=size, format=texel_format, usage="TEXTURE_BINDING|COPY_DST")
        layout = {"bytes_per_row": texels[0].nbytes}
        device.queue.write_texture({"texture": texture}, np.ascontiguousarray(texels), layout, size)
        filter_mode = "nearest" if settings["filter"] == "point" else "linear"
        mode_u, mode_v = (ADDRESS_MODES[name] for name in settings["wrap"])
        sampler = device.create_sampler(
            address_mode_u=mode_u, address_mode_v=mode_v, mag_filter=filter_mode, min_filter=filter_mode
        )
        resources += [texture.create_view(), sampler]
    return resources


def create_pipeline(device, args, material, target_format, front_face):
    if args.engine == "wgpu":
        code = create_wgsl(args.directory, material, args.normals)
    else:
        code = COMPILERS[args.compiler](create_hlsl(args.engine, args.directory, material, args.normals))
    types = [{"buffer": {}}] + [{"texture": {}}, {"sampler": {}}] * len(material["textures"])
    entries = [{"binding": index, "visibility": wgpu.ShaderStage.FRAGMENT, **kind} for index, kind in enumerate(types)]
    layout = device.create_bind_group_layout(entries=entries)
    attributes = [{"format": "float32x4", "offset": 16 * index, "shader_location": index} for index in range(5)]
    source_factor, target_factor = BLEND_FACTORS[material["blend"]]
    blend = {
        "color": {"src_factor": source_factor, "dst_factor": target_factor},
        "alpha": {"src_factor": "zero", "dst_factor": "one"},
    }
    pipeline = device.create_render_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[layout]),
        vertex={
            "module": device.create_shader_module(code=VERTEX_SHADER),
            "buffers": [{"array_stride": 80, "attributes": attributes}],
        },
        primitive={"cull_mode": "none" if material["double_sided"] else "back", "front_face": front_face},
        depth_stencil={
            "format": "depth32float",
            "depth_write_enabled": material["blend"] == "opaque",
            "depth_compare": "greater-equal",
        },
        fragment={
            "module": device.create_shader_module(code=code),
            "entry_point": "main",
            "targets": [{"format": target_format, "blend": blend}],
        },
    )
    return pipeline, layout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=IMPORT_MATRICES)
    parser.add_argument("directory", type=Path)
    parser.add_argument("size", type=int, nargs=2)
    parser.add_argument("times", type=float, nargs="+")
    parser.add_argument("--compiler", choices=COMPILERS)
    parser.add_argument("--normals", action="store_true")
    parser.add_argument("--level-signs", type=json.loads, help="how the level arrived in the engine, if not as a mesh")
    args = parser.parse_args()

    name = os.environ["FLOWMAT_TEST_DEVICE"].lower()
    adapters = [adapter for adapter in wgpu.gpu.enumerate_adapters_sync() if adapter.info["backend_type"] == "Vulkan"]
    device = next(adapter for adapter in adapters if name in adapter.info["device"].lower()).request_device_sync()
    manifest = json.loads((args.directory / "flowmat.json").read_text())
    width, height = args.size
    is_encoded = manifest["color_space"] == "linear" and not args.normals
    target_format = "rgba8unorm-srgb" if is_encoded else "rgba8unorm"
    color = device.create_texture(size=(width, height, 1), format=target_format, usage="RENDER_ATTACHMENT|COPY_SRC")
    depth = device.create_texture(size=(width, height, 1), format="depth32float", usage="RENDER_ATTACHMENT")
    clock = device.create_buffer(size=16, usage="UNIFORM|COPY_DST")
    scene_from_engine = np.diag(args.level_signs) if args.level_signs else np.linalg.inv(IMPORT_MATRICES[args.engine])
    front_face = "ccw" if np.linalg.det(scene_from_engine @ IMPORT_MATRICES[args.engine]) > 0 else "cw"

    draws = []
    for material in sorted(manifest["materials"], key=lambda material: material["queue"]):
        pipeline, layout = create_pipeline(device, args, material, target_format, front_face)
        resources = [clock, *create_texture_bindings(device, args.directory, args.engine, material["textures"])]
        entries = [{"binding": index, "resource": resource} for index, resource in enumerate(resources)]
        mesh_path = args.directory / material["mesh"]
        vertices = create_vertices(mesh_path, args.engine, scene_from_engine, manifest["camera"], width / height)
        vertex_buffer = device.create_buffer_with_data(data=vertices, usage="VERTEX")
        draws.append((pipeline, device.create_bind_group(layout=layout, entries=entries), vertex_buffer, len(vertices)))

    for index, time in enumerate(args.times):
        device.queue.write_buffer(clock, 0, np.full(4, time, np.float32))
        encoder = device.create_command_encoder()
        render_pass = encoder.begin_render_pass(
            color_attachments=[{"view": color.create_view(), "load_op": "clear", "store_op": "store"}],
            depth_stencil_attachment={
                "view": depth.create_view(),
                "depth_clear_value": 0,
                "depth_load_op": "clear",
                "depth_store_op": "store",
            },
        )
        for pipeline, bind_group, vertex_buffer, vertex_count in draws:
            render_pass.set_pipeline(pipeline)
            render_pass.set_bind_group(0, bind_group)
            render_pass.set_vertex_buffer(0, vertex_buffer)
            render_pass.draw(vertex_count)
        render_pass.end()
        device.queue.submit([encoder.finish()])
        texels = device.queue.read_texture({"texture": color}, {"bytes_per_row": 4 * width}, (width, height, 1))
        Image.frombytes("RGBA", (width, height), bytes(texels)).convert("RGB").save(f"frame-{index}.png")


if __name__ == "__main__":
    main()
