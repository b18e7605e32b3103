"""`evaluate`, `fly` and `read_bag`, for Python programs and notebooks. Each returns a pandas `DataFrame`."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from drone_sim.errors import InputError
from drone_sim.evaluation.comparison import Comparison
from drone_sim.evaluation.frames import episode_table, flight_table
from drone_sim.evaluation.options import ComparisonOptions
from drone_sim.evaluation.results import write_results
from drone_sim.evaluation.run import check_evaluable, trace
from drone_sim.outputs.checks import RESULTS, Output, check_outputs, inputs_of
from drone_sim.racers.given import GivenController
from drone_sim.settings.resolve import resolve
from drone_sim.settings.section import absolute, validate
from drone_sim.support.parallel import Workers


def evaluate(controllers: Any, episodes: int | None = None, **options: Any) -> pd.DataFrame:
    """Fly each controller through the same episodes, as `drone-sim eval` does. A row for each controller and episode.

    A controller is a name, a file or a folder, a class, or a function. Give one, a list, or a dict by name.
    `episodes` is 100, or 1 for each course. `options` are those of the command, such as `vehicle`, `seed`, `sweep`
    and `jobs`; `config` and `conditions` may be dicts, and `course` a list of points.

    A controller that fails gets a warning, and one row with its `fault` and no score.
    """
    workers = validate(Workers, {name: options.pop(name) for name in Workers.described() if name in options}, "")
    chosen = {name: options.pop(name) for name in ComparisonOptions.described() if name in options}
    plan = validate(ComparisonOptions, chosen | {"episodes": episodes}, "")
    comparison = Comparison(options | {"controller": _sources(controllers)}, plan.episodes, plan.bag, plan.sweep)
    destination = comparison.settings.options.json_file
    check_outputs([Output("json", destination, RESULTS)], [*inputs_of(comparison.settings), *plan.bag])
    document = comparison.run(workers)
    if destination:
        write_results(destination, document)
    for failure in comparison.failures.values():
        warnings.warn(failure.message, stacklevel=2)
    return episode_table(document)


def fly(controller: Any, **options: Any) -> pd.DataFrame:
    """Fly one episode. A row for each tick: `time`, the true state, each rotor's thrust, `score` and `flying`.

    The controller and the options are as for `evaluate`. A controller's failure is raised.
    """
    settings = resolve(**options | {"controller": _sources(controller)})
    if len(settings.racers) > 1 or len(settings.courses) > 1:
        raise InputError("fly takes one controller and one course; evaluate takes several")
    check_evaluable(settings)
    return flight_table(
        trace(settings, settings.racers[0], settings.options.seed, next(iter(settings.courses), None)), settings
    )


def read_bag(path: str | Path) -> pd.DataFrame:
    """A recorded race. A row for each racer and tick: `racer`, and the columns of `fly`.

    A race of several episodes also has `seed`, and `time` starts again with each. What the bag lacks is NaN.
    """
    from drone_sim.bags.recording import Recording

    recording = Recording(absolute(path))
    tables = {
        (racer, seed): flight_table(recording.own_flight(racer, seed), recording.settings)
        for racer in recording.racers
        for seed in recording.counted
    }
    table = pd.concat(tables, names=["racer", "seed", None]).reset_index(["racer", "seed"]).reset_index(drop=True)
    return table if len(recording.settings.seeds) > 1 else table.drop(columns="seed")


def _sources(controllers: Any) -> list[Any]:
    if isinstance(controllers, Mapping):
        return [
            GivenController(each, str(name)) if callable(each) else (str(name), each)
            for name, each in controllers.items()
        ]
    listed = controllers if isinstance(controllers, list | tuple) else [controllers]
    if not listed:
        raise InputError("controllers: give at least one")
    return [GivenController(each) if callable(each) else each for each in listed]
