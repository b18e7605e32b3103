"""The recurrent layer between perception and control: a gated Kalman filter on the target's motion.

It has no weights. It is plain arithmetic on columns, so that one function flies in numpy, with the same bits
in any batch, and carries gradients in torch.
"""

from types import ModuleType
from typing import Any

import numpy as np

from drone_sim.tasks.track.camera import PERIOD, STANDARD_RANGE
from drone_sim.units import TICK

STEP = PERIOD * TICK
SIGHTING_VARIANCE = 0.06**2  # m²
WANDER = 3.0  # m²/s³ by which the target's speed grows uncertain
GATE = 5.0  # standard deviations off at which a sighting counts half
COASTING = 0.8  # s over which an unseen target is taken to stop, since what stays hidden has not gone far
LENGTH_RATE, TREND_RATE = 0.05, 0.3

OFFSET, SPEED, LENGTH = range(3)
# Metres ahead of the drone, speed, length, acceleration, and the covariance of the first two.
PRIOR = np.array([0.0, 0.0, 1.0, 0.0, 4.0, 0.0, 1.0], np.float32)
FEATURES = 14


def initial_estimates(count: int) -> np.ndarray:
    return np.tile(PRIOR, (count, 1))


def update(memory: Any, sighting: Any, own: Any, arrays: ModuleType = np) -> tuple[Any, Any]:
    """The next memory, and the (N, FEATURES) inputs of the control layers. `arrays` is numpy or torch.

    A sighting is the target's u, v and scale, and the chance that it is there; `own` is from `own_states`.
    """
    offset, speed, length, trend, p_offset, p_cross, p_speed = memory.T
    u, _, scale, chance = sighting.T
    altitude, vx, vz, sin, cos, rate = own.T

    offset = offset + STEP * (speed - vx)
    p_offset = p_offset + STEP * (2 * p_cross + STEP * p_speed)
    p_cross, p_speed = p_cross + STEP * p_speed, p_speed + STEP * WANDER

    # Follow the sighting's ray to the ground, which takes the swing of the camera out of it.
    depth = altitude / (cos + u * sin).clip(0.2, 2.0)
    surprise, spread = depth * (u * cos - sin) - offset, p_offset + SIGHTING_VARIANCE
    doubt = surprise * surprise / (GATE**2 * spread)
    trust = chance * chance / (1 + doubt * doubt)
    offset_gain, speed_gain = trust * p_offset / spread, trust * p_cross / spread
    offset, speed = offset + offset_gain * surprise, speed + speed_gain * surprise
    trend = trend + TREND_RATE * ((speed_gain * surprise / STEP).clip(-6.0, 6.0) - trend)
    length = length + LENGTH_RATE * trust * ((scale * depth / STANDARD_RANGE).clip(0.5, 1.5) - length)

    kept = 1 - (1 - trust) * (STEP / COASTING)
    speed, p_speed = kept * speed, kept * kept * (p_speed - speed_gain * p_cross)
    p_offset, p_cross = (1 - offset_gain) * p_offset, kept * (1 - offset_gain) * p_cross

    of_target = [offset, speed / 2, speed - vx, trend / 2, STANDARD_RANGE * length - altitude]
    of_sighting = [3 * trust * u, 3 * trust * (scale - 1), trust, p_offset / (1 + p_offset)]
    of_drone = [(altitude - STANDARD_RANGE) / 1.5, vx / 2, vz, 4 * sin, rate / 2]
    return (
        arrays.stack([offset, speed, length, trend, p_offset, p_cross, p_speed], 1),
        arrays.stack(of_target + of_sighting + of_drone, 1).clip(-6.0, 6.0),
    )
