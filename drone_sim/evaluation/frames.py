"""Results and flights as pandas tables."""

from typing import Any

import numpy as np
import pandas as pd

from drone_sim.evaluation.results import Flight, racer_results
from drone_sim.evaluation.statistics import COMMON_KEYS, Estimate
from drone_sim.racers.faults import describe_failure
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK
from drone_sim.vehicles.vehicle import vehicle_of

GRADE_COLUMNS = ["controller", "source", "score", "crashes", "fault", "margin", "episodes"]
FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"  # how a cell starts that a spreadsheet would run


def episode_table(document: dict[str, Any]) -> pd.DataFrame:
    """A row for each controller and episode of a results document, and for each swept value if it has a sweep.

    A controller that failed has one row, with its `fault` and no score.
    """
    sweep = document.get("sweep")
    points = [({sweep["setting"]: p["value"]}, p["results"]) for p in sweep["points"]] if sweep else []
    rows = [
        {"controller": result["controller"]} | swept | episode
        for swept, results in points or [({}, document["results"])]
        for result in results
        for episode in result["episodes"]
    ]
    rows += [
        {"controller": failure["controller"], "seed": failure.get("seed"), "fault": describe_failure(failure)}
        for failure in document.get("failures", ())
    ]
    table = pd.DataFrame(rows)
    return table.reindex(columns=list(dict.fromkeys(["controller", "seed", "score", "crashes", *table, "fault"])))


def grade_table(document: dict[str, Any]) -> pd.DataFrame:
    """A row for each controller, in the order in which they were given. `margin` is half the score's 95% interval."""
    rows = {r["name"]: {"controller": r["name"], "source": r["source"]} for r in document["settings"]["racers"]}
    for result in racer_results(document):
        score = Estimate.of_scores(result.episodes)
        metrics = dict.fromkeys(key for episode in result.episodes for key in episode if key not in COMMON_KEYS)
        row = {"score": score.mean, "margin": score.margin, "episodes": len(result.episodes)}
        row |= {name: result.average(name) for name in ("crashes", *metrics)}
        rows.setdefault(result.controller, {"controller": result.controller, "source": "a bag"}).update(row)
    for failure in document.get("failures", ()):
        rows[failure["controller"]] |= {"fault": describe_failure(failure), "episodes": 0}
    table = pd.DataFrame(list(rows.values()))
    return table.reindex(columns=list(dict.fromkeys([*GRADE_COLUMNS, *table])))


def flight_table(flight: Flight, settings: Settings) -> pd.DataFrame:
    """A row for each tick: its true state, and the clipped thrusts that were then applied, which the last row lacks."""
    drone, vehicle = settings.drone, vehicle_of(settings.drone)
    thrusts = np.full((len(flight.states), drone.rotors), np.nan)
    applied = flight.thrusts.reshape(-1, drone.rotors).clip(drone.thrust_min, drone.thrust_max)
    thrusts[:-1] = np.where(flight.flying[:-1, None], applied, 0.0)
    flying = np.r_[flight.flying[:-1], flight.flying[-2:][:1]]  # the end of an episode is no crash
    columns = {"time": np.arange(len(thrusts)) * TICK}
    columns |= dict(zip(vehicle.state_names + vehicle.rotor_names, np.c_[flight.states, thrusts].T, strict=True))
    return pd.DataFrame(columns | {"score": flight.scores, "flying": flying})


def as_csv(table: pd.DataFrame) -> bytes:
    """Text stays text in a spreadsheet: a cell that would be a formula gets a leading apostrophe."""
    words = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    text = table.assign(**{name: table[name].str.replace(FORMULA, "'", regex=True) for name in words}).to_csv(
        index=False
    )
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")  # Excel needs the mark to see UTF-8
