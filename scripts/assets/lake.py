#!/usr/bin/env python3
"""Regenerate the heightmap and the boat of the C example's scene.

Requires Python 3.10 or newer and: pip install numpy pillow
"""

import math
from pathlib import Path

import numpy as np
from PIL import Image

SCENE_DIRECTORY = Path(__file__).resolve().parents[2] / "examples/c/scenes"
# As in lake.toml.
TERRAIN_SIZE = 32.0
MIN_HEIGHT = -2.0
MAX_HEIGHT = 6.0
CELL_COUNT = 160

Point = tuple[float, float, float]
HULL_COLOR = (0.72, 0.13, 0.09)
TRIM_COLOR = (0.93, 0.91, 0.85)
DECK_COLOR = (0.66, 0.48, 0.3)
GLASS_COLOR = (0.08, 0.14, 0.18)


def write_heightmap() -> None:
    axis = ((np.arange(CELL_COUNT) + 0.5) / CELL_COUNT - 0.5) * TERRAIN_SIZE
    x, z = np.meshgrid(axis, axis)
    angle = np.arctan2(z, x)
    shore_radius = 8.5 + 0.8 * np.sin(3 * angle + 1) + 0.45 * np.sin(5 * angle) + 0.2 * np.sin(11 * angle + 2)
    shore_distance = np.hypot(x, z) - shore_radius
    heights = 1.3 * np.tanh(shore_distance / 3) + 0.025 * np.maximum(shore_distance, 0) ** 2
    heights += 1.9 * np.exp(-((x + 0.3) ** 2 + (z + 0.4) ** 2) / 2.6)
    random = np.random.default_rng(1)
    for frequency in np.geomspace(0.6, 5, 24):
        direction, phase = random.uniform(0, math.tau, 2)
        heights += 0.035 / frequency * np.sin(frequency * (x * np.cos(direction) + z * np.sin(direction)) + phase)
    codes = ((heights - MIN_HEIGHT) / (MAX_HEIGHT - MIN_HEIGHT)).clip(0, 1) * 65535
    Image.fromarray(codes.astype(np.uint16)).save(SCENE_DIRECTORY / "lake.png", optimize=True)


def create_outline(height: float, length: float, width: float, center: float = 0) -> list[Point]:
    """Returns a loop with a pointed bow at +X and a square stern."""
    side = [(-0.5, 0.38), (-0.25, 0.48), (0.05, 0.5), (0.27, 0.37), (0.42, 0.18)]
    loop = [*side, (0.5, 0.0), *[(x, -z) for x, z in reversed(side)]]
    return [(center + x * length, height, z * width) for x, z in loop]


def format_face(points: list[Point], color: Point) -> str:
    normal = np.cross(np.subtract(points[2], points[0]), np.subtract(points[-1], points[1]))
    lines = ["v " + " ".join(f"{value:.3g}" for value in (*point, *color)) for point in points]
    lines.append("vn " + " ".join(f"{value:.2f}" for value in normal / np.linalg.norm(normal)))
    lines.append("f " + " ".join(f"{index}/1/-1" for index in range(-len(points), 0)))
    return "\n".join(lines) + "\n"


def format_loft(outlines: list[list[Point]], colors: list[Point]) -> str:
    """Joins each outline to the next, and closes the last. `colors` has one entry for each of these steps."""
    text = ""
    for lower, upper, color in zip(outlines, outlines[1:], colors, strict=False):
        for index in range(len(lower)):
            text += format_face([lower[index - 1], lower[index], upper[index], upper[index - 1]], color)
    return text + format_face(outlines[-1], colors[-1])


def write_boat() -> None:
    hull = [
        (-0.2, 1.5, 0.3),
        (0.0, 1.9, 0.72),
        (0.22, 2.1, 0.84),
        (0.28, 2.16, 0.9),
        (0.28, 2.0, 0.78),
        (0.19, 1.98, 0.76),
    ]
    cabin = [(0.19, 0.8, 0.54), (0.44, 0.78, 0.53), (0.6, 0.68, 0.5), (0.64, 0.8, 0.58)]
    text = "vt 0 0\n"
    text += format_loft([create_outline(*row) for row in hull], [HULL_COLOR] * 2 + [TRIM_COLOR] * 3 + [DECK_COLOR])
    text += format_loft([create_outline(*row, 0.1) for row in cabin], [TRIM_COLOR, GLASS_COLOR, TRIM_COLOR])
    (SCENE_DIRECTORY / "boat.obj").write_text(text)


if __name__ == "__main__":
    write_heightmap()
    write_boat()
