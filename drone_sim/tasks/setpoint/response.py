"""The metrics of a step response, gathered tick by tick in a record of fixed size.

A step runs from one commanded point to the next. Progress is the position along it: 0 at its origin, and 1 at its
target. Crossings are interpolated between ticks.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, light_kernel
from drone_sim.units import TICK

METRICS = {"rise_time": "s", "overshoot": "%", "settling_time": "s", "steady_error": "m"}  # with their units
RISE_TIME, OVERSHOOT, SETTLING_TIME, STEADY_ERROR = range(len(METRICS))
RISE_FROM, RISE_TO = 0.1, 0.9  # progress
LEAST_STEP = 1e-3  # m; a shorter step has no direction, and only asks the drone to stay
NEVER = -1.0  # in place of a time
MOVES, STAYS = range(2)  # the rows of `sums` and `counts`


def response_record(axes: int) -> np.dtype:
    """Times are in ticks since the step began."""
    return np.dtype(
        [
            ("settling_band", float),  # a share of the step's size
            ("stay_band", float),  # m; the band of a step of no size
            ("hold", int),  # ticks that a step usually lasts
            ("steady_ticks", int),  # ticks at a step's end over which the steady error is the mean
            ("origin", float, axes),  # m
            ("target", float, axes),  # m
            ("size", float),  # m between them; 0 if that is below LEAST_STEP
            ("band", float),  # m from the target, within which the drone has settled
            ("length", int),  # ticks that this step lasts
            ("age", int),  # ticks of it so far
            ("progress", float),  # on the latest tick
            ("distance", float),  # m from the target, on the latest tick
            ("peak", float),  # the most progress so far
            ("farthest", float),  # m; the greatest distance so far
            ("left_at", float),  # when progress first rose through RISE_FROM
            ("arrived_at", float),  # and then through RISE_TO
            ("settled_at", float),  # when the drone last came into the band; NEVER while it is outside
            ("steady_sum", float),  # m; the sum of the distances in the last `steady_ticks`
            ("crashed", int),  # 1 if the drone was out on any tick of this step
            ("sums", float, (2, len(METRICS))),  # of each metric over the steps that have ended
            ("counts", int, (2, len(METRICS))),  # how many steps are in each sum
        ]
    )


@light_kernel
def _locate(response: Record, position: np.ndarray) -> None:
    along = squared = 0.0
    for axis in range(len(response.target)):
        along += (position[axis] - response.origin[axis]) * (response.target[axis] - response.origin[axis])
        squared += (position[axis] - response.target[axis]) ** 2
    response.progress = along / response.size**2 if response.size else 0.0
    response.distance = math.sqrt(squared)


@light_kernel
def begin_step(response: Record, target: np.ndarray, length: int, position: np.ndarray) -> None:
    """Start a step of `length` ticks from the last target to a new one, with the drone at `position`, in m."""
    squared = 0.0
    for axis in range(len(target)):
        response.origin[axis], response.target[axis] = response.target[axis], target[axis]
        squared += (target[axis] - response.origin[axis]) ** 2
    response.size = math.sqrt(squared) if squared >= LEAST_STEP**2 else 0.0
    response.band = response.settling_band * response.size if response.size else response.stay_band
    _locate(response, position)
    response.length, response.age, response.crashed, response.steady_sum = length, 0, 0, 0.0
    response.peak, response.farthest = response.progress, response.distance
    response.left_at = response.arrived_at = NEVER
    response.settled_at = 0.0 if response.distance <= response.band else NEVER


@light_kernel
def _crossing(age: int, before: float, now: float, level: float) -> float:
    return age - (now - level) / (now - before)


@light_kernel
def follow_step(response: Record, position: np.ndarray, flew: bool) -> None:
    """Take in the next tick. `flew` is false on a crash, and in the wait after it."""
    progress, distance = response.progress, response.distance
    response.age += 1
    _locate(response, position)
    if not math.isfinite(response.distance):  # a state that has blown up is a crash, and has no place
        response.progress, response.distance = progress, distance
    response.crashed |= not flew
    # A drone that is past RISE_FROM before the step begins has no rise to time.
    if response.left_at == NEVER and response.peak < RISE_FROM <= response.progress:
        response.left_at = _crossing(response.age, progress, response.progress, RISE_FROM)
    if response.left_at != NEVER and response.peak < RISE_TO <= response.progress:
        response.arrived_at = _crossing(response.age, progress, response.progress, RISE_TO)
    if response.distance > response.band:
        response.settled_at = NEVER
    elif response.settled_at == NEVER:
        response.settled_at = _crossing(response.age, distance, response.distance, response.band)
    response.peak, response.farthest = max(response.peak, response.progress), max(response.farthest, response.distance)
    if response.age > response.length - response.steady_ticks:
        response.steady_sum += response.distance


@light_kernel
def _add(response: Record, row: int, metric: int, value: float) -> None:
    response.sums[row, metric] += value
    response.counts[row, metric] += 1


@light_kernel
def end_step(response: Record) -> None:
    """Add the step to the sums. What never happened counts as taking the whole step, and a crash as the worst."""
    whole, crashed = max(response.length, response.hold), response.crashed != 0
    rose, settled = response.arrived_at != NEVER and not crashed, response.settled_at != NEVER and not crashed
    # To stay put is easy, so it would flatter the means of a course that also has moves. To fail at it does not.
    row = STAYS if settled and not response.size else MOVES
    if response.size or crashed:
        _add(response, row, RISE_TIME, TICK * (response.arrived_at - response.left_at if rose else whole))
    if response.peak >= RISE_TO or crashed:  # a drone that never came near has had no chance to overshoot
        _add(response, row, OVERSHOOT, 100.0 * max(response.peak - 1.0, 1.0 if crashed else 0.0))
    _add(response, row, SETTLING_TIME, TICK * (response.settled_at if settled else whole))
    steady = response.steady_sum / min(response.steady_ticks, response.length)
    _add(response, row, STEADY_ERROR, max(response.farthest, response.size) if crashed else steady)


def mean_metrics(response: Record) -> dict[str, float]:
    """Each metric's mean over the steps that have ended, or 0 if no step has it. Empty until one has ended."""
    counts = response["counts"]
    if not counts.any():
        return {}
    row = MOVES if counts[MOVES].any() else STAYS
    return dict(zip(METRICS, (response["sums"][row] / np.maximum(counts[row], 1)).tolist(), strict=True))
