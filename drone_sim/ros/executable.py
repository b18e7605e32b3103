"""What `ros2 run drone_sim NAME` runs: one node in a process of its own."""

import signal
import sys

from drone_sim.errors import EXPLAINED, InputError, explain
from drone_sim.ros.version import check_rclpy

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
    check_rclpy()
    from rclpy.utilities import remove_ros_args

    from drone_sim.racers.names import name_racers
    from drone_sim.ros.arguments import early_parameters
    from drone_sim.ros.graph import NodeSpec
    from drone_sim.ros.runner import run_nodes, start_ros

    if stray := remove_ros_args(sys.argv)[1:]:
        raise InputError(f"unexpected {stray[0]!r}; parameters are given as --ros-args -p NAME:=VALUE")
    executable = name if name in NODES else "controller"
    given = early_parameters(sys.argv, executable, "" if name in NODES else name)
    source = given.get("controller", name) if executable == "controller" else executable
    if source != executable:
        given = early_parameters(sys.argv, executable, name_racers([source])[0].name)
    start_ros(str(given.get("network")).lower() in ("true", "yes", "y", "on", "1"), sys.argv)
    return run_nodes([NodeSpec(executable, {} if source == executable else {"controller": source})])
