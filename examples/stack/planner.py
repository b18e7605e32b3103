"""A planner for the controller `offboard`, on any vehicle. It uses nothing of drone_sim's.

drone-sim race --controller offboard --config examples/stack/parameters.yaml
ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST python examples/stack/planner.py --ros-args -r __ns:=/offboard
"""

import contextlib

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node


class Planner(Node):
    def __init__(self):
        super().__init__("planner")
        self.gain = self.declare_parameter("gain", 2.0).value  # m/s for each metre to go
        self.odom = self.path = None
        self.cmd_vel = self.create_publisher(TwistStamped, "cmd_vel", 10)
        self.create_subscription(Odometry, "odom", lambda message: self.answer(message, self.path), 10)
        self.create_subscription(Path, "waypoints", lambda message: self.answer(self.odom, message), 10)

    def answer(self, odom, path):
        self.odom, self.path = odom, path
        if not odom or not path or odom.header.stamp != path.header.stamp:
            return  # the other half of this tick is still on its way
        here, goal = odom.pose.pose.position, path.poses[0].pose.position
        command = TwistStamped(header=path.header)  # the stamp says which tick it answers, and the frame is the world
        command.twist.linear.x = self.gain * (goal.x - here.x)
        command.twist.linear.y = self.gain * (goal.y - here.y)
        command.twist.linear.z = self.gain * (goal.z - here.z)
        self.cmd_vel.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
