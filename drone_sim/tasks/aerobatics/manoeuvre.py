"""Manoeuvre files, and the idealised trajectory that one describes."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field, model_validator
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from drone_sim.errors import InputError, unknown
from drone_sim.settings.defaults import presets
from drone_sim.settings.schema import Arena
from drone_sim.settings.section import Section, Whole, absolute, validate
from drone_sim.settings.yaml_file import read_yaml
from drone_sim.units import TICK, TICK_RATE, ticks
from drone_sim.vehicles.planar.state import PITCH, X, Z

DEFAULT_MANOEUVRE = "flips"
LEAST_PERIOD, MAX_SECONDS = 0.1, 300.0  # s; of one repetition, and of the whole manoeuvre
MAX_TURN_RATE = math.pi / 2 / TICK  # rad/s; much faster, and a turn cannot be followed from tick to tick
TO_SI = np.array([1.0, 1.0, math.radians(1.0)])  # factors on a keyframe's x, z and pitch, or on their rates


class Keyframe(Section):
    time: float = Field(ge=0, le=MAX_SECONDS, description="s from the start of a repetition")
    x: float = Field(0.0, ge=-1e5, le=1e5, description="m from the spawn")
    z: float = Field(0.0, ge=-1e5, le=1e5, description="m above the spawn")
    pitch_deg: float = Field(0.0, ge=-1e6, le=1e6, description="not wrapped: a forward flip ends at 360")
    vx: float | None = Field(None, ge=-1e3, le=1e3, description="m/s")
    vz: float | None = Field(None, ge=-1e3, le=1e3, description="m/s")
    pitch_rate_deg: float | None = Field(None, ge=-1e5, le=1e5, description="degrees/s")
    check_pitch: bool = Field(False, description="judge the pitch here, as at the end of a repetition")


class Manoeuvre(Section):
    """One repetition, as keyframes that cubic curves join."""

    repetitions: Whole = Field(1, ge=1, le=100_000)
    lead_in: float = Field(1.0, ge=0, le=MAX_SECONDS, description="s to reach the first keyframe")
    keyframes: list[Keyframe] = Field(min_length=2, max_length=ticks(MAX_SECONDS), fail_fast=True)

    @property
    def period(self) -> float:
        """The seconds that one repetition lasts."""
        return self.keyframes[-1].time

    @property
    def seconds(self) -> float:
        """The whole length, with the lead-in."""
        return self.lead_in + self.repetitions * self.period

    @model_validator(mode="after")
    def _flyable(self) -> "Manoeuvre":
        first, last = self.keyframes[0], self.keyframes[-1]
        if first.time != 0:
            raise ValueError(f"keyframe 1 must be at time 0, not {first.time:g}")
        for number, (before, after) in enumerate(pairwise(self.keyframes), 2):
            if after.time - before.time < 0.95 * TICK:
                raise ValueError(
                    f"keyframe {number}, at {after.time:g} s, must come at least a tick (1/{TICK_RATE} s) "
                    f"after the one before it, at {before.time:g} s"
                )
        if self.period < LEAST_PERIOD:
            raise ValueError(f"a repetition must last at least {LEAST_PERIOD:g} s, not {self.period:g}")
        turn = last.pitch_deg - first.pitch_deg
        if self.repetitions > 1 and abs(math.remainder(turn, 360)) > 1e-6:
            raise ValueError(f"to be repeated it must turn by a multiple of 360 degrees, not by {turn:g}")
        if self.seconds > MAX_SECONDS:
            raise ValueError(f"it lasts {self.seconds:g} s, and the limit is {MAX_SECONDS:g} s")
        return self


@dataclass(frozen=True)
class Ideal:
    """A manoeuvre tick by tick, from the spawn on."""

    states: np.ndarray  # (T + 1, 6), with the pitch not wrapped
    bounds: np.ndarray  # the tick on which the lead-in ends, then that on which each repetition does
    checks: np.ndarray  # the ticks on which the pitch is judged


def manoeuvre_of(layout: dict[str, Any] | None) -> Manoeuvre:
    """The manoeuvre of a course's layout, or the default one where no course was given."""
    return Manoeuvre.model_validate(layout or read_yaml(presets("manoeuvres")[DEFAULT_MANOEUVRE]))


def idealise(layout: dict[str, Any] | None, arena: Arena, run_on: int = 0) -> Ideal:
    """The trajectory of a course's layout, continued for `run_on` more ticks."""
    manoeuvre = manoeuvre_of(layout)
    frames, period, repetitions = manoeuvre.keyframes, manoeuvre.period, manoeuvre.repetitions
    times = np.array([frame.time for frame in frames])
    poses = np.array([(frame.x, frame.z, frame.pitch_deg) for frame in frames]) * TO_SI
    given = np.array([(frame.vx, frame.vz, frame.pitch_rate_deg) for frame in frames], float) * TO_SI
    advance = poses[-1] - poses[0]  # each repetition starts where the last one ended
    smooth = PchipInterpolator(
        np.r_[times[-2] - period, times, times[1] + period],
        np.vstack([poses[-2] - advance, poses, poses[1] + advance]),
    )(times, 1)
    if repetitions == 1:
        smooth[[0, -1]] = 0.0
    rates = np.where(np.isnan(given), smooth, given)
    rest = np.zeros(3)
    curve = CubicHermiteSpline(np.r_[-max(manoeuvre.lead_in, TICK), times], [rest, *poses], [rest, *rates])

    clock = np.arange(ticks(manoeuvre.seconds) + run_on + 1) * TICK - manoeuvre.lead_in
    done = np.maximum(clock // period, 0)
    within = clock - done * period
    states = np.c_[curve(within) + done[:, None] * advance + [*arena.centre, 0.0], curve(within, 1)]
    starts = manoeuvre.lead_in + period * np.arange(repetitions + 1)
    checked = [frame.time for frame in frames[1:] if frame.check_pitch]
    bounds = np.array([ticks(start) for start in starts])
    checks = [ticks(start + time) for start in starts[:-1] for time in checked]
    return Ideal(states, bounds, np.unique([*bounds[1:], *checks]))


def read_manoeuvre(name: str, arena: Arena) -> dict[str, Any]:
    """A shipped manoeuvre or a file, checked, as a course's layout."""
    known = presets("manoeuvres")
    path = known.get(name.strip().lower(), absolute(name))
    if not path.exists() and not path.suffix:
        raise InputError(f"{unknown('manoeuvre', name, known)}, or a YAML file")
    layout = validate(Manoeuvre, read_yaml(path), path).model_dump(exclude_defaults=True)
    states = idealise(layout, arena).states
    outside = (abs(states[:, X]) > arena.half_width) | (states[:, Z] < 0) | (states[:, Z] > arena.height)
    if outside.any():
        raise InputError(
            f"{path}: leaves the field {outside.argmax() * TICK:.1f} s after the start; positions are from "
            f"the spawn, which is {arena.half_width:g} m from the sides and {arena.height / 2:g} m from the floor"
        )
    if abs(np.diff(states[:, PITCH])).max() > MAX_TURN_RATE * TICK:
        raise InputError(f"{path}: turns faster than the limit of {math.degrees(MAX_TURN_RATE):g} degrees/s")
    return layout
