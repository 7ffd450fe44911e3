"""The shape of the valley that the river and the lava run down.

Lengths are world units and the water lies at height 0. Rows run along +Z, downstream, and columns along +X.
"""

from dataclasses import dataclass

import numpy as np

from noise import Field, Noise, smoothstep

WIDTH = 16

# x, z, radius and the height of the top, for the boulders that the picture is composed around.
BOULDERS = [
    (-0.9, 1.0, 0.62, 0.42), (-0.25, 1.35, 0.3, 0.14), (1.3, -0.9, 0.55, 0.36), (-1.0, -1.3, 0.36, 0.18),
    (2.3, -3.2, 0.5, 0.33), (0.9, -2.9, 0.3, 0.15), (1.1, 2.3, 0.33, 0.16), (1.7, -5.2, 0.42, 0.26),
    (-3.3, 0.2, 0.95, 0.8), (-2.5, -0.9, 0.55, 0.45), (3.6, -0.7, 0.95, 0.85), (2.9, 0.5, 0.55, 0.42),
    (-1.4, -3.6, 0.85, 0.8), (4.7, -3.6, 0.8, 0.8), (0.3, -0.1, 0.45, -0.14), (-1.8, 2.4, 0.4, -0.1),
    (0.4, 4.8, 0.6, 0.35), (-1.2, 6.3, 0.45, 0.25),
]  # fmt: skip


@dataclass
class Valley:
    """Square fields, seen from above."""

    height: Field
    """The ground with its boulders."""
    inland: Field
    """Distance from the bank, negative in the channel."""
    rock: Field
    """0 on the ground, and a shade of its own up to 1 on each boulder."""


def patch(size: int, x: float, z: float, reach: float) -> tuple[tuple[slice, slice], Field, Field]:
    """The texels within `reach` of a place, and their x and z relative to it."""
    spans = [np.clip([(c - reach) / WIDTH + 0.5, (c + reach) / WIDTH + 0.5], 0, 1) * size for c in (z, x)]
    rows, columns = (slice(int(low), int(high)) for low, high in spans)
    along, across = ((np.arange(s.start, s.stop) + 0.5) / size * WIDTH - WIDTH / 2 for s in (rows, columns))
    return (rows, columns), across[None] - x, along[:, None] - z


def boulder(rng: np.random.Generator, x: Field, z: Field) -> Field:
    """A worn polyhedron of unit radius, its top near 0: the soft minimum of planes that touch a dome."""
    turn = 2.4 * np.arange(18) + rng.normal(0, 0.35, 18) + rng.uniform(0, 7)
    tilt = np.linspace(0.25, 1.2, 18)
    planes = [
        (rng.uniform(0.62, 0.85) - np.sin(t) * (0.9 * np.cos(a) * x + 1.1 * np.sin(a) * z)) / np.cos(t)
        for a, t in zip(turn, tilt)
    ]
    return 0.9 * (-0.014 * np.logaddexp.reduce(-np.array(planes) / 0.014) - 0.7)


def add_boulders(
    rng: np.random.Generator, ground: Field, x: Field, z: Field, boulders: list[tuple[float, float, float, float]]
) -> Field:
    """Each boulder is X, Z, a radius, and the height of its top above the ground."""
    heights = ground.copy()
    for at_x, at_z, radius, top in boulders:
        is_near = np.hypot(x - at_x, z - at_z) < 2.2 * radius
        base = ground.flat[np.hypot(x - at_x, z - at_z).argmin()]
        surface = boulder(rng, (x[is_near] - at_x) / radius, (z[is_near] - at_z) / radius)
        heights[is_near] = np.maximum(heights[is_near], base + top + radius * surface)
    return heights


def shape(n: Noise) -> Valley:
    z, x = (n.grid - 0.5) * WIDTH
    middle = 0.45 - 1.35 * np.sin(0.56 * z + 0.25) + 0.25 * np.sin(1.1 * z)
    half_width = 2.35 + 0.55 * np.tanh((z + 2) / 3)
    inland = np.abs(x - middle) - half_width + 0.16 * n.fractal(4, 22, 1.3)
    bed = -0.75 * smoothstep(0.5, -2.4, inland) + 0.06
    banks = 0.2 * smoothstep(0.35, 0.8, inland + 0.22 * n.fractal(3, 30)) + 0.9 * smoothstep(0, 6, inland)
    ground = bed + banks + n.fractal(4, 40, 1.4) * (0.03 + 0.06 * smoothstep(0, 2, inland))

    boulders = list(BOULDERS)
    for row, column in n.rng.integers(n.size, size=(1900, 2)):
        ashore = inland[row, column]
        if n.rng.random() < 0.04 + 0.6 * np.exp(-(((ashore - 0.15) / 0.5) ** 2)):
            radius = 0.11 + 0.36 * n.rng.random() ** 3
            boulders.append((x[row, column], z[row, column], radius, ground[row, column] + 0.65 * radius))

    height, rock = ground.copy(), np.zeros_like(ground)
    # Terraces read as layers that have flaked away.
    layers = 0.8 * n.fractal(14, 200, 1.3, stretch=1.5)
    weathering = 0.022 * (np.floor(layers) + smoothstep(0.7, 1, layers % 1)) + 0.004 * n.fractal(40, 250)
    for at_x, at_z, radius, top in boulders:
        texels, dx, dz = patch(n.size, at_x, at_z, 2 * radius)
        surface = top + radius * boulder(n.rng, dx / radius, dz / radius) + weathering[texels]
        rock[texels][surface > height[texels]] = n.rng.uniform(0.3, 1)
        height[texels] = np.maximum(height[texels], surface)
    return Valley(height, inland, rock)
