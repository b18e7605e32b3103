"""Building ROS messages. The readers that pair with these are in `drone_sim.messages.readers`.

Every number goes through `float()`: rclpy silently corrupts an int or a float32 in a float64 field.
"""

import json
import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import Image, JointState, LaserScan
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import Marker

from drone_sim.messages import readers, topics
from drone_sim.ros.namespace import frame
from drone_sim.scene import Shape, xyz
from drone_sim.settings.schema import Conditions
from drone_sim.task import Sensor
from drone_sim.units import TICK, tick_to_nanoseconds
from drone_sim.vehicles.vehicle import Vehicle

WORLD_FRAME = "map"


def stamp(tick: int) -> Time:
    seconds, nanoseconds = divmod(tick_to_nanoseconds(tick), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def json_message(value: Any) -> String:
    return String(data=json.dumps(value))


def blank_odometry(racer: str, vehicle: Vehicle, conditions: Conditions | None = None) -> Odometry:
    """With `conditions`, it has the covariance of their noise on each of the vehicle's degrees of freedom."""
    message = Odometry(child_frame_id=frame(f"{racer}/base_link"))
    message.header.frame_id = frame(WORLD_FRAME)
    if conditions:
        free = [axis in vehicle.axes for axis in "xyz"] + [axis in vehicle.turns for axis in "xyz"]
        for covariance, linear, degrees in (
            (message.pose.covariance, conditions.position_noise, conditions.pitch_noise_deg),
            (message.twist.covariance, conditions.velocity_noise, conditions.pitch_rate_noise_deg),
        ):
            covariance[:] = np.diag(np.repeat([linear, math.radians(degrees)], 3) ** 2 * free).ravel()
    return message


def fill_odometry(message: Odometry, wire: Sequence[float]) -> None:
    """Messages are filled in place, since building one costs more than sending it."""
    pose, twist = message.pose.pose, message.twist.twist
    p, q, v, w = pose.position, pose.orientation, twist.linear, twist.angular
    p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z = map(float, wire)


def fill_joints(message: JointState, rotors: Sequence[str], command: Sequence[float]) -> None:
    """`command` has a thrust in N for each of the joints `rotors`, and then perhaps an aim in rad, or NaN for none."""
    efforts = list(map(float, command))
    aim = efforts.pop() if len(efforts) > len(rotors) else math.nan
    if math.isnan(aim):
        message.name, message.effort, message.position = list(rotors), efforts, []
    else:
        message.name, message.effort = [*rotors, topics.SENSOR], [*efforts, 0.0]
        message.position = [0.0] * len(rotors) + [aim]


def status_message(racer: str, status: readers.Status) -> DiagnosticArray:
    """The phase is the entry's message, and each other field a JSON value."""
    values = [
        KeyValue(key=key, value=json.dumps(value))
        for key, value in vars(status).items()
        if key != "phase" and value is not None
    ]
    return DiagnosticArray(status=[DiagnosticStatus(name=racer, message=status.phase, values=values)])


def path_message(racer: str, points: np.ndarray, sensor: Sensor) -> Path:
    """`points` is (P, axes), in m."""
    poses = [PoseStamped() for _ in points]
    for pose, point in zip(poses, points.tolist(), strict=True):
        pose.header.frame_id = frame(WORLD_FRAME)
        position = pose.pose.position
        position.x, position.y, position.z = xyz(point)
    message = Path(poses=poses)
    message.header.frame_id = frame(WORLD_FRAME)
    return message


def scan_message(racer: str, rays: np.ndarray, sensor: Sensor) -> LaserScan:
    """A LaserScan's beams are evenly spaced. Those between our rays are NaN, which REP 117 reads as not measured."""
    offsets = np.subtract(sensor.angles, sensor.angles[0])
    spacing = int(np.gcd.reduce(offsets)) or 1
    beams = np.tile([np.nan, 0.0], (offsets[-1] // spacing + 1, 1))
    beams[offsets // spacing] = rays
    message = LaserScan(
        angle_min=math.radians(sensor.angles[0]),
        angle_max=math.radians(sensor.angles[-1]),
        angle_increment=math.radians(spacing),
        scan_time=sensor.period * TICK,
        range_max=float(sensor.reach),
        ranges=beams[:, 0].tolist(),
        intensities=beams[:, 1].tolist(),
    )
    message.header.frame_id = frame(f"{racer}/sensor")
    return message


def image_message(racer: str, pixels: np.ndarray, sensor: Sensor) -> Image:
    """`pixels` is (height, width, 3) bytes of red, green and blue."""
    height, width, _ = pixels.shape
    message = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=array("B", pixels.tobytes()))
    message.header.frame_id = frame(f"{racer}/camera_optical")
    return message


def marker(racer: str, shape: Shape, time: Time) -> Marker:
    red, green, blue, opacity = map(float, shape.colour)
    message = Marker(
        ns=f"{racer}/{shape.name}",
        type=topics.MARKER_TYPES[shape.kind],
        action=Marker.ADD if shape.points else Marker.DELETE,
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        points=[Point(x=x, y=y, z=z) for x, y, z in map(xyz, shape.points)],
    )
    message.header.frame_id, message.header.stamp = frame(WORLD_FRAME), time
    if shape.kind in ("path", "lines"):
        message.scale.x = float(shape.size)
    else:
        message.scale.x = message.scale.y = message.scale.z = 2.0 * shape.size
    return message


@dataclass(frozen=True)
class Carrier:
    """How one kind of sensor travels."""

    type: type  # of the message
    write: Callable[[str, np.ndarray, Sensor], Any]  # takes the racer's name, one drone's reading, and the sensor
    read: Callable[[Vehicle, Any], np.ndarray]


CARRIERS = {
    "path": Carrier(Path, path_message, lambda vehicle, path: vehicle.from_xyz(readers.read_path(path))),
    "scan": Carrier(LaserScan, scan_message, lambda _, scan: readers.read_scan(scan)),
    "image": Carrier(Image, image_message, lambda _, image: readers.read_image(image)),
}
