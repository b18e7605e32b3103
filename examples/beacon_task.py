"""A task from outside the package: stay near a beacon that circles the spawn."""

from typing import ClassVar

import numpy as np

from drone_sim.scene import Shape
from drone_sim.task import Sensor, Task, judge_walls


class Beacon(Task):
    sensors: ClassVar = {"waypoints": Sensor("path")}
    default_controller = "teleop"
    default_duration = 20.0

    def judge(self, tick, states, aims):
        angle = self.standings["seed"] + tick / 240
        self.beacons = self.settings.arena.centre + 5 * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        for standing, (x, z), beacon in zip(self.standings, states[:, :2], self.beacons, strict=True):
            if tick and judge_walls(standing, x, z) and tick % 60 == 0:
                standing["score"] += np.hypot(*(beacon - (x, z))) < 2

    def sense(self):
        return {"waypoints": self.beacons[:, None].copy()}

    def scene(self, episode, colour):
        return [Shape("beacon", "balloons", (tuple(self.beacons[episode]),), 2.0, colour)]
