"""A controller that uses nothing of drone_sim's. Run it beside: drone-sim race --controller external:mine"""

import contextlib
import math

import rclpy
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState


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
        pose, twist, goal = odom.pose.pose, odom.twist.twist, path.poses[0].pose.position
        pitch = 2 * math.atan2(pose.orientation.y, pose.orientation.w)
        sin, cos = math.sin(pitch), math.cos(pitch)  # the twist is in the body's frame
        vx, vz = cos * twist.linear.x + sin * twist.linear.z, cos * twist.linear.z - sin * twist.linear.x
        ax = 3 * (goal.x - pose.position.x) - 2.5 * vx
        az = max(3 * (goal.z - pose.position.z) - 2.5 * vz + 9.81, 2.0)
        turn = 8 * (math.atan2(ax, az) - pitch) - 1.2 * twist.angular.y
        lift = min(math.hypot(ax, az) / 2, 8.0)
        command = JointState(name=["left_rotor", "right_rotor"], effort=[lift + turn, lift - turn])
        command.header.stamp = odom.header.stamp  # this says which tick it answers
        self.thrust.publish(command)


if __name__ == "__main__":
    rclpy.init()
    node, executor = Chaser(), EventsExecutor()  # it is much quicker than the usual executor
    executor.add_node(node)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        while rclpy.ok():  # with no timeout, some builds of it stall
            executor.spin_until_future_complete(rclpy.Future(), timeout_sec=0.1)
