#!/usr/bin/env python3
"""Regenerate the gallery's waterfall: its heightmap and level here, and its water with `flowmat simulate`.

    scripts/assets/waterfall.py target/release/flowmat

Without a binary, only the level is written.
Requires numpy, scipy and pillow. Lengths are metres; rows run along +Z, which is downstream.
"""

import argparse
from pathlib import Path

import foliage
import numpy as np
from gltf import Primitive, create_grid_triangles
from level import LevelBuilder, Rock, Site
from noise import Field, Noise, smoothstep
from valley import add_boulders
from water_files import ASSETS, read_depths, simulate_scene

# These three agree with [terrain] in waterfall.toml.
SIDE = 40.0
CELL_COUNT = 288
HEIGHT_RANGE = (-4.0, 16.0)
LIP_Z = -8.0
# The distance downstream of the cliff's line, the drop, and the length of each step.
STEPS = [(0.0, 4.6, 1.3), (2.3, 1.1, 0.8), (3.7, 1.0, 0.9)]
# X, Z, the radius, and the height of the top above the ground.
BOULDERS = [
    (1.1, -9.5, 0.6, 0.9), (-1.4, -12.5, 0.7, 1.0), (1.0, -15.0, 0.6, 0.9), (-0.9, -4.9, 0.75, 1.0),
    (2.4, -4.0, 0.7, 0.9), (-5.4, 2.5, 1.3, 1.5), (5.6, 0.4, 1.2, 1.5), (-1.9, 8.6, 0.9, 1.1),
    (2.3, 9.6, 0.7, 0.95), (0.6, 12.2, 0.6, 0.85), (3.4, 14.0, 0.7, 0.9), (4.6, 7.2, 1.1, 1.0),
]  # fmt: skip


def compute_cliff_z(x: Field) -> Field:
    return LIP_Z + 9 * np.tanh(0.005 * x**2)


def create_heights() -> tuple[Field, Field]:
    """Return the heights, and 1 where they are those of a boulder."""
    noise = Noise(CELL_COUNT, 22)
    z, x = (noise.grid + 0.5 / CELL_COUNT - 0.5) * SIDE
    pool = np.exp(-(((z - 1.5) / 5.2) ** 2))
    channel_centre = 2.2 * smoothstep(5, 16, z) - 2.0 * smoothstep(-10, -20, z)
    bank_distance = np.abs(x - channel_centre) - (2.9 + 4.2 * pool) + 0.25 * noise.fractal(4, 24, 1.3)

    ground = -0.012 * z - 0.45 * smoothstep(8, 15, z)
    for offset, drop, length in STEPS:
        edge_noise = noise.fractal(5, 30) * (0.14 + 0.08 * offset + 0.3 * smoothstep(0, 3, bank_distance))
        ground += drop * smoothstep(length, 0, z - compute_cliff_z(x) - offset + edge_noise)
    ground -= (0.55 + 1.9 * pool * smoothstep(-4, -1, z)) * smoothstep(0.4, -1.6 - 2.4 * pool, bank_distance)
    ground += 0.55 * smoothstep(0.1, 1.6, bank_distance) + 2.8 * smoothstep(0, 15, bank_distance)
    ground += noise.fractal(4, 50, 1.4) * (0.04 + 0.25 * smoothstep(0, 8, bank_distance))

    boulders = list(BOULDERS)
    for row, column in noise.rng.integers(CELL_COUNT, size=(700, 2)):
        is_on_cliff = -1.5 < z[row, column] - compute_cliff_z(x)[row, column] < 5
        if not is_on_cliff and noise.rng.random() < 0.6 * np.exp(-(((bank_distance[row, column] - 0.4) / 0.8) ** 2)):
            radius = 0.4 + 0.6 * noise.rng.random() ** 2.5
            boulders.append((x[row, column], z[row, column], radius, 0.7 * radius))
    heights = add_boulders(noise.rng, ground, x, z, boulders)
    return heights, 1.0 * (heights > ground)


def list_rocks(rng: np.random.Generator) -> list[Rock]:
    """Return the blocks that face the cliff, which overhang as a heightmap cannot, and those at the stream's ends."""
    rocks: list[Rock] = []
    for side in (-1, 1):
        for distance in np.arange(3.9, 21, 1.7):
            for offset in (0.35, 0.55, 0.75, 0.95, 1.3, 2.7, 4.1):
                x = side * (distance + rng.uniform(0, 1.2) + 0.2 * offset)
                radius = rng.uniform(1.1, 1.9) * (1 if offset < 2 else rng.uniform(0.25, 0.7))
                z = float(compute_cliff_z(np.array(x))) + offset - 0.45
                rocks.append((x, z, -0.3, (radius, radius * rng.uniform(0.35, 0.6), radius * 0.9)))
    for centre, z in ((-2.0, -20.6), (2.2, 20.8)):
        rocks += [(centre + offset, z, 0.3, (1.2, rng.uniform(0.9, 1.4), 0.9)) for offset in np.linspace(-3.6, 3.6, 6)]
    return rocks


def create_sheet(positions: Field, opacities: Field, uv_offset: float) -> Primitive:
    """A white grid of rows and columns. v runs down the rows."""
    row_count, column_count, _ = positions.shape
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, column_count), np.linspace(0, 1, row_count)), axis=-1) + uv_offset
    colors = np.pad(opacities.reshape(-1, 1), [(0, 0), (3, 0)], constant_values=1)
    triangles = create_grid_triangles(row_count, column_count)
    return Primitive(positions.reshape(-1, 3), triangles, uvs.reshape(-1, 2), colors=colors)


def create_curtain(site: Site, speed: float, phase: float, span: tuple[float, float] = (-2.5, 2.5)) -> Primitive:
    """A sheet that leaves the lip at `speed` and falls freely, which shallow water cannot."""
    x = np.linspace(*span, 41)
    start_z = compute_cliff_z(x) - 0.3
    level = np.median(site.sample_field(site.heights + site.depths, x, start_z))
    seconds = np.linspace(0, 1.08, 20)[:, None]
    ribs = np.sin(2.3 * x + phase) + 0.6 * np.sin(5.9 * x + 3 * phase)
    y = level - 0.02 - 0.5 * 9.81 * seconds**2 + 0 * x
    positions = np.stack([x * (1 + 0.06 * seconds), y, start_z + (speed + 0.14 * ribs) * seconds], axis=-1)
    # The boulder on the lip leaves a gap.
    gap = 1 - 0.9 * np.exp(-(((x - 1.15) / 0.45) ** 2)) * smoothstep(1.3, 0.4, seconds)
    opacities = smoothstep(2.5, 1.8, np.abs(x)) * smoothstep(0.03, 0.4, seconds) * (0.75 + 0.16 * ribs) * gap
    return create_sheet(positions, opacities, 0.37 * phase)


def create_mist(center: tuple[float, float, float], radii: tuple[float, float, float]) -> Primitive:
    """The downstream half of a flaring cylinder."""
    angles = np.linspace(0, np.pi, 17)
    rise = np.linspace(1, 0, 8)[:, None]
    flare = 0.8 + 0.3 * rise
    offsets = np.stack([-np.cos(angles) * flare, rise + 0 * angles, np.sin(angles) * flare], axis=-1)
    opacities = np.abs(np.sin(angles)) ** 1.5 * smoothstep(1, 0.1, rise) ** 1.5 * smoothstep(0, 0.2, rise)
    return create_sheet(offsets * radii + center, opacities, center[2])


def create_plunge_foam(site: Site) -> Primitive:
    """A fan on the pool, whose rows run outwards from the foot of the fall."""
    angles = np.linspace(0, np.pi, 25)
    radii = np.linspace(0.4, 1, 10)[:, None]
    x = -5.2 * radii * np.cos(angles) - 0.2
    z = 5.4 * radii * np.sin(angles) - 5.0
    level = np.median((site.heights + site.depths)[site.depths > 1.2])
    opacities = smoothstep(1, 0.4, radii) ** 1.5 * smoothstep(0.1, 0.7, np.sin(angles))
    return create_sheet(np.stack([x, level + 0.07 + 0 * x, z], axis=-1), opacities, 0)


def create_level(heights: Field, is_rock: Field) -> bytes:
    site = Site(SIDE, heights, read_depths("waterfall"), is_rock)
    builder = LevelBuilder(site, 23)
    builder.add_ground(list_rocks(builder.rng))
    builder.add_vegetation(lambda x, z: np.maximum(smoothstep(13, 17, np.hypot(x + 4, 0.7 * (z - 6))), z < -9))

    # Shrubs and ferns root in the cliff, between its blocks.
    def get_cliff_density(x: Field, z: Field) -> Field:
        offset = z - compute_cliff_z(x)
        return smoothstep(-2, -0.5, offset) * smoothstep(5, 1, offset) * smoothstep(3.4, 4.4, np.abs(x))

    for name, primitives, spacing in (
        ("Cliff shrubs", foliage.create_bush(builder.rng), 1.7),
        ("Cliff ferns", foliage.create_fern(builder.rng), 1.0),
    ):
        positions = builder.scatter_points(SIDE / 2, spacing, get_cliff_density) + np.array([0, 0.25, 0.35])
        builder.add_plants(name, primitives, positions, (0.7, 1.3))
    curtains = [create_curtain(site, 1.9, 1), create_curtain(site, 2.3, 2.6)]
    mists = [
        create_mist((0, 1.1, -6.4), (3.6, 3.2, 1.4)),
        create_mist((0, 0.6, -5.4), (4.0, 2.6, 1.3)),
        create_mist((0, -0.6, -4.2), (4.2, 2.0, 1.5)),
    ]
    # Water reflects only what is opaque, so the fall has an opaque core.
    core = create_curtain(site, 1.65, 1, (-2.0, 1.9))
    sheets_by_name = {"Core": [core], "Curtain": curtains, "Mist": mists, "Foam": [create_plunge_foam(site)]}
    for name, sheets in sheets_by_name.items():
        builder.document.add_root_node(name, mesh=builder.document.add_mesh(sheets))
    contents: bytes = builder.document.encode()
    return contents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, nargs="?")
    binary = parser.parse_args().binary
    heights, is_rock = create_heights()
    if binary:
        simulate_scene(binary, "waterfall", heights, HEIGHT_RANGE)
    (ASSETS / "waterfall-level.glb").write_bytes(create_level(heights, is_rock))


if __name__ == "__main__":
    main()
