"""Aerobatics: follow an idealised manoeuvre. Each repetition that is flown closely enough scores one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import MAX_SEED, Arena, Course, Settings
from drone_sim.settings.section import Section, Whole
from drone_sim.support.jit import Record, kernel, records
from drone_sim.support.maths import wrap
from drone_sim.task import STANDING_FIELDS, Task, judge_walls
from drone_sim.tasks.aerobatics.manoeuvre import DEFAULT_MANOEUVRE, Ideal, idealise, manoeuvre_of, read_manoeuvre
from drone_sim.vehicles.planar.outline import drone_outline
from drone_sim.vehicles.planar.state import PITCH, X, Z

# One tick of the ideal trajectory, as the referee needs it.
IDEAL_TICK = np.dtype(
    [
        ("x", float),  # m
        ("z", float),  # m
        ("pitch", float),  # rad; not wrapped
        ("judged", bool),  # the lead-in is over
        ("checked", bool),  # the pitch is judged on this tick
        ("closing", bool),  # a repetition ends on this tick
    ]
)
PATH_POINTS = 33  # in the drawing of a repetition's path


class AerobaticsRules(Section):
    max_error: float = Field(gt=0, description="m; the farthest that a drone may stray in a repetition")
    rms_error: float = Field(gt=0, description="m; the limit on the root mean square of that distance")
    pitch_error_deg: float = Field(gt=0, lt=180, description="degrees; the limit where the pitch is judged")
    airframe: Whole = Field(ge=0, le=MAX_SEED, description="the seed that fixes the mass and the gains")


class Aerobatics(Task):
    Rules = AerobaticsRules
    record = np.dtype(
        [
            *STANDING_FIELDS,
            ("max_error", float),  # m; the limit on the distance from the ideal position
            ("rms_error", float),  # m; the limit on that distance's RMS over a repetition
            ("pitch_error", float),  # rad; the limit on `lead`, where the pitch is judged
            ("lead", float),  # rad; the pitch less the ideal, counting whole turns within a repetition
            ("squares", float),  # m²; the sum of squared distances in this repetition
            ("all_squares", float),  # m²; the same over every judged tick that was flown
            ("worst", float),  # m; the largest distance on those ticks
            ("first", int),  # the row of `ideal_ticks` at which this episode's manoeuvre starts
            ("length", int),  # its number of rows
            ("spoiled", int),  # 1 once this repetition can no longer count
            ("samples", int),  # ticks in `squares`
            ("all_samples", int),  # ticks in `all_squares`
        ]
    )
    open_course = True
    unit = "repetition"
    default_controller = "apprentice"
    default_conditions = "rough"
    default_course = DEFAULT_MANOEUVRE

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        super().__init__(settings, seeds, courses)
        standings, rules = self.standings, self.rules
        standings["max_error"], standings["rms_error"] = rules.max_error, rules.rms_error
        standings["pitch_error"] = math.radians(rules.pitch_error_deg)
        # The distinct manoeuvres lie end to end in one array. A standing's `first` and `length` locate its own.
        layouts = [course.layout for course in courses] or [None] * len(seeds)
        distinct = {id(layout): layout for layout in layouts}
        ideals = {key: idealise(layout, settings.arena) for key, layout in distinct.items()}
        ideal_ticks = [_ideal_ticks(ideal) for ideal in ideals.values()]
        starts = dict(zip(ideals, np.cumsum([0, *map(len, ideal_ticks)]), strict=False))
        self.ideals, self.ideal_ticks = [ideals[id(layout)] for layout in layouts], np.concatenate(ideal_ticks)
        standings["first"] = [starts[id(layout)] for layout in layouts]
        standings["length"] = [len(ideal.states) for ideal in self.ideals]
        self._tick = 0

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        self._tick = tick
        _judge_all(self.standings, self.ideal_ticks, states, tick)

    def sense(self) -> dict[str, np.ndarray]:
        return {}

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        ideal, tint = self.ideals[episode], colour[:3]
        tick = min(self._tick, len(ideal.states) - 1)
        end = max(1, int(np.searchsorted(ideal.bounds, tick)))
        along = np.linspace(ideal.bounds[end - 1], ideal.bounds[end], PATH_POINTS).astype(int)
        path = tuple((x, z) for x, z in ideal.states[along][:, [X, Z]].tolist())
        x, z, pitch = ideal.states[tick, [X, Z, PITCH]].tolist()
        return [
            Shape("path", "path", path if len(set(path)) > 1 else (), 0.04, (*tint, 0.3)),
            Shape("allowance", "dots", ((x, z),), self.rules.max_error, (*tint, 0.12)),
            Shape("ideal", "lines", drone_outline(x, z, pitch), 0.06, (*tint, 0.6)),
        ]

    def metrics(self, episode: int) -> dict[str, float]:
        standing = self.standings[episode]
        figures: dict[str, float] = {"repetitions": len(self.ideals[episode].bounds) - 1}
        if standing["all_samples"]:
            figures["rms_error"] = math.sqrt(standing["all_squares"] / standing["all_samples"])
            figures["max_error"] = float(standing["worst"])
        return figures

    @classmethod
    def duration(cls, rules: Any, courses: Sequence[Course]) -> float:
        return max(manoeuvre_of(layout).seconds for layout in [course.layout for course in courses] or [None])

    @classmethod
    def read_course(cls, name: str, arena: Arena) -> dict[str, Any]:
        return read_manoeuvre(name, arena)

    @classmethod
    def fixed_conditions(cls, rules: Any) -> dict[str, Any]:
        return {"airframe": rules.airframe}


def _ideal_ticks(ideal: Ideal) -> np.ndarray:
    states = ideal.states
    ideal_ticks = records(len(states), IDEAL_TICK, x=states[:, X], z=states[:, Z], pitch=states[:, PITCH])
    ideal_ticks["judged"][ideal.bounds[0] + 1 :] = ideal_ticks["checked"][ideal.checks] = True
    ideal_ticks["closing"][ideal.bounds[1:]] = True
    return ideal_ticks


@kernel
def _judge(standing: Record, ideal_tick: Record, x: float, z: float, pitch: float) -> None:
    flew = judge_walls(standing, x, z)
    # Accumulate the wrapped changes, so that a missed whole turn shows as an error of 2π.
    standing.lead += wrap(pitch - ideal_tick.pitch - standing.lead)
    if ideal_tick.judged:
        error = math.hypot(x - ideal_tick.x, z - ideal_tick.z)
        standing.squares += error**2
        standing.samples += 1
        if flew:
            standing.all_squares += error**2
            standing.all_samples += 1
            standing.worst = max(standing.worst, error)
        askew = ideal_tick.checked and abs(standing.lead) > standing.pitch_error
        if not flew or askew or error > standing.max_error:
            standing.spoiled = 1
    if ideal_tick.closing and not standing.spoiled and standing.squares <= standing.samples * standing.rms_error**2:
        standing.score += 1
    if ideal_tick.closing or not ideal_tick.judged:
        standing.lead, standing.squares, standing.samples, standing.spoiled = wrap(standing.lead), 0.0, 0, 0


@kernel
def _judge_all(standings: np.ndarray, ideal_ticks: np.ndarray, states: np.ndarray, tick: int) -> None:
    for i in range(len(standings)):
        standing = standings[i]
        if tick < standing.length:
            _judge(standing, ideal_ticks[standing.first + tick], states[i, X], states[i, Z], states[i, PITCH])
        standing.finished = tick >= standing.length - 1
