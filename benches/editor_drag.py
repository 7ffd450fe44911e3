#!/usr/bin/env python3
"""Measure the CPU time of the editor's thread in each frame of a drag, in the real window.

    benches/editor_drag.py BINARY [CASE...]

The cases are gizmo and comb-objects, among 100,000 visible objects, and comb, wide-comb, smooth and land, on a
4096² map. Requires Xvfb and xdotool.
"""

import argparse
import csv
import os
import statistics
import struct
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OBJECT_COUNT = 100_000
MAP_SIDE = 4096
# The centre of the viewport in the default layout of a 1280x720 window.
CENTER_X = 622
CENTER_Y = 387
PAINT_TAB_POSITION = "1127 68"
DRAG_SECONDS = 8.0
MOVE_INTERVAL = 1 / 60
# In pixels, and in pixels a second.
DRAG_RADIUS = 150
DRAG_SPEED = 200
FLOW_MATERIAL = '[materials.water]\nkind = "flow"\nflow = { path = "map.png", wrap = "clamp" }\n'


def write_map(path: Path, side: int) -> None:
    """Write a 16-bit flow map of a current whose speed varies from row to row."""

    def create_chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = [b"\0" + struct.pack(">4H", 16000 + 16 * (y % 500), 32768, 0, 65535) * side for y in range(side)]
    header = create_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    data = create_chunk(b"IDAT", zlib.compress(b"".join(rows), 1))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + data + create_chunk(b"IEND", b""))


def write_map_scene(directory: Path) -> None:
    write_map(directory / "map.png", MAP_SIDE)
    (directory / "scene.toml").write_text(FLOW_MATERIAL)


def write_object_scene(directory: Path) -> None:
    """Write a wall of small quads, and in front of it the quad that is dragged or painted."""
    write_map(directory / "map.png", 512)
    lines = [FLOW_MATERIAL, '[materials.wall]\nkind = "texture"\n', "[camera]\nposition = [0, 0, 100]\n"]
    for index in range(OBJECT_COUNT - 1):
        position = f"[{index % 316 / 4 - 39.5}, {index // 316 / 4 - 39.5}, -1]"
        lines.append(f'[[objects]]\nmaterial = "wall"\nposition = {position}\nscale = [0.2, 0.2, 1]\n')
    lines.append('[[objects]]\nmaterial = "water"\nscale = [50, 50, 1]\n')
    (directory / "scene.toml").write_text("".join(lines))


@dataclass
class Case:
    write_scene: Callable[[Path], None]
    # The xdotool commands that precede the drag, with the pointer at the centre of the viewport.
    preparation: str


CASES = {
    "gizmo": Case(write_object_scene, "click 1"),
    "comb-objects": Case(write_object_scene, f"mousemove {PAINT_TAB_POSITION} sleep 1 click 1 sleep 1 key 1"),
    "comb": Case(write_map_scene, "key 1"),
    "wide-comb": Case(write_map_scene, "key 1" + " bracketright" * 9),
    "smooth": Case(write_map_scene, "key 4"),
    "land": Case(write_map_scene, "key 6 bracketleft bracketleft bracketleft"),
}


def wait_until_idle(process: subprocess.Popen[bytes]) -> None:
    previous_ticks = None
    while process.poll() is None:
        ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        if ticks == previous_ticks:
            return
        previous_ticks = ticks
        time.sleep(0.5)
    raise SystemExit(f"the editor exited with status {process.returncode}")


def format_drag() -> str:
    """Return the xdotool commands that move the pointer back and forth."""
    commands = []
    for index in range(round(DRAG_SECONDS / MOVE_INTERVAL)):
        distance = index * MOVE_INTERVAL * DRAG_SPEED
        offset = abs((distance + 3 * DRAG_RADIUS) % (4 * DRAG_RADIUS) - 2 * DRAG_RADIUS) - DRAG_RADIUS
        commands.append(f"mousemove {round(CENTER_X + offset)} {CENTER_Y + index // 8} sleep {MOVE_INTERVAL:.4f}")
    return " ".join(commands)


def measure_case(binary: Path, case: Case, directory: Path, display: str) -> list[float]:
    """Return the milliseconds of each frame in which an edit was under way."""
    environment = {**os.environ, "DISPLAY": display, "XDG_DATA_HOME": str(directory)}
    environment.pop("WAYLAND_DISPLAY", None)

    def run_xdotool(commands: str) -> None:
        subprocess.run(["xdotool", *commands.split()], env=environment, check=True, timeout=120)

    case.write_scene(directory)
    move_to_center = f"mousemove {CENTER_X} {CENTER_Y}"
    command = [str(binary), "view", "scene.toml", "--frame-log", "frames.csv"]
    with subprocess.Popen(command, cwd=directory, env=environment) as editor:
        try:
            run_xdotool("search --sync --name GPU windowfocus --sync")
            for commands in ["key space", move_to_center, case.preparation, move_to_center]:
                run_xdotool(commands)
                wait_until_idle(editor)
            # Escape reverts the edit, so that the editor quits without a question.
            run_xdotool(f"mousedown 1 sleep 1 {format_drag()} key Escape sleep 1 mouseup 1")
            run_xdotool("key ctrl+q")
            editor.wait(timeout=60)
        finally:
            editor.kill()
    with (directory / "frames.csv").open() as file:
        return [float(row["cpu_ms"]) for row in csv.DictReader(file) if row["is_editing"] == "1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.cases) - set(CASES):
        parser.error(f"unknown cases {sorted(unknown_names)}; expected some of {list(CASES)}")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout is not None
            display = f":{server.stdout.readline().strip()}"
            for name in arguments.cases:
                with tempfile.TemporaryDirectory() as directory:
                    times = sorted(measure_case(arguments.binary.resolve(), CASES[name], Path(directory), display))
                if not times:
                    raise SystemExit(f"the drag of {name} edited nothing")
                print(
                    f"{name}: {len(times)} frames; median {statistics.median(times):.1f} ms, "
                    f"p90 {times[len(times) * 9 // 10]:.1f} ms, max {times[-1]:.1f} ms",
                    flush=True,
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
