"""A training run: the loop with its budget, progress bar, evaluations, logs and checkpoints."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from tensorboard.summary import Writer

from drone_rl.agent import Agent
from drone_rl.learner import Learner, flushing_denormals
from drone_rl.seeds import VALIDATION_SEEDS
from drone_rl.training.checkpoint import load_checkpoint, save_checkpoint
from drone_rl.training.settings import CHECKPOINT, POLICY, Hyperparameters, RunOptions
from drone_sim.errors import DroneSimError, InputError
from drone_sim.evaluation.results import RacerResult
from drone_sim.evaluation.run import evaluate
from drone_sim.evaluation.statistics import COMMON_KEYS
from drone_sim.policy_file import write_policy
from drone_sim.settings.resolve import resolve
from drone_sim.support.progress import progress_bar

SAVE_EVERY = 60.0  # seconds of training, at the most
LOG_EVERY = 0.25  # seconds of training; the interval grows after the first 100


def validate_policy(path: Path, options: RunOptions) -> RacerResult:
    """Fly a policy file as `drone-sim eval` would, but with no wall guard to hide its crashes."""
    settings = resolve(controller=str(path), task=options.task, **options.world())
    racer = settings.racers[0]
    racer.parameters["guard"] = False
    return evaluate(settings, racer, VALIDATION_SEEDS)


def train(agent_class: type[Agent], options: RunOptions, hparams: Hyperparameters) -> None:
    """Train until the budget is spent. Writes the policy, the checkpoint and TensorBoard logs to the run's folder."""
    began = time.perf_counter()
    torch.set_num_threads(options.threads)
    learner = Learner(agent_class, hparams, options.seed, _checked_device(options.device), **options.world())
    run = {
        "job": options.model_dump(mode="json", exclude={"out", "resume"}),
        "recipe": hparams.model_dump(mode="json"),
    }
    if options.resume:
        load_checkpoint(options.out / CHECKPOINT, learner)
    options.out.mkdir(parents=True, exist_ok=True)
    counters, log = learner.counters, Writer(str(options.out))
    if not options.resume:
        with flushing_denormals():
            learner.agent.prepare(options, log.add_scalar)

    def progress() -> float:
        return counters.steps / options.steps if options.steps else counters.seconds / (60 * (options.minutes or 1))

    def save() -> None:
        policy = learner.policy(run | {"steps": counters.steps, "updates": counters.updates})
        if not all(torch.isfinite(network.weights).all() for network in learner.agent.networks):
            raise DroneSimError(f"training has diverged after {counters.steps:,} steps; try a lower --learning-rate")
        save_checkpoint(options.out / CHECKPOINT, learner, run)
        write_policy(options.out / POLICY, policy)

    def report() -> None:
        result = validate_policy(options.out / POLICY, options)
        log.add_scalar("eval/score", result.mean, counters.steps)
        log.add_scalar("eval/crashes", result.average("crashes"), counters.steps)
        metrics = {name: result.average(name) for name in result.episodes[0] if name not in COMMON_KEYS}
        for name, value in metrics.items():
            log.add_scalar(f"eval/{name}", value, counters.steps)
        log.flush()
        print(
            f"seed {options.seed} {counters.seconds:7.1f} s {counters.steps:13,} steps "
            f"{counters.episodes:9,} episodes   score {result.mean:5.1f}   crashes {result.average('crashes'):.2f}",
            *(f"  {name} {value:.3g}" for name, value in metrics.items()),
            flush=True,
        )

    logged_at = saved_at = counters.seconds
    evaluations = int(progress() * hparams.evaluations)
    with _deferred_signals() as caught, progress_bar("training", 1.0) as show:
        while progress() < 1 and not caught:
            learner.advance(progress())
            if counters.seconds > logged_at + LOG_EVERY * max(1, counters.seconds / 100):
                logged_at = counters.seconds
                show(completed=progress())
                for name, value in _metrics(learner).items():
                    log.add_scalar(name, value, counters.steps)
            due = int(progress() * hparams.evaluations) > evaluations or counters.seconds > saved_at + SAVE_EVERY
            if due and progress() < 1:
                evaluations, saved_at = int(progress() * hparams.evaluations), counters.seconds
                save()
                report()
        save()
    if caught:
        log.close()
        print(f"stopped after {counters.steps:,} steps; add --resume to go on")
        raise SystemExit(128 + caught[0])
    report()
    log.close()
    elapsed = time.perf_counter() - began
    print(f"wrote {options.out / POLICY}: {counters.seconds:.1f} s of training, {elapsed:.1f} s in all")


def _metrics(learner: Learner) -> dict[str, float]:
    counters = learner.counters
    metrics = {f"train/{name}": float(torch.as_tensor(value).mean()) for name, value in learner.agent.metrics.items()}
    if "td_error" in learner.agent.metrics:
        metrics["train/td_error"] = float(torch.as_tensor(learner.agent.metrics["td_error"]).abs().mean())
    scores = {"train/score": fmean(learner.scores)} if learner.scores else {}
    return metrics | scores | {"time/seconds": counters.seconds, "time/episodes": counters.episodes}


def _checked_device(name: str) -> str:
    devices = ["cpu", *(["cuda"] * torch.cuda.is_available()), *(f"cuda:{k}" for k in range(torch.cuda.device_count()))]
    if name not in devices:
        raise InputError(f"device: this PyTorch ({torch.__version__}) finds no {name!r}, only {', '.join(devices)}")
    return name


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM take effect between steps, where the checkpoint is consistent."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual: dict[int, Any] = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
