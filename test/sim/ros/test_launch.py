"""The real `ros2 launch`, wherever it exists and this package has been built and sourced."""

import json
import os
import shutil
import signal

import pytest
from flights import EXAMPLES, STORED, fly

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS 2 installation")
pytestmark = pytest.mark.skipif(
    "drone_sim" not in os.environ.get("AMENT_PREFIX_PATH", ""), reason="not built by colcon"
)


def launch(ros, *arguments, file="race.launch.py"):
    return ros.start("ros2", "launch", "drone_sim", file, *arguments)


def assert_nothing_is_left(process):
    from processes import until

    def gone():
        try:
            os.killpg(process.pid, 0)
        except ProcessLookupError:
            return True
        return False

    until(gone)


def test_a_launched_race_equals_the_in_process_one(ros, tmp_path):
    course = shutil.copy(EXAMPLES / "course.yaml", tmp_path / "it's: a [course] #1 $(x).yaml")
    arguments = ("controller:=SAC,pid", "speed:=0", "duration:=5", "view:=False", f"course:={course}")
    race = launch(ros, *arguments, f"json:={ros.results_file}")
    assert race.finish() == 0
    assert [ros.episodes()["sac"]] == fly("sac", duration=5, course=course).episodes
    assert "[ERROR]" not in race.output
    assert_nothing_is_left(race)


@pytest.mark.parametrize("argument", ["controler:=pid", "seed:=-1", "course:=nowhere.yaml"])
def test_a_bad_argument_starts_nothing(ros, argument):
    race = launch(ros, argument)
    assert race.finish() == 1
    assert "process started" not in race.output and race.output.count("[ERROR]") == 1


@pytest.mark.parametrize("ending", ["ctrl-c", "sigterm", "sigkill", "simulator", "referee"])
def test_every_ending_leaves_no_process(ros, ending):
    race = launch(ros, "controller:=pid")
    ros.probe.reach("pid", 10)
    if ending == "ctrl-c":
        os.killpg(race.pid, signal.SIGINT)
    elif ending.startswith("sig"):
        race.send_signal(getattr(signal, ending.upper()))
    else:
        os.kill(
            int(race.output.partition(f"[{ending}-")[2].partition("pid [")[2].partition("]")[0]),
            signal.SIGKILL,
        )
    assert (race.finish() == 0) == (ending == "ctrl-c")
    assert_nothing_is_left(race)
    assert "Traceback" not in race.output or ending == "sigterm"  # launch itself prints one then


def test_replay(ros):
    replay = launch(ros, f"bag:={STORED / 'bag'}", "speed:=5", file="replay.launch.py")
    assert replay.finish() == 0 and "3.00 s recorded" in replay.output
    assert launch(ros, "bag:=nowhere", file="replay.launch.py").finish() == 1


PARENT = """
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace

def race(name, duration):
    options = dict(controller="pid", speed="0", view="false", duration=duration, json=f"FOLDER/{name}.json")
    file = get_package_share_directory("drone_sim") + "/launch/race.launch.py"
    return GroupAction([PushRosNamespace(name), IncludeLaunchDescription(file, launch_arguments=options.items())])

def generate_launch_description():
    show = ExecuteProcess(cmd=["sh", "-c", "env > FOLDER/environment"])
    return LaunchDescription([DeclareLaunchArgument("gain"), race("short", "1"), race("long", "10"), show])
"""


def test_a_parent_has_its_own_arguments_and_environment_and_may_include_two_races(ros, write, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "")
    parent = write("race.launch.py", PARENT.replace("FOLDER", str(tmp_path)))
    race = ros.start("ros2", "launch", parent, "gain:=2")
    assert race.finish() == 0 and "[ERROR]" not in race.output
    for name, duration in (("short", 1), ("long", 10)):
        (result,) = json.loads((tmp_path / f"{name}.json").read_text())["results"]
        assert result["episodes"] == fly("pid", duration=duration).episodes
    given = {f"{name}={value}" for name, value in os.environ.items() if name.startswith("ROS_")}
    assert {line for line in (tmp_path / "environment").read_text().splitlines() if line.startswith("ROS_")} == given


def test_the_example_stack_flies_the_same_in_two_namespaces_at_once(ros, tmp_path):
    options = ("vehicle:=quadrotor", "conditions:=rough", "duration:=10", "speed:=0", "view:=false")
    files = {name: tmp_path / f"{name}.json" for name in ("one", "two")}
    stacks = [
        ros.start("ros2", "launch", EXAMPLES / "stack/stack.launch.py", f"namespace:={name}", f"json:={file}", *options)
        for name, file in files.items()
    ]
    assert [stack.finish() for stack in stacks] == [0, 0]
    one, two = (json.loads(file.read_text())["results"][0]["episodes"][0] for file in files.values())
    assert one == two and one["score"] >= 2 and not one["crashes"] and "faults" not in one
