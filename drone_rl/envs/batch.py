"""What the single and the vector environment need from a task."""

import math
import reprlib
from abc import ABC, abstractmethod
from numbers import Integral
from pkgutil import resolve_name
from typing import Any

import gymnasium
import numpy as np

from drone_rl.seeds import FIRST_DRAWN_SEED
from drone_sim.errors import InputError, unknown
from drone_sim.messages.topics import IMAGE
from drone_sim.scene import Frame, RacerFrame, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.simulation.world import World
from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.support.rng import uniform
from drone_sim.task import Task
from drone_sim.units import TICK
from drone_sim.vehicles.kernels import encode

RENDER_MODES = ["human", "rgb_array"]
REWARD, TERMINATED, TRUNCATED, SCORE = range(4)  # the columns of `Batch.outcomes`
WORLD_OPTIONS = ("vehicle", "course", "preview", "duration", "conditions", "config")


class Batch(ABC):
    """N episodes that step together and restart one by one. Results are written in place."""

    settings: Settings
    task: Task
    world: World
    period: int  # ticks in one step
    observation_space: gymnasium.spaces.Box
    action_space: gymnasium.Space

    def __init__(self, count: int) -> None:
        """Call this once the spaces are set."""
        self.observations = np.zeros((count, *self.observation_space.shape), self.observation_space.dtype)
        self.outcomes = np.zeros((count, SCORE + 1))
        self.actions = np.zeros((count, *(self.action_space.shape or ())), self.action_space.dtype)

    @abstractmethod
    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """Start new episodes at the indices `which`, and write their `observations`."""

    @abstractmethod
    def step(self) -> None:
        """Fly `actions`, and write `observations` and `outcomes`."""

    @abstractmethod
    def memory(self) -> dict[str, np.ndarray]:
        """Every array that changes, for a checkpoint to copy out of and into."""

    @abstractmethod
    def flight(self) -> tuple[str, dict[str, Any]]:
        """The `features` and `flight` of a policy file for a policy that was trained here."""


def make_batch(batch: str, count: int, render_mode: str | None, options: dict[str, Any]) -> Batch:
    """`batch` names a subclass as `module:Class`, and `options` are its keyword arguments."""
    if render_mode not in (None, *RENDER_MODES):
        raise InputError(unknown("render_mode", str(render_mode), RENDER_MODES))
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"num_envs must be a whole number, 1 or more, got {count!r}")
    return resolve_name(batch)(int(count), **options)


def store_actions(given: Any, out: np.ndarray) -> None:
    """Copy a user's actions into `out`. Plain assignment would spread one over many, and round a choice."""
    try:
        actions = np.asarray(given)
    except ValueError:
        raise InputError(f"an action must have the shape {out.shape}, got {reprlib.repr(given)}") from None
    if actions.shape != out.shape:
        raise InputError(f"an action must have the shape {out.shape}, got {actions.shape}")
    if actions.dtype != out.dtype:
        if actions.dtype.kind not in "biuf":
            raise InputError(f"an action must be made of real numbers, got {reprlib.repr(given)}")
        if out.dtype.kind == "i" and not (np.isfinite(actions) & (actions == np.trunc(actions * 1.0))).all():
            raise InputError(f"an action must be a whole number, got {reprlib.repr(given)}")
    out[...] = actions


@light_kernel
def write_outcome(outcome: np.ndarray, reward: float, standing: Record, out_of_time: bool) -> None:
    """Fill a row of `outcomes`, in a task where a crash ends the episode."""
    crashed = standing.crashes > 0
    outcome[REWARD], outcome[SCORE] = reward, standing.score
    outcome[TERMINATED], outcome[TRUNCATED] = crashed, out_of_time and not crashed


def draw_seeds(generator: np.random.Generator, count: int) -> np.ndarray:
    """(count,) seeds for episodes, none of which an evaluation uses."""
    return generator.integers(FIRST_DRAWN_SEED, 2**62, count)


@kernel
def following_seed(seed: int) -> int:
    """Each episode's seed settles the next one's, so a drone flies the same episodes alone as among others."""
    return FIRST_DRAWN_SEED + int(2**53 * uniform(seed, streams.NEXT_SEED, 0))


@kernel
def following_seeds(seeds: np.ndarray) -> np.ndarray:
    following = np.empty_like(seeds)
    for i in range(len(seeds)):
        following[i] = following_seed(seeds[i])
    return following


def frame_of(batch: Batch, i: int) -> Frame:
    """What there is to draw of episode `i`."""
    body, standing = batch.world.bodies[i], batch.task.standings[i]
    x, y, z, qx, qy, qz, qw, forward, left, upward, *_ = encode(body, tuple(batch.world.states[i].tolist()))
    racer = RacerFrame(
        name="agent",
        position=(x, y, z),
        attitude=(qx, qy, qz, qw),
        speed=math.hypot(forward, left, upward),
        thrust=tuple(body["thrusts"].tolist()),
        score=int(standing["score"]),
        crashes=int(standing["crashes"]),
        shapes=tuple(batch.task.scene(i, racer_colour(0))),
        image=batch.task.sense()[IMAGE][i] if IMAGE in batch.task.sensors else None,
    )
    return Frame(float(body["tick"]) * TICK, [racer])
