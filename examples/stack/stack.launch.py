"""A race, an estimator and a planner, in one namespace:

ros2 launch examples/stack/stack.launch.py namespace:=sim1 vehicle:=quadrotor conditions:=rough

The planner and `offboard` fly on the estimate. Every option of the race, such as `episodes`, is an argument here too.
"""

import sys
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node, PushRosNamespace, SetRemap

HERE = Path(__file__).resolve().parent
PARAMETERS = str(HERE / "parameters.yaml")


def script(name, **keywords):
    """In a package of your own, this is `Node(package=..., executable=name)`."""
    file = str(HERE / f"{name}.py")
    return Node(executable=sys.executable, arguments=[file], exec_name=name, namespace="offboard", **keywords)


def generate_launch_description():
    race = IncludeLaunchDescription(
        str(get_package_share_path("drone_sim") / "launch" / "race.launch.py"),
        launch_arguments={"controller": "offboard", "config": PARAMETERS}.items(),
    )
    stack = [
        SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
        PushRosNamespace(LaunchConfiguration("namespace")),
        SetRemap("controller:odom", "estimate"),  # only for the node named `controller`, which is offboard's
        race,
        script("estimator", output="screen"),
        script("planner", output="screen", parameters=[PARAMETERS], remappings=[("odom", "estimate")]),
    ]
    return LaunchDescription([DeclareLaunchArgument("namespace", default_value="sim1"), GroupAction(stack)])
