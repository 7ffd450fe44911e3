"""Prints the wall and CPU milliseconds that pyamg takes to solve ideal flow from left to right in a mask."""

import sys
import time

import numpy as np
import pyamg
from numpy.typing import NDArray
from PIL import Image
from scipy import sparse


def system(water: NDArray[np.bool_]) -> tuple[sparse.csr_matrix, NDArray[np.float64]]:
    count = int(water.sum())
    node = np.cumsum(water).reshape(water.shape) - 1
    across, down = water[:, :-1] & water[:, 1:], water[:-1] & water[1:]
    ends = np.r_[node[:, :-1][across], node[:-1][down]], np.r_[node[:, 1:][across], node[1:][down]]
    links = sparse.csr_matrix((np.ones(len(ends[0])), ends), (count, count))
    links += links.T
    inflow, outflow = (np.bincount(node[:, x][water[:, x]], minlength=count).astype(float) for x in (0, -1))
    return (sparse.diags(links @ np.ones(count) + inflow + outflow) - links).tocsr(), inflow


def main(path: str) -> None:
    matrix, supply = system(np.asarray(Image.open(path).convert("L")) > 127)
    wall, cpu = time.perf_counter(), time.process_time()
    pyamg.ruge_stuben_solver(matrix).solve(supply, tol=1e-6, accel="cg")
    print(1e3 * (time.perf_counter() - wall), 1e3 * (time.process_time() - cpu))


if __name__ == "__main__":
    main(sys.argv[1])
