"""From `cmd_vel` and `goal_pose` messages to orders. One that cannot be flown raises `ValueError`."""

import math

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped

from drone_sim.controller import Goal, Velocity
from drone_sim.ros import writers
from drone_sim.vehicles.quadrotor.state import roll_pitch_yaw


def read_velocity(message: Twist | TwistStamped, racer: str) -> Velocity:
    twist, frame = (message, "") if isinstance(message, Twist) else (message.twist, message.header.frame_id.lstrip("/"))
    world, body = writers.frame(writers.WORLD_FRAME), writers.frame(f"{racer}/base_link")
    if frame not in ("", "base_link", body, world):
        raise ValueError(f"its frame_id must be {body}, {world} or empty", frame)
    linear = twist.linear.x, twist.linear.y, twist.linear.z
    _check_finite(*linear, twist.angular.z)
    return Velocity(linear, twist.angular.z, in_world=frame == world)


def read_goal(message: PoseStamped) -> Goal:
    world, frame = writers.frame(writers.WORLD_FRAME), message.header.frame_id.lstrip("/")
    if frame not in ("", world):
        raise ValueError(f"its frame_id must be {world} or empty", frame)
    p, q = message.pose.position, message.pose.orientation
    _check_finite(p.x, p.y, p.z, size := math.hypot(q.x, q.y, q.z, q.w))
    heading = float(roll_pitch_yaw(q.x / size, q.y / size, q.z / size, q.w / size)[2]) if size else math.nan
    return Goal((p.x, p.y, p.z or math.nan), heading)  # a tool for the plane sends a height of 0


def _check_finite(*numbers: float) -> None:
    if not all(map(math.isfinite, numbers)):
        raise ValueError("it holds NaN or infinity")
