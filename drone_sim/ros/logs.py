"""Where ROS keeps its log files. This module imports no ROS."""

import os
import tempfile
from pathlib import Path


def log_arguments() -> list[str]:
    """Arguments for `rclpy.init` that turn log files off if they cannot be written, which would be fatal."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    try:
        folder = Path(os.environ.get("ROS_LOG_DIR") or f"{home}/log").expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # the latter if the user has no home
        return ["--ros-args", "--disable-external-lib-logs", "--"]
    return []
