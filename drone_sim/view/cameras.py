"""The cameras that look at a quadrotor's field: where each one stands, from frame to frame."""

import math

import numpy as np

from drone_sim.errors import InputError, unknown
from drone_sim.scene import RacerFrame
from drone_sim.settings.schema import QuadrotorDrone, Settings
from drone_sim.view.lens import Viewpoint

CAMERAS = ("chase", "orbit", "top")  # in the order in which C goes through them
LOWEST = 0.1  # m; no camera goes under the floor


def check_choice(settings: Settings, camera: str | None, follow: str | None) -> None:
    """Raise `InputError` unless this race has such a camera and such a racer."""
    if camera is not None and camera not in CAMERAS:
        raise InputError(unknown("camera", camera, CAMERAS))
    if camera and not isinstance(settings.drone, QuadrotorDrone):
        raise InputError("camera: the planar drone is seen only from the side; leave this option out")
    if follow is not None and follow not in (names := [racer.name for racer in settings.racers]):
        raise InputError(unknown("racer", follow, names))


def _looking_at(point: np.ndarray, distance: float, bearing: float, dip: float, focal: float) -> Viewpoint:
    x, y, z = (point - distance * Viewpoint((0, 0, 0), bearing, dip, focal).axes[2]).tolist()
    return Viewpoint((x, y, max(z, LOWEST)), bearing, dip, focal)


class SmoothedPose:
    """A racer's position and heading, smoothed in simulated time, so that a pause holds it and a seek is a cut."""

    POSITION_TIME, HEADING_TIME = 0.07, 0.2  # s; time constants

    def __init__(self, slack: float) -> None:
        self._slack = slack  # m that it may fall behind
        self._name, self._time = "", 0.0
        self.position, self.heading = np.zeros(3), 0.0

    def follow(self, racer: RacerFrame, now: float) -> None:
        position, elapsed = np.array(racer.position, float), abs(now - self._time)
        if racer.name != self._name:
            self.position, self.heading = position, racer.heading
        self._name, self._time = racer.name, now
        lag = (self.position - position) * math.exp(-elapsed / self.POSITION_TIME)
        self.position = position + lag * self._slack / max(math.hypot(*lag), self._slack)
        _, _, qz, qw = racer.attitude
        upright = qz * qz + qw * qw  # 0 upside down, where a drone has no heading
        turn = math.remainder(racer.heading - self.heading, math.tau)
        self.heading += turn * -math.expm1(-elapsed * upright**2 / self.HEADING_TIME)


class Rig:
    """All three cameras. `span` is the drone's size as drawn, in m from its centre to a rotor."""

    def __init__(self, settings: Settings, span: float) -> None:
        self.camera = "orbit"
        self._arena, self._span, self._follower = settings.arena, span, SmoothedPose(3 * span)
        self._low, self._high = _stage(settings)
        self._bearing, self._dip = math.radians(62), math.radians(17)  # of the orbit
        self._zooms = dict.fromkeys(CAMERAS, 1.0)  # each multiplies its camera's distance

    def cycle(self) -> None:
        self.camera = CAMERAS[(CAMERAS.index(self.camera) + 1) % len(CAMERAS)]

    def turn(self, right: float, down: float) -> None:
        """Drag the field round by these angles in rad, if the camera is the orbit."""
        if self.camera == "orbit":
            self._bearing, self._dip = self._bearing - right, min(max(self._dip + down, 0.0), math.pi / 2)

    def zoom(self, clicks: float) -> None:
        least = 0.5 if self.camera == "chase" else 0.1
        self._zooms[self.camera] = min(max(self._zooms[self.camera] * 0.88**clicks, least), 8.0)

    def viewpoint(self, followed: RacerFrame | None, now: float) -> Viewpoint:
        """With no racer to follow, the orbit and the top camera take in the whole race."""
        zoom, follower, (low, high) = self._zooms[self.camera], self._follower, (self._low, self._high)
        if followed:
            follower.follow(followed, now)
        if followed and self.camera == "chase":
            over = follower.position + np.array([0, 0, 2.6 * self._span * zoom])  # the drone hides nothing ahead
            return _looking_at(over, 14 * self._span * zoom, follower.heading, math.radians(13), 0.66)
        if self.camera == "top":
            # The whole floor, with +x at the top, from so far up that a high drone is not much larger than a low one.
            x, y, _ = follower.position if followed and zoom < 1 else (0.0, 0.0, 0.0)
            width, focal = 2.1 * self._arena.half_width, 3.0
            return _looking_at(np.array([x, y, (low[2] + high[2]) / 2]), focal * width * zoom, 0.0, math.pi / 2, focal)
        if followed:
            return _looking_at(follower.position, 60 * self._span * zoom, self._bearing, self._dip, 1.0)
        floor = np.array([*low[:2], 0.0])  # the shadows belong in the picture
        reach = max(math.dist(floor, high) / 2, 8 * self._span)
        return _looking_at((floor + high) / 2, 2.1 * reach * zoom, self._bearing, self._dip, 1.0)


def _stage(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners of a box round the race: its course, or the random waypoints, or else the field."""
    arena = settings.arena
    centre, half = np.array([0, 0, arena.height / 2]), np.array([arena.half_width, arena.half_width, arena.height / 2])
    if settings.options.task != "race":
        return centre - half, centre + half
    if not settings.courses:
        return centre - settings.rules["spread"], centre + settings.rules["spread"]
    course = settings.courses[0]
    points = np.array([*course.layout, course.start or centre], float)
    return points.min(0), points.max(0)
