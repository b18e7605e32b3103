"""Races beside a recorder or a player of bags: nodes that act as they do, and the real ones where ROS has them."""

import json
import shutil
import signal
from importlib.util import find_spec

import pytest
from rewriting import BAG, rewrite

from drone_sim.bags.recording import Recording
from drone_sim.messages import topics

real = pytest.mark.skipif(
    not (find_spec("rosbag2_py") and shutil.which("ros2")), reason="rosbag2 comes only with a ROS 2 installation"
)


def publisher(ros, topic):
    from std_msgs.msg import String

    from drone_sim.ros.node import LATCHED

    created = ros.probe.node.create_publisher(String, topic, LATCHED)
    return lambda document: created.publish(String(data=json.dumps(document)))


def test_the_start_waits_for_a_recorder_that_is_slow_to_subscribe(ros):
    from nav_msgs.msg import Odometry
    from rosgraph_msgs.msg import Clock

    publisher(ros, "/events/write_split")
    clock = ros.probe.collect(Clock, "/clock")
    ros.probe.node.create_subscription(Odometry, "/pid/odom", lambda _: None, 10)
    nodes = ros.race(watch="pid", controller="pid", speed=0, duration=1)
    nodes["simulator"].says("waiting for ros2 bag record")
    ros.probe.until(lambda: any(tick.clock.nanosec == 1 for tick in clock))  # `--use-sim-time` waits for this
    assert nodes["simulator"].finish() == 0  # one that never subscribes to the rest is given up on


def test_a_bag_trimmed_at_both_ends_opens(ros, tmp_path):
    assert (
        ros.cli("race", "--controller", "pid", "--speed", 0, "--duration", 3, "--record", tmp_path / "a").finish() == 0
    )
    trimmed = Recording(rewrite(tmp_path / "b", lambda _, tick: 70 <= tick <= 160, source=tmp_path / "a"))
    assert trimmed.seconds == 1.5 and trimmed.frame(1.5) == Recording(tmp_path / "a").frame(160 / 60)


def test_a_race_beside_a_played_one_names_the_cause(ros):
    publisher(ros, "/events/read_split")
    publisher(ros, topics.STATE)
    race = ros.cli("race", "--controller", "pid")
    assert race.finish() == 1 and "`ros2 bag play` is playing a race" in race.output


def test_the_viewer_says_what_it_lacks_and_outlasts_a_paused_player(ros):
    from std_msgs.msg import String

    from drone_sim.bags.contents import Contents
    from drone_sim.ros.node import PATIENCE

    publisher(ros, "/events/read_split")
    announce, _ = publisher(ros, topics.SETTINGS), publisher(ros, topics.STATE)
    viewer = ros.run("viewer")
    viewer.says("`ros2 bag play` has sent no /race/settings")
    announce(Contents(BAG).document(topics.SETTINGS))
    ros.probe.until(lambda: ros.probe.node.count_subscribers(topics.STATE))
    ros.probe.idle(PATIENCE + 1)
    assert viewer.poll() is None
    for each in list(ros.probe.node.publishers):
        if each.msg_type is String:
            ros.probe.node.destroy_publisher(each)
    assert viewer.finish() == 0


@real
@pytest.mark.parametrize("flags", [[], ["--use-sim-time"]])
def test_the_real_recorder_gets_the_start(ros, tmp_path, flags):
    recorder = ros.start("ros2", "bag", "record", "-a", "-o", tmp_path / "bag", *flags)
    recorder.says("Listening for topics")
    # Eight ticks fit in the recorder's queue, so a busy host loses none of them.
    race = ros.cli("race", "--controller", "pid", "--duration", 8 / 60, "--speed", 0.1)
    assert race.finish() == 0
    recorder.send_signal(signal.SIGINT)
    recorder.finish()
    assert Recording(tmp_path / "bag").ticks.tolist() == list(range(9))


@real
def test_a_race_beside_the_real_player_is_refused(ros):
    ros.start("ros2", "bag", "play", BAG, "--start-paused")
    race = ros.cli("race", "--controller", "pid")
    assert race.finish() == 1 and "`ros2 bag play` is playing a race" in race.output
