#!/usr/bin/env python3
"""Compares the frames that `river --output-directory` wrote. Needs flip-evaluator, numpy and pillow."""

import argparse
import sys
from pathlib import Path

import flip_evaluator
import numpy as np
from numpy.typing import NDArray
from PIL import Image

MAX_MEAN_FLIP = 0.05
# flowmat's shimmer over the conventional river's. The excess over 1 allows for their different noise.
MAX_SHIMMER_RATIO = 1.02


def read_frames(directory: Path, pattern: str) -> NDArray[np.float32]:
    """Return the matching images in order of their names, as sRGB from 0 to 1."""
    images = [np.asarray(Image.open(path).convert("RGB")) for path in sorted(directory.glob(pattern))]
    return np.stack(images).astype(np.float32) / np.float32(255)


def compute_shimmer(frames: NDArray[np.float32], mask: NDArray[np.bool_]) -> float:
    """Return the mean absolute second difference in time, in 8-bit codes, which steady motion keeps small."""
    return 255 * float(np.abs(np.diff(frames[:, mask], n=2, axis=0)).mean())


def compare_camera(directory: Path, camera: str) -> bool:
    """Print the errors over the pixels that the water changes, and return whether they are within bounds."""
    backdrop = read_frames(directory, f"{camera}.backdrop.png")
    expected_frames = read_frames(directory, f"{camera}.wgpu.*.png")
    actual_frames = read_frames(directory, f"{camera}.flowmat.*.png")
    mask = (expected_frames != backdrop).any(axis=(0, 3))
    errors = []
    for expected, actual in zip(expected_frames, actual_frames, strict=True):
        error_map = flip_evaluator.evaluate(expected, actual, "LDR", applyMagma=False)[0]
        errors.append(float(error_map[mask].mean()))
    mean_flip = float(np.mean(errors))
    shimmer_ratio = compute_shimmer(actual_frames, mask) / compute_shimmer(expected_frames, mask)
    print(f"{camera:10} water {mask.mean():.0%}  FLIP {mean_flip:.4f}  shimmer {shimmer_ratio:.3f}x wgpu's")
    return mean_flip < MAX_MEAN_FLIP and shimmer_ratio <= MAX_SHIMMER_RATIO


def main() -> None:
    """Exit with an error if any camera is out of bounds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds at least three frames of each river")
    directory = parser.parse_args().directory
    cameras = sorted(path.name.split(".")[0] for path in directory.glob("*.backdrop.png"))
    results = [compare_camera(directory, camera) for camera in cameras]
    if not results or not all(results):
        sys.exit(f"expected a FLIP error below {MAX_MEAN_FLIP} and a shimmer of at most {MAX_SHIMMER_RATIO}x")


if __name__ == "__main__":
    main()
