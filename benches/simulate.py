#!/usr/bin/env python3
"""Time `flowmat simulate` beside other shallow-water solvers, in one run.

    benches/simulate.py BINARY gpu      basin and valley at 1024² and 4096², against GeoSWE
    benches/simulate.py BINARY cpu      basin at 256², against ANUGA
    benches/simulate.py BINARY steady   the steady state, against plain stepping

Requires numpy and pillow, and for the comparisons geoswe with CuPy, or anuga.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[np.float64]

MANNING = 0.03
DURATION = 100.0
BYTES_PER_UPDATE = 28
WALLS = 'boundaries = { left = "wall", right = "wall", top = "wall", bottom = "wall" }'
GPU_WORKLOADS = [("basin", 1024), ("valley", 1024), ("basin", 4096), ("valley", 4096)]
# GeoSWE's environment variables, and whether its compressed solver is used. That one rejects SWE_DENSE_XY.
GEOSWE_MODES = {
    "GeoSWE": ({"SWE_DENSE_XY": "1"}, False),
    "with fused CFL": ({"SWE_DENSE_XY": "1", "SWE_DENSE_FUSE_CFL": "1", "SWE_CFL_LINF": "1"}, False),
    "compressed": ({}, True),
}


@dataclass
class Workload:
    """A square grid of 1 m cells with walls. Arrays are indexed by row (Z), then column (X)."""

    name: str
    bed: Field
    depth: Field


def compute_initial_level(x: Field, z: Field) -> Field:
    return 2 + 0.5 * np.sin(0.05 * x) * np.cos(0.07 * z)


def create_coordinates(side: int) -> tuple[Field, Field]:
    z, x = np.mgrid[:side, :side].astype(np.float64)
    return x, z


def create_workload(name: str, side: int) -> Workload:
    x, z = create_coordinates(side)
    distance = np.abs(z / side - 0.5 - 0.25 * np.sin(12 * x / side))
    bed = np.zeros_like(x) if name == "basin" else np.minimum(2 * (distance / 0.05) ** 2, 8)
    return Workload(f"{name} {side}²", bed, np.maximum(compute_initial_level(x, z) - bed, 0))


def write_scene(directory: Path, bed: Field, settings: str) -> Path:
    Image.fromarray(bed.astype(np.float32)).save(directory / "bed.tif")
    scene = directory / "terrain.toml"
    terrain = f'heightmap = "bed.tif"\nsize = [{bed.shape[1]}, {bed.shape[0]}]'
    scene.write_text(f"[terrain]\n{terrain}\n[simulation]\nmanning = {MANNING}\n{settings}\n")
    return scene


def write_workload(directory: Path, workload: Workload) -> Path:
    Image.fromarray(workload.depth.astype(np.float32)).save(directory / "initial.tif")
    return write_scene(directory, workload.bed, f'initial_depth = "initial.tif"\n{WALLS}')


def run_flowmat(binary: Path, scene: Path, *arguments: object) -> dict[str, Any]:
    """Return the command's JSON report, with its wall-clock time as `wall_seconds`."""
    command = [str(binary), "simulate", str(scene), "--json", *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    report: dict[str, Any] = json.loads(result.stdout)
    return report | {"wall_seconds": time.perf_counter() - start}


def run_median(binary: Path, scene: Path, key: str, *arguments: object) -> dict[str, Any]:
    """Return the report with the median `key` of three runs."""
    return sorted((run_flowmat(binary, scene, *arguments) for _ in range(3)), key=lambda report: report[key])[1]


def time_geoswe(workload: Workload, is_compressed: bool, duration: float = DURATION) -> float:
    """Return the seconds that GeoSWE spends stepping, without setup."""
    import cupy
    import geoswe

    side = len(workload.bed)
    state = np.zeros((3, side, side), np.float32)
    state[0] = workload.depth.T
    config = geoswe.Config(friction="manning", bc_x="wall", bc_y="wall", dtype="float32")
    mesh = geoswe.Mesh2D(nx=side, ny=side, dx=1.0, dy=1.0)
    solver = geoswe.Solver2D(mesh, config, state, np.ascontiguousarray(workload.bed.T, np.float32))
    solver.set_manning(MANNING)
    run = solver.run
    if is_compressed:
        # No wave climbs above this height.
        solver.set_inside_mask(workload.bed.T < 3.5)
        run = partial(geoswe.CompressedSolver.from_dense(solver, cfl_linf=True, say=None).run, say=None)
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    run(duration)
    cupy.cuda.Device().synchronize()
    return time.perf_counter() - start


def measure_geoswe_rates(options: dict[str, str], is_compressed: bool) -> list[float]:
    """Return simulated seconds per second for each of `GPU_WORKLOADS`. GeoSWE reads `options` on import."""
    os.environ.update(options, GEOSWE_BACKEND="cupy")
    workloads = [create_workload(name, side) for name, side in GPU_WORKLOADS]
    # The first call compiles the kernels.
    time_geoswe(workloads[0], is_compressed, 1.0)
    return [DURATION / time_geoswe(workload, is_compressed) for workload in workloads]


def compare_with_geoswe(binary: Path, directory: Path) -> None:
    peer_rates = []
    for options, is_compressed in GEOSWE_MODES.values():
        with ProcessPoolExecutor(1) as process:
            peer_rates.append(process.submit(measure_geoswe_rates, options, is_compressed).result())
    print(f"| workload | flowmat | {' | '.join(GEOSWE_MODES)} | ratio | updates a second | of 28 bytes |")
    for (name, side), *mode_rates in zip(GPU_WORKLOADS, *peer_rates, strict=True):
        workload = create_workload(name, side)
        report = run_median(binary, write_workload(directory, workload), "solver_seconds", "--duration", DURATION)
        rate = DURATION / report["solver_seconds"]
        update_rate = report["wet_cell_count"] * report["step_count"] / report["solver_seconds"]
        rates = " | ".join(f"{value:.0f}" for value in (rate, *mode_rates))
        traffic = f"{update_rate / 1e9:.1f} billion | {update_rate * BYTES_PER_UPDATE / 1e9:.0f} GB/s"
        print(f"| {workload.name} | {rates} | {rate / max(mode_rates):.2f} | {traffic} |", flush=True)
    print("Rates are simulated seconds per second, on", report["device"])


def time_anuga(side: int) -> float:
    """Return the seconds that ANUGA spends stepping a basin of `side`² triangles, without setup."""
    import anuga

    anuga.set_omp_num_threads(os.cpu_count())
    # Each rectangle holds four triangles.
    domain = anuga.rectangular_cross_domain(side // 2, side // 2, len1=side, len2=side)
    domain.set_flow_algorithm("DE1")
    domain.set_store(False)
    domain.set_quantity("elevation", 0.0)
    domain.set_quantity("friction", MANNING)
    domain.set_quantity("stage", compute_initial_level)
    wall = anuga.Reflective_boundary(domain)
    domain.set_boundary(dict.fromkeys(("left", "right", "top", "bottom"), wall))
    steps = domain.evolve(yieldstep=DURATION, finaltime=DURATION)
    next(steps)
    start = time.perf_counter()
    for _ in steps:
        pass
    return time.perf_counter() - start


def compare_with_anuga(binary: Path, directory: Path) -> None:
    scene = write_workload(directory, create_workload("basin", 256))
    report = run_median(binary, scene, "solver_seconds", "--duration", DURATION, "--device", "llvmpipe")
    seconds = report["solver_seconds"]
    peer_seconds = time_anuga(256)
    print(f"basin 256²: flowmat {seconds:.2f} s, ANUGA {peer_seconds:.1f} s, ratio {peer_seconds / seconds:.1f}")


def create_river_valley(side: int) -> Field:
    """A meandering valley that falls 0.6% towards +X, with two pools and a rough bed."""
    x, z = create_coordinates(side)
    distance = (z / side - 0.5 - 0.15 * np.sin(9 * x / side)) / 0.05
    pools = np.exp(-(((x / side - 0.3) / 0.04) ** 2)) + np.exp(-(((x / side - 0.7) / 0.03) ** 2))
    roughness = 0.1 * np.sin(0.31 * x + 2 * np.sin(0.17 * z)) * np.sin(0.27 * z + 2 * np.sin(0.13 * x))
    bed: Field = 12 * np.tanh(distance**2 / 6) - 0.006 * x - 3 * pools + roughness
    return bed


def measure_crossing_time(binary: Path, directory: Path, bed: Field, inflow: str) -> float:
    """Return the simulated seconds after which water from a dry start first reaches the far edge."""
    side = len(bed)
    probe = [side / 2 - 1.5, float(bed[:, -2].argmin()) + 0.5 - side / 2]
    scene = write_scene(directory, bed, f"{inflow}\nprobes = [{probe}]")
    run_flowmat(binary, scene, "--duration", 1.5 * side, "--state", directory / "state")
    samples = np.genfromtxt(directory / "state/probes.csv", delimiter=",", names=True)
    return float(samples["time"][samples["depth"] > 0.01][0])


def compare_steady_state(binary: Path, directory: Path, side: int) -> None:
    bed = create_river_valley(side)
    inflow = f"boundaries = {{ left = {{ discharge = {side / 10} }} }}"
    crossing_time = measure_crossing_time(binary, directory, bed, inflow)
    scene = write_scene(directory, bed, inflow)
    plain = run_median(binary, scene, "solver_seconds", "--duration", 2 * crossing_time)
    steady = run_median(binary, scene, "solver_seconds")
    complete = run_median(binary, scene, "wall_seconds", "-o", directory / "river")
    print(f"valley {side}², {steady['wet_cell_count']} wet cells, crossed in {crossing_time:.0f} s")
    for label, key in (("stepping", "solver_seconds"), ("whole command", "wall_seconds")):
        ratio = steady[key] / plain[key]
        print(f"{label}: steady {steady[key]:.2f} s, two crossings {plain[key]:.2f} s, ratio {ratio:.2f}")
    print(f"with foam and all files: {complete['wall_seconds']:.2f} s; converged: {complete['converged']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=lambda text: Path(text).resolve())
    parser.add_argument("comparison", choices=["gpu", "cpu", "steady"])
    parser.add_argument("--side", type=int, default=2048, help="cells a side, for steady")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if args.comparison == "gpu":
            compare_with_geoswe(args.binary, directory)
        elif args.comparison == "cpu":
            compare_with_anuga(args.binary, directory)
        else:
            compare_steady_state(args.binary, directory, args.side)


if __name__ == "__main__":
    main()
