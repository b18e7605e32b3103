"""`offboard` and a planner, over ROS."""

import json
import math
import sys

import pytest
from flights import EXAMPLES

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from drone_sim.controller import Velocity
from drone_sim.racers.runner import ControllerRunner
from drone_sim.ros.nodes.offboard.orders import read_goal, read_velocity
from drone_sim.ros.nodes.offboard.planner_link import PlannerLink
from drone_sim.settings.resolve import resolve
from drone_sim.simulation.episodes import Episodes

LOCK_STEP = EXAMPLES / "stack" / "parameters.yaml"


def start_race(ros, *words):
    return ros.cli("race", "--controller", "offboard", "--no-view", "--speed", 0, "--json", ros.results_file, *words)


def start_planner(ros):
    return ros.start(sys.executable, EXAMPLES / "stack" / "planner.py", "--ros-args", "-r", "__ns:=/offboard")


def planned_without_ros(seed, **options):
    settings = resolve(controller="offboard", **options)
    episodes, runner = Episodes(settings, [seed]), ControllerRunner(settings.racers[0], settings, 1)
    axes = episodes.task.vehicle.axes
    while not episodes.over:
        seen = episodes.observe()
        way = dict(zip(axes, 2.0 * (seen.waypoints[0, 0] - seen.state[0, : len(axes)]), strict=True))
        runner.controller.order(Velocity(tuple(way.get(axis, 0.0) for axis in "xyz"), 0.0, in_world=True))
        episodes.step(runner.command(seen))
    return int(episodes.task.standings["score"][0]), episodes.effort.means()[0]


def test_a_planner_that_starts_late_is_flown_exactly_from_the_first_tick_of_each_episode(ros):
    options = ["--config", LOCK_STEP, "--vehicle", "quadrotor", "--duration", 4, "--episodes", 2]
    run = ros.cli("eval", "--controller", "offboard", "--json", ros.results_file, *options)
    ros.probe.reach("offboard", 0)
    start_planner(ros)
    assert run.finish() == 0
    episodes = json.loads(ros.results_file.read_text())["results"][0]["episodes"]
    expected = [planned_without_ros(seed, vehicle="quadrotor", duration=4) for seed in range(2)]
    assert [(episode["score"], episode["effort"]) for episode in episodes] == expected
    assert all(episode["score"] and "faults" not in episode for episode in episodes)


def test_eval_refuses_it_without_lock_step(cli):
    status, output = cli("eval", "--controller", "offboard")
    assert status
    assert "lock_step: true" in output


def test_a_silent_planner_is_named_and_may_rejoin(ros):
    race = start_race(ros, "--config", LOCK_STEP, "--duration", 3600, "--timeout", 1, "--speed", 5)
    planner = start_planner(ros)
    ros.probe.reach("offboard", 5)
    planner.kill()
    race.says("its planner has not answered for 1 s on /offboard/cmd_vel")
    start_planner(ros)
    race.says("has rejoined")
    assert ros.probe.call(Trigger, "/race/stop").success
    race.finish()
    assert ros.episodes()["offboard"]["faults"][0]["fault"].startswith("silent: its planner")


def test_it_races_with_no_command_and_flies_a_twist_and_the_goal_of_rviz(ros):
    race, probe = start_race(ros, "--duration", 3600, "--speed", 10), ros.probe
    odom = probe.collect(Odometry, "/offboard/odom")
    probe.reach("offboard", 5)
    cmd_vel = probe.node.create_publisher(Twist, "/offboard/cmd_vel", 1)
    goals = probe.node.create_publisher(PoseStamped, "/goal_pose", 1)
    twist, goal = Twist(), PoseStamped()
    twist.linear.x, goal.pose.position.x, goal.header.frame_id = math.nan, -3.0, "map"
    probe.until(lambda: cmd_vel.publish(twist) or "NaN" in race.output)
    twist.linear.x = 1.0
    probe.until(lambda: cmd_vel.publish(twist) or (odom and odom[-1].pose.pose.position.x > 1))
    probe.until(lambda: goals.publish(goal) or abs(odom[-1].pose.pose.position.x + 3) < 0.01)
    assert odom[-1].pose.pose.position.z == pytest.approx(13.625, abs=0.3)
    assert race.output.count("NaN") == 1


def test_messages_that_cannot_be_flown_are_refused():
    goal, velocity = PoseStamped(), TwistStamped()
    goal.pose.orientation.w = 0.0
    assert math.isnan(read_goal(goal).heading)
    goal.pose.position.y = math.inf
    with pytest.raises(ValueError, match="NaN or infinity"):
        read_goal(goal)
    goal.header.frame_id = velocity.header.frame_id = "odom"
    with pytest.raises(ValueError, match="must be map or empty"):
        read_goal(goal)
    with pytest.raises(ValueError, match="must be me/base_link, map or empty"):
        read_velocity(velocity, "me")


def test_only_the_first_answer_with_a_ticks_own_stamp_counts():
    link, (first, second) = PlannerLink(0), (Velocity((speed, 0.0, 0.0), 0.0) for speed in (1.0, 2.0))
    link.hear(0, first, 0)
    link.hear(0, second, 0)
    assert link.take(0) == [first]
    link.hear(0, second, 1)
    assert (link.take(1), link.doubt) == (None, "zero")
    link.hear(10**11, second, 1)
    assert (link.take(1), link.doubt) == (None, "from the future")
    link.hear(1, None, 1)
    assert link.take(1) == []
    link.hear(2, first, 2)  # a reset then skips the clock, and the planner hears of that first
    link.hear(60, second, 2)
    assert link.take(60) == [second]
