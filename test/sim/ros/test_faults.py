"""What goes wrong in a graph of separate processes, and what the user then gets."""

import json
import os
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from flights import STORED, controller_file, fly

from drone_sim.bags.recording import Recording

HOVER = {"name": ["left_rotor", "right_rotor"], "effort": [4.905, 4.905]}


def faults(episode):
    return [fault["fault"] for fault in episode.get("faults", [])]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("os.kill(os.getpid(), 9)", "death: its process was killed by SIGKILL"),
        ("time.sleep(1e6)", "hang: no answer for 3 s"),
        ("1 / 0", "exception: ZeroDivisionError"),
    ],
)
def test_a_controller_dies_or_hangs_and_the_others_race_on(ros, tmp_path, write, action, cause):
    bad = write("bad.py", controller_file(f"seen.tick == 30 and {action}; return 4.905, 4.905"))
    nodes = ros.race(controller=["pid", bad], duration=4, speed=0, timeout=3, record=tmp_path / "bag")
    assert nodes["simulator"].finish() == nodes["recorder"].finish() == 0
    assert f"racer bad has failed ({cause}" in nodes["simulator"].output
    (fault,) = ros.episodes()["bad"]["faults"]
    assert fault["tick"] == 30 and fault["fault"].startswith(cause)
    assert [ros.episodes()["pid"]] == fly("pid", duration=4).episodes
    thrusts = Recording(tmp_path / "bag").flight("bad").thrusts
    assert thrusts[:30].all() and not thrusts[30:].any()
    assert nodes["bad"].finish() is not None
    assert ("ZeroDivisionError" in nodes["bad"].output) == (action == "1 / 0")


@pytest.mark.parametrize("action", ["time.sleep(1e6)", "1 / 0"])
def test_one_process_stops_and_names_the_racer(ros, write, action):
    bad = write("bad.py", controller_file(f"seen.tick == 30 and {action}; return 4.905, 4.905"))
    race = ros.cli("race", "--controller", f"pid,{bad}", "--speed", 0)
    assert race.finish() == 1
    assert race.output.count("racer bad") == 1 and "drone_sim/ros" not in race.output


def test_a_controller_never_starts(ros):
    nodes = ros.race(controller="pid,external:ghost", duration=2, speed=0, start_timeout=4)
    assert nodes["simulator"].finish() == 0
    assert "racer ghost did not start" in nodes["simulator"].output
    assert (faults(ros.episodes()["ghost"]), faults(ros.episodes()["pid"])) == (["silent"], [])


def test_no_controller_ever_starts(ros):
    nodes = ros.race(controller="external:ghost", start_timeout=1)
    assert nodes["simulator"].finish() == nodes["referee"].finish() == 1
    assert "racer ghost did not start" in nodes["simulator"].output


def test_a_restarted_controller_rejoins(ros):
    from std_msgs.msg import Int32
    from std_srvs.srv import Trigger

    nodes = ros.race(controller="pid", timeout=2)
    ros.probe.reach("pid", 20)
    nodes["pid"].kill()
    nodes["simulator"].says("racer pid has died")
    ros.run("pid")
    nodes["simulator"].says("racer pid has rejoined")
    scores = ros.probe.collect(Int32, "/pid/score")
    ros.probe.until(lambda: len(scores) > 2)
    ros.probe.call(Trigger, "/race/stop")
    assert nodes["simulator"].finish() == 0
    assert faults(ros.episodes()["pid"]) == ["death: its node has ended", "rejoined"]


def test_with_no_timeout_a_controller_may_sit_in_a_debugger(ros):
    nodes = ros.race("pid", controller="pid", timeout=0, duration=2)
    ros.probe.reach("pid", 10)
    nodes["pid"].send_signal(signal.SIGSTOP)
    ros.probe.idle(6)
    nodes["pid"].send_signal(signal.SIGCONT)
    assert nodes["simulator"].finish() == 0
    assert [ros.episodes()["pid"]] == fly("pid", duration=2).episodes


@pytest.mark.parametrize("victim", ["simulator", "referee", "recorder"])
def test_a_vital_node_dies(ros, tmp_path, capsys, victim):
    nodes = ros.race(controller="pid", record=tmp_path / "bag", view=True)
    ros.probe.reach("pid", 150)
    nodes[victim].kill()
    assert all(node.finish() != 0 and 'File "' not in node.output for node in nodes.values())
    assert any(f"the {victim} has died" in node.output for node in nodes.values())
    assert Recording(tmp_path / "bag").seconds >= 1.5


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_node_outlives_its_launcher(ros, tmp_path, number):
    from processes import until

    # A bare parent that, like launch, does nothing for its children when it is killed.
    code = "import json, subprocess as s; print(*[s.Popen(c).pid for c in json.loads(input())], flush=True); input()"
    parent = ros.start(sys.executable, "-c", code, stdin=subprocess.PIPE, text=True)
    specs = ros.plan(controller="pid", record=tmp_path / "bag", view=True, timeout=0).values()
    commands = [ros.command(replace(spec, parameters=spec.parameters | {"launcher": parent.pid})) for spec in specs]
    print(json.dumps(commands), file=parent.stdin, flush=True)
    ros.probe.reach("pid", 90)
    parent.send_signal(number)

    def running(process):
        try:
            return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    until(lambda: not any(map(running, parent.output.splitlines()[0].split())))
    assert Recording(tmp_path / "bag").seconds >= 1.4


def answer_by_hand(ros, reply, *, duration=3, qos=10, publishers=1, **options):
    """Races a node that publishes `reply(stamp)` for each odom. Gives the simulator's output and the episode."""
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Header

    node = ros.probe.node
    outlets = [node.create_publisher(JointState, "/mine/thrust", qos) for _ in range(publishers)]

    def answer(odom):
        for outlet in outlets:
            for fields in reply(odom.header.stamp):
                outlet.publish(JointState(header=Header(stamp=fields.pop("stamp", odom.header.stamp)), **fields))

    node.create_subscription(Odometry, "/mine/odom", answer, 10)
    options = {"speed": 0, "timeout": 30} | options
    simulator = ros.race(controller="external:mine", duration=duration, **options)["simulator"]
    ros.probe.until(lambda: simulator.poll() is not None)
    return simulator.output, ros.episodes()["mine"]


def test_bad_messages_are_ignored_and_each_kind_is_told_once(ros):
    from builtin_interfaces.msg import Time

    def reply(stamp):
        wild = HOVER | {"effort": [10.0, 0.0]}
        return [
            HOVER | {"effort": [float("nan"), 1.0]},
            HOVER | {"effort": [1.0, float("inf")]},
            HOVER | {"effort": [1.0]},
            {"effort": [10.0, 0.0]},
            wild | {"stamp": Time(sec=10**6)},
            *([wild | {"stamp": Time()}, wild | {"stamp": Time(nanosec=10**8)}] if stamp.sec else []),
            dict(HOVER),
        ]

    output, episode = answer_by_hand(ros, reply)
    for words in (
        "NaN or infinity",
        "an effort",
        "names must include",
        "from the future",
        "zero stamps",
        "stale stamps",
    ):
        assert output.count(words) == 1, words
    assert (episode["effort"], episode["crashes"]) == (0, 0)


def test_swapped_names_from_a_best_effort_publisher_fly_correctly(ros, tmp_path):
    from rclpy.qos import qos_profile_sensor_data

    swapped = {"name": ["right_rotor", "left_rotor"], "effort": [4.9, 4.91]}
    _, episode = answer_by_hand(
        ros, lambda _: [dict(swapped)], duration=1, qos=qos_profile_sensor_data, record=tmp_path / "bag"
    )
    assert faults(episode) == []
    assert np.unique(Recording(tmp_path / "bag").flight("mine").thrusts, axis=0).tolist() == [[4.91, 4.9]]


def test_a_flood_from_two_publishers_is_told_once(ros):
    output, episode = answer_by_hand(
        ros, lambda _: [dict(HOVER) for _ in range(40)], duration=1.5, publishers=2, speed=1
    )
    assert output.count("more than one publisher") == output.count("flooded") == 1
    assert (episode["effort"], sorted(faults(episode))) == (0, ["flood", "two publishers"])


def test_unstamped_commands_in_lock_step_get_the_remedy(ros):
    from builtin_interfaces.msg import Time

    output, episode = answer_by_hand(ros, lambda _: [HOVER | {"stamp": Time()}], timeout=2)
    assert output.count("sync:=false") == 1 and "zero" in output
    assert episode["faults"][0] == {"tick": 1, "fault": "silent"}


def test_without_sync_a_plain_publisher_flies_until_it_times_out(ros, tmp_path):
    from sensor_msgs.msg import JointState

    node = ros.probe.node
    outlet = node.create_publisher(JointState, "/mine/thrust", 10)
    timer = node.create_timer(0.25, lambda: outlet.publish(JointState(**HOVER)))
    nodes = ros.race(controller="external:mine", sync=False, duration=6, record=tmp_path / "bag")
    ros.probe.reach("mine", 120)
    timer.cancel()
    nodes["recorder"].finish()
    thrusts = Recording(tmp_path / "bag").flight("mine").thrusts
    assert (thrusts[:150] == 4.905).all() and not thrusts[-30:].any()


def test_a_second_race_is_refused_and_the_first_is_unharmed(ros):
    from std_srvs.srv import SetBool

    first = ros.race("pid", controller="pid", duration=3, timeout=30)
    ros.probe.reach("pid", 10)
    ros.probe.call(SetBool, "/race/pause", data=True)
    stray = ros.run("pid", launcher=os.getppid(), position_p=9)  # as if from a launch that began at the same moment
    for second in (ros.cli("race", "--controller", "pid"), ros.run("simulator")):
        assert second.finish() == 1
        assert "already running" in second.output and "ROS_DOMAIN_ID=" in second.output
    ros.probe.call(SetBool, "/race/pause", data=False)
    assert first["simulator"].finish() == 0 and stray.poll() is None
    assert [ros.episodes()["pid"]] == fly("pid", duration=3).episodes


def test_a_full_disk_ends_the_race_and_keeps_the_bag_so_far(ros, tmp_path):
    ros.results_file.write_text(earlier := (STORED / "results.json").read_text())
    nodes = ros.race(controller="pid", speed=0, record=tmp_path / "bag")
    resource.prlimit(nodes["recorder"].pid, resource.RLIMIT_FSIZE, (200_000, 200_000))
    assert all(node.finish() != 0 and 'File "' not in node.output for node in nodes.values())
    assert "cannot write the bag" in nodes["recorder"].output
    assert Recording(tmp_path / "bag").seconds > 1
    assert ros.results_file.read_text() == earlier


@pytest.mark.parametrize("option", ["--json", "--record"])
def test_a_read_only_place_is_refused_before_the_race(cli, option):
    status, output = cli("race", option, "/proc/drone_sim/out")
    assert status == 1 and "cannot write /proc/drone_sim/out" in output
