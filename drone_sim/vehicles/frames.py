"""The frames that a drone carries, for TF and for its URDF."""

import math
from collections.abc import Collection, Sequence

from drone_sim.settings.schema import Drone
from drone_sim.support.vectors import product
from drone_sim.vehicles.vehicle import vehicle_of

BODY, SENSOR, CAMERA = "base_link", "sensor", "camera_optical"
Pose = Sequence[float]  # x, y and z in m, and a quaternion (x, y, z, w)


def rotor_places(drone: Drone) -> dict[str, tuple[float, float, float]]:
    """Each rotor's place on the body, in m, by its joint's name. It follows from the torques that its thrust gives."""
    vehicle = vehicle_of(drone)
    signs = dict(zip(vehicle.turns, vehicle.torque_signs, strict=True))
    places = {}
    for rotor, joint in enumerate(vehicle.rotor_joints):
        x, y = -signs["y"][rotor], signs["x"][rotor] if "x" in signs else 0
        reach = drone.arm / math.hypot(x, y)
        places[joint] = reach * x, reach * y, 0.0
    return places


def fixed_frames(drone: Drone, sensor_kinds: Collection[str]) -> dict[str, Pose]:
    """The pose in the body's frame of each rotor, and of the camera if the task has one."""
    frames: dict[str, Pose] = {name: (*place, 0.0, 0.0, 0.0, 1.0) for name, place in rotor_places(drone).items()}
    if "image" in sensor_kinds:
        frames[CAMERA] = 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0  # half a turn about x, so that it looks down
    return frames


def sensor_pose(body: Pose, aim: float) -> Pose:
    """In the body's frame, a sensor that points `aim` rad from the world's x toward its z, however the body turns."""
    x, y, z, w = body[3:]
    sin, cos = math.sqrt(0.5) * math.sin(aim / 2), math.sqrt(0.5) * math.cos(aim / 2)
    in_world = cos, -sin, sin, cos  # a quarter turn about x, and then the aim about the new z
    return 0.0, 0.0, 0.0, *product((-x, -y, -z, w), in_world)
