"""Writes a level as a GLB file: named nodes, instanced meshes and base colours."""

import json
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from noise import Field
from numpy.typing import NDArray

COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "float32": 5126}


@dataclass
class Primitive:
    positions: Field
    triangles: NDArray[np.integer]
    uvs: Field | None = None
    """v runs down."""
    normals: Field | None = None
    colors: Field | None = None
    """Linear RGB or RGBA."""
    material_index: int | None = None


def create_grid_triangles(row_count: int, column_count: int) -> NDArray[np.integer]:
    """Return triangles that face +Y if rows run along +Z and columns along +X."""
    corners = np.arange(row_count * column_count).reshape(row_count, column_count)[:-1, :-1].reshape(-1, 1, 1)
    triangles: NDArray[np.integer] = (
        corners + np.array([[0, column_count, 1], [1, column_count, column_count + 1]])
    ).reshape(-1, 3)
    return triangles


class Document:
    def __init__(self) -> None:
        self.buffer = bytearray()
        self.root: dict[str, Any] = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}

    def add_entry(self, array_name: str, entry: dict[str, Any]) -> int:
        self.root.setdefault(array_name, []).append(entry)
        return len(self.root[array_name]) - 1

    def add_accessor(self, values: np.ndarray, **keys: object) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": values.nbytes}
        self.buffer += values.tobytes() + bytes(-values.nbytes % 4)
        accessor = {
            "bufferView": self.add_entry("bufferViews", view),
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
        }
        return self.add_entry("accessors", accessor | keys)

    def add_floats(self, values: Field) -> int:
        # Multiples of 2^-9 compress well.
        rounded = (np.rint(values * 512) / 512).astype("<f4")
        return self.add_accessor(rounded, min=rounded.min(0).tolist(), max=rounded.max(0).tolist())

    def add_mesh(self, primitives: list[Primitive]) -> int:
        entries = []
        for primitive in primitives:
            attributes = {"POSITION": self.add_floats(primitive.positions)}
            if primitive.uvs is not None:
                attributes["TEXCOORD_0"] = self.add_floats(primitive.uvs)
            if primitive.normals is not None:
                normals = primitive.normals / np.linalg.norm(primitive.normals, axis=-1, keepdims=True)
                attributes["NORMAL"] = self.add_accessor(normals.astype("<f2").astype("<f4"))
            if primitive.colors is not None:
                codes = (
                    np.pad(primitive.colors.clip(0, 1), [(0, 0), (0, 4 - primitive.colors.shape[1])], constant_values=1)
                    * 255
                )
                attributes["COLOR_0"] = self.add_accessor(codes.astype("u1"), normalized=True)
            entry = {"attributes": attributes, "indices": self.add_accessor(primitive.triangles.astype("<u2").ravel())}
            if primitive.material_index is not None:
                entry["material"] = primitive.material_index
            entries.append(entry)
        return self.add_entry("meshes", {"primitives": entries})

    def add_instances(self, mesh_index: int, positions: Field, quaternions: Field, scales: Field) -> int:
        """Return the index of a node without a parent."""
        self.root["extensionsUsed"] = ["EXT_mesh_gpu_instancing"]
        attributes = {
            "TRANSLATION": self.add_floats(positions),
            "ROTATION": self.add_accessor(quaternions.astype("<f2").astype("<f4")),
            "SCALE": self.add_floats(scales),
        }
        extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
        return self.add_entry("nodes", {"mesh": mesh_index, "extensions": extensions})

    def add_root_node(self, name: str, **keys: object) -> None:
        self.root["scenes"][0]["nodes"].append(self.add_entry("nodes", {"name": name, **keys}))

    def encode(self) -> bytes:
        text = json.dumps(self.root | {"buffers": [{"byteLength": len(self.buffer)}]}, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.buffer), b"BIN\0") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
