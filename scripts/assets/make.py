#!/usr/bin/env python3
"""Regenerate the textures and the mesh in assets/: those named, or all. Everything is procedural and seeded.

Requires Python 3.10 or newer and: pip install numpy scipy pillow pypng
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

sys.dont_write_bytecode = True

import numpy as np
import png
from PIL import Image

import bake
import foliage
import ground
import level
import mesh
import sky
import textures
import valley
from noise import Field, Noise, smoothstep

ASSETS = Path(__file__).resolve().parents[2] / "assets"
# Near the sun of the scenes that use sky.hdr.
SUN_DIRECTION = (-0.7, 0.66, 0.3)


@cache
def land() -> valley.Valley:
    return valley.shape(Noise(2048, 10))


def codes(picture: Field, bits: int = 8) -> np.ndarray:
    return np.rint(picture.clip(0, 1) * (2**bits - 1)).astype(f"uint{bits}")


def save_jpeg(path: Path, rgb: Field, quality: int = 88) -> None:
    # Full chroma: thin coloured lines smear without it.
    Image.fromarray(codes(rgb)).save(path, quality=quality, subsampling="4:4:4", optimize=True)


def save_png(path: Path, rgb: Field, bits: int = 8) -> None:
    # Pillow cannot write 16-bit RGB.
    png.from_array(codes(rgb, bits).reshape(len(rgb), -1), f"RGB;{bits}").save(path)


def save_detail(path: Path, rgba: Field) -> None:
    # Steps of 4 or 8 codes do not show in noise, and save a third of the size.
    steps = np.array([8, 8, 4, 4], np.uint8)
    Image.fromarray(codes(rgba + steps / 510) // steps * steps).save(path, optimize=True)


def save_spray(path: Path, opacity: Field) -> None:
    Image.fromarray(codes(np.stack([0.8 + 0.2 * opacity, opacity], axis=-1))).save(path, optimize=True)


# A seed each, so editing one leaves the rest alone.
FILES: dict[str, Callable[[Path], object]] = {
    "lava.jpg": lambda path: save_jpeg(path, textures.lava(Noise(1024, 1))),
    "water.jpg": lambda path: save_jpeg(path, textures.water(Noise(1024, 2))),
    "caustics.jpg": lambda path: save_jpeg(path, textures.caustics(Noise(512, 3))),
    "energy.jpg": lambda path: save_jpeg(path, textures.energy(Noise(512, 4))),
    "stone.jpg": lambda path: save_jpeg(path, textures.stone(Noise(512, 5))),
    "noise.png": lambda path: save_png(path, textures.distortion(Noise(128, 6))),
    "swirl.png": lambda path: save_png(path, textures.swirl(Noise(128, 7)), 16),
    "river.rgba": lambda path: codes(textures.river(Noise(512, 8))).tofile(path),
    "river-caustics.rgba": lambda path: codes(textures.river_caustics(Noise(256, 14))).tofile(path),
    "ground-detail.png": lambda path: save_detail(path, ground.create_ground_detail(Noise(512, 15))),
    "rock-detail.png": lambda path: save_detail(path, ground.create_rock_detail(Noise(512, 16))),
    "foliage.png": lambda path: foliage.create_atlas(np.random.default_rng(18)).save(path, optimize=True),
    "spray.png": lambda path: save_spray(path, smoothstep(-1.2, 1.5, Noise(256, 19).fractal(2, 120, 0.4))),
    "sky.hdr": lambda path: path.write_bytes(sky.encode_radiance(sky.create_sky(Noise(640, 17), SUN_DIRECTION))),
    "boulder.glb": lambda path: path.write_bytes(level.encode_boulder(np.random.default_rng(19))),
    "labels.png": lambda path: save_png(path, textures.labels(Noise(2000, 9))),
    "valley.glb": lambda path: path.write_bytes(mesh.terrain(land().height[1::3, 1::3], valley.WIDTH, 18000)),
    "meadow.jpg": lambda path: save_jpeg(path, bake.meadow(Noise(2048, 12), land()), 70),
    "basalt.jpg": lambda path: save_jpeg(path, bake.basalt(Noise(2048, 13), land()), 62),
}


def main() -> None:
    for name in sys.argv[1:] or FILES:
        path = ASSETS / name
        FILES[name](path)
        print(f"{name:16}{path.stat().st_size // 1000:5} kB")


if __name__ == "__main__":
    main()
