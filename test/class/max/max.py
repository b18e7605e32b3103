import numpy as np
from gains import KP

from drone_sim.controller import Controller


class Chaser(Controller):
    def act(self, seen):
        x, z = seen.waypoints[:, 0].T
        ax = KP * (x - seen.x) - 2.5 * seen.vx
        az = np.maximum(KP * (z - seen.z) - 2.5 * seen.vz + 9.81, 2)
        turn = 8 * (np.arctan2(ax, az) - seen.pitch) - 1.2 * seen.pitch_rate
        lift = np.minimum(np.hypot(ax, az) / 2, 8)
        return lift + turn, lift - turn
