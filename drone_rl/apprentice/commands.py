"""`drone-sim train apprentice` and `train model`. The work is imported only once the options have been checked."""

from collections.abc import Sequence
from pathlib import Path

from drone_rl.apprentice.recipe import MODEL, PLOT, TASK, Fitting, Lesson
from drone_rl.recipes import POLICY
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.files import check_writable
from drone_sim.settings.section import validate


def _check_new(out: Path, *names: str) -> None:
    check_writable(out, directory=True)
    for name in names:
        if (out / name).exists():
            raise InputError(f"{out / name} exists; give another --out")


def model(words: Sequence[str]) -> None:
    parser = Parser("train model", "fit a model of the drone to recorded flights")
    parser.add_model(Fitting)
    job = validate(Fitting, parser.values(words), "")
    _check_new(job.out, MODEL, PLOT)
    from drone_rl.apprentice.jobs import fit

    fit(job)


def apprentice(words: Sequence[str]) -> None:
    parser = Parser("train apprentice", "learn a model and a reward from a pilot's recorded flights")
    parser.add_model(Lesson)
    job = validate(Lesson, parser.values(words), "")
    if job.task != TASK:
        raise InputError(f"task: the apprentice learns {TASK}, not {job.task}")
    _check_new(job.out, POLICY, PLOT)
    from drone_rl.apprentice.jobs import teach

    teach(job)
