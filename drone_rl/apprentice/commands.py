"""`drone-sim train apprentice` and `train model`. The work is imported only once the options have been checked."""

from collections.abc import Sequence

from drone_rl.apprentice.settings import MODEL, PLOT, TASK, Fitting, Lesson
from drone_rl.training.settings import POLICY
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.outputs.checks import TRAINED
from drone_sim.outputs.run_folder import run_folder
from drone_sim.settings.section import validate


def model(words: Sequence[str]) -> None:
    parser = Parser("train model", "fit a model of the drone to recorded flights")
    parser.add_model(Fitting)
    job = validate(Fitting, parser.values(words), "")
    with run_folder(job.out, {MODEL: TRAINED, PLOT: TRAINED}, job.bag):
        from drone_rl.apprentice.jobs import fit

        fit(job)


def apprentice(words: Sequence[str]) -> None:
    parser = Parser("train apprentice", "learn a model and a reward from a pilot's recorded flights")
    parser.add_model(Lesson)
    job = validate(Lesson, parser.values(words), "")
    if job.task != TASK:
        raise InputError(f"task: the apprentice learns {TASK}, not {job.task}")
    with run_folder(job.out, {POLICY: TRAINED, PLOT: TRAINED}, [*job.bag, *job.demos]):
        from drone_rl.apprentice.jobs import teach

        teach(job)
