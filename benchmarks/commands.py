"""Every task and controller through every interface: python benchmarks/commands.py [PART ...]

Wall seconds and peak memory of whole commands, once their kernels are compiled, on a trivial job, the usual
one and ten times that. Put `ros2 launch` on the path to time it too.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import CLI, LAUNCH, measure

from drone_sim.registry import TASKS, TRAINERS
from drone_sim.settings.resolve import resolve
from drone_sim.view.table import print_table

SEED = 5000
CONTROLLERS = {
    "race": ["sac", "dqn", "pid", "mpc"],
    "forage": ["dqn", "follower", "random"],
    "aerobatics": ["apprentice", "synthetic"],
    "track": ["tracker", "blob", "hover"],
}
STEPPER = """
import sys, gymnasium, drone_rl
name, count, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
env = gymnasium.make(name) if count == 1 else gymnasium.make_vec(name, count)
env.reset(seed=int(sys.argv[4]))
env.action_space.seed(0)
actions = [env.action_space.sample() for _ in range(64)]
for step in range(steps // count + 1):
    _, _, terminated, truncated, _ = env.step(actions[step % 64])
    if count == 1 and (terminated or truncated):
        env.reset()
"""

Row = tuple[str, list[list[Any]]]  # what is timed, and its command at each size


def durations(task: str) -> tuple[float, ...]:
    usual = resolve(task=task).options.duration or 0
    return 0.1, usual, 10 * usual


def episodes(task: str, controller: str) -> tuple[int, ...]:
    return (1, 10, 100) if controller == "mpc" or task == "track" else (1, 100, 1000)


def flight(task: str, controller: str) -> list[Any]:
    return ["--task", task, "--controller", controller, "--seed", SEED]


def live(task: str, controller: str, duration: float) -> list[Any]:
    return [*CLI, "race", *flight(task, controller), "--speed", 0, "--no-view", "--duration", duration]


def helps(_: Path) -> Iterator[Row]:
    trainers = [["train", name] for name in TRAINERS.names()]
    for words in [[], ["race"], ["eval"], ["replay"], *trainers]:
        yield " ".join([*words, "--help"]), [[*CLI, *words, "--help"]]


def controllers(_: Path) -> Iterator[Row]:
    for task, names in CONTROLLERS.items():
        for name in names:
            command = [*CLI, "eval", *flight(task, name), "--episodes"]
            measure([*command, 1, "--duration", 1])
            yield f"{task}: eval {name}", [[*command, count] for count in episodes(task, name)]
            yield f"{task}: race {name}", [live(task, name, duration) for duration in durations(task)]


def tasks(scratch: Path) -> Iterator[Row]:
    for task in TASKS.names():
        name = CONTROLLERS[task][0]
        bags = {duration: scratch / f"{task}{duration}" for duration in durations(task)}
        report = [*CLI, "eval", *flight(task, name), "--report", scratch, "--episodes"]
        measure([*report, 1])
        yield f"{task}: eval --report", [[*report, count] for count in episodes(task, name)]
        yield f"{task}: race --record", [[*live(task, name, length), "--record", bag] for length, bag in bags.items()]
        yield f"{task}: replay --no-view", [[*CLI, "replay", bag, "--no-view"] for bag in bags.values()]
        if shutil.which("ros2"):
            launch = [*LAUNCH, f"task:={task}", f"seed:={SEED}", "speed:=0", "view:=false"]
            yield f"{task}: ros2 launch", [[*launch, f"duration:={duration}"] for duration in bags]


def trainers(scratch: Path) -> Iterator[Row]:
    demos = [scratch / f"demo{number}" for number in range(50)]
    for number, bag in enumerate(demos):
        pilot = ["--task", "aerobatics", "--controller", "synthetic", "--seed", SEED + number]
        measure([*CLI, "race", *pilot, "--speed", 0, "--no-view", "--record", bag])
    steps = [["--evaluations", 1, "--steps", count] for count in (1, 10**5, 10**6)]
    jobs: dict[str, list[list[Any]]] = {
        "sac": steps,
        "dqn": steps,
        "dqn --task forage": [["--evaluations", 1, "--steps", count] for count in (1, 10**4, 10**5)],
        "tracker": [["--evaluations", 1, "--steps", count, "--frames", count] for count in (64, 40_000, 400_000)],
        "pid": [["--steps", generations] for generations in (1, 4, 40)],
        "model": [["--bag", *demos[:count]] for count in (1, 5, 50)],
        "apprentice": [["--demos", *demos[:count]] for count in (1, 5, 50)],
    }
    for trainer, sizes in jobs.items():
        command = [*CLI, "train", *trainer.split()]
        measure([*command, *sizes[0], "--out", scratch / trainer])
        yield (
            f"train {trainer}",
            [[*command, *size, "--out", scratch / f"{trainer}{n}"] for n, size in enumerate(sizes)],
        )


def environments(_: Path) -> Iterator[Row]:
    for name in ("DroneRace-v0", "DroneRaceDiscrete-v0", "DroneForage-v0", "DroneTrack-v0"):
        for count, maker in ((1, "make"), (64, "make_vec")):
            commands = [[sys.executable, "-c", STEPPER, name, count, steps, SEED] for steps in (0, 10**5, 10**6)]
            measure(commands[0])
            yield f"{name}: {maker}", commands


def cells(what: str, commands: list[list[Any]]) -> dict[str, str]:
    (start, _), *costs = map(measure, commands)
    sizes = [f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in costs]
    return {"what": what, "start-up s": f"{start:.2f}"} | dict(zip(("usual", "ten times"), sizes, strict=False))


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    parts = {part.__name__: part for part in (helps, controllers, tasks, trainers, environments)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(name, [cells(*row) for row in parts[name](Path(scratch))])


if __name__ == "__main__":
    main()
