"""Real rclpy nodes give the in-process race, tick for tick."""

import json
import math
import os
import signal
import sys
import time

import numpy as np
import pytest
from flights import EXAMPLES, controller_file, flight, fly

from drone_sim.bags.recording import Recording


def assert_same_flight(bag, racer, controller, **options):
    recorded, wanted = Recording(bag).flight(racer), flight(controller, **options)
    assert np.array_equal(recorded.states, wanted.states)
    assert np.array_equal(recorded.scores, wanted.scores)


def test_full_races_in_one_process(ros, tmp_path):
    race = ros.cli(
        "race",
        "--controller",
        "pid,sac",
        "--speed",
        0,
        "--seed",
        3,
        "--record",
        tmp_path / "bag",
        "--json",
        ros.results_file,
    )
    assert race.finish() == 0
    for name, episode in ros.episodes().items():
        assert [episode] == fly(name, [3]).episodes
        assert_same_flight(tmp_path / "bag", name, name, seed=3)
    assert "50 s" in race.output or "51 s" in race.output or "52 s" in race.output  # the scoreboard's lines


def test_full_races_in_separate_processes(ros, tmp_path):
    nodes = ros.race(controller="pid,sac", speed=0, seed=4, record=tmp_path / "bag", timeout=30)
    assert [node.finish() for node in nodes.values()] == [0] * 5
    for name, episode in ros.episodes().items():
        assert [episode] == fly(name, [4]).episodes
        assert_same_flight(tmp_path / "bag", name, name, seed=4)


def test_each_of_several_racers_flies_as_alone_in_rough_air_with_crashes(ros, tmp_path, write):
    stone = write("stone.py", controller_file("return 1, 1.1"))
    options = {"conditions": "rough", "duration": 8, "preview": 2, "course": EXAMPLES / "course.yaml"}
    sources = {"pid": "pid", "dqn": "dqn", "sac": "sac", "mpc": "mpc", "stone": stone}
    nodes = ros.race(controller=list(sources.values()), speed=4, record=tmp_path / "bag", timeout=30, **options)
    assert nodes["simulator"].finish() == nodes["recorder"].finish() == 0
    assert ros.episodes()["stone"]["crashes"] == 2
    for name, source in sources.items():
        assert [ros.episodes()[name]] == fly(source, **options).episodes
        assert_same_flight(tmp_path / "bag", name, source, **options)


def test_a_slow_controller_changes_nothing(ros, write):
    source = (
        "import time\nfrom drone_controllers.learned.sac import Sac\nclass Slow(Sac):\n    def act(self, seen):\n"
        "        time.sleep(0.3 * (seen.tick % 37 == 0))\n        return super().act(seen)\n"
    )
    nodes = ros.race(controller=write("slow.py", source), speed=0, duration=4, conditions="rough", timeout=30)
    assert nodes["simulator"].finish() == 0
    assert [ros.episodes()["slow"]] == fly("sac", duration=4, conditions="rough").episodes


@pytest.mark.parametrize("order", ["pid referee simulator", "simulator pid referee", "referee simulator pid"])
def test_nodes_started_by_hand_in_any_order(ros, order):
    options = {
        "controller": "pid",
        "speed": 0,
        "duration": 3,
        "seed": 2,
        "json": ros.results_file,
        "timeout": 30,
    }
    nodes = []
    for name in order.split():
        nodes.append(ros.run(name, **(options if name == "simulator" else {})))
        time.sleep(1)
    assert [node.finish() for node in nodes] == [0, 0, 0]
    assert [ros.episodes()["pid"]] == fly("pid", [2], duration=3).episodes


def test_the_example_node_flies_as_the_example_file_does(ros):
    ros.start(sys.executable, EXAMPLES / "my_node.py")
    race = ros.cli("race", "--controller", "external:mine", "--speed", 0, "--duration", 10, "--json", ros.results_file)
    assert race.finish() == 0
    assert ros.episodes()["mine"] == pytest.approx(fly(EXAMPLES / "my_controller.py", duration=10).episodes[0])


def test_pause_step_and_reset(ros, tmp_path, write):
    from rosgraph_msgs.msg import Clock
    from std_srvs.srv import SetBool, Trigger

    from drone_sim.messages.readers import read_tick

    counter = write("counter.py", controller_file("self.n = getattr(self, 'n', 0) + 1; return 4.9 + self.n / 1e4, 4.9"))
    nodes = ros.race(
        "sac", controller=["sac", counter], duration=5, conditions="rough", timeout=1, record=tmp_path / "bag"
    )
    probe = ros.probe
    clock = probe.collect(Clock, "/clock")
    probe.reach("sac", 10)
    assert probe.call(SetBool, "/race/pause", data=True).success
    probe.idle(2.0)  # twice the timeout
    paused_at = read_tick(clock[-1].clock)
    assert probe.call(Trigger, "/race/step").success
    probe.idle(0.5)
    assert read_tick(clock[-1].clock) == paused_at + 1
    assert probe.call(Trigger, "/race/reset").success
    probe.call(SetBool, "/race/pause", data=False)
    probe.until(lambda: nodes["simulator"].poll() is not None)
    ticks = [read_tick(message.clock) for message in clock]
    assert ticks == sorted(ticks) and ticks[-1] > paused_at + 300
    assert nodes["simulator"].finish() == nodes["recorder"].finish() == 0
    for name, source in (("sac", "sac"), ("counter", counter)):
        assert [ros.episodes()[name]] == fly(source, duration=5, conditions="rough").episodes
        assert_same_flight(tmp_path / "bag", name, source, duration=5, conditions="rough")


def test_parameters_are_described_checked_and_take_effect_in_flight(ros):
    from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
    from rclpy.parameter import Parameter

    def accepted(node, name, value):
        request = [Parameter(name, value=value).to_parameter_msg()]
        return probe.call(SetParameters, f"{node}/set_parameters", parameters=request).results[0].successful

    nodes, probe = ros.race(controller="pid", duration=20, speed=0.2, timeout=30), ros.probe
    probe.reach("pid", 1)
    for node in ("/simulator", "/referee", "/pid/controller"):
        names = set(probe.call(ListParameters, f"{node}/list_parameters").result.names)
        ours = sorted(names - {"use_sim_time", "start_type_description_service"})
        assert all(
            d.description != d.name
            for d in probe.call(DescribeParameters, f"{node}/describe_parameters", names=ours).descriptors
        )
    assert not accepted("/pid/controller", "max_speed", -1.0)
    assert not accepted("/simulator", "seed", 5)
    assert accepted("/pid/controller", "max_speed", 1)  # an integer for a float
    assert accepted("/simulator", "speed", 0)
    assert nodes["simulator"].finish() == 0
    assert ros.episodes()["pid"]["score"] < fly("pid", duration=20).mean / 2


def test_the_topics_users_rely_on(ros):
    from nav_msgs.msg import Odometry, Path
    from std_msgs.msg import Int32
    from visualization_msgs.msg import MarkerArray

    ros.race(controller="sac", duration=30, conditions="rough", preview=3)
    probe = ros.probe
    probe.reach("sac", 200)
    odom, path = probe.collect(Odometry, "/sac/odom"), probe.collect(Path, "/sac/waypoints")
    score, markers = probe.collect(Int32, "/sac/score"), probe.collect(MarkerArray, "/race/markers")
    probe.until(lambda: odom and path and score and markers)
    assert (odom[0].header.frame_id, odom[0].child_frame_id) == ("map", "sac/base_link")
    assert odom[0].pose.covariance[[0, 14, 28]] == pytest.approx([0.02**2, 0.02**2, math.radians(1) ** 2])
    assert len(path[0].poses) == 3 and score[0].data > 0
    assert {"race/field", "sac/drone", "sac/current"} <= {marker.ns for marker in markers[0].markers}


def test_the_window_opens_and_changes_nothing(ros):
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    race = ros.cli("race", "--duration", 2, "--json", ros.results_file, env=environment)
    assert race.finish() == 0
    assert json.loads(ros.results_file.read_text())["results"][0]["episodes"] == fly("sac", duration=2).episodes


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_one_process_cleanly(ros, tmp_path, number):
    race = ros.cli("race", "--record", tmp_path / "bag")
    ros.probe.reach("sac", 30)
    race.send_signal(number)
    assert race.finish() == 128 + number
    assert "Traceback" not in race.output and "damaged" not in race.output
    assert Recording(tmp_path / "bag").seconds >= 0.4


def test_ctrl_c_ends_every_node_cleanly(ros):
    nodes = ros.race(controller="pid", view=True)
    ros.probe.reach("pid", 10)
    for _ in range(2):  # the terminal sends one, and launch another
        for node in nodes.values():
            node.send_signal(signal.SIGINT)
    assert [(node.finish(), "Traceback" in node.output) for node in nodes.values()] == [(0, False)] * 4


PARAMETER_FILE = """
/**: {ros__parameters: {everyone: a, contested: a}}
/*: {ros__parameters: {top_level: a}}
/*/controller: {ros__parameters: {any_racer: a}}
/pid/controller: {ros__parameters: {pid: a, contested: b}}
/sac/controller: {ros__parameters: {sac: a, contested: c}}
lab: {pilot: {ros__parameters: {nested: a}}}
controller: {ros__parameters: {bare: a}}
"""


@pytest.mark.parametrize(
    "words",
    [
        "",
        "-r __ns:=/sac -p contested:=d",
        "-r __ns:=/lab -r __node:=pilot",
        "--remap __ns:=/ --param controller:own:=a -p other:theirs:=a",
        "-r other:__ns:=/sac -r controller:__name:=renamed -r __node:=ignored",
    ],
)
def test_early_parameters_are_those_that_rclpy_gives_the_node(ros, write, words):
    from rclpy.node import Node

    from drone_sim.ros.arguments import early_parameters

    arguments = ["--ros-args", "--params-file", str(write("p.yaml", PARAMETER_FILE)), *words.split()]
    keywords = {"namespace": "/pid", "automatically_declare_parameters_from_overrides": True}
    node = Node("controller", context=ros.probe.context, cli_args=arguments, **keywords)
    real = {name: each.value for name, each in node.get_parameters_by_prefix("").items() if isinstance(each.value, str)}
    node.destroy_node()
    assert early_parameters(arguments, "controller", "pid") == real != {}
