"""Show a bag: ros2 launch drone_sim replay.launch.py bag:=DIR"""

import sys
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction

from drone_sim.errors import explain

try:
    from drone_sim.cli.replay import ReplayOptions
except ImportError as missing:
    raise RuntimeError(explain(missing)) from None


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=None if field.is_required() else "", description=field.description)
        for name, field in ReplayOptions.described().items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[ExecuteProcess]:
    given = {name: context.launch_configurations[name] for name in ReplayOptions.described()}
    options = [f"--{name}={value}" for name, value in given.items() if value and name != "bag"]
    command = [sys.executable, "-m", "drone_sim", "replay", *options, "--", given["bag"]]
    return [ExecuteProcess(cmd=command, name="replay", output="screen", output_format="{line}", on_exit=_check)]


def _check(event: Any, context: LaunchContext) -> None:
    """Launch exits with 1 only for an exception."""
    if event.returncode != 0 and not context.is_shutdown:
        raise RuntimeError(f"the replay ended with status {event.returncode}")
