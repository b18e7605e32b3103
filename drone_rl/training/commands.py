"""The trainers behind `drone-sim train`. PyTorch is imported only once the options have been checked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from drone_rl.training.pid_options import GAINS, PidTuningOptions
from drone_rl.training.settings import (
    CHECKPOINT,
    POLICY,
    DqnHyperparameters,
    Hyperparameters,
    RunOptions,
    SacHyperparameters,
    default_hyperparameters,
)
from drone_sim.cli.options import Parser, take
from drone_sim.errors import InputError
from drone_sim.outputs.checks import RESUMABLE, TENSORS, TRAINED
from drone_sim.outputs.run_folder import remove_partial_files, run_folder
from drone_sim.settings.section import validate
from drone_sim.settings.yaml_file import read_yaml

FREE_ON_RESUME = ("minutes", "steps", "device", "threads", "out", "resume")  # the options that may change


def sac(words: Sequence[str]) -> None:
    """Run `drone-sim train sac` with the command-line arguments `words`."""
    with open_run("sac", "train Soft Actor-Critic", SacHyperparameters, words) as (options, hparams):
        from drone_rl.sac import SacAgent
        from drone_rl.training.run import train

        train(SacAgent, options, hparams)


def dqn(words: Sequence[str]) -> None:
    """Run `drone-sim train dqn` with the command-line arguments `words`."""
    with open_run("dqn", "train a Deep Q-Network", DqnHyperparameters, words) as (options, hparams):
        from drone_rl.dqn import DqnAgent
        from drone_rl.training.run import train

        train(DqnAgent, options, hparams)


def pid(words: Sequence[str]) -> None:
    """Run `drone-sim train pid` with the command-line arguments `words`."""
    parser = Parser("train pid", "tune the PID's gains by differential evolution")
    parser.add_model(PidTuningOptions)
    tuning = validate(PidTuningOptions, parser.values(words), "")
    with run_folder(tuning.out, {GAINS: TRAINED}, [tuning.config, tuning.conditions]):
        from drone_rl.training.pid_tuning import tune

        tune(tuning)


@contextmanager
def open_run(
    name: str, summary: str, model: type[Hyperparameters], words: Sequence[str], task: str = "race"
) -> Iterator[tuple[RunOptions, Hyperparameters]]:
    """Parse the arguments `words` of `drone-sim train NAME`, and lock the run's folder while the block runs.

    `summary` is for `--help`, `model` is the trainer's class of hyperparameters, and `task` is its default task.
    """
    parser = Parser(f"train {name}", f"{summary}; the defaults shown are for the planar drone and the task {task}")
    parser.add_model(RunOptions, {"task": task})
    parser.add_model(model, default_hyperparameters(name, task), skip=["env"])
    parser.add_argument("--env", nargs="+", metavar="KEY=VALUE", help="keyword arguments for the environment")
    changes = parser.values(words)
    env = dict(pair.partition("=")[::2] for pair in changes.pop("env", []))
    given = take(changes, RunOptions)
    options = validate(RunOptions, {"task": task} | given, "")
    if options.config and not options.resume:
        named = {key: value for key, value in read_yaml(options.config).items() if key in ("task", "vehicle") and value}
        options = validate(RunOptions, {"task": task} | named | given, options.config)
    files = dict.fromkeys((CHECKPOINT, POLICY), TENSORS if options.resume else RESUMABLE)
    with run_folder(options.out, files, [options.config, options.conditions]):
        if options.resume:
            resumed = _resumed(options, given, model, changes, env)
            remove_partial_files(options.out)
            from drone_sim.settings.flyable import as_stored

            with as_stored():
                yield resumed
        else:
            yield options, _merged(name, options, model, changes, env)


def _merged(
    name: str, options: RunOptions, model: type[Hyperparameters], changes: dict[str, Any], env: dict[str, str]
) -> Hyperparameters:
    """A new run's hyperparameters: the command line overrides the config file, which overrides the defaults."""
    values = default_hyperparameters(name, options.task, options.vehicle)
    from_file = (read_yaml(options.config).get("train") if options.config else None) or {}
    if not isinstance(from_file, dict) or not isinstance(from_file.get("env", {}), dict):
        raise InputError(f"{options.config}: train: expected indented lines of the form 'key: value'")
    values = values | from_file | {"env": values["env"] | from_file.get("env", {})}
    validate(model, values, options.config, within="train")
    if "vehicle" in values["env"] | env:
        raise InputError("env: the vehicle is an option of its own, which chooses the defaults too; give --vehicle")
    return validate(model, values | changes | {"env": values["env"] | env}, "")


def _resumed(
    options: RunOptions,
    given: dict[str, Any],
    model: type[Hyperparameters],
    changes: dict[str, Any],
    env: dict[str, str],
) -> tuple[RunOptions, Hyperparameters]:
    """The settings stored in the run's checkpoint. Only its budget and its hardware may change."""
    path = options.out / CHECKPOINT
    if not path.exists():
        raise InputError(f"nothing to resume: {path} does not exist")
    from drone_rl.training.checkpoint import read_header

    run = read_header(path)["run"]
    hparams = validate(model, run["recipe"], path)
    changes = changes | {"env": hparams.env | env}
    budget = {"minutes": None, "steps": None} if options.minutes or options.steps else {}
    options = validate(RunOptions, run["job"] | budget | given, "")
    now = options.model_dump(mode="json") | validate(model, run["recipe"] | changes, "").model_dump(mode="json")
    for name, was in ({"vehicle": "planar"} | run["job"] | run["recipe"]).items():
        if name not in FREE_ON_RESUME and now[name] != was:
            raise InputError(f"{path} was trained with {name} {was}, and cannot resume with {now[name]}")
    return options, hparams
