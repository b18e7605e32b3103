"""`DroneTrack-v0`."""

from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from drone_controllers.control.estimator import Estimator, Filters, first_estimate, next_estimate
from drone_controllers.track.adapter import GAINS, OWN_SIZE, TrackAdapter
from drone_rl.envs.batch import REWARD, SCORE, TERMINATED, TRUNCATED, WORLD_OPTIONS, Batch
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import Drones, World, begin, measure
from drone_sim.support import streams
from drone_sim.support.jit import BoundKernel, light_kernel
from drone_sim.support.rng import uniform
from drone_sim.tasks.track.camera import PERIOD, PIXELS, STANDARD_RANGE
from drone_sim.tasks.track.road import TARGET
from drone_sim.tasks.track.rules import Track, TrackRules, judge_tracker
from drone_sim.vehicles.planar.physics import store
from drone_sim.vehicles.planar.state import LEFT, PITCH_RATE, RIGHT

IMAGE_SIZE, TRUTH_SIZE = PIXELS * PIXELS * 3, 9
BOUND = 1000.0  # of the values after the image


class TrackEnvOptions(Section):
    """Keyword arguments of `gymnasium.make`, besides duration, conditions, config and the task's rules."""

    drive: Literal["pid", "rotors"] = "pid"
    varied: bool = False  # each episode has anything from none to all of the look-alikes and bridges
    privileged: bool = False
    holding_reward: float = 1.25
    size_weight: float = 2.0
    gap_weight: float = 2.0
    swing_weight: float = 0.1
    loss_penalty: float = 20.0


class Chases(NamedTuple):
    """What a tick changes in N environments, as kernels take it."""

    drones: Drones
    standings: np.ndarray  # (N,) of `Track.record`
    cars: np.ndarray  # (N, 3); the target, and then its look-alikes
    sensed: np.ndarray  # (N, 6); the state that each drone is flown by


class TrackBatch(Batch):
    """Actions: two values in [-1, 1] for `TrackAdapter`, which last until the next frame.

    Observations: the (64, 64, 3) image, flattened and scaled to [0, 1], then the six `own_states`.
    `privileged` adds nine true values for a critic: `Track.labels`, and the target's motion and length.
    Reward: `holding_reward`, less the centring error, `size_weight` times the size error, `gap_weight` times the
    square of the ground distance to the target over the altitude, and `swing_weight` times that of the pitch rate.
    Losing the target or leaving the band costs `loss_penalty` and terminates; `duration` truncates.
    """

    period = PERIOD
    task: Track

    def __init__(self, count: int, **keywords: Any) -> None:
        settings = resolve_world("track", **{name: keywords.pop(name, None) for name in WORLD_OPTIONS})
        changes = {name: keywords.pop(name) for name in TrackRules.model_fields if name in keywords}
        rules = validate(TrackRules, settings.rules | changes, "")
        self.settings = settings = settings.model_copy(update={"rules": rules.model_dump()})
        Track.check(settings)
        self.options = options = validate(TrackEnvOptions, keywords, "")
        is_pixel = np.arange(IMAGE_SIZE + OWN_SIZE + TRUTH_SIZE * options.privileged) < IMAGE_SIZE
        low, high = np.where(is_pixel, [[0], [1]], [[-BOUND], [BOUND]]).astype(np.float32)
        self.observation_space, self.action_space = Box(low, high), Box(-1, 1, (2,), np.float32)
        super().__init__(count)
        seeds, briefing = np.zeros(count, int), brief(settings, count)
        self.task, self.world = Track(settings, seeds, []), World(settings, seeds, Track.spawn(settings))
        self._adapter, self._estimator = TrackAdapter(briefing, self.flight()[1]), Estimator(briefing)
        self._sensed, self._thrusts = np.zeros_like(self.world.states), np.zeros((count, 2))
        self._chases = Chases(self.world.drones, self.task.standings, self.task.cars, self._sensed)
        self._filters = self._estimator.filters if self._estimator.active else None
        self._tick = BoundKernel(_tick_all, self._chases, self._filters, self._thrusts)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        task = self.task
        if self.options.varied:
            for draw, name in enumerate(("look_alikes", "bridges")):
                choices = getattr(task.rules, name) + 1
                task.standings[name][which] = [int(choices * uniform(s, streams.TRACK_VARIETY, draw)) for s in seeds]
        task.begin(which, seeds)
        _begin(self._chases, self._filters, which, seeds)
        self._adapter.reset(np.isin(np.arange(len(self._sensed)), which))
        self._observe(which)

    def step(self) -> None:
        if not np.isfinite(self.actions).all():
            raise ValueError(f"an action must be finite, got {self.actions}")
        standings, options = self.task.standings, self.options

        def errors() -> np.ndarray:
            return standings["centring_total"] + options.size_weight * standings["size_total"]

        before = errors()
        self._adapter.take(self.actions)
        for _ in range(PERIOD):
            self._thrusts[...] = self._adapter.command(self._sensed, self._estimator.models)
            self._tick()
        lost = standings["finished"] > 0
        # A drone that runs ever faster ahead of the target, looking back, keeps it centred for some seconds.
        gap = (self.task.cars["x"][:, TARGET] - standings["x"]) / standings["z"]
        cost = (errors() - before) / PERIOD + options.gap_weight * np.minimum(gap**2, 1.0)
        cost += options.swing_weight * np.minimum(self.world.states[:, PITCH_RATE] ** 2, 16.0)
        self.outcomes[:, REWARD] = options.holding_reward - cost - options.loss_penalty * lost
        self.outcomes[:, TERMINATED], self.outcomes[:, TRUNCATED] = (
            lost,
            ~lost & (standings["tick"] >= self.settings.ticks),
        )
        self.outcomes[:, SCORE] = standings["score"]
        self._observe(np.arange(len(lost)))

    def _observe(self, which: np.ndarray) -> None:
        task, values = self.task, [self._adapter.observe(self._sensed)]
        task.render(which)
        _copy_pixels(which, task.images.reshape(-1, IMAGE_SIZE), self.observations)
        if self.options.privileged:
            target, (x, z, _, vx, _, _) = task.cars[:, TARGET], self.world.states.T
            motion = [target["x"] - x, target["speed"] - vx, (target["wanted_speed"] - target["speed"]) / 2]
            rest = [STANDARD_RANGE * target["length"] - z, task.standings["out_of_view"] / 30]
            values += [task.labels(), np.stack(motion + rest, 1)]
        self.observations[which, IMAGE_SIZE:] = np.hstack(values)[which].clip(-BOUND, BOUND)

    def memory(self) -> dict[str, np.ndarray]:
        scene = {"standings": self.task.standings, "vehicles": self.task.cars, "sensed": self._sensed}
        control = {"loops": self._adapter.loops, "velocities": self._adapter.velocities}
        return scene | control | self.world.drones._asdict() | self._estimator.filters._asdict()

    def flight(self) -> tuple[str, dict[str, Any]]:
        return TrackAdapter.features, {"drive": self.options.drive, "gains": GAINS}


@light_kernel
def _judge(chases: Chases, i: int, state: np.ndarray, tick: int) -> None:
    judge_tracker(chases.standings[i], chases.cars[i], state)


_tick = compile_tick(_judge, next_estimate)


@light_kernel
def _begin(chases: Chases, filters: Filters | None, which: np.ndarray, seeds: np.ndarray) -> None:
    for k, i in enumerate(which):
        begin(chases.drones, i, seeds[k])
        store(chases.sensed[i], first_estimate(filters, i, measure(chases.drones, i)))


@light_kernel
def _tick_all(chases: Chases, filters: Filters | None, thrusts: np.ndarray) -> None:
    for i in range(len(thrusts)):
        if not chases.standings[i].finished:
            sensed = _tick(chases.drones, chases, filters, i, (thrusts[i, LEFT], thrusts[i, RIGHT]), 0, True)
            if not chases.standings[i].finished:
                store(chases.sensed[i], sensed)


@light_kernel
def _copy_pixels(which: np.ndarray, images: np.ndarray, observations: np.ndarray) -> None:
    for i in which:
        for k in range(IMAGE_SIZE):
            observations[i, k] = np.float32(images[i, k]) / np.float32(255.0)
