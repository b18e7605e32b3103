"""Stepping rates of the Gymnasium environments, beside CartPole's: python benchmarks/stepping.py

The environments take turns, and each keeps its best round, which lessens the effect of a busy machine.
"""

import time
from typing import Any

import gymnasium

import drone_rl  # noqa: F401
from drone_sim.view.table import print_table

ROUNDS, SECONDS = 20, 0.15


def rate(env: Any, count: int) -> float:
    """Steps of one drone a second, with random actions, resets and observations included."""
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(64)]
    env.reset(seed=0)
    env.step(actions[0])
    steps, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if count == 1 and (terminated or truncated):
                env.reset()
        steps += count * len(actions)
    return steps / elapsed


def main() -> None:
    rows, envs = {}, {}
    for name in ["CartPole-v1", *sorted(name for name in gymnasium.registry if name.startswith("Drone"))]:
        single = envs[name, 1] = gymnasium.make(name)
        period = getattr(getattr(single.unwrapped, "batch", None), "period", 1)
        rows[name] = {"environment": name, "ticks a step": str(period)}
        for count in (64, 4096):
            if count * gymnasium.spaces.flatdim(single.observation_space) <= 2**22:  # too many images otherwise
                envs[name, count] = gymnasium.make_vec(name, count)
    rounds = [[rate(env, count) for (_, count), env in envs.items()] for _ in range(ROUNDS)]
    for (name, count), rates in zip(envs, zip(*rounds, strict=True), strict=True):
        rows[name]["single" if count == 1 else f"{count} at once"] = f"{max(rates):,.0f}"
    print_table("Steps a second on one core", list(rows.values()))


if __name__ == "__main__":
    main()
