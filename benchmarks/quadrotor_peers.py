"""The quadrotor's vector environment beside l2f, crazyflow and RotorPy: python benchmarks/quadrotor_peers.py

All run on one core and take turns. Each keeps its best round by processor time, which lessens the effect of a busy
machine. A physics step is one call of a simulator's integrator for one drone, and they are not equally long.
"""

import argparse
import os
import time
from collections.abc import Callable
from itertools import cycle
from typing import NamedTuple

import gymnasium
import numpy as np

import drone_rl  # noqa: F401
from drone_sim.units import TICK
from drone_sim.view.table import print_table

COUNTS, ROUNDS, SECONDS = (1, 64, 512, 4096), 10, 0.1


class Stepper(NamedTuple):
    step: Callable[[], object]  # steps every drone, and observes them once
    parts: int  # physics steps in that
    seconds: float  # that one physics step simulates


def near(level: float, count: int) -> "cycle[np.ndarray]":
    """Random actions close to hover, so that drones fly for a second or more, as they do in training."""
    return cycle((level + np.random.default_rng(0).uniform(-0.1, 0.1, (16, count, 4))).astype(np.float32))


def ours(count: int, period: int, drive: str) -> Stepper:
    """With the referee, rewards, 50 features and automatic resets."""
    envs = gymnasium.make_vec("DroneRace-v0", count, vehicle="quadrotor", period=period, drive=drive, duration=10)
    envs.reset(seed=0)
    actions = near(0.0, count) if drive == "rates" else near(-0.4, count)
    return Stepper(lambda: envs.step(next(actions)), period, TICK)


def l2f(count: int, period: int) -> Stepper:
    """The bare simulator and its observation, with no reward and no endings. All restart each 500 steps."""
    import l2f

    vector, device = l2f.vector_selector[count], l2f.Device()
    rng, env, parameters = vector.VectorRng(), vector.VectorEnvironment(), vector.VectorParameters()
    states = [vector.VectorState(), vector.VectorState()]
    observations = np.zeros((count, env.OBSERVATION_DIM), np.float32)
    vector.initialize_rng(device, rng, 0)
    vector.initialize_environment(device, env)
    vector.sample_initial_parameters(device, env, parameters, rng)
    actions, clock = near(0.3, count), cycle(range(500 // period))

    def step() -> float:
        if next(clock) == 0:
            vector.sample_initial_state(device, env, parameters, states[0], rng)
        action = next(actions)
        for _ in range(period):
            seconds = vector.step(device, env, parameters, states[0], action, states[1], rng)
            states.reverse()
        vector.observe(device, env, parameters, states[0], observations, rng)
        return seconds[0]

    return Stepper(step, period, step())


def crazyflow(count: int) -> Stepper:
    """`DroneReachPos-v0` at 50 Hz, with its default fitted dynamics, rewards and resets."""
    import crazyflow.envs  # noqa: F401
    import jax

    envs = gymnasium.make_vec("DroneReachPos-v0", count, freq=50)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions, rate = cycle([envs.action_space.sample() for _ in range(16)]), envs.unwrapped.sim.freq
    return Stepper(lambda: jax.block_until_ready(envs.step(next(actions))), rate // 50, 1 / rate)


def rotorpy(count: int) -> Stepper | None:
    """The vehicle alone, with its aerodynamics and its adaptive integrator, one at a time."""
    from rotorpy.vehicles.crazyflie_params import quad_params
    from rotorpy.vehicles.multirotor import Multirotor

    drone = Multirotor(quad_params)
    command = {"cmd_motor_speeds": np.full(4, 1790.0)}
    return Stepper(lambda: drone.step(drone.initial_state, command, TICK), 1, TICK) if count == 1 else None


SIMULATORS: dict[str, Callable[[int], Stepper | None]] = {
    "drone_sim": lambda count: ours(count, 3, "rotors"),
    "drone_sim, rates": lambda count: ours(count, 3, "rates"),
    "drone_sim, period 1": lambda count: ours(count, 1, "rotors"),
    "l2f": lambda count: l2f(count, 1),
    "l2f, period 3": lambda count: l2f(count, 3),
    "crazyflow": crazyflow,
    "rotorpy": rotorpy,
}


def calls_a_second(stepper: Stepper) -> float:
    calls, began = 0, time.process_time()
    while (elapsed := time.process_time() - began) < SECONDS:
        for _ in range(16):
            stepper.step()
        calls += 16
    return calls / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip", nargs="*", default=[], choices=SIMULATORS)
    names = [name for name in SIMULATORS if name not in parser.parse_args().skip]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before the peers start their threads
    os.environ["SCIPY_ARRAY_API"] = "1"  # crazyflow insists
    steppers = {(name, count): made for name in names for count in COUNTS if (made := SIMULATORS[name](count))}
    rounds = [[calls_a_second(stepper) for stepper in steppers.values()] for _ in range(ROUNDS)]
    rows: dict[str, dict[str, str]] = {}
    for ((name, count), stepper), rates in zip(steppers.items(), zip(*rounds, strict=True), strict=True):
        about = {"simulator": name, "ms": f"{1e3 * stepper.seconds:.3g}", "observed each": str(stepper.parts)}
        row = rows.setdefault(name, about | dict.fromkeys(map(str, COUNTS), ""))
        row[str(count)] = f"{max(rates) * count * stepper.parts / 1e6:.3g}"
    print_table("Million physics steps a second on one core, by the drones flown at once", list(rows.values()))


if __name__ == "__main__":
    main()
