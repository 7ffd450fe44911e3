"""Runs `flowmat simulate` on a scene of the gallery, and stores its results in assets/."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from noise import Field
from PIL import Image

ASSETS = Path(__file__).resolve().parents[2] / "assets"


def simulate_scene(binary: Path, name: str, heights: Field, height_range: tuple[float, float]) -> None:
    """Write NAME-terrain.png, and the flow map, water mesh and depth map of NAME.toml."""
    low, high = height_range
    codes = np.rint((heights - low) / (high - low) * 65535).astype(np.uint16)
    Image.fromarray(codes).save(ASSETS / f"{name}-terrain.png", optimize=True)

    scene = ASSETS / f"{name}.toml"
    text = scene.read_text()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        subprocess.run([binary, "simulate", scene, "-o", directory], check=True)
        for file_name in ("flow.png", "water.glb", "depth.tif"):
            shutil.copyfile(directory / file_name, ASSETS / f"{name}-{file_name}")
        # These keys of the first material follow the scale of the flow map.
        simulated_text = (directory / "scene.toml").read_text()
        for key in ("strength", "fast"):
            pattern = re.compile(f"^{key} = .*$", re.MULTILINE)
            text = pattern.sub(pattern.findall(simulated_text)[0], text, count=1)
    scene.write_text(text)


def read_depths(name: str) -> Field:
    return np.asarray(Image.open(ASSETS / f"{name}-depth.tif"))
