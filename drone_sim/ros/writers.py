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
from drone_sim.scene import Shape
from drone_sim.task import Sensor
from drone_sim.units import TICK, tick_to_nanoseconds

WORLD_FRAME = "map"


def stamp(tick: int) -> Time:
    seconds, nanoseconds = divmod(tick_to_nanoseconds(tick), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def json_message(value: Any) -> String:
    return String(data=json.dumps(value))


def blank_odometry(racer: str, noise: Sequence[float] = (0.0,) * 6) -> Odometry:
    """`noise` is the standard deviation of each entry of the state."""
    message = Odometry(child_frame_id=f"{racer}/base_link")
    message.header.frame_id = WORLD_FRAME
    x_z_pitch = [0, 14, 28]  # their places on the diagonal of a 6 by 6 matrix
    message.pose.covariance[x_z_pitch] = np.square(noise[:3])
    message.twist.covariance[x_z_pitch] = np.square(noise[3:])
    return message


def fill_odometry(message: Odometry, wire: Sequence[float]) -> None:
    """Messages are filled in place, since building one costs more than sending it."""
    pose, twist = message.pose.pose, message.twist.twist
    position, turn, linear = pose.position, pose.orientation, twist.linear
    position.x, position.z, turn.y, turn.w, linear.x, linear.z, twist.angular.y = map(float, wire)


def fill_joints(message: JointState, left: float, right: float, aim: float = math.nan) -> None:
    """Thrusts are in N. `aim` is in rad, and NaN leaves the sensor's joint out."""
    names, efforts = [topics.LEFT_ROTOR, topics.RIGHT_ROTOR], [float(left), float(right)]
    if math.isnan(aim):
        message.name, message.effort, message.position = names, efforts, []
    else:
        message.name, message.effort = [*names, topics.SENSOR], [*efforts, 0.0]
        message.position = [0.0, 0.0, float(aim)]


def status_message(racer: str, status: readers.Status) -> DiagnosticArray:
    """The phase is the entry's message, and each other field a JSON value."""
    values = [
        KeyValue(key=key, value=json.dumps(value))
        for key, value in vars(status).items()
        if key != "phase" and value is not None
    ]
    return DiagnosticArray(status=[DiagnosticStatus(name=racer, message=status.phase, values=values)])


def path_message(racer: str, points: np.ndarray, sensor: Sensor) -> Path:
    """`points` is (P, 2): x and z in m."""
    poses = [PoseStamped() for _ in points]
    for pose, (x, z) in zip(poses, points, strict=True):
        pose.header.frame_id = WORLD_FRAME
        pose.pose.position.x, pose.pose.position.z = float(x), float(z)
    message = Path(poses=poses)
    message.header.frame_id = WORLD_FRAME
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
    message.header.frame_id = f"{racer}/sensor"
    return message


def image_message(racer: str, pixels: np.ndarray, sensor: Sensor) -> Image:
    """`pixels` is (height, width, 3) bytes of red, green and blue."""
    height, width, _ = pixels.shape
    message = Image(height=height, width=width, encoding="rgb8", step=3 * width, data=array("B", pixels.tobytes()))
    message.header.frame_id = f"{racer}/camera_optical"
    return message


def marker(racer: str, shape: Shape, time: Time) -> Marker:
    red, green, blue, opacity = map(float, shape.colour)
    message = Marker(
        ns=f"{racer}/{shape.name}",
        type=topics.MARKER_TYPES[shape.kind],
        action=Marker.ADD if shape.points else Marker.DELETE,
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        points=[Point(x=float(x), z=float(z)) for x, z in shape.points],
    )
    message.header.frame_id, message.header.stamp = WORLD_FRAME, time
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
    read: Callable[[Any], np.ndarray]


CARRIERS = {
    "path": Carrier(Path, path_message, readers.read_path),
    "scan": Carrier(LaserScan, scan_message, readers.read_scan),
    "image": Carrier(Image, image_message, readers.read_image),
}
