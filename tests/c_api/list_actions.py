"""Replays the RenderDoc capture named on the command line, and prints the labels of its draws and dispatches."""

import sys
from collections.abc import Iterator
from typing import Any

import renderdoc as rd


def list_labels(actions: list[Any], labels: list[str]) -> Iterator[str]:
    for action in actions:
        yield from list_labels(action.children, [*labels, action.customName])
        if action.flags & (rd.ActionFlags.Drawcall | rd.ActionFlags.Dispatch):
            yield "/".join(labels)


rd.InitialiseReplay(rd.GlobalEnvironment(), [])
file = rd.OpenCaptureFile()
assert file.OpenFile(sys.argv[1], "", None).OK()
status, replay = file.OpenCapture(rd.ReplayOptions(), None)
assert status.OK(), status.Message()
print("\n".join(list_labels(replay.GetRootActions(), [])))
replay.Shutdown()
file.Shutdown()
