"""A race with a process for each node: ros2 launch drone_sim race.launch.py controller:=sac"""

import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction
from launch.events import Shutdown
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from drone_sim.errors import EXPLAINED, explain, unknown

try:
    from drone_sim.settings.defaults import default
    from drone_sim.settings.schema import Options
except ImportError as missing:
    raise RuntimeError(explain(missing)) from None

RACES = (
    "drone_sim_races"  # launch's global with the namespace of each race that is running; the last one ends the launch
)


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value="",  # so that a config file can set what the command line does not
            description=f"{field.description}" + (f" [{default(name)}]" if default(name) else ""),
        )
        for name, field in Options.described().items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[Node]:
    """Launch exits with 1 only for an exception, so every failure becomes one."""
    options = Options.described()
    for word in context.argv:
        name = word.partition(":=")[0]
        if name not in options and not name.startswith("launch-prefix") and _is_top_level():
            raise RuntimeError(unknown("argument", name, options))
    pushed, environment = context.launch_configurations.get("ros_namespace", "/"), dict(os.environ)
    try:
        from drone_sim.ros import namespace
        from drone_sim.ros.graph import plan_race
        from drone_sim.ros.version import check_rclpy

        check_rclpy()
        namespace.enter(pushed)
        _, nodes = plan_race({name: context.launch_configurations[name] for name in options})
    except EXPLAINED as error:
        raise RuntimeError(explain(error)) from None
    finally:  # it is also that of a parent launch file's processes, and trying a controller may have changed it
        os.environ.clear()
        os.environ.update(environment)
    races = context.get_locals_as_dict().get(RACES, set())
    if pushed in races:
        raise RuntimeError(f"two races are included in the namespace {pushed}; push another for each")
    races.add(pushed)
    context.extend_globals({RACES: races})
    return [
        Node(
            package="drone_sim",
            executable=node.executable,
            namespace=node.namespace.strip("/") or None,  # relative, so that a pushed one holds it
            exec_name=node.namespace.strip("/") or node.executable,
            parameters=[{name: _verbatim(value) for name, value in node.parameters.items()}],
            output="screen",
            output_format="{line}",
            on_exit=_end_of(node.executable, races, pushed) if node.vital else None,
        )
        for node in nodes
    ]


def _is_top_level() -> bool:
    """A launch file that includes this one may have arguments of its own."""
    by_name = ("drone_sim", Path(__file__).name) in pairwise(sys.argv)
    return by_name or os.path.realpath(__file__) in map(os.path.realpath, sys.argv)


def _verbatim(value: Any) -> Any:
    """Launch would otherwise read text as YAML."""
    if isinstance(value, list):
        return ParameterValue([[TextSubstitution(text=item)] for item in value], value_type=list[str])
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def _end_of(executable: str, races: set[str], namespace: str) -> Any:
    def handle(event: Any, context: LaunchContext) -> list[EmitEvent]:
        if context.is_shutdown:
            return []
        if event.returncode != 0:
            raise RuntimeError(f"the {executable} ended with status {event.returncode}, so the race is over")
        if executable != "simulator":
            return []
        races.remove(namespace)
        return [] if races else [EmitEvent(event=Shutdown(reason="the race is over"))]

    return handle
