"""Which ROS 2 is installed. This module imports no ROS."""

import re
from importlib import metadata

from drone_sim.errors import DroneSimError

OLDEST = (7, 1, 4)  # the first rclpy with an EventsExecutor; package.xml declares the same bound
KILTED = (9, 0, 0)


def rclpy_version() -> tuple[int, ...] | None:
    """None if rclpy is missing, or was installed without its metadata."""
    try:
        return tuple(int(number) for number in re.findall(r"\d+", metadata.version("rclpy"))[:3])
    except metadata.PackageNotFoundError:
        return None


def check_rclpy() -> None:
    """Refuse an rclpy that is too old, before an import from it fails with a less helpful message."""
    if (found := rclpy_version()) and found < OLDEST:
        found_text, oldest_text = (".".join(map(str, version)) for version in (found, OLDEST))
        raise DroneSimError(
            f"rclpy {found_text} is too old: a live race needs {oldest_text} or later. "
            "Upgrade the packages of ROS 2 Jazzy, or use a later ROS 2"
        )
