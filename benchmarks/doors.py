"""Every task through every door, at the usual size and ten times it: python benchmarks/doors.py

Wall seconds and peak memory of whole commands, once their kernels are compiled.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

from common import CLI, measure

from drone_sim.registry import TASKS
from drone_sim.settings.resolve import resolve
from drone_sim.view.table import print_table

SEED = 5000


def row(what: str, *commands: list[Any]) -> dict[str, str]:
    """The commands are a trivial job, the usual one, and ten times that."""
    costs = [measure([*CLI, *command]) for command in commands]
    cells = [f"{costs[0][0]:.2f}", *(f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in costs[1:])]
    return {"what": what} | dict(zip(("start-up s", "usual", "ten times"), [*cells, "", ""], strict=False))


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rows = [row("--help", ["--help"]), row("race --help", ["race", "--help"])]
    with tempfile.TemporaryDirectory() as scratch:
        for task in TASKS.names():
            common = ["--task", task, "--seed", SEED]
            duration = resolve(task=task).options.duration or 0
            lengths = (0.1, duration, 10 * duration)
            bags = [Path(scratch) / f"{task}{length}" for length in lengths]
            measure([*CLI, "eval", *common, "--duration", 1, "--episodes", 1])
            live = [["race", *common, "--speed", 0, "--no-view", "--duration", length] for length in lengths]
            rows += [
                row(f"{task}: eval", *(["eval", *common, "--episodes", count] for count in (1, 100, 1000))),
                row(
                    f"{task}: eval --report",
                    *(["eval", *common, "--episodes", n, "--report", scratch] for n in (1, 100)),
                ),
                row(
                    f"{task}: race --record", *([*race, "--record", bag] for race, bag in zip(live, bags, strict=True))
                ),
                row(f"{task}: replay --no-view", *(["replay", bag, "--no-view"] for bag in bags)),
            ]
        for trainer in ("sac", "dqn"):
            runs = (
                ["train", trainer, "--steps", n, "--evaluations", 1, "--out", f"{scratch}/{trainer}{n}"]
                for n in (1, 10**5, 10**6)
            )
            rows.append(row(f"train {trainer}", *runs))
    print_table("The usual size is 100 episodes, one race, or 100,000 steps", rows)


if __name__ == "__main__":
    main()
