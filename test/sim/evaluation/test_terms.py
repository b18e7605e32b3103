"""Results say what was flown, and flights compare only on the same terms, whatever their files are called."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from flights import ROOT, STORED, fly
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save

from drone_sim.bags.recording import Recording
from drone_sim.errors import InputError
from drone_sim.evaluation.results import RacerResult
from drone_sim.evaluation.run import evaluate
from drone_sim.evaluation.statistics import ranking_table
from drone_sim.settings.flyable import as_stored
from drone_sim.settings.resolve import resolve, resolve_world
from drone_sim.settings.schema import Settings
from drone_sim.tasks.race.course import reaches_all

SHORT, OTHER = "waypoints: [[-2, 14], [2, 14]]", "waypoints: [[-3, 14], [2, 14]]"


@pytest.fixture
def record(monkeypatch, tmp_path):
    """Stands in for a bag of `pid`, with the settings and the results that a race would store."""
    monkeypatch.chdir(tmp_path)
    bags = {}
    monkeypatch.setattr("drone_sim.evaluation.comparison._open", lambda path: bags[path.name])

    def record(name, **options):
        settings = resolve(**{"controller": "pid", "duration": 3} | options)
        result = evaluate(settings, settings.racers[0], [settings.options.seed], settings.courses)
        stored = Settings.model_validate_json(settings.model_dump_json())
        bags[name] = SimpleNamespace(path=tmp_path / name, settings=stored, results=lambda: [result])

    return record


def test_a_config_file_leaves_the_bags_terms_alone(cli, write, record):
    room = write("room.yaml", "arena: {half_width: 3}\nrace: {capture_radius: 0.5, spread: 1}")
    record("bag", course=write("c.yaml", SHORT), conditions="rough", config=room, seed=4)
    room.unlink(), write("c.yaml", OTHER), write("tune.yaml", "pid: {max_speed: 9.92}\narena: {half_width: 3}")
    status, output = cli("eval", "--controller", "pid", "--bag", "bag", "--config", "tune.yaml")
    assert status == 0 and "c.yaml, seed 4, 3 s, preview 5, rough; arena.half_width 3" in output
    assert re.search(r"1 +pid \(bag\) +[1-9]\d* +\+0 ", output)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--bag a --course other.yaml", r"another course \(c.yaml, not other.yaml\)"),
        ("--bag a --config course.yaml", "another course"),
        ("--bag a --course c.yaml", "c.yaml as it was then"),
        ("--bag a b", "b: flown on another course"),
        ("--bag a random", "random: flown on another course"),
        ("--bag random --course c.yaml", "another course"),
        ("--bag a --config heavy.yaml", r"drone settings \(mass 1, not 1.2\)"),
        ("--bag a --conditions rough", r"conditions settings \(wind 0, not 1\)"),
        ("--bag a --task forage", r"task settings \(race, not forage\)"),
    ],
)
def test_a_bag_on_other_terms_is_refused(cli, write, record, words, cause):
    write("other.yaml", OTHER), write("course.yaml", "course: other.yaml"), write("heavy.yaml", "drone: {mass: 1.2}")
    write("c.yaml", SHORT), record("a", course="c.yaml"), record("random")
    write("c.yaml", OTHER), record("b", course="c.yaml")
    status, output = cli("eval", *words.split())
    assert status == 1 and re.search(cause, output), output


def test_the_same_course_pairs_under_any_name(cli, write, record):
    record("bag", course=write("c.yaml", SHORT))
    status, output = cli("eval", "--controller", "pid", "--bag", "bag", "--course", write("d.csv", "-2.0;14\n2;1.4e1"))
    assert status == 0 and re.search(r"1 +pid \(bag\) +\d+ +\+0 ", output)


def test_the_default_manoeuvre_is_the_course_of_that_name(cli):
    words = ("--bag", STORED / "bags" / "aerobatics", "--episodes", 1, "--course")
    (flown,) = Recording(words[1]).settings.options.course or ["flips"]
    assert "+0 " in cli("eval", *words, flown)[1]
    assert "another course" in cli("eval", *words, "circle")[1]


def test_a_copy_of_a_course_narrows_no_interval(cli, write, tmp_path):
    course, copy = write("a.yaml", SHORT), write("b.csv", "-2,14\n2,14")
    words = ("--controller", "pid", "--duration", 3, "--sweep", "drag=0", "--json", tmp_path / "r.json")
    status, output = cli("eval", *words, "--course", course, copy)
    assert status == 0 and "±" not in output
    digests = json.loads((tmp_path / "r.json").read_text())["courses"]
    assert digests[str(course)] == digests[str(copy)] != resolve(course=write("a.yaml", OTHER)).courses[0].digest


def test_only_a_whole_recorded_flight_has_a_place():
    def result(name, seeds, score, **more):
        return RacerResult(name, [{"seed": s, "score": score, "crashes": 0, "effort": 1} | more for s in seeds])

    retuned = [{"tick": 5, "parameters": {"max_speed": 1}}]
    results = [
        result("pid", [0, 1], 10),
        result("part", [1], 40, recorded=True),
        result("apart", [7], 30, recorded=True),
        result("cut", [0, 1], 20, recorded=True, stopped_at=60),
        result("whole", [0, 1], 5, recorded=True, retuned=retuned),
    ]
    rows = ranking_table(results, 10, "balloon")
    assert [(row["#"], row["controller"], row["against 1st"], row["notes"]) for row in rows] == [
        ("1", "pid", "", ""),
        ("2", "whole", "-5.0 ± 0.0", "recorded, retuned"),
        ("-", "part", "+30", "recorded, 1 of 2 episodes"),
        ("-", "apart", "", "recorded, another seed (7)"),
        ("-", "cut", "", "recorded, stopped early"),
    ]


@pytest.mark.parametrize(
    ("config", "words", "ending"),
    [
        ("drone: {mass: 1}", "", "calm"),
        ("conditions: {wind: 5}", "--conditions calm", "calm with wind 5"),
        ("conditions: {wind: 0}", "--conditions rough", "rough with wind 0"),
        ("conditions: air.yaml", "", "air.yaml (drag 0.1)"),
        ("drone: {mass: 1.2}\nrace: {spread: 3}", "", "calm; drone.mass 1.2, race.spread 3"),
        ("drone: {mass: 2}", "--conditions rough", "rough; drone.mass 2, some builds cannot hover"),
        ("aerobatics: {airframe: 6}", "--task aerobatics --course flip", "rough; aerobatics.airframe 6"),
    ],
)
def test_the_heading_names_what_was_changed(cli, write, monkeypatch, config, words, ending):
    monkeypatch.chdir(write("air.yaml", "drag: 0.1").parent)
    output = cli("eval", "--config", write("c.yaml", config), *words.split(), "--episodes", 1, "--duration", 0.1)[1]
    assert output.splitlines()[0].endswith(f", {ending}")


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("course", "waypoints: [[0, 14]]", "must make the drone move"),
        ("course", "waypoints: [[-1.7, 9], [1.7, 9], [1.7, 9], [0, 10]]", "must make the drone move"),
        ("config", "race: {capture_radius: 10}", "must make the drone move"),
        ("config", "drone: {mass: 3}", "cannot hover.*14.715 N.*thrust_max"),
        ("config", "drone: {thrust_min: 5}", "cannot hover.*thrust_min"),
        ("config", "drone: {mass: 2.07}\nconditions: {airframe: 5, mass_error: 0.1}", "airframe 5.*cannot hover"),
    ],
)
def test_settings_that_make_a_score_meaningless_are_refused(write, option, content, cause):
    with pytest.raises(InputError, match=f"bad.yaml.*{cause}"):
        resolve_world("race", **{option: write("bad.yaml", content)})


def test_nor_is_a_drone_that_cannot_hover_trained_or_swept(cli, write, tmp_path):
    heavy = write("heavy.yaml", "drone: {mass: 3}")
    for trainer in ("sac", "pid"):
        assert "cannot hover" in cli("train", trainer, "--config", heavy, "--out", tmp_path / "run")[1]
    assert not (tmp_path / "run").exists()
    fixed = write("fixed.yaml", "drone: {mass: 2.07}\nconditions: {airframe: 5}")
    assert "sweep: airframe 5" in cli("eval", "--config", fixed, "--sweep", "mass_error=0,0.1")[1]


def test_a_bag_and_a_checkpoint_with_such_settings_still_open(cli, write, record, tmp_path):
    heavy = write("heavy.yaml", "drone: {mass: 3}")
    with as_stored():
        record("bag", config=heavy, course=write("one.yaml", "waypoints: [[0, 14]]"))
    assert cli("eval", "--controller", "pid", "--bag", "bag")[0] == 0

    checkpoint = shutil.copytree(STORED / "runs" / "dqn_race", tmp_path / "run") / "checkpoint.safetensors"
    with safe_open(checkpoint, "np") as file:
        header = json.loads(file.metadata()["drone_sim"])
    header["run"]["job"]["config"], header["world"]["drone"]["mass"] = str(heavy), 3
    checkpoint.write_bytes(save(load_file(checkpoint), {"drone_sim": json.dumps(header)}))
    status, output = cli("train", "dqn", "--resume", "--out", "run")
    assert status == 0, output


@given(st.integers(0, 2**32), st.integers(0, 30), st.floats(0.01, 50))
def test_a_spot_is_found_just_when_the_waypoints_fit_in_one_balloon(seed, count, radius):
    """Three points that surround a circle's centre make it the smallest round any others within it."""
    random = np.random.default_rng(seed)
    angles = np.r_[np.array([0, 2.1, 4.2]) + random.uniform(-0.4, 0.4, 3), random.uniform(0, 7, count)]
    lengths, angles = radius * np.r_[1, 1, 1, random.uniform(0, 1, count)], angles + random.uniform(0, 7)
    points = random.uniform(-9, 9, 2) + lengths[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    assert reaches_all(points, 0.9999 * radius) is None
    assert np.linalg.norm(points - reaches_all(points, 1.0001 * radius), axis=1).max() < 1.0001 * radius


EXAMPLES = [
    (page, *block)
    for page in ("rules", "comparing", "training", "forage", "aerobatics", "track", "mpc")
    for block in re.findall(r"```(yaml|csv)\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
]


@pytest.mark.parametrize(("page", "suffix", "text"), EXAMPLES, ids=[page for page, *_ in EXAMPLES])
def test_each_file_in_the_manual_flies(write, page, suffix, text):
    option = "course" if suffix == "csv" or "waypoints:" in text or "keyframes:" in text else "config"
    task, controllers = ("aerobatics", ["apprentice"]) if page == "aerobatics" else ("race", ["pid", "sac"])
    for controller in controllers:
        assert fly(controller, task=task, duration=1, **{option: write(f"example.{suffix}", text)}).episodes
