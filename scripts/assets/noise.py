"""Noise and filters on the unit torus, so whatever is built from them tiles.

Lengths are in tiles and frequencies in cycles per tile. Vectors are (down, right) on axis 0.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage
from scipy.spatial import KDTree

Field = NDArray[np.floating]


class Noise:
    """A seeded source of square, tiling fields."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.rng = np.random.default_rng(seed)
        self.grid: Field = np.indices((size, size)) / size

    def fractal(self, low: float, high: float, slope: float = 1, stretch: float = 1) -> Field:
        """Unit-variance noise between two frequencies, its octaves falling as 1 / f**slope.

        Features are `stretch` times as wide as they are tall.
        """
        down = fft.fftfreq(self.size, 1 / self.size)[:, None]
        right = fft.rfftfreq(self.size, 1 / self.size)
        f = np.hypot(down, right * stretch).clip(0.5)
        gain = f ** -(slope + 1) * np.exp(-((low / f) ** 4) - (f / high) ** 2)
        gain[0, 0] = 0
        field = fft.irfft2(gain * np.exp(2j * np.pi * self.rng.random(gain.shape)))
        return field / field.std()

    def vectors(self, low: float, high: float, slope: float = 1) -> Field:
        return np.stack([self.fractal(low, high, slope) for _ in range(2)])

    def cells(self, at: Field, count: int, rounding: float) -> tuple[Field, Field]:
        """Voronoi cells at the positions `at`: distance to the border, and a 0..1 value per cell."""
        sites = self.rng.random((count, 2))
        # The second wrap catches tiny negatives, which the first rounds up to 1.
        distance, index = KDTree(sites, boxsize=1).query(np.moveaxis(at, 0, -1) % 1 % 1, k=4)
        apart = (sites[index[..., 1:]] - sites[index[..., :1]] + 0.5) % 1 - 0.5
        borders = (distance[..., 1:] ** 2 - distance[..., :1] ** 2) / np.linalg.norm(2 * apart, axis=-1)
        # A soft minimum wears the corners round.
        border = -rounding * np.logaddexp.reduce(-borders / rounding, axis=-1)
        return border.clip(0), self.rng.random(count)[index[..., 0]]


def blur(field: Field, sigma: float) -> Field:
    return ndimage.gaussian_filter(field, sigma * len(field), mode="wrap")


def gradient(field: Field) -> Field:
    return np.stack([np.roll(field, -1, a) - np.roll(field, 1, a) for a in (0, 1)]) * len(field) / 2


def curl(stream: Field) -> Field:
    """The divergence-free flow along the contours of `stream`."""
    down, right = gradient(stream)
    return np.stack([-right, down])


def sample(field: Field, at: Field) -> Field:
    return ndimage.map_coordinates(field, at * len(field), order=1, mode="grid-wrap")


def splat(at: Field, size: int) -> Field:
    """The density of the points `at`, with mean 1."""
    down, right = np.floor(at * size).astype(int).reshape(2, -1) % size
    counts = np.bincount(down * size + right, minlength=size**2).reshape(size, size)
    return counts / counts.mean()


def smoothstep(low: float, high: float, field: Field) -> Field:
    t = ((field - low) / (high - low)).clip(0, 1)
    return t * t * (3 - 2 * t)
