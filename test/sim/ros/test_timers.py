"""Nodes that run on a timer in simulated time."""

import sys

import numpy as np
import pytest

from drone_sim.bags.recording import Recording
from drone_sim.settings.resolve import resolve
from drone_sim.vehicles.vehicle import vehicle_of

NODE = """
import time
import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

rclpy.init()
node = rclpy.create_node("hover")
thrust = node.create_publisher(JointState, "thrust", 10)

def answer(odom=None):
    command = JointState(name={names}, effort={efforts})
    command.header.stamp = odom.header.stamp if odom else node.get_clock().now().to_msg()
    thrust.publish(command)

{wiring}
rclpy.spin(node)
"""
TIMER = "node.create_timer(0.1, answer)"
LISTENING = "node.create_subscription(Odometry, 'odom', lambda odom: None, 10)"
SLOW = "time.sleep(2); node.create_subscription(Odometry, 'odom', answer, 10)"


@pytest.fixture
def race(ros, write):
    """Starts a race, and once it is waiting, a hovering node with `use_sim_time` for each of `wirings`, by racer."""

    def start(wirings, *words, vehicle="planar"):
        drone = resolve(vehicle=vehicle, controller="external:me").drone
        names = list(vehicle_of(drone).rotor_joints)
        options = "--vehicle", vehicle, "--no-view", "--timeout", 60, "--start-timeout", 600, "--json", ros.results_file
        process = ros.cli("race", "--controller", *(f"external:{name}" for name in wirings), *options, *words)
        ros.probe.reach(next(iter(wirings)), 0)
        for name, wiring in wirings.items():
            source = NODE.format(names=names, efforts=[drone.hover_thrust] * len(names), wiring=wiring)
            arguments = "--ros-args", "-r", f"__ns:=/{name}", "-p", "use_sim_time:=true"
            ros.start(sys.executable, write(f"{name}.py", source), *arguments)
        return process

    return start


def test_without_sync_a_timer_flies_and_its_drone_does_not_drop_meanwhile(ros, race, tmp_path):
    process = race({"me": TIMER}, "--no-sync", "--duration", 0.5, "--record", tmp_path / "bag", vehicle="quadrotor")
    assert process.finish() == 0
    assert "faults" not in ros.episodes()["me"]
    heights = Recording(tmp_path / "bag").flight("me").states[:, 2]
    assert len(heights) == 31 and np.ptp(heights) < 1e-6


def test_in_lock_step_timers_get_the_remedy_and_a_slow_node_does_not(race):
    process = race({"deaf": TIMER, "listening": f"{TIMER}; {LISTENING}", "slow": SLOW})
    process.says("racer deaf uses simulated time, and listens to nothing else")
    process.says("racer listening uses simulated time, and has not answered yet. If it runs on a timer")
    process.says("waiting for racer listening\n")  # and for no other
    assert process.output.count("run with sync:=false") == 2
