"""Shorthand for flying in tests."""

from pathlib import Path

from drone_sim.evaluation.run import evaluate, trace
from drone_sim.settings.resolve import resolve

ROOT = Path(__file__).parents[1]
EXAMPLES, STORED, CLASS = ROOT / "examples", ROOT / "test" / "stored", ROOT / "test" / "class"
TINY = (
    "--hidden",
    "16",
    "--envs",
    "16",
    "--batch",
    "32",
    "--replay",
    "2000",
    "--warmup",
    "100",
    "--evaluations",
    "1",
)


def policy_bytes(folder):
    return (folder / "policy.safetensors").read_bytes()


def fly(controller, seeds=range(1), **options):
    settings = resolve(controller=str(controller), **options)
    seeds = [0] * len(settings.courses) or list(seeds)
    return evaluate(settings, settings.racers[0], seeds, settings.courses)


def flight(controller, **options):
    settings = resolve(controller=str(controller), **options)
    return trace(settings, settings.racers[0], settings.options.seed, *settings.courses)


def total(result, key):
    return sum(episode[key] for episode in result.episodes)


def controller_file(body, setup="pass"):
    """The source of a controller whose `act(self, seen)` has the given one-line body."""
    return (
        "import os, time\nimport numpy as np\nfrom drone_sim.controller import Controller\n"
        f"class Mine(Controller):\n    def reset(self, which):\n        {setup}\n"
        f"    def act(self, seen):\n        {body}\n"
    )
