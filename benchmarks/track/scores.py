"""The tracking comparison: trains the tracker and its ablations, then flies them beside the baselines.

Runs that are already in the directory are resumed or reused.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from baselines import occlusions, oracle, perception_with_rule, recoveries, scenario
from figures import learning_curves, strip

from drone_controllers.track.vision import Vision
from drone_rl.tracker.commands import tracker
from drone_rl.tracker.pretraining import perception_errors
from drone_rl.tracker.settings import PERCEPTION
from drone_rl.training.settings import CHECKPOINT, POLICY
from drone_sim.evaluation.results import RacerResult
from drone_sim.evaluation.run import BATCH, Episodes, evaluate
from drone_sim.policy_file import read_policy
from drone_sim.racers.runner import ControllerRunner
from drone_sim.support.files import write_atomically
from drone_sim.tasks.track.camera import PERIOD
from drone_sim.view.table import print_table

SCENARIOS = {
    "plain": {},
    "look-alikes": {"textures": "test", "look_alikes": 2},
    "bridges": {"bridges": 2},
}
LONG_SECONDS = 500


def train_all(out: Path) -> dict[str, Path]:
    """Train or resume each variant under `out`, and return its run's folder by its name."""
    pretrained = ["--perception", str(out / "tracker" / PERCEPTION)]
    variants = {
        "tracker": [],
        "no fine-tuning": [*pretrained, "--fine-tune", "0"],
        "no pretraining": ["--frames", "0", "--fine-tune", "1", "--anchor", "0", "--fine-tuning-rate", "1e-3"],
        "dense head": ["--head", "dense"],
        "rotors": [*pretrained, "--drive", "rotors"],
    }
    runs = {name: out / name.replace(" ", "_") for name in variants}
    for name, words in variants.items():
        print(f"training: {name}", flush=True)
        began, resumed = time.process_time(), (runs[name] / CHECKPOINT).exists()
        tracker([*(["--resume"] if resumed else words), "--out", str(runs[name])])
        print(f"{time.process_time() - began:.0f} s of CPU", flush=True)
    return runs


def fly(name: str, runs: dict[str, Path], seeds: range, duration: float | None, **rules: object) -> RacerResult:
    """Evaluate the baseline or trained variant `name`, for `duration` in seconds, with changes to the `rules`."""
    source = str(runs[name] / POLICY) if name in runs else "hover" if name == "hover" else "blob"
    settings, kind = scenario(source, duration, **rules), None
    if name == "oracle + rule":
        kind = oracle(settings, seeds)
    elif name == "perception + rule":
        kind = perception_with_rule(runs["tracker"] / PERCEPTION)
    return evaluate(settings, settings.racers[0], seeds, kind=kind)


def cells(result: RacerResult) -> dict[str, str]:
    return {
        "held": f"{result.average('held'):.0%}",
        "score": f"{result.mean:.0f}",
        "centring": f"{result.average('centring_error'):.3f}",
        "size": f"{result.average('size_error'):.3f}",
    }


def compare_flights(runs: dict[str, Path], seeds: range) -> None:
    for title, rules in SCENARIOS.items():
        rows, hidden = [], occlusions(scenario("hover", None, **rules), seeds) if "bridges" in rules else None
        for name in ("hover", "blob", "perception + rule", "oracle + rule", *runs):
            result = fly(name, runs, seeds, None, **rules)
            rows.append({"variant": name} | cells(result))
            if hidden:
                cases = recoveries([episode["score"] for episode in result.episodes], hidden)
                rows[-1]["recovered"] = f"{sum(cases)} of {len(cases)}"
        print_table(f"{title}, 1,000 decisions", rows)
    long = fly("tracker", runs, seeds, LONG_SECONDS)
    print_table("plain, 10,000 decisions", [{"variant": "tracker"} | cells(long)])


def compare_perception(runs: dict[str, Path]) -> None:
    files = {f"{name}, pretrained": runs[name] / PERCEPTION for name in ("tracker", "dense head")}
    files |= {name: runs[name] / POLICY for name in ("tracker", "dense head", "no pretraining")}
    rows = []
    for name, path in files.items():
        errors = perception_errors(Vision(read_policy(path).tensors), scenario("hover"), "test", 0)
        rows.append({"variant": name} | {kind: f"{error:.3f}" for kind, error in errors.items()})
    print_table("perception errors on the test textures", rows)


def decision_milliseconds(policy: Path) -> np.ndarray:
    """CPU time of each of one drone's ticks that has a frame, once the code is loaded."""
    settings, times = scenario(str(policy)), []
    episodes, runner = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1)
    while not episodes.over:
        observation, began = episodes.observe(), time.process_time()
        commands = runner.command(observation)
        times.append(1e3 * (time.process_time() - began))
        episodes.step(commands)
    return np.array(times[PERIOD::PERIOD])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/track"), help="for the runs and the pictures")
    parser.add_argument("--episodes", type=int, default=100, help="fly the seeds from 0 up to this")
    options = parser.parse_args()
    if not 1 <= options.episodes <= BATCH:
        parser.error(f"--episodes must be from 1 to {BATCH}, which the oracle flies as one batch")
    runs = train_all(options.out)
    policy = runs["tracker"] / POLICY
    write_atomically(options.out / "track_frames.png", strip(policy))
    write_atomically(options.out / "track_learning.png", learning_curves(runs))
    compare_perception(runs)
    times = decision_milliseconds(policy)
    print(f"a decision takes {times.mean():.2f} ms of CPU, and {times.max():.2f} ms at the most", flush=True)
    compare_flights(runs, range(options.episodes))


if __name__ == "__main__":
    main()
