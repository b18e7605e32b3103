"""What makes a racer a robot to other ROS software: its IMU, its TF and its URDF."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import Imu as ImuMessage
from std_msgs.msg import String

from drone_sim.messages import topics
from drone_sim.messages.readers import Status
from drone_sim.ros.node import EVERY_TICK, HISTORY, LATCHED, RaceNode
from drone_sim.ros.transforms import Transforms, tf_message_type
from drone_sim.scene import racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.simulation.imu import Imu, imu_errors
from drone_sim.simulation.simulator import Simulator
from drone_sim.simulation.world import LIE_STILL
from drone_sim.vehicles.frames import BODY
from drone_sim.vehicles.urdf import urdf


class Robot:
    """A tick's messages are made only for a listener. The race's first second is kept for one not yet discovered."""

    def __init__(self, node: RaceNode, racer: str, settings: Settings) -> None:
        self._settings, self._transforms = settings, Transforms(racer, settings)
        self._wire: Sequence[float] = ()
        self._reading = _blank_imu(self._transforms.frame(BODY), settings)
        self._imu_topic = node.create_publisher(ImuMessage, f"/{racer}/{topics.IMU}", EVERY_TICK)
        self._recorded = bool(settings.options.record)
        self._tf_topic = None
        if kind := tf_message_type():
            self._tf_topic = node.create_publisher(kind, topics.TF, EVERY_TICK)
            node.create_publisher(kind, topics.TF_STATIC, LATCHED).publish(self._transforms.static())
        colour = racer_colour([each.name for each in settings.racers].index(racer))
        frames = self._transforms
        description = urdf(racer, settings.drone, colour, frames.fixed, frames.swivel, frames.frame)
        node.create_publisher(String, f"/{racer}/{topics.DESCRIPTION}", LATCHED).publish(String(data=description))

    def begin(self, simulator: Simulator) -> None:
        """Follow a new episode's drone."""
        self._simulator, self._imu = simulator, Imu(self._settings, int(simulator.world.bodies["seed"][0]))

    def arrive(self, verdict: Status) -> None:
        """Call this on each tick of the episode, with the verdict under which the drone got there."""
        self._wire = self._simulator.truth.wires[0].tolist()
        self._imu.follow(self._wire, verdict.wait + LIE_STILL * (verdict.phase == "finished"))

    def publish(self, tick: int, stamp: Any) -> None:
        early = tick < HISTORY
        if early or self._recorded or self._imu_topic.get_subscription_count():
            w, a = self._reading.angular_velocity, self._reading.linear_acceleration
            w.x, w.y, w.z, a.x, a.y, a.z = self._imu.read().tolist()
            self._reading.header.stamp = stamp
            self._imu_topic.publish(self._reading)
        if self._tf_topic and (early or self._tf_topic.get_subscription_count()):
            self._tf_topic.publish(self._transforms.moving(tick, self._wire[:7], float(self._simulator.aims[0])))


def _blank_imu(frame: str, settings: Settings) -> ImuMessage:
    message, (noise, _) = ImuMessage(), imu_errors(settings)
    message.header.frame_id = frame
    message.orientation_covariance[0] = -1.0  # REP 145's mark of a field that is not measured
    message.angular_velocity_covariance[:] = np.diag(noise[:3] ** 2).ravel()
    message.linear_acceleration_covariance[:] = np.diag(noise[3:] ** 2).ravel()
    return message
