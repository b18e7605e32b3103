"""`drone-sim train`: hands over to a trainer from the `drone_sim.trainers` entry points, once for each seed."""

import argparse
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.parallel import Workers
from drone_sim.registry import TRAINERS
from drone_sim.settings.section import UserPath, Whole, validate


class Runs(Workers):
    runs: Whole = Field(ge=1, le=10_000, description="train this many seeds, from --seed upward, into OUT/seed_N")
    seed: Whole = 0
    out: UserPath


def main(words: Sequence[str]) -> int | None:
    parser = Parser("train", COMMANDS["train"])
    parser.add_argument("trainer", type=str.lower, choices=TRAINERS.names(), help="each has a --help of its own")
    parser.add_model(Runs, skip=("seed", "out"))
    name, words = parser.parse_args(words[:1]).trainer, words[1:]
    if not any(word.partition("=")[0] in ("--runs", "--jobs", "--cluster") for word in words):
        return TRAINERS.load(name)(words)

    several = argparse.ArgumentParser(
        parser.prog, add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS
    )
    for option in Runs.model_fields:
        several.add_argument(f"--{option}")
    given, rest = several.parse_known_args(words)
    runs = validate(Runs, vars(given), "")
    folders = {seed: runs.out / f"seed_{seed}" for seed in range(runs.seed, runs.seed + runs.runs)}
    for folder in folders.values():
        if folder.exists() and "--resume" not in rest:
            raise InputError(f"{folder} exists; add --resume to continue those runs, or give another --out")
    statuses = list(runs.run(partial(_train, name, rest, seed, folder) for seed, folder in folders.items()))
    return max(status or 0 for status in statuses)


def _train(name: str, words: list[str], seed: int, folder: Path) -> int | None:
    if "--resume" not in words:
        # It did not exist at the start, so all that can be here is the attempt of a worker that died.
        shutil.rmtree(folder, ignore_errors=True)
    elif not folder.exists():  # its turn had not come
        words = [word for word in words if word != "--resume"]
    return TRAINERS.load(name)([*words, "--seed", str(seed), "--out", str(folder)])
