"""A height field as a small GLB file."""

import json
import struct

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay

from noise import Field


def triangulate(height: Field, count: int) -> Delaunay:
    """About `count` texels, added in rounds where the triangles so far fit worst."""
    texels = np.moveaxis(np.indices(height.shape), 0, -1)
    lattice = np.linspace(0, len(height) - 1, 40).astype(int)
    points = texels[np.ix_(lattice, lattice)].reshape(-1, 2)
    while len(points) < count:
        error = np.nan_to_num(np.abs(LinearNDInterpolator(points, height[tuple(points.T)])(texels) - height))
        peaks = texels[error == ndimage.maximum_filter(error, 5)]
        points = np.vstack([points, peaks[np.argsort(-error[tuple(peaks.T)])[: count // 10]]])
    return Delaunay(points)


def glb(positions: Field, uvs: Field, triangles: NDArray[np.integer]) -> bytes:
    arrays = [positions.astype("<f4"), np.rint(uvs * 65535).astype("<u2"), triangles.astype("<u2")]
    starts = np.cumsum([0] + [a.nbytes for a in arrays]).tolist()
    bounds = {"min": arrays[0].min(0).tolist(), "max": arrays[0].max(0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(positions), **bounds},
            {"bufferView": 1, "componentType": 5123, "type": "VEC2", "count": len(uvs), "normalized": True},
            {"bufferView": 2, "componentType": 5123, "type": "SCALAR", "count": triangles.size},
        ],
        "bufferViews": [{"buffer": 0, "byteOffset": s, "byteLength": a.nbytes} for s, a in zip(starts, arrays)],
        "buffers": [{"byteLength": starts[-1]}],
    }

    def chunk(kind: bytes, data: bytes, filler: bytes) -> bytes:
        data += filler * (-len(data) % 4)
        return struct.pack("<I", len(data)) + kind + data

    body = chunk(b"JSON", json.dumps(document).encode(), b" ")
    body += chunk(b"BIN\0", b"".join(a.tobytes() for a in arrays), b"\0")
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def terrain(height: Field, width: float, count: int) -> bytes:
    """Centred on the origin, with the uvs of a `plane` of the same width."""
    mesh = triangulate(height, count)
    rows, columns = mesh.points.astype(int).T
    uvs = (mesh.points[:, ::-1] + 0.5) / len(height)
    x, z = (uvs.T - 0.5) * width
    return glb(np.stack([x, height[rows, columns], z], axis=-1), uvs, mesh.simplices)
