"""The plants of the gallery's levels: an atlas of four cut-outs, and meshes of cards that show them."""

from collections.abc import Sequence

import numpy as np
from gltf import Primitive, create_grid_triangles
from noise import Field
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

# The column and row of each cut-out in the atlas. Each grows from the middle of its bottom edge.
NEEDLES, LEAVES, FERN, GRASS = (0, 0), (1, 0), (0, 1), (1, 1)
CELL_SIDE = 320
SUPERSAMPLING = 3
UP = np.array([0.0, 1.0, 0.0])
FOLIAGE_MATERIAL_INDEX = 0
BARK_MATERIAL_INDEX = 1


class CutOut:
    """A cell of the atlas. Points are complex: x from -0.5 to 0.5, and y from 0 at the bottom to 1."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.image = Image.new("RGBA", (CELL_SIDE * SUPERSAMPLING,) * 2)

    def draw_blade(
        self, start: complex, vector: complex, width: float, color: Sequence[float], bend: float = 0
    ) -> None:
        steps = np.linspace(0, 1, 9)
        spine = start + vector * steps * np.exp(1j * bend * steps)
        side = 0.5j * width * vector / abs(vector) * np.sin(np.pi * (0.1 + 0.9 * steps)) ** 0.7
        outline = (np.concatenate([spine + side, (spine - side)[::-1]]).conj() + 0.5 + 1j) * self.image.width
        codes = np.array(color) * self.rng.normal(1, 0.09) * [self.rng.normal(1, 0.05), 1, 1]
        fill = tuple(int(code) for code in codes.clip(0, 255))
        ImageDraw.Draw(self.image).polygon([(point.real, point.imag) for point in outline], fill)

    def draw_twig(self, start: complex, vector: complex, depth: int) -> None:
        length = abs(vector)
        for fraction in np.arange(0.1, 0.95, 0.04 * depth**2 / length) if depth > 0 else []:
            for sign in (-1, 1):
                turn = np.exp(1j * sign * self.rng.normal(0.8, 0.1))
                scale = (
                    (0.72 if depth == 2 else 0.4)
                    * (1.02 - fraction)
                    * min(0.35 + 2.5 * fraction, 1)
                    * self.rng.uniform(0.65, 1.1)
                )
                self.draw_twig(start + fraction * vector, scale * vector * turn, depth - 1)
        for fraction in np.arange(0, 1, 0.004 / length):
            needle = 0.03 * vector / length * np.exp(1j * self.rng.uniform(-1, 1))
            tip = fraction**2 * abs(start + vector - 0.25j) * 1.6
            self.draw_blade(
                start + fraction * vector, needle, 0.007, np.array([52, 72, 44]) + tip * np.array([34, 32, 8])
            )


def create_atlas(rng: Generator) -> Image.Image:
    needles, leaves, fern, grass = (CutOut(rng) for _ in range(4))
    needles.draw_twig(0.02j, 0.93j, 2)
    for angle in np.linspace(-0.62, 0.62, 7):
        stem = 1j * np.exp(1j * angle) * (0.86 - 0.35 * abs(angle))
        leaves.draw_blade(0.02j, stem, 0.008, (74, 62, 40))
        for fraction in rng.uniform(0.25, 1, 26):
            leaf = 0.085 * stem / abs(stem) * np.exp(1j * rng.uniform(-1.5, 1.5))
            leaves.draw_blade(fraction * stem, leaf, 0.045, np.array([82, 106, 50]) * (0.7 + 0.4 * fraction))
    fern.draw_blade(0.01j, 0.95j, 0.014, (90, 104, 46))
    for fraction in np.linspace(0.14, 0.95, 21):
        for sign in (-1, 1):
            pinna = 0.46j * np.sin(np.pi * fraction**0.65) * np.exp(1.3j * sign)
            for step in np.linspace(0, 0.95, 14):
                for turn in (np.exp(1.1j), np.exp(-1.1j)):
                    leaflet = 0.026 * (1.15 - step) * pinna / abs(pinna) * turn
                    fern.draw_blade(1j * fraction + step * pinna, leaflet, 0.026, (66 + 24 * step, 96 + 18 * step, 44))
    for layer in np.linspace(0, 1, 44):
        x = rng.uniform(-0.3, 0.3)
        color = np.array([140, 130, 80] if rng.random() < 0.15 else [88, 108, 50]) * (0.8 + 0.25 * layer)
        blade = 1j * rng.uniform(0.35, 0.95) * np.exp(-0.4j * x)
        grass.draw_blade(x, blade, 0.017, color, bend=rng.uniform(-0.2, 0.2))

    atlas = Image.new("RGBA", (2 * CELL_SIDE,) * 2)
    for cut_out, (column, row) in ((needles, NEEDLES), (leaves, LEAVES), (fern, FERN), (grass, GRASS)):
        atlas.paste(cut_out.image.reduce(SUPERSAMPLING), (column * CELL_SIDE, row * CELL_SIDE))
    # Transparent texels take the nearest colour, so that filtering darkens no edge.
    texels = np.array(atlas)
    nearest = ndimage.distance_transform_edt(texels[..., 3] < 64, return_distances=False, return_indices=True)
    texels[..., :3] = texels[tuple(nearest)][..., :3] & 0xFC
    return Image.fromarray(texels)


def create_card(cell: tuple[int, int], spine: Field, half_width: Field, center: Field, shades: Field) -> Primitive:
    """A strip along `spine`. Its normals point away from `center`, so that a plant is lit as one volume."""
    positions = np.stack([spine - half_width, spine + half_width], axis=1).reshape(-1, 3)
    uvs = np.array([(u, v) for v in np.linspace(0.99, 0.01, len(spine)) for u in (0.01, 0.99)])
    colors = shades.repeat(2)[:, None] * np.ones(3)
    triangles = create_grid_triangles(len(spine), 2)
    return Primitive(positions, triangles, (uvs + cell) / 2, positions - center, colors, FOLIAGE_MATERIAL_INDEX)


def join_cards(cards: list[Primitive]) -> Primitive:
    starts = np.cumsum([0] + [len(card.positions) for card in cards])
    triangles = np.vstack([card.triangles + start for card, start in zip(cards, starts, strict=False)])
    fields = [np.vstack([getattr(card, name) for card in cards]) for name in ("positions", "uvs", "normals", "colors")]
    return Primitive(fields[0], triangles, fields[1], fields[2], fields[3], FOLIAGE_MATERIAL_INDEX)


def get_heading(angle: float) -> Field:
    return np.array([np.cos(angle), 0, np.sin(angle)])


def create_trunk(height: float, radius: float) -> Primitive:
    rings = [(-0.8, 1.7), (0.35, 1.05), (0.4 * height, 0.7), (0.95 * height, 0.05)]
    headings = np.array([get_heading(angle) for angle in np.linspace(0, 2 * np.pi, 8)])
    positions = np.vstack([y * UP + scale * radius * headings for y, scale in rings])
    normals = np.tile(headings, (len(rings), 1))
    return Primitive(positions, create_grid_triangles(len(rings), 8), None, normals, None, BARK_MATERIAL_INDEX)


def create_spruce(rng: Generator, branch_count: int) -> list[Primitive]:
    """About 9 m high. Fewer branches are wider."""
    height = 9.0
    cards = []
    for index, fraction in enumerate(np.linspace(0, 1, branch_count) ** 0.85):
        heading = get_heading(2.4 * index + rng.normal(0, 0.3))
        length = (2.35 * (1 - fraction) ** 0.9 + 0.3) * rng.uniform(0.7, 1.1)
        root = (1.5 + fraction * (height - 1.8)) * UP
        slope = -0.55 + 0.85 * fraction**2 + rng.normal(0, 0.1)
        spine = root + length * np.array([0 * UP, 0.55 * (heading + slope * UP), heading + (0.8 * slope + 0.03) * UP])
        side = np.cross(UP, heading) + rng.normal(0, 0.45) * UP
        half_width = side / np.linalg.norm(side) * (0.34 * length + 0.14) * (170 / branch_count) ** 0.45
        shades = np.array([0.3, 0.7, 1]) * rng.uniform(0.75, 1)
        cards.append(create_card(NEEDLES, spine, half_width, root - 1.2 * length * UP, shades))
    for angle in (0, np.pi / 2):
        spine = np.outer([height - 1.1, height + 0.4], UP)
        cards.append(create_card(NEEDLES, spine, 0.3 * get_heading(angle), 0 * UP, np.ones(2)))
    return [join_cards(cards), create_trunk(height, 0.15)]


def create_bush(rng: Generator) -> list[Primitive]:
    cards = []
    for _ in range(46):
        direction = rng.normal(0, 1, 3)
        direction[1] = abs(direction[1])
        direction /= np.linalg.norm(direction)
        root = direction * rng.uniform(0.1, 0.55)
        spine = np.array([root, root + 0.7 * direction + rng.normal(0, 0.15, 3)])
        side = np.cross(direction, UP + rng.normal(0, 0.6, 3))
        shades = np.array([0.4, 1]) * rng.uniform(0.7, 1)
        cards.append(create_card(LEAVES, spine, 0.36 * side / np.linalg.norm(side), -0.6 * UP, shades))
    return [join_cards(cards)]


def create_fern(rng: Generator) -> list[Primitive]:
    cards = []
    steps = np.linspace(0, 1, 4)
    for index in range(11):
        heading = get_heading(2.4 * index)
        rise = rng.uniform(0.9, 1.7)
        spine = 0.75 * (np.outer(steps * (1.5 - 0.5 * rise), heading) + np.outer(rise * steps - 0.8 * steps**2, UP))
        cards.append(create_card(FERN, spine, 0.18 * np.cross(UP, heading), -0.9 * UP, 0.45 + 0.55 * steps))
    return [join_cards(cards)]


def create_tuft(rng: Generator) -> list[Primitive]:
    cards = []
    for index in range(4):
        heading = get_heading(2.4 * index)
        root = 0.14 * heading - 0.03 * UP
        spine = np.array([root, root + rng.uniform(0.26, 0.36) * (UP + 0.55 * heading)])
        cards.append(create_card(GRASS, spine, 0.26 * np.cross(UP, heading), -1.5 * UP, np.array([0.35, 1])))
    return [join_cards(cards)]
