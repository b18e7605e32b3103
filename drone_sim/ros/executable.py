"""What `ros2 run drone_sim NAME` runs: one node in a process of its own."""

import signal
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from drone_sim.errors import EXPLAINED, InputError, explain

NODES = ("simulator", "referee", "recorder", "viewer", "controller")


def main(name: str) -> None:
    """`name` is one of `NODES`, or a registered controller."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from a Ctrl-C during the imports
    try:
        stopped_by = _run(name)
    except EXPLAINED as error:
        sys.exit(f"{name}: error: {explain(error)}")
    sys.exit(0 if stopped_by in (0, signal.SIGINT) else 128 + stopped_by)


def _run(name: str) -> int:
    from rclpy.utilities import remove_ros_args

    from drone_sim.ros.graph import NodeSpec
    from drone_sim.ros.runner import run_nodes, start_ros

    if stray := remove_ros_args(sys.argv)[1:]:
        raise InputError(f"unexpected {stray[0]!r}; parameters are given as --ros-args -p NAME:=VALUE")
    executable = name if name in NODES else "controller"
    given = early_parameters(sys.argv, executable)
    start_ros(str(given.get("network")).lower() in ("true", "yes", "on", "1"), sys.argv)
    source = given.get("controller", name) if executable == "controller" else executable
    return run_nodes([NodeSpec(executable, {} if source == executable else {"controller": source})])


def early_parameters(arguments: Sequence[str], node: str) -> dict[str, Any]:
    """A node's parameters, as text, before it exists: discovery and the node's class depend on two of them.

    rclpy reads parameters only through a node, and Fast DDS can crash if one is torn down during discovery.
    """
    import yaml

    given: dict[str, Any] = {}
    for flag, value in pairwise(arguments):
        if flag in ("-p", "--param"):
            name, _, text = value.partition(":=")
            given[name.removeprefix(f"{node}:")] = text.strip("'\"")
        elif flag == "--params-file":
            for key, section in (yaml.load(Path(value).read_bytes(), yaml.CBaseLoader) or {}).items():
                if key.rpartition("/")[2] in ("**", node):
                    given |= section.get("ros__parameters", {})
    return given
