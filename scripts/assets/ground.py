"""The detail textures of the `terrain` material. Red and green hold a slope along u and v."""

import numpy as np
from noise import Field, Noise, blur, gradient, smoothstep
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

# Agrees with MAX_DETAIL_SLOPE in shaders/materials/terrain.glsl.
MAX_SLOPE = 2.0


def encode_slopes(height: Field) -> list[Field]:
    """`height` is in tiles."""
    down, right = gradient(height)
    length = np.hypot(down, right)
    scale = np.tanh(length / MAX_SLOPE) / length.clip(1e-6)
    return [0.5 + 0.5 * scale * right, 0.5 - 0.5 * scale * down]


def create_gravel(noise: Noise) -> tuple[Field, Field]:
    """Return the height and the tone of rounded stones on sand."""
    rng = noise.rng
    height = 0.0004 * noise.fractal(20, 200, 0.6)
    tone = 0.36 + 0.04 * noise.fractal(30, 250, 0) + 0.03 * noise.fractal(3, 12)
    mottle = noise.fractal(25, 200, 0.3)
    bars = noise.fractal(2, 6)
    for count, min_radius, max_radius in ((7000, 0.003, 0.007), (1500, 0.007, 0.016), (130, 0.016, 0.036)):
        for row, column in rng.integers(noise.size, size=(count, 2)):
            if bars[row, column] < rng.normal(-0.9, 0.8):
                continue
            radius = min_radius + (max_radius - min_radius) * rng.random() ** 2
            reach = int(1.3 * radius * noise.size) + 2
            steps = np.arange(-reach, reach + 1)
            texels = np.ix_((row + steps) % noise.size, (column + steps) % noise.size)
            offset = (steps[None] + 1j * steps[:, None]) / (radius * noise.size) * np.exp(2j * np.pi * rng.random())
            outline = 1 + 0.09 * np.cos(3 * np.angle(offset) + rng.uniform(0, 7))
            distance = np.hypot(offset.real, offset.imag / rng.uniform(0.55, 0.9)) / outline
            dome = radius * (0.5 * np.sqrt((1 - distance**2.6).clip(0)) + rng.uniform(0.1, 0.3))
            is_visible = (distance < 1) & (dome > height[texels])
            height[texels] = np.where(is_visible, dome, height[texels])
            tone[texels] = np.where(is_visible, rng.beta(3, 3) * 0.7 + 0.25 + 0.03 * mottle[texels], tone[texels])
    cavity = (blur(height, 0.006) - height).clip(0) / 0.004
    return blur(height, 0.0012), tone * np.exp(-0.9 * cavity)


def create_grass(noise: Noise) -> Field:
    """Return the tone of blades in tufts, the lowest darkest."""
    rng = noise.rng
    side = 2 * noise.size
    image = Image.new("L", (3 * side, 3 * side), 40)
    draw = ImageDraw.Draw(image)
    tufts = rng.random((900, 2)) @ [side, side * 1j]
    tuft_tones = rng.normal(0, 0.07, len(tufts))
    for layer in np.linspace(0, 1, 42000):
        index = rng.integers(len(tufts))
        direction = np.exp(2j * np.pi * rng.random())
        start = tufts[index] + side * (1 + 1j) + direction * rng.uniform(0, 22)
        middle = start + (direction + 0.5) * rng.uniform(5, 14)
        end = middle + (middle - start) * np.exp(1j * rng.normal(0, 0.45))
        tone = 0.2 + 0.5 * layer**1.5 + tuft_tones[index] + rng.normal(0, 0.08)
        draw.line([(point.real, point.imag) for point in (start, middle, end)], int(255 * tone), 2)
    tiles = np.asarray(image).reshape(3, side, 3, side).max(axis=(0, 2)) / 255
    tone = tiles.reshape(noise.size, 2, noise.size, 2).mean(axis=(1, 3))
    return 0.5 + 0.17 * (tone - tone.mean()) / tone.std()


def create_facets(noise: Noise, count: int, stretch: float, warp: float) -> tuple[Field, Field]:
    """Return the height, in cell widths, of tilted Voronoi cells `stretch` times as wide as tall, and their tone."""
    box = np.array([stretch, 1.0])
    positions = np.moveaxis(noise.grid + warp * noise.vectors(3, 60, 1.2), 0, -1) % 1 % 1 * box
    sites = noise.rng.random((count, 2)) * box
    _, indices = KDTree(sites, boxsize=box).query(positions)
    offsets = (positions - sites[indices] + box / 2) % box - box / 2
    tilts = noise.rng.normal(0, 1, (count, 2)) / box
    height = (offsets * tilts[indices]).sum(axis=-1) + noise.rng.normal(0, 0.25 / count**0.5, count)[indices]
    return height, noise.rng.normal(0, 1, count)[indices]


def create_ground_detail(noise: Noise) -> Field:
    """Gravel in red, green and blue, and grass in alpha."""
    height, tone = create_gravel(noise)
    return np.stack([*encode_slopes(height), tone, create_grass(noise)], axis=-1)


def create_rock_detail(noise: Noise) -> Field:
    """Fractured rock in red, green and blue, and noise in alpha."""
    height = 0.0035 * noise.fractal(3, 200, 1.05)
    tone = 0.055 * noise.fractal(4, 500, 0.05) + 0.03 * noise.fractal(3, 40, 0.6, stretch=0.3)
    for count, stretch, steepness, contrast in ((26, 2.2, 0.2, 0.035), (170, 2.6, 0.17, 0.03), (1300, 1.8, 0.12, 0.02)):
        facet_height, facet_tone = create_facets(noise, count, stretch, 0.005)
        strength = smoothstep(-1.2, 0.6, noise.fractal(2, 7))
        height += steepness * facet_height * strength
        tone += contrast * facet_tone * strength
    relief = (blur(height, 0.0015) - blur(height, 0.008)) / 0.003
    lichen = smoothstep(1.5, 1.9, 0.75 * noise.fractal(25, 120, 0.5) + 0.65 * noise.fractal(3, 9))
    tone += 0.08 * relief.clip(-3, 0.5) + 0.14 * lichen
    grain = 0.00022 * noise.fractal(60, 250, 0)
    channels = [
        *encode_slopes(blur(height, 0.0019) + grain),
        0.5 + tone - tone.mean(),
        0.5 + noise.fractal(2, 90, 0.75) / 8,
    ]
    return np.stack(channels, axis=-1)
