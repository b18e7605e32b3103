"""drone-sim race --vehicle quadrotor --controller examples/my_quadrotor.py"""

import numpy as np
from scipy.spatial.transform import Rotation

from drone_sim.controller import Controller

# From a turn about x, y and z to the rotors: front right, rear left, front left, rear right.
MIX = np.array([[-1, 1, 1, -1], [-1, 1, -1, 1], [-1, -1, 1, 1]])


class Chaser(Controller):
    vehicles = ("quadrotor",)
    batched = True

    def act(self, seen):
        position, attitude, velocity, rates = np.split(seen.state, [3, 7, 10], axis=1)
        wanted = 4 * (seen.waypoints[:, 0] - position) - 3 * velocity  # an acceleration
        wanted[:, 2] = np.maximum(wanted[:, 2] + 9.81, 2)
        x, y, z = Rotation.from_quat(attitude).apply(wanted, inverse=True).T  # in the body's frame
        tilt = np.stack([np.arctan2(-y, z), np.arctan2(x, z), 0 * z], axis=1)
        lift = 0.85 * np.clip(z, 2, 26) / 4
        return lift[:, None] + (0.3 * tilt - 0.05 * rates) @ MIX
