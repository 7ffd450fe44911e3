"""Surrounds a simulated terrain with hills, and scatters rocks and plants on both."""

from collections.abc import Callable
from dataclasses import dataclass

import foliage
import numpy as np
from gltf import Document, Primitive, create_grid_triangles
from noise import Field, Noise, sample, smoothstep
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

HILL_EXTENT = 900.0
# X, Z, the height of the centre above the ground, and the three radii.
Rock = tuple[float, float, float, tuple[float, float, float]]


@dataclass
class Site:
    """Square fields of one terrain, with rows along +Z."""

    side: float
    heights: Field
    depths: Field
    is_rock: Field

    def sample_field(self, field: Field, x: Field, z: Field) -> Field:
        coordinates = (np.stack([z, x]) / self.side + 0.5) * len(field) - 0.5
        return ndimage.map_coordinates(field, coordinates, order=1, mode="nearest")

    def measure_outside_distance(self, x: Field, z: Field) -> Field:
        return np.maximum(np.abs(x), np.abs(z)) - self.side / 2

    def compute_height(self, x: Field, z: Field) -> Field:
        """Return the height of the terrain, or of the hills beyond it."""
        distance = self.measure_outside_distance(x, z).clip(0)
        smooth_heights = ndimage.gaussian_filter(self.heights, 0.07 * len(self.heights), mode="nearest")
        near_height = self.sample_field(self.heights, x, z)
        far_height = self.sample_field(smooth_heights, x, z) + 0.5
        height = near_height + (far_height - near_height) * smoothstep(0, 3, distance)
        position = np.stack([z, x]) / HILL_EXTENT
        ridges = 1.5 - np.abs(sample(Noise(256, 20).fractal(3, 60, 1.25), position)) * 0.6
        valley = 0.35 + 0.65 * smoothstep(0, 1, np.abs(x) / (distance + 1))
        return height + ridges * (0.1 * distance + 55 * smoothstep(40, 380, distance)) * valley


def create_hills(site: Site) -> Primitive:
    steps = np.linspace(-1, 1, 49)[:-1]
    border = np.concatenate([(steps - 1j) * 1j**turn for turn in range(4)] + [[-1 - 1j]])
    radii = site.side / 2 - 0.5 + np.geomspace(0.45, HILL_EXTENT / 2, 36)
    points = np.outer(radii[::-1], border).ravel()
    positions = np.stack([points.real, site.compute_height(points.real, points.imag) - 0.04, points.imag], axis=-1)
    return Primitive(positions, create_grid_triangles(len(radii), len(border)))


def create_rock(rng: Generator, vertex_count: int) -> Primitive:
    """A worn block of about unit radius: the soft minimum of planes, sampled along evenly spread rays."""
    y = np.linspace(-1, 1, vertex_count)
    turn = 2.39996 * np.arange(vertex_count)
    rays = np.stack([np.sqrt(1 - y**2) * np.cos(turn), y, np.sqrt(1 - y**2) * np.sin(turn)], axis=-1)
    normals = np.vstack([np.eye(3), -np.eye(3), rng.normal(0, 1, (14, 3))]) + rng.normal(0, 0.12, (20, 3))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    offsets = np.concatenate([rng.uniform(0.72, 0.9, 6), rng.uniform(0.92, 1.2, 14)])
    radii = (((rays @ normals.T).clip(0) / offsets) ** 60).sum(axis=-1) ** (-1 / 60)
    triangles = ConvexHull(rays).simplices
    is_inverted = np.linalg.det(rays[triangles]) < 0
    triangles[is_inverted] = triangles[is_inverted, ::-1]
    return Primitive(rays * radii[:, None], triangles)


def encode_boulder(rng: Generator) -> bytes:
    """The editor's boulder, which about fills the unit cube."""
    rock = create_rock(rng, 700)
    positions = rock.positions * 0.55
    corners = positions[rock.triangles]
    normals = np.zeros_like(positions)
    np.add.at(normals, rock.triangles, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None])
    document = Document()
    mesh_index = document.add_mesh([Primitive(positions, rock.triangles, positions[:, ::2] + 0.5, normals)])
    document.add_root_node("Boulder", mesh=mesh_index)
    return bytes(document.encode())


class LevelBuilder:
    def __init__(self, site: Site, seed: int) -> None:
        self.site = site
        self.rng = np.random.default_rng(seed)
        self.document = Document()
        cell_size = site.side / len(site.heights)
        self.slopes = np.hypot(*np.gradient(ndimage.gaussian_filter(site.heights, 1), cell_size))
        self.shore_distances = ndimage.distance_transform_edt(site.depths < 0.01) * cell_size
        self.patches = Noise(128, seed).fractal(4, 20)
        self.add_materials()

    def add_materials(self) -> None:
        document = self.document
        texture = document.add_entry("textures", {"source": document.add_entry("images", {"uri": "foliage.png"})})
        surface = {"metallicFactor": 0, "roughnessFactor": 0.9}
        leaves = {"name": "Foliage", "alphaMode": "MASK", "alphaCutoff": 0.42, "doubleSided": True}
        document.add_entry(
            "materials", leaves | {"pbrMetallicRoughness": surface | {"baseColorTexture": {"index": texture}}}
        )
        bark = surface | {"baseColorFactor": [0.085, 0.058, 0.04, 1]}
        document.add_entry("materials", {"name": "Bark", "pbrMetallicRoughness": bark})

    def add_instances(self, primitives: list[Primitive], positions: Field, scales: Field, tilt: float) -> int:
        angles = self.rng.normal(0, tilt, (len(positions), 3))
        angles[:, 0] = self.rng.uniform(0, 7, len(positions))
        quaternions = Rotation.from_euler("yxz", angles).as_quat()
        node_index: int = self.document.add_instances(
            self.document.add_mesh(primitives), positions, quaternions, scales
        )
        return node_index

    def scatter_points(self, half_side: float, spacing: float, get_density: Callable[[Field, Field], Field]) -> Field:
        """Return points of a jittered grid on the ground, each with the probability `get_density`."""
        steps = np.arange(-half_side, half_side, spacing)
        points = np.stack(np.meshgrid(steps, steps)).reshape(2, -1)
        x, z = points + self.rng.uniform(0, spacing, points.shape)
        is_selected = self.rng.random(len(x)) < get_density(x, z)
        return np.stack([x, self.site.compute_height(x, z), z], axis=-1)[is_selected]

    def get_shore_distance(self, x: Field, z: Field) -> Field:
        return self.site.sample_field(self.shore_distances, x, z) + self.site.measure_outside_distance(x, z).clip(0)

    def get_soil_fraction(self, x: Field, z: Field) -> Field:
        soil = smoothstep(0.95, 0.6, self.slopes) * (1 - self.site.is_rock)
        return np.where(self.site.measure_outside_distance(x, z) > 0, 1, self.site.sample_field(soil, x, z))

    def get_patch_noise(self, x: Field, z: Field, wavelength: float) -> Field:
        return sample(self.patches, np.stack([z, x]) / (6 * wavelength))

    def add_plants(self, name: str, primitives: list[Primitive], positions: Field, sizes: tuple[float, float]) -> None:
        scales = self.rng.uniform(*sizes, (len(positions), 1)) * self.rng.uniform(0.88, 1.12, (len(positions), 3))
        self.document.add_root_node(name, children=[self.add_instances(primitives, positions, scales, 0.04)])

    def add_vegetation(self, get_tree_density: Callable[[Field, Field], Field]) -> None:
        """`get_tree_density` clears the trees that would hide or shade the water."""
        half_side = self.site.side / 2

        def get_forest_density(x: Field, z: Field) -> Field:
            density = smoothstep(2.5, 6, self.get_shore_distance(x, z)) * self.get_soil_fraction(x, z)
            density *= smoothstep(-1.3, 0, self.get_patch_noise(x, z, 45)) * get_tree_density(x, z)
            return density * (0.07 + 0.75 * smoothstep(70, 30, np.hypot(x, z))) * (np.hypot(x, z) < 170)

        def create_density(
            min_distance: float, max_distance: float, threshold: float
        ) -> Callable[[Field, Field], Field]:
            def get_density(x: Field, z: Field) -> Field:
                distance = self.get_shore_distance(x, z)
                band = smoothstep(min_distance, min_distance + 0.5, distance) * smoothstep(max_distance, 2, distance)
                patch = smoothstep(threshold, threshold + 1, self.get_patch_noise(x, z, 3 + max_distance / 5))
                return band * patch * self.get_soil_fraction(x, z)

            return get_density

        trees = self.scatter_points(170, 3.7, get_forest_density)
        is_near = np.hypot(trees[:, 0], trees[:, 2]) < 1.8 * half_side
        self.add_plants("Trees", foliage.create_spruce(self.rng, 160), trees[is_near], (0.55, 1.3))
        self.add_plants("Distant trees", foliage.create_spruce(self.rng, 32), trees[~is_near], (0.9, 1.6))
        bushes = self.scatter_points(half_side + 6, 1.7, create_density(1.2, 26, 0.1))
        self.add_plants("Bushes", foliage.create_bush(self.rng), bushes, (0.55, 1.3))
        ferns = self.scatter_points(half_side, 0.7, create_density(0.6, 9, 0.2))
        self.add_plants("Ferns", foliage.create_fern(self.rng), ferns, (0.6, 1.3))
        tufts = self.scatter_points(half_side, 0.3, create_density(0.7, 10, -0.5))
        self.add_plants("Grass", foliage.create_tuft(self.rng), tufts, (0.6, 1.4))

    def add_ground(self, rocks: list[Rock]) -> None:
        """Add the nodes that the scene draws with its `terrain` material."""
        self.document.add_root_node("Hills", mesh=self.document.add_mesh([create_hills(self.site)]))
        x, z, lifts = np.array([rock[:3] for rock in rocks]).T
        positions = np.stack([x, self.site.compute_height(x, z) + lifts, z], axis=-1)
        scales = np.array([rock[3] for rock in rocks])
        children = [
            self.add_instances([create_rock(self.rng, 300)], positions[start::3], scales[start::3], 0.07)
            for start in range(3)
        ]

        def get_stone_density(x: Field, z: Field) -> Field:
            is_shallow = self.site.sample_field(self.site.depths, x, z) < 0.25
            band = smoothstep(1.3, 0.2, self.get_shore_distance(x, z))
            return band * np.where(is_shallow, 0.5, 0.1) * self.get_soil_fraction(x, z)

        stones = self.scatter_points(self.site.side / 2, 0.42, get_stone_density)
        sizes = (0.07 + 0.22 * self.rng.random((len(stones), 1)) ** 3) * self.rng.uniform(0.7, 1.2, (len(stones), 3))
        children.append(self.add_instances([create_rock(self.rng, 26)], stones, sizes * [1.2, 0.7, 1], 0.25))
        self.document.add_root_node("Rocks", children=children)
