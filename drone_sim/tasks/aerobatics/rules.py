"""Aerobatics: follow an idealised manoeuvre. Each repetition that is flown closely enough scores one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import MAX_SEED, Arena, Course, Settings
from drone_sim.settings.section import Section, Whole
from drone_sim.support.jit import Record, fields, kernel, records
from drone_sim.support.maths import wrap
from drone_sim.task import STANDING_FIELDS, Task, judge_walls
from drone_sim.tasks.aerobatics.manoeuvre import DEFAULT_MANOEUVRE, Ideal, idealise, manoeuvre_of, read_manoeuvre
from drone_sim.vehicles.planar.outline import drone_outline
from drone_sim.vehicles.planar.state import PITCH, X, Z

# One tick of a manoeuvre, as the referee needs it.
CUE = np.dtype(fields(float, "x z pitch") + fields(bool, "judged checked closing"))
PATH_POINTS = 33


class AerobaticsRules(Section):
    max_error: float = Field(gt=0, description="m; the farthest that a drone may stray in a repetition")
    rms_error: float = Field(gt=0, description="m; the limit on the root mean square of that distance")
    pitch_error_deg: float = Field(gt=0, lt=180, description="degrees; the limit where the pitch is judged")
    airframe: Whole = Field(ge=0, le=MAX_SEED, description="the seed that fixes the mass and the gains")


class Aerobatics(Task):
    Rules = AerobaticsRules
    record = np.dtype(
        STANDING_FIELDS
        + fields(float, "max_error rms_error pitch_error lead squares all_squares worst")
        + fields(int, "first length spoiled samples all_samples")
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
        # Every distinct manoeuvre lies in one array, and each episode knows its own stretch.
        layouts = [course.layout for course in courses] or [None] * len(seeds)
        distinct = {id(layout): layout for layout in layouts}
        ideals = {key: idealise(layout, settings.arena) for key, layout in distinct.items()}
        cues = [_cues(ideal) for ideal in ideals.values()]
        starts = dict(zip(ideals, np.cumsum([0, *map(len, cues)]), strict=False))
        self.ideals, self.cues = [ideals[id(layout)] for layout in layouts], np.concatenate(cues)
        standings["first"] = [starts[id(layout)] for layout in layouts]
        standings["length"] = [len(ideal.states) for ideal in self.ideals]
        self._tick = 0

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        self._tick = tick
        _judge_all(self.standings, self.cues, states, tick)

    def sense(self) -> dict[str, np.ndarray]:
        return {}

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        ideal, tint = self.ideals[episode], colour[:3]
        tick = min(self._tick, len(ideal.states) - 1)
        end = max(1, int(np.searchsorted(ideal.bounds, tick)))
        along = np.linspace(ideal.bounds[end - 1], ideal.bounds[end], PATH_POINTS).astype(int)
        path = tuple((x, z) for x, z in ideal.states[along, :2].tolist())
        x, z, pitch = ideal.states[tick, :3].tolist()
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


def _cues(ideal: Ideal) -> np.ndarray:
    states = ideal.states
    cues = records(len(states), CUE, x=states[:, X], z=states[:, Z], pitch=states[:, PITCH])
    cues["judged"][ideal.bounds[0] + 1 :] = cues["checked"][ideal.checks] = True
    cues["closing"][ideal.bounds[1:]] = True
    return cues


@kernel
def _judge(standing: Record, cue: Record, x: float, z: float, pitch: float) -> None:
    flew = judge_walls(standing, x, z)
    # How far the pitch is ahead of the ideal. It is followed through whole turns, so a missed one shows.
    standing.lead += wrap(pitch - cue.pitch - standing.lead)
    if cue.judged:
        error = math.hypot(x - cue.x, z - cue.z)
        standing.squares += error**2
        standing.samples += 1
        if flew:
            standing.all_squares += error**2
            standing.all_samples += 1
            standing.worst = max(standing.worst, error)
        askew = cue.checked and abs(standing.lead) > standing.pitch_error
        if not flew or askew or error > standing.max_error:
            standing.spoiled = 1
    if cue.closing and not standing.spoiled and standing.squares <= standing.samples * standing.rms_error**2:
        standing.score += 1
    if cue.closing or not cue.judged:
        standing.lead, standing.squares, standing.samples, standing.spoiled = wrap(standing.lead), 0.0, 0, 0


@kernel
def _judge_all(standings: np.ndarray, cues: np.ndarray, states: np.ndarray, tick: int) -> None:
    for i in range(len(standings)):
        standing = standings[i]
        if tick < standing.length:
            _judge(standing, cues[standing.first + tick], states[i, X], states[i, Z], states[i, PITCH])
        standing.finished = tick >= standing.length - 1
