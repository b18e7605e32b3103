"""Setpoint: fly to a point and hold it, then the next. Each tenth of a second on the point scores one."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from drone_sim.errors import InputError
from drone_sim.scene import Colour, Shape
from drone_sim.settings.defaults import presets
from drone_sim.settings.schema import MAX_DURATION, Arena, Course, Settings
from drone_sim.settings.section import Section
from drone_sim.settings.yaml_file import read_yaml
from drone_sim.support.jit import Record, light_kernel, records
from drone_sim.task import STANDING_FIELDS, Sensor, Task, judge_flight
from drone_sim.tasks.race.rules import is_safe, lay_courses, safety_fields
from drone_sim.tasks.setpoint.course import DEFAULT_COURSE, read_setpoints
from drone_sim.tasks.setpoint.response import begin_step, end_step, follow_step, mean_metrics, response_record
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.vehicle import Vehicle, vehicle_of

POINT_TICKS = ticks(0.1)  # on the target, for each point of the score
SIGHT = 0.8  # m; the length of each arm of the cross that marks the target


class SetpointRules(Section):
    hold: float = Field(ge=0.1, le=MAX_DURATION, description="s for which each point is the target")
    capture_radius: float = Field(gt=0, description="m; a drone that is this near the target scores")
    settling_band: float = Field(gt=0, lt=1, description="share of a step's size within which a drone has settled")
    steady_time: float = Field(ge=TICK / 2, le=MAX_DURATION, description="s at a step's end that give its steady error")


def _record(axes: int) -> np.dtype:
    return np.dtype(
        [
            *STANDING_FIELDS,
            ("capture_radius", float),  # m
            ("first", int),  # the row of `points` at which this episode's course starts
            ("length", int),  # how many points that course has
            ("step", int),  # which of them is the target, from 0
            ("on_target", int),  # ticks so far within the capture radius
            ("last_tick", int),  # of the episode
            *safety_fields(axes),
        ]
    )


class Setpoint(Task):
    Rules = SetpointRules
    vehicles = ("planar", "quadrotor")
    sensors: ClassVar = {"waypoints": Sensor("path")}
    flown_as = "race"
    default_controller = "pid"
    default_course = DEFAULT_COURSE
    report_plots: ClassVar = {"Step responses": "drone_sim.view.step_responses:step_responses"}

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        axes = len(vehicle_of(settings.drone).axes)
        super().__init__(settings, seeds, courses, _record(axes))
        standings, rules, vehicle = self.standings, self.rules, self.vehicle
        courses = courses or [read_setpoints(DEFAULT_COURSE, settings.arena, vehicle)] * len(seeds)
        self.points = lay_courses(standings, courses, rules.capture_radius, axes)
        standings["crash_rate"], standings["rates"] = vehicle.crash_rate, vehicle.rates.start
        standings["last_tick"] = settings.ticks
        self.responses = records(
            len(seeds),
            response_record(axes),
            settling_band=rules.settling_band,
            stay_band=standings["capture_radius"],
            hold=ticks(rules.hold),
            steady_ticks=max(1, ticks(rules.steady_time)),
            target=self.spawns(settings, courses),  # the first step leaves from here
        )

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        _judge_all(self.standings, self.responses, self.points, states, tick)

    def sense(self) -> dict[str, np.ndarray]:
        """Every waypoint of the preview is the target: a step that is seen coming would not be a step."""
        return {"waypoints": self.responses["target"][:, None].repeat(self.settings.options.preview, axis=1)}

    def metrics(self, episode: int) -> dict[str, float]:
        return mean_metrics(self.responses[episode])

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        response, tint = self.responses[episode], colour[:3]
        origin, target = tuple(response["origin"].tolist()), tuple(response["target"].tolist())
        cross = tuple(
            (*target[:axis], value + arm, *target[axis + 1 :])
            for axis, value in enumerate(target)
            for arm in (-SIGHT, SIGHT)
        )
        return [
            Shape("step", "path", (origin, target) if response["size"] else (), 0.04, (*tint, 0.25)),
            Shape("sight", "lines", cross, 0.05, (*tint, 0.7)),
            Shape("target", "dots", (target,), float(self.standings["capture_radius"][episode]), (*tint, 0.6)),
        ]

    @classmethod
    def duration(cls, rules: Any, courses: Sequence[Course]) -> float:
        layouts = [course.layout for course in courses] or read_yaml(presets("setpoints")[DEFAULT_COURSE]).values()
        count = max(map(len, layouts))
        if (seconds := count * ticks(rules.hold) / ticks(1)) > MAX_DURATION:
            raise InputError(
                f"{count} points of {rules.hold:g} s each take longer than the limit of {MAX_DURATION:g} s; "
                "lower setpoint.hold, or give a duration"
            )
        return seconds

    @classmethod
    def load_course(cls, name: str, arena: Arena, vehicle: Vehicle) -> Course:
        return read_setpoints(name, arena, vehicle)


@light_kernel
def _aim(standing: Record, response: Record, points: np.ndarray, state: np.ndarray, tick: int) -> None:
    """Begin the standing's step. The course's last point is held for the rest of the episode."""
    left = standing.last_tick - tick
    length = left if standing.step == standing.length - 1 else min(response.hold, left)
    begin_step(response, points[standing.first + standing.step], length, state)


@light_kernel
def _judge(standing: Record, response: Record, points: np.ndarray, state: np.ndarray, tick: int) -> None:
    flew = judge_flight(standing, is_safe(standing, state))
    follow_step(response, state, flew)
    standing.on_target += flew and response.distance <= standing.capture_radius
    standing.score = standing.on_target // POINT_TICKS
    if response.age == response.length:
        # A step that the duration cuts short says little, unless there is no other or it had a crash.
        if response.length >= response.hold or standing.step == 0 or response.crashed:
            end_step(response)
        if tick < standing.last_tick:
            standing.step += 1
            _aim(standing, response, points, state, tick)


@light_kernel
def _judge_all(standings: np.ndarray, responses: np.ndarray, points: np.ndarray, states: np.ndarray, tick: int) -> None:
    for i in range(len(standings)):
        if tick == 0:
            _aim(standings[i], responses[i], points, states[i], tick)
        elif tick <= standings[i].last_tick:
            _judge(standings[i], responses[i], points, states[i], tick)
