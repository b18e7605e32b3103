"""The shipped racers' scores: python benchmarks/scores.py [--vehicle V] [--jobs N] [CONTROLLER ...]"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from drone_sim.evaluation.comparison import Comparison
from drone_sim.evaluation.results import racer_results
from drone_sim.evaluation.statistics import Estimate
from drone_sim.support.parallel import Workers
from drone_sim.view.table import print_table


def wall_courses(folder: Path, count: int, dimensions: int) -> list[str]:
    """Random waypoints anywhere from 1 m inside the walls."""
    paths = [folder / f"{number}.yaml" for number in range(count)]
    low, high = [-12.625, -12.625, 1][-dimensions:], [12.625, 12.625, 26.25][-dimensions:]
    for number, path in enumerate(paths):
        points = np.random.default_rng(number).uniform(low, high, (150, dimensions))
        path.write_text(f"waypoints: {points.round(3).tolist()}")
    return list(map(str, paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controllers", nargs="*")
    parser.add_argument("--vehicle", default="planar")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    planar = arguments.vehicle == "planar"
    controllers = arguments.controllers or (["mpc", "sac", "dqn", "pid"] if planar else ["sac", "pid"])
    rows = {name: {"controller": name} for name in controllers}
    with tempfile.TemporaryDirectory() as folder:
        columns = {
            "preview 5": {},
            "preview 1": {"preview": 1},
            "rough": {"conditions": "rough"},
            "20 courses near the walls": {"course": wall_courses(Path(folder), 20, 2 if planar else 3)},
        }
        for column, options in columns.items():
            document = Comparison({"controller": controllers, "vehicle": arguments.vehicle} | options, None).run(
                Workers(jobs=arguments.jobs)
            )
            for result in racer_results(document):
                score = Estimate.of_scores(result.episodes)
                rows[result.controller][column] = f"{score} ({sum(e['crashes'] for e in result.episodes)})"
    print_table("Means of seeds 0 to 99 with 95% intervals, and all crashes in brackets", list(rows.values()))


if __name__ == "__main__":
    main()
