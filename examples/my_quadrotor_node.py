"""A quadrotor's controller that uses nothing of drone_sim's. Run it beside:

drone-sim race --vehicle quadrotor --controller external:mine
"""

import contextlib

import numpy as np
import rclpy
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState

ROTORS = ["front_right_rotor", "rear_left_rotor", "front_left_rotor", "rear_right_rotor"]
MIX = np.array([[-1, 1, 1, -1], [-1, 1, -1, 1], [-1, -1, 1, 1]])  # from a turn about x, y and z to those rotors


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


class Chaser(Node):
    def __init__(self):
        super().__init__("chaser", namespace="mine")
        self.odom = self.path = None
        self.thrust = self.create_publisher(JointState, "thrust", 10)
        self.create_subscription(Odometry, "odom", lambda message: self.answer(message, self.path), 10)
        self.create_subscription(Path, "waypoints", lambda message: self.answer(self.odom, message), 10)

    def answer(self, odom, path):
        self.odom, self.path = odom, path
        if not odom or not path or odom.header.stamp != path.header.stamp:
            return  # the other half of this tick is still on its way
        pose, twist = odom.pose.pose, odom.twist.twist
        attitude = Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w])
        velocity = attitude.apply(xyz(twist.linear))  # the twist is in the body's frame
        wanted = 4 * (xyz(path.poses[0].pose.position) - xyz(pose.position)) - 3 * velocity  # an acceleration
        wanted[2] = max(wanted[2] + 9.81, 2)
        x, y, z = attitude.apply(wanted, inverse=True)
        tilt = np.array([np.arctan2(-y, z), np.arctan2(x, z), 0])
        thrusts = 0.85 * np.clip(z, 2, 26) / 4 + (0.3 * tilt - 0.05 * xyz(twist.angular)) @ MIX
        command = JointState(name=ROTORS, effort=thrusts.tolist())
        command.header.stamp = odom.header.stamp  # this says which tick it answers
        self.thrust.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Chaser())
