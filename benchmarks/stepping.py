"""Stepping rates of the Gymnasium environments, beside CartPole's: python benchmarks/stepping.py"""

import time
from typing import Any

import gymnasium

import drone_rl  # noqa: F401
from drone_sim.view.table import print_table

SECONDS = 0.7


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
    rows = []
    for name in ["CartPole-v1", *sorted(name for name in gymnasium.registry if name.startswith("Drone"))]:
        single = gymnasium.make(name)
        period = getattr(getattr(single.unwrapped, "batch", None), "period", 1)
        row = {"environment": name, "ticks a step": str(period), "single": f"{rate(single, 1):,.0f}"}
        for count in (64, 4096):
            too_large = count * gymnasium.spaces.flatdim(single.observation_space) > 2**22  # images
            row[f"{count} at once"] = "" if too_large else f"{rate(gymnasium.make_vec(name, count), count):,.0f}"
        rows.append(row)
    print_table("Steps a second on one core", rows)


if __name__ == "__main__":
    main()
