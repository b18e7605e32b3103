"""What `ros2 run drone_sim NAME` runs: one node in a process of its own."""

import signal
import sys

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
    import rclpy
    from rclpy.utilities import remove_ros_args

    from drone_sim.ros.graph import NodeSpec
    from drone_sim.ros.runner import run_nodes, start_ros

    if stray := remove_ros_args(sys.argv)[1:]:
        raise InputError(f"unexpected {stray[0]!r}; parameters are given as --ros-args -p NAME:=VALUE")
    # Discovery is fixed before a node exists, but parameters are read through one. So start confined.
    start_ros(False, sys.argv)
    probe = rclpy.create_node(
        name if name in NODES else "controller",
        automatically_declare_parameters_from_overrides=True,
        start_parameter_services=False,
        enable_rosout=False,
    )
    network, source = (probe.get_parameter_or(key).value for key in ("network", "controller"))
    probe.destroy_node()
    if str(network).lower() in ("true", "1"):
        rclpy.shutdown()
        start_ros(True, sys.argv)
    if name in NODES and name != "controller":
        return run_nodes([NodeSpec(name)])
    source = source or (None if name == "controller" else name)
    return run_nodes([NodeSpec("controller", {"controller": str(source)} if source else {})])
