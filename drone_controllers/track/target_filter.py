"""The recurrent layer between perception and control: a gated Kalman filter on the target's motion.

It has no weights. It is plain arithmetic on columns, so that one function flies in numpy, with the same bits
in any batch, and carries gradients in torch.
"""

from types import ModuleType
from typing import Any

import numpy as np

from drone_sim.tasks.track.camera import PERIOD, STANDARD_RANGE
from drone_sim.units import TICK

STEP = PERIOD * TICK  # s from one frame to the next
SIGHTING_VARIANCE = 0.06**2  # m²; the measurement noise
PROCESS_NOISE = 3.0  # m²/s³; how fast the variance of the target's speed grows
GATE = 5.0  # a sighting this many standard deviations from the prediction has half its weight
COASTING = 0.8  # s; the time constant of an unseen target's speed, since one that stays hidden has not gone far
LENGTH_RATE, ACCELERATION_RATE = 0.05, 0.3  # share of the way to a new measurement that each moves in a frame

# Columns of an estimate: the target's distance ahead of the drone (m), its speed (m/s), length (m) and acceleration
# (m/s²), and then the covariance of the first two: the offset's variance, the cross term and the speed's variance.
OFFSET, SPEED, LENGTH = range(3)
PRIOR = np.array([0.0, 0.0, 1.0, 0.0, 4.0, 0.0, 1.0], np.float32)
FEATURES = 14  # inputs of the control layers


def initial_estimates(count: int) -> np.ndarray:
    """(count, 7) copies of `PRIOR`."""
    return np.tile(PRIOR, (count, 1))


def update(estimates: Any, sightings: Any, own: Any, arrays: ModuleType = np) -> tuple[Any, Any]:
    """One frame of the filter: the next (N, 7) estimates, and the (N, FEATURES) inputs of the control layers.

    `sightings` is (N, 4): the target's u, v and scale, and the chance that it is there. `own` is from `own_states`.
    `arrays` is numpy or torch, to suit the other arguments.
    """
    offset, speed, length, acceleration, p_offset, p_cross, p_speed = estimates.T
    u, _, scale, presence = sightings.T
    altitude, vx, vz, sin, cos, rate = own.T

    # Predict, at constant speed.
    offset = offset + STEP * (speed - vx)
    p_offset = p_offset + STEP * (2 * p_cross + STEP * p_speed)
    p_cross, p_speed = p_cross + STEP * p_speed, p_speed + STEP * PROCESS_NOISE

    # Correct. Following the sighting's ray to the ground takes the camera's tilt out of it.
    depth = altitude / (cos + u * sin).clip(0.2, 2.0)
    innovation, variance = depth * (u * cos - sin) - offset, p_offset + SIGHTING_VARIANCE
    outlier_ratio = innovation * innovation / (GATE**2 * variance)
    weight = presence * presence / (1 + outlier_ratio * outlier_ratio)
    offset_gain, speed_gain = weight * p_offset / variance, weight * p_cross / variance
    offset, speed = offset + offset_gain * innovation, speed + speed_gain * innovation
    acceleration = acceleration + ACCELERATION_RATE * ((speed_gain * innovation / STEP).clip(-6.0, 6.0) - acceleration)
    length = length + LENGTH_RATE * weight * ((scale * depth / STANDARD_RANGE).clip(0.5, 1.5) - length)

    # The less weight the sighting had, the more the speed decays toward zero.
    decay = 1 - (1 - weight) * (STEP / COASTING)
    speed, p_speed = decay * speed, decay * decay * (p_speed - speed_gain * p_cross)
    p_offset, p_cross = (1 - offset_gain) * p_offset, decay * (1 - offset_gain) * p_cross

    of_target = [offset, speed / 2, speed - vx, acceleration / 2, STANDARD_RANGE * length - altitude]
    of_sighting = [3 * weight * u, 3 * weight * (scale - 1), weight, p_offset / (1 + p_offset)]
    of_drone = [(altitude - STANDARD_RANGE) / 1.5, vx / 2, vz, 4 * sin, rate / 2]
    return (
        arrays.stack([offset, speed, length, acceleration, p_offset, p_cross, p_speed], 1),
        arrays.stack(of_target + of_sighting + of_drone, 1).clip(-6.0, 6.0),
    )
