#!/usr/bin/env python3
"""Regenerate the gallery's river: its heightmap and level here, and its water with `flowmat simulate`.

    scripts/assets/river.py target/release/flowmat

Without a binary, only the level is written.
Requires numpy, scipy and pillow. Lengths are metres; rows run along +Z, which is downstream.
"""

import argparse
from pathlib import Path

import numpy as np
from level import LevelBuilder, Rock, Site
from noise import Field, Noise, smoothstep
from valley import add_boulders
from water_files import ASSETS, read_depths, simulate_scene

# These three agree with [terrain] in river.toml.
SIDE = 40.0
CELL_COUNT = 384
HEIGHT_RANGE = (-3.0, 9.0)
# The offset from the middle of the channel, Z, the radius, and the height of the top above the bed.
BOULDERS = [
    (-0.9, -13.0, 0.9, 1.3), (1.3, -10.2, 0.7, 1.15), (-1.2, -8.0, 0.6, 1.1), (0.2, -5.2, 0.75, 1.25),
    (-3.6, -4.6, 1.5, 1.3), (3.9, -4.3, 1.6, 1.4), (-4.9, -1.5, 1.3, 1.1), (5.2, -1.2, 1.2, 1.0),
    (-1.2, 4.2, 0.8, 1.6), (2.2, 6.4, 0.75, 1.05), (0.1, 8.4, 0.6, 1.05), (-2.6, 8.9, 0.55, 0.7),
    (1.9, 11.6, 0.55, 0.85), (-0.8, 13.6, 0.7, 1.0), (0.8, 17.0, 0.6, 0.9),
]  # fmt: skip


def compute_channel_centre(z: Field) -> Field:
    return 2.2 * np.sin(0.21 * z + 2.9) + 0.6 * np.sin(0.47 * z)


def create_ground(noise: Noise, x: Field, z: Field) -> tuple[Field, Field]:
    """Return the heights without boulders, and the distance from the bank, which is negative in the channel."""
    pool = np.exp(-(((z - 0.2) / 3.4) ** 2))
    half_width = 3.0 + 1.9 * pool
    bank_distance = np.abs(x - compute_channel_centre(z)) - half_width + 0.22 * noise.fractal(4, 26, 1.3)
    # The drop is a ledge in the channel, and a gentle slope on the hillsides.
    ledge_length = 0.75 + 0.7 * bank_distance.clip(0)
    ledge_distance = z + 4.2 + 0.3 * noise.fractal(5, 24)
    profile = 1.5 * smoothstep(1, -1, ledge_distance / ledge_length) - 0.012 * z - 0.15 * smoothstep(6, 13, z)
    channel = -(0.65 + 1.1 * pool) * smoothstep(0.4, -2.6, bank_distance)
    banks = 0.45 * smoothstep(0.1, 1.3, bank_distance) + 3.6 * smoothstep(0, 17, bank_distance)
    roughness = noise.fractal(4, 50, 1.4) * (0.04 + 0.3 * smoothstep(0, 9, bank_distance))
    return profile + channel + banks + roughness, bank_distance


def create_heights() -> tuple[Field, Field]:
    """Return the heights, and 1 where they are those of a boulder."""
    noise = Noise(CELL_COUNT, 14)
    z, x = (noise.grid + 0.5 / CELL_COUNT - 0.5) * SIDE
    ground, bank_distance = create_ground(noise, x, z)

    boulders = []
    for offset, at_z, radius, top in BOULDERS:
        boulders.append((float(compute_channel_centre(np.array(at_z))) + offset, at_z, radius, top))
    for row, column in noise.rng.integers(CELL_COUNT, size=(900, 2)):
        if noise.rng.random() < 0.015 + 0.6 * np.exp(-(((bank_distance[row, column] - 0.5) / 0.8) ** 2)):
            radius = 0.35 + 0.75 * noise.rng.random() ** 2.5
            boulders.append((x[row, column], z[row, column], radius, 0.7 * radius))

    heights = add_boulders(noise.rng, ground, x, z, boulders)
    return heights, 1.0 * (heights > ground)


def create_level(heights: Field, is_rock: Field) -> bytes:
    builder = LevelBuilder(Site(SIDE, heights, read_depths("river"), is_rock), 21)
    # Rocks hide both ends of the stream.
    rocks: list[Rock] = []
    for z in (-20.6, 20.8):
        for offset in np.linspace(-3.6, 3.6, 6):
            radius = builder.rng.uniform(0.9, 1.4)
            rocks.append((float(compute_channel_centre(np.array(z))) + offset, z, 0.3, (radius, radius, 0.9)))
    builder.add_ground(rocks)
    builder.add_vegetation(lambda x, z: smoothstep(9, 13, np.hypot(x + 1, 0.55 * (z - 6))))
    contents: bytes = builder.document.encode()
    return contents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path, nargs="?")
    binary = parser.parse_args().binary
    heights, is_rock = create_heights()
    if binary:
        simulate_scene(binary, "river", heights, HEIGHT_RANGE)
    (ASSETS / "river-level.glb").write_bytes(create_level(heights, is_rock))


if __name__ == "__main__":
    main()
