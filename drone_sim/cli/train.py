"""`drone-sim train`: hands over to a trainer from the `drone_sim.trainers` entry points, once for each seed."""

import argparse
import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from drone_sim.cli.main import COMMANDS
from drone_sim.cli.options import Parser
from drone_sim.outputs.checks import RUN, Output, check_outputs
from drone_sim.outputs.run_folder import locked
from drone_sim.registry import TRAINERS
from drone_sim.settings.section import UserPath, Whole, validate
from drone_sim.support.parallel import Workers

ATTEMPT = ".attempt-"  # marks a folder while a worker is in it
UNSAVED = (ATTEMPT, "events.out.tfevents.")  # all that a run holds before it has first saved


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
    for folder in filter(Path.is_dir, folders.values()):
        with locked(folder):  # refuse now, and not when its turn comes
            pass
    if "--resume" not in rest:
        check_outputs(Output("out", folder, RUN) for folder in folders.values())
    token = secrets.token_hex(4)
    statuses = list(runs.run(partial(_train, name, rest, seed, folder, token) for seed, folder in folders.items()))
    return max(status or 0 for status in statuses)


def _train(name: str, words: list[str], seed: int, folder: Path, token: str) -> int | None:
    """One seed. A cluster calls this again if its worker dies; `token` tells that from another command's run."""
    mark = folder / f"{ATTEMPT}{token}"
    if all(file.name.startswith(UNSAVED) for file in folder.glob("*")):  # there is nothing to go on from
        words = [word for word in words if word != "--resume"]
    elif mark.exists() and "--resume" not in words:
        with locked(folder):
            folder.rename(folder.with_name(f"{folder.name}.abandoned-{secrets.token_hex(4)}"))
    folder.mkdir(parents=True, exist_ok=True)
    mark.touch()
    try:
        return TRAINERS.load(name)([*words, "--seed", str(seed), "--out", str(folder)])
    finally:
        mark.unlink(missing_ok=True)
