"""Time to train a racer, beside the peers: python benchmarks/training.py [--seeds N] [CASE ...]

Each run is a new process. Its clock starts after its first few updates, so compilation counts as start-up for
everyone, and stops while a policy is scored. Scores are on validation seeds, with the wall guard off.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from common import IMAGES

UNTIMED_UPDATES = 5  # SBX compiles again on its second


class Case(NamedTuple):
    trainer: str  # sac, dqn, or a peer's module
    preview: int  # waypoints shown when the policy is scored
    goal: float  # balloons; the score to pass
    limit: float  # seconds of training after which to give up


CASES = {
    "sac": Case("sac", 1, 60.5, 60),
    "dqn": Case("dqn", 1, 60.5, 60),
    "sac to 100": Case("sac", 5, 100, 120),
    "sbx, our settings": Case("sbx", 1, 60.5, 120),
    "sb3, our settings": Case("stable_baselines3", 1, 60.5, 120),
    "sb3, its defaults": Case("stable_baselines3", 1, 60.5, 60),
}


class Stopwatch:
    """Scores the policy at growing intervals of training time, until it passes or time is up."""

    def __init__(self, case: str, folder: Path, started: float) -> None:
        _, self.preview, self.goal, self.limit = CASES[case]
        self.folder, self.started = folder, started
        self.curve: list[tuple[float, float]] = []
        self.start_up, self.seconds, self.due, self.last = 0.0, 0.0, 0.2, 0.0

    def goes_on(self, updates: int, policy: Callable[[], Any]) -> bool:
        """Call after each step, with the updates so far and a function that exports the policy. False means stop."""
        from drone_rl.training.run import validate_policy
        from drone_rl.training.settings import RunOptions
        from drone_sim.policy_file import write_policy

        if updates < UNTIMED_UPDATES:
            self.start_up, self.last = time.time() - self.started, time.perf_counter()
            return True
        self.seconds += time.perf_counter() - self.last
        if self.seconds >= self.due:
            write_policy(self.folder / "policy.safetensors", policy())
            score = validate_policy(
                self.folder / "policy.safetensors", RunOptions(out=self.folder, preview=self.preview)
            ).mean
            self.curve.append((self.seconds, score))
            self.due = self.seconds * (1.05 if score > 0.75 * self.goal else 1.15)
            if score > self.goal or self.seconds > self.limit:
                return False
        self.last = time.perf_counter()
        return True


def run(case: str, seed: int, watch: Stopwatch) -> None:
    import torch

    from drone_rl.dqn import DqnAgent
    from drone_rl.learner import Learner
    from drone_rl.sac import SacAgent
    from drone_rl.training.settings import DqnHyperparameters, SacHyperparameters, default_hyperparameters
    from drone_sim.policy_file import Policy

    trainer = CASES[case].trainer
    agent, model = (DqnAgent, DqnHyperparameters) if trainer == "dqn" else (SacAgent, SacHyperparameters)
    hparams: Any = model.model_validate(default_hyperparameters(agent.controller, "race"))
    if trainer in ("sac", "dqn"):
        torch.set_num_threads(1)  # the default of `drone-sim train`; the peers keep theirs, which is every core
        learner = Learner(agent, hparams, seed)
        while watch.goes_on(learner.counters.updates, lambda: learner.policy({})):
            learner.advance(watch.seconds / watch.limit)
        return
    from peers import peer_sac

    peer, export = peer_sac(trainer, hparams, seed, ours="our settings" in case)
    features, flight = peer.env.envs.batch.flight()
    peer.learn(
        10**9,
        lambda *_: watch.goes_on(peer._n_updates, lambda: Policy("sac", "race", features, export(), flight)),
    )


def plot(runs: dict[str, list[dict[str, Any]]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from drone_sim.view.plots import STYLE, png

    with rc_context(STYLE):
        figure = Figure(figsize=(8, 4.2))
        axes = figure.subplots()
        for number, (case, seeds) in enumerate(runs.items()):
            for seed, each in enumerate(seeds):
                label = None if seed else f"{case} (preview {CASES[case].preview})"
                axes.plot(*zip(*each["curve"], strict=True), color=f"C{number}", alpha=0.7, label=label)
        axes.axhline(60.5, color="0.3", linestyle=":", label="the original game's SAC")
        axes.set(xscale="log", xlabel="seconds of training", ylabel="balloons")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False, fontsize=8, loc="upper left")
        (IMAGES / "learning_curves.png").write_bytes(png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=5, help="the slowest case, sb3 with its defaults, runs one")
    parser.add_argument("--worker", nargs=2, type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        with tempfile.TemporaryDirectory() as folder:
            watch = Stopwatch(arguments.cases[0], Path(folder), arguments.worker[1])
            run(arguments.cases[0], int(arguments.worker[0]), watch)
        print(json.dumps({"start_up": watch.start_up, "curve": watch.curve}))
        return
    from drone_sim.view.table import print_table

    runs, rows = {}, []
    for case in arguments.cases:
        count = 1 if "defaults" in case else arguments.seeds
        command = [sys.executable, __file__, case, "--worker"]
        outputs = (subprocess.check_output([*command, str(seed), str(time.time())]) for seed in range(count))
        runs[case] = [json.loads(output.splitlines()[-1]) for output in outputs]
        ends, goal = [each["curve"][-1] for each in runs[case]], CASES[case].goal
        rows.append(
            {
                "what": case,
                "to pass": f"{goal:g}",
                "median s": f"{'' if all(score > goal for _, score in ends) else '> '}{median(s for s, _ in ends):.2f}",
                "each seed": " ".join(f"{s:.2f}" if score > goal else f"({score:.0f} at {s:.0f})" for s, score in ends),
                "start-up s": f"{median(each['start_up'] for each in runs[case]):.1f}",
            }
        )
    print_table("Seconds of training", rows)
    if len(runs) == len(CASES):
        plot(runs)


if __name__ == "__main__":
    main()
