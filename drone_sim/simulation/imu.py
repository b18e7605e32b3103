"""An inertial measurement unit at a drone's centre. It only watches the flight, and works only when it is read."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from drone_sim.settings.schema import Settings
from drone_sim.simulation.world import RESPAWN
from drone_sim.support import streams
from drone_sim.support.jit import kernel
from drone_sim.support.rng import normal_pair
from drone_sim.support.vectors import plus, to_body, to_world
from drone_sim.units import TICK_RATE
from drone_sim.vehicles.quadrotor.physics import load, split
from drone_sim.vehicles.vehicle import vehicle_of

# A reading is the body's rates in rad/s, and then the specific force in m/s², each along the body's x, y and z.
READING_SIZE = 6
PAIRS = READING_SIZE // 2  # of normal draws in one reading


def imu_errors(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The (6,) standard deviations of a reading's noise, and of its bias. An axis that cannot move has none."""
    vehicle, conditions = vehicle_of(settings.drone), settings.conditions
    free = [axis in vehicle.turns for axis in "xyz"] + [axis in vehicle.axes for axis in "xyz"]

    def levels(degrees: float | None, force: float | None) -> np.ndarray:
        return np.repeat([math.radians(degrees or 0.0), force or 0.0], 3) * free

    return (
        levels(conditions.gyro_noise_deg, conditions.accelerometer_noise),
        levels(conditions.gyro_bias_deg, conditions.accelerometer_bias),
    )


class Imu:
    """One drone's, for one episode. It is as late as the drone's odometry."""

    def __init__(self, settings: Settings, seed: int) -> None:
        self._seed, self._gravity, self._tick = seed, settings.drone.gravity, -1
        self._noise, self._bias = imu_errors(settings)
        # For each tick that is still on its way: the wires before and after it, and whether the drone flew in it.
        self._ticks: deque[tuple[Sequence[float], Sequence[float], bool]] = deque(
            maxlen=settings.conditions.observation_delay + 1
        )

    def follow(self, wire: Sequence[float], wait: int) -> None:
        """Call this on each tick from the first, with the true state's 13 numbers and the `wait` that led to them."""
        if wait == RESPAWN:
            self._ticks.clear()
        flew = wait == 0 and bool(self._ticks)
        self._ticks.append((self._ticks[-1][1] if flew else wire, wire, flew))
        self._tick += 1

    def read(self) -> np.ndarray:
        """This tick's (6,) reading. It is the same however often it is read, and whichever ticks were read before."""
        before, after, flew = self._ticks[0]
        reading = _exact(np.array(before), np.array(after), flew, self._gravity)
        _add_errors(reading, self._noise, self._bias, self._seed, self._tick)
        return reading


@kernel
def _exact(before: np.ndarray, after: np.ndarray, flew: bool, gravity: float) -> np.ndarray:
    """The rates at the end of a tick, and the mean specific force over it, in the body's frame at its end."""
    # Any vehicle's wire is laid out as a quadrotor's state, with the velocity in the body's frame.
    _, old_attitude, old_velocity, _ = split(load(before))
    _, attitude, velocity, rates = split(load(after))
    change = plus(to_world(attitude, velocity), to_world(old_attitude, old_velocity), -1.0)
    force = to_body(attitude, plus((0.0, 0.0, gravity), change, float(TICK_RATE)))
    return np.array((rates if flew else (0.0, 0.0, 0.0)) + force)


@kernel
def _add_errors(reading: np.ndarray, noise: np.ndarray, bias: np.ndarray, seed: int, tick: int) -> None:
    for pair in range(PAIRS):
        steady = normal_pair(seed, streams.IMU_BIAS, pair)
        fresh = normal_pair(seed, streams.IMU_NOISE, PAIRS * tick + pair)
        for half in range(2):
            column = 2 * pair + half
            reading[column] += bias[column] * steady[half] + noise[column] * fresh[half]
