"""The tutorial's task, registered from outside the package."""

import json
import os

from flights import EXAMPLES


def test_it_works_in_every_command(ros, tmp_path, write, monkeypatch):
    (tmp_path / "beacon-1.dist-info").mkdir()
    write("beacon-1.dist-info/METADATA", "Name: beacon\nVersion: 1\n")
    write("beacon-1.dist-info/entry_points.txt", "[drone_sim.tasks]\nbeacon = beacon_task:Beacon\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, [tmp_path, EXAMPLES, os.environ.get("PYTHONPATH", "")])))
    chaser, bag, results = ("--controller", EXAMPLES / "my_controller.py"), tmp_path / "bag", ros.results_file
    options = ("--task", "beacon", "--duration", 6, "--conditions", "rough", "--speed", 0)
    assert ros.cli("race", *chaser, *options, "--record", bag).finish() == 0
    assert (
        ros.cli("eval", *chaser, "--bag", bag, "--episodes", 3, "--report", tmp_path, "--json", results).finish() == 0
    )
    assert ros.cli("replay", bag, "--gif", tmp_path / "a.gif", "--duration", 0.2).finish() == 0
    in_process, recorded = (result["episodes"][0] for result in json.loads(results.read_text())["results"])
    assert recorded == in_process | {"recorded": True}
    assert recorded["score"] >= 4
