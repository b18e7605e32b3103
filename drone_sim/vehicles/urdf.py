"""A drone as a URDF, from its parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from drone_sim.scene import Colour
from drone_sim.settings.schema import Drone
from drone_sim.vehicles.frames import BODY, SENSOR, Pose, rotor_places
from drone_sim.vehicles.quadrotor.state import roll_pitch_yaw

DARK, WHITE = (0.25, 0.27, 0.3, 1.0), (0.95, 0.95, 0.95, 1.0)
# Sizes, as shares of the arm.
HUB, NOSE, BOOM = (0.6, 0.4, 0.2), (0.15, 0.2, 0.1), 0.08
ROTOR_RADIUS, ROTOR_HEIGHT = 0.45, 0.03
Numbers = float | Sequence[float] | np.ndarray


def urdf(
    name: str, drone: Drone, colour: Colour, fixed: Mapping[str, Pose], swivel: bool, frame: Callable[[str], str]
) -> str:
    """It has a link for the body, for each of the `fixed` frames, and for a sensor if one can `swivel`.

    `frame` gives a link's full name, which is that of its frame in TF.
    """
    robot, arm, rotors = Element("robot", name=name), drone.arm, rotor_places(drone)
    for material, rgba in (("racer", colour), ("dark", DARK), ("white", WHITE)):
        _add(SubElement(robot, "material", name=material), "color", rgba=rgba)

    body = SubElement(robot, "link", name=frame(BODY))
    inertial = SubElement(body, "inertial")
    _add(inertial, "mass", value=drone.mass)
    xx, yy, zz = np.broadcast_to(drone.inertia, 3)  # a planar drone's one moment stands for all three
    _add(inertial, "inertia", ixx=xx, iyy=yy, izz=zz, ixy=0, ixz=0, iyz=0)
    _shape(body, "dark", (0, 0, 0), 0, "box", size=np.multiply(HUB, arm))
    _shape(body, "white", (arm * (HUB[0] + NOSE[0]) / 2, 0, 0), 0, "box", size=np.multiply(NOSE, arm))
    for x, y, _ in rotors.values():
        _shape(body, "dark", (x / 2, y / 2, 0), math.atan2(y, x), "box", size=(arm, BOOM * arm, BOOM * arm))

    def attach(child: str, joint_name: str, kind: str, place: Numbers, angles: Numbers) -> tuple[Element, Element]:
        link = SubElement(robot, "link", name=frame(child))
        joint = SubElement(robot, "joint", name=joint_name, type=kind)
        SubElement(joint, "parent", link=frame(BODY))
        SubElement(joint, "child", link=frame(child))
        _add(joint, "origin", xyz=place, rpy=angles)
        return link, joint

    for child, pose in fixed.items():
        link, _ = attach(child, child, "fixed", pose[:3], roll_pitch_yaw(*pose[3:]))
        if child in rotors:
            _shape(
                link, "racer", (0, 0, BOOM * arm), 0, "cylinder", radius=ROTOR_RADIUS * arm, length=ROTOR_HEIGHT * arm
            )
    if swivel:  # not named as in `joint_states`, whose angle is from the world's x and not from the body's
        _, joint = attach(SENSOR, f"{SENSOR}_swivel", "continuous", (0, 0, 0), (math.pi / 2, 0, 0))
        _add(joint, "axis", xyz=(0, 0, 1))
    indent(robot)
    return f'<?xml version="1.0"?>\n{tostring(robot, encoding="unicode")}\n'


def _add(parent: Element, tag: str, **attributes: Numbers) -> None:
    words = {key: " ".join(f"{each + 0.0:.12g}" for each in np.ravel(value)) for key, value in attributes.items()}
    SubElement(parent, tag, words)


def _shape(link: Element, material: str, place: Numbers, yaw: float, kind: str, **sizes: Numbers) -> None:
    visual = SubElement(link, "visual")
    _add(visual, "origin", xyz=place, rpy=(0, 0, yaw))
    _add(SubElement(visual, "geometry"), kind, **sizes)
    SubElement(visual, "material", name=material)
