"""`drone-sim train apprentice` and `train model`. The work is imported only once the options have been checked."""

from collections.abc import Sequence

from drone_rl.apprentice.settings import MODEL, PLOT, TASK, ApprenticeOptions, ModelOptions
from drone_rl.training.settings import POLICY
from drone_sim.cli.options import Parser
from drone_sim.errors import InputError
from drone_sim.outputs.checks import TRAINED
from drone_sim.outputs.run_folder import run_folder
from drone_sim.settings.section import validate


def model(words: Sequence[str]) -> None:
    """Run `train model` with the command line's remaining `words`."""
    parser = Parser("train model", "fit a model of the drone to recorded flights")
    parser.add_model(ModelOptions)
    options = validate(ModelOptions, parser.values(words), "")
    with run_folder(options.out, {MODEL: TRAINED, PLOT: TRAINED}, options.bag):
        from drone_rl.apprentice.trainers import train_model

        train_model(options)


def apprentice(words: Sequence[str]) -> None:
    """Run `train apprentice` with the command line's remaining `words`."""
    parser = Parser("train apprentice", "learn a model and a reward from a pilot's recorded flights")
    parser.add_model(ApprenticeOptions)
    options = validate(ApprenticeOptions, parser.values(words), "")
    if options.task != TASK:
        raise InputError(f"task: the apprentice learns {TASK}, not {options.task}")
    with run_folder(options.out, {POLICY: TRAINED, PLOT: TRAINED}, [*options.bag, *options.demos]):
        from drone_rl.apprentice.trainers import train_apprentice

        train_apprentice(options)
