"""The simulator's side of a race: commands in, odometry out. The simulator node and `eval` both fly through this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drone_sim.settings.schema import Settings
from drone_sim.simulation.effort import EffortMeter, add_effort
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import LIE_STILL, Drones, World, measure
from drone_sim.support.jit import BoundKernel, light_kernel
from drone_sim.support.maths import put
from drone_sim.task import Task
from drone_sim.vehicles.planar.odometry import WIRE_SIZE, decode, encode
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import LEFT, RIGHT, ROTOR_NAMES, STATE_NAMES, State

AIM = len(ROTOR_NAMES)  # the column of a command that follows the thrusts
_tick = compile_tick()


class Verdicts(NamedTuple):
    """What the referee last said of N drones. Whoever hears it writes it here."""

    waits: np.ndarray  # (N,) ticks until each respawn; 0 in flight
    finished: np.ndarray  # (N,) not 0 once the episode is over


class Odometry(NamedTuple):
    """N states on their way to a subscriber."""

    wires: np.ndarray  # (N, 7) as a message carries them
    states: np.ndarray  # (N, 6) as they are decoded from it

    @classmethod
    def blank(cls, count: int) -> "Odometry":
        return cls(np.zeros((count, WIRE_SIZE)), np.zeros((count, len(STATE_NAMES))))


class Simulator:
    """`truth` and `measured` are rewritten on each tick."""

    def __init__(self, settings: Settings, task: type[Task], seeds: Sequence[int], verdicts: Verdicts) -> None:
        count, exact = len(seeds), settings.conditions.calm
        self.world = World(settings, seeds, task.spawn(settings))
        self.effort = EffortMeter(settings.drone, count)
        self.aims = np.array(task.start_aims(seeds), float)  # (N,) rad
        self.truth = Odometry.blank(count)
        self.measured = self.truth if exact else Odometry.blank(count)
        self._aimed, self._verdicts = task.aimed, verdicts
        self._thrusts = np.zeros((count, AIM))
        outputs = self.truth, self.measured, exact
        _report_all(self.world.drones, *outputs)
        self._step = BoundKernel(_step_all, self.world.drones, self._thrusts, verdicts, self.effort.efforts, *outputs)

    def step(self, commands: np.ndarray) -> None:
        """One tick under (N, 2) thrusts in N, or (N, 3) with each sensor's aim in rad, which NaN leaves as it is."""
        if commands.shape[1] == AIM:
            self._thrusts[...] = commands
        else:
            self._thrusts[...] = commands[:, :AIM]
            if self._aimed:
                flying = (self._verdicts.waits | self._verdicts.finished) == 0
                self.aims = np.where(flying & ~np.isnan(commands[:, AIM]), commands[:, AIM], self.aims)
        self._step()


@light_kernel
def _send(odometry: Odometry, i: int, state: State) -> None:
    wire = encode(state)
    put(odometry.wires[i], 0, wire)
    store(odometry.states[i], decode(wire))


@light_kernel
def _report_all(drones: Drones, truth: Odometry, measured: Odometry, exact: bool) -> None:
    for i in range(len(drones.states)):
        _send(truth, i, load(drones.states[i]))
        if not exact:
            _send(measured, i, measure(drones, i))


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
        thrusts, wait = (commands[i, LEFT], commands[i, RIGHT]), verdicts.waits[i] + LIE_STILL * verdicts.finished[i]
        if wait == 0:
            add_effort(efforts, i, thrusts)
        seen = _tick(drones, None, None, i, thrusts, wait, not exact)
        _send(truth, i, load(drones.states[i]))
        if not exact:
            _send(measured, i, seen)
