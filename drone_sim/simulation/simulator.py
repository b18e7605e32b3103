"""The simulator's side of a race: commands in, odometry out. The simulator node and `eval` both fly through this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drone_sim.settings.schema import Course, Settings
from drone_sim.simulation.effort import EffortMeter, add_effort
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import LIE_STILL, Drones, World, measure, true_state
from drone_sim.support.jit import BoundKernel, Record, light_kernel
from drone_sim.support.maths import put
from drone_sim.task import Task
from drone_sim.vehicles.kernels import decode, encode
from drone_sim.vehicles.model import WIRE_SIZE, State

_tick = compile_tick()


class Verdicts(NamedTuple):
    """What the referee last said of N drones. Whoever hears it writes it here."""

    waits: np.ndarray  # (N,) ticks until each respawn; 0 in flight
    finished: np.ndarray  # (N,) not 0 once the episode is over


class Odometry(NamedTuple):
    """N states on their way to a subscriber."""

    wires: np.ndarray  # (N, 13) as a message carries them
    states: np.ndarray  # (N, columns) as they are decoded from it

    @classmethod
    def like(cls, states: np.ndarray) -> "Odometry":
        return cls(np.zeros((len(states), WIRE_SIZE)), np.zeros_like(states))


class Simulator:
    """`truth` and `measured` are rewritten on each tick."""

    def __init__(
        self, settings: Settings, task: type[Task], seeds: Sequence[int], courses: Sequence[Course], verdicts: Verdicts
    ) -> None:
        count, exact = len(seeds), settings.conditions.calm
        self.world = World(settings, seeds, task.spawns(settings, courses))
        self.effort = EffortMeter(settings.drone, count)
        self.aims = np.array(task.start_aims(seeds), float)  # (N,) rad
        self.truth = Odometry.like(self.world.states)
        self.measured = self.truth if exact else Odometry.like(self.world.states)
        self._aimed, self._verdicts = task.aimed, verdicts
        self._thrusts = np.zeros((count, settings.drone.rotors))
        outputs = self.truth, self.measured, exact
        _report_all(self.world.drones, *outputs)
        self._step = BoundKernel(_step_all, self.world.drones, self._thrusts, verdicts, self.effort.efforts, *outputs)

    def step(self, commands: np.ndarray) -> None:
        """One tick under (N, rotors) thrusts in N. One more column aims each sensor, in rad, unless it is NaN."""
        aim = self._thrusts.shape[1]
        if commands.shape[1] == aim:
            self._thrusts[...] = commands
        else:
            self._thrusts[...] = commands[:, :aim]
            if self._aimed:
                flying = (self._verdicts.waits | self._verdicts.finished) == 0
                self.aims = np.where(flying & ~np.isnan(commands[:, aim]), commands[:, aim], self.aims)
        self._step()


@light_kernel
def _send(odometry: Odometry, i: int, body: Record, state: State) -> None:
    wire = encode(body, state)
    put(odometry.wires[i], 0, wire)
    put(odometry.states[i], 0, decode(body, wire))


@light_kernel
def _report_all(drones: Drones, truth: Odometry, measured: Odometry, exact: bool) -> None:
    for i in range(len(drones.states)):
        _send(truth, i, drones.bodies[i], true_state(drones, i))
        if not exact:
            _send(measured, i, drones.bodies[i], measure(drones, i))


@light_kernel
def _step_all(
    drones: Drones,
    commands: np.ndarray,
    verdicts: Verdicts,
    efforts: np.ndarray,
    truth: Odometry,
    measured: Odometry,
    exact: bool,
) -> None:
    for i in range(len(commands)):
        thrusts, wait = commands[i], verdicts.waits[i] + LIE_STILL * verdicts.finished[i]
        if wait == 0:
            add_effort(efforts, i, thrusts)
        seen = _tick(drones, None, None, i, thrusts, wait, not exact)
        _send(truth, i, drones.bodies[i], true_state(drones, i))
        if not exact:
            _send(measured, i, drones.bodies[i], seen)
