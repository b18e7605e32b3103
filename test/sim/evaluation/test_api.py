"""`evaluate`, `fly` and `read_bag`, the commands that share their code, and the pages that teach them."""

import json
import random
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from flights import EXAMPLES, ROOT, STORED, fly

import drone_sim
from drone_controllers.race.pid import Pid
from drone_sim.errors import ControllerError, InputError

CALLS = []


def drifter(seen):
    CALLS.append(seen.tick)
    return 4.905 + len(CALLS) / 1e4 + random.random() / 100, 4.905


def test_evaluate_takes_names_paths_classes_and_functions():
    random.seed(0)
    table = drone_sim.evaluate(["pid", EXAMPLES / "my_controller.py", Pid, drifter], episodes=3, duration=4, seed=7)
    assert list(table)[:4] == ["controller", "seed", "score", "crashes"] and table["fault"].isna().all()
    efforts = table.pivot(index="seed", columns="controller", values="effort")
    assert (
        list(efforts["pid"])
        == list(efforts["Pid"])
        == [e["effort"] for e in fly("pid", [7, 8, 9], duration=4).episodes]
    )
    assert efforts["drifter"].nunique() == 1 and not CALLS  # each episode starts from the program as it is
    spread = drone_sim.evaluate({"mine": drifter, "theirs": "pid"}, episodes=3, duration=4, seed=7, jobs=2)
    assert list(spread["effort"]) == [*efforts["drifter"], *efforts["pid"]] and set(spread["controller"]) == {
        "mine",
        "theirs",
    }


def test_dicts_and_lists_mean_what_their_files_do(write):
    points, config, conditions = (
        [(1, 2, 9), (-3, 1.5, 12)],
        {"drone": {"mass": 0.9}, "pid": {"max_speed": 4}},
        {"wind": 1},
    )
    files = {"course": points, "config": config, "conditions": conditions}
    files = {name: write(f"{name}.yaml", json.dumps(value)) for name, value in files.items()}
    wanted = drone_sim.fly("pid", vehicle="quadrotor", duration=3, **files)
    for course in (points, np.array(points), {"waypoints": points}):
        given = {"course": course, "config": config, "conditions": conditions}
        pd.testing.assert_frame_equal(drone_sim.fly("pid", vehicle="quadrotor", duration=3, **given), wanted)
    assert len(drone_sim.evaluate("pid", course=[[(1, 9), (5, 9)], [(1, 9), (9, 9)]], duration=1)) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"durtion": 3}, "did you mean 'duration'"),
        ({"config": {"drone": {"mas": 1}}}, "config: drone.*did you mean 'mass'"),
        ({"course": [(1, 2), (99, 2)]}, "the given course: waypoint 2"),
        ({"course": [1, 2]}, "a point is"),
        ({"episodes": 0}, "episodes"),
        ({"sweep": "pid.position=1,2"}, "pid.position=1.*did you mean 'position_p'"),
        ({"sweep": "mpc.legs=2,3"}, "changes nothing"),
        ({"sweep": "drone.mass=1,3"}, "cannot hover"),
        ({"sweep": "mass=1,3"}, "as in drone.mass"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(InputError, match=words):
        drone_sim.evaluate("pid", **options)


def test_a_failure_is_a_row_of_evaluate_and_an_error_of_fly():
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        table = drone_sim.evaluate(["pid", lambda seen: 1 / 0], episodes=2, duration=1)
    assert list(table["score"].isna()) == list(table["fault"].notna()) == [False, False, True]
    with pytest.raises(ControllerError, match="ZeroDivisionError"):
        drone_sim.fly(lambda seen: 1 / 0)


@pytest.mark.parametrize(
    ("sweep", "last"),
    [
        ("pid.position_p=1,4", {"config": {"pid": {"position_p": 4}}}),
        ("drone.mass=1,1.3", {"config": {"drone": {"mass": 1.3}}}),
        ("race.capture_radius=1,0.5", {"config": {"race": {"capture_radius": 0.5}}}),
        ("conditions.wind=0,3", {"conditions": {"wind": 3}}),
        ("preview=5,1", {"preview": 1}),
        ("conditions=calm,rough", {"conditions": "rough"}),
    ],
)
def test_any_setting_can_be_swept(sweep, last):
    table = drone_sim.evaluate(["pid", "dqn"], episodes=2, duration=3, sweep=sweep)
    alone = drone_sim.evaluate(["pid", "dqn"], episodes=2, duration=3, **last)
    assert list(table["effort"][4:]) == list(alone["effort"]) != list(table["effort"][:4])
    assert table[sweep.partition("=")[0]].nunique() == 2


def test_each_crash_has_its_time_place_and_cause():
    (log,) = drone_sim.evaluate(lambda seen: (0, 0), episodes=1, duration=8)["crash_log"]
    fall = (2 * 13.625 / 9.81) ** 0.5
    assert [crash["time"] for crash in log] == pytest.approx([fall, 2 * fall + 3], abs=0.02)
    assert log[0] == pytest.approx({"time": fall, "x": 0, "z": 0, "speed": 9.81 * fall, "cause": "floor"}, abs=0.3)
    flights = {"ceiling": [6] * 4, "spin": [6, 6, 0, 0]}
    table = drone_sim.evaluate({k: lambda _, v=v: v for k, v in flights.items()}, 1, vehicle="quadrotor", duration=2)
    assert [log[0]["cause"] for log in table["crash_log"]] == list(flights)


@pytest.mark.parametrize(("vehicle", "rotors"), [("planar", 2), ("quadrotor", 4)])
def test_fly_equals_read_bag_and_export_writes_it(ros, cli, tmp_path, write, vehicle, rotors):
    wild, bag = write("wild.py", f"def act(seen):\n    return [99] + [-9] * {rotors - 1}\n"), tmp_path / "bag"
    options = {"vehicle": vehicle, "conditions": "rough", "duration": 6}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert ros.cli("race", "--controller", f"pid,{wild}", *words, "--speed", 0, "--record", bag).finish() == 0
    table = drone_sim.read_bag(bag)
    for name, source in (("pid", "pid"), ("wild", wild)):
        own = table[table["racer"] == name].drop(columns="racer").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, drone_sim.fly(source, **options), check_exact=True)
    assert not table["flying"].all()
    for name in ("f.csv", "f.png") * 2:  # each may replace its own
        assert cli("export", bag, tmp_path / name) == (0, "")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "f.csv"), table, rtol=1e-12)
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


def test_a_racer_whose_episode_ends_early_has_no_later_rows(ros, tmp_path, write):
    stone, words = (
        write("stone.py", "def act(seen):\n    return 0, 0\n"),
        ("--task", "track", "--duration", 3, "--speed", 0),
    )
    assert ros.cli("race", "--controller", f"blob,{stone}", *words, "--record", tmp_path / "bag").finish() == 0
    table, alone = drone_sim.read_bag(tmp_path / "bag"), drone_sim.fly(stone, task="track", duration=3)
    pd.testing.assert_frame_equal(table[table["racer"] == "stone"].drop(columns="racer").reset_index(drop=True), alone)
    assert len(alone) < len(table) / 2


def test_export_replaces_no_file_of_the_users(cli, write, tmp_path):
    for name in ("mine.csv", "mine.png"):
        assert "exists" in cli("export", STORED / "bag", write(name, "x,z\n"))[1]
    assert "must end in .csv or .png" in cli("export", STORED / "bag", tmp_path / "f.xlsx")[1]


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_python_page_runs(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    exec(blocks("python.md")[0][1], names)
    assert len(names["results"]) == 20 and names["flight"]["score"].iloc[-1] > 1


def test_the_tutorial_leads_to_a_graded_and_plotted_controller(ros, tmp_path):
    crashes = []
    for language, text in blocks("tutorial.md"):
        if language == "python":
            (tmp_path / "mine.py").write_text(text)
            crashes.append(drone_sim.evaluate(tmp_path / "mine.py", episodes=5, duration=20)["crashes"].sum())
        for line in text.splitlines() if language == "sh" else ():
            command = ros.cli(*shlex.split(line)[1:], cwd=tmp_path)
            assert command.finish() == 0, command.output
    assert crashes[0] == crashes[2] == 0 < crashes[1]
    assert pd.read_csv(tmp_path / "grades.csv")["score"].min() > 10
    assert all((tmp_path / name).stat().st_size for name in ("report/index.html", "flight.png", "flight.csv"))
