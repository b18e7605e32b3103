import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from flights import EXAMPLES, STORED, controller_file, fly
from scipy import stats

from drone_sim.errors import ControllerError, DroneSimError
from drone_sim.evaluation.results import RacerResult, racer_results
from drone_sim.evaluation.run import evaluate
from drone_sim.evaluation.statistics import Estimate, paired_difference
from drone_sim.settings.resolve import resolve
from drone_sim.support.files import replacing
from drone_sim.view.table import ranking_rows

SHORT = ("--duration", "10", "--episodes", "5")
BATCHED = "    batched = True\n"


def results_of(cli, tmp_path, *words):
    status, output = cli("eval", *words, "--json", tmp_path / "r.json")
    assert status == 0, output
    return json.loads((tmp_path / "r.json").read_text()), output


def test_the_results_file_and_the_table(cli, tmp_path):
    document, output = results_of(cli, tmp_path, "--controller", "pid,SAC", "--seed", "7", *SHORT)
    assert (document["format"], document["task"]) == (1, "race")
    pid, sac = document["results"]
    assert [episode["seed"] for episode in sac["episodes"]] == [7, 8, 9, 10, 11]
    assert pid["mean"] == sum(episode["score"] for episode in pid["episodes"]) / 5
    assert re.search(rf"1 +sac +{sac['mean']:.1f} ± .*\n2 +pid +{pid['mean']:.1f} ± \S+ +-", output)


def test_each_course_is_one_episode(cli, tmp_path):
    courses = [EXAMPLES / "course.yaml", STORED / "course.yaml"]
    both, _ = results_of(cli, tmp_path, "--course", courses[0], "--course", courses[1], "--duration", 10)
    alone, _ = results_of(cli, tmp_path, "--course", courses[1], "--duration", 10)
    assert [episode["course"] for episode in both["results"][0]["episodes"]] == list(map(str, courses))
    assert both["results"][0]["episodes"][1:] == alone["results"][0]["episodes"]


def test_intervals_agree_with_scipy():
    first, second = [101, 97, 110, 104, 99], [90, 91, 95, 96, 85]
    estimate = Estimate.of_scores([{"seed": seed, "score": score} for seed, score in enumerate(first)])
    assert estimate.mean + estimate.margin == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval().high)
    a, b = (RacerResult("", [{"seed": k, "score": s} for k, s in enumerate(scores)]) for scores in (first, second))
    b.episodes.reverse()
    gap = paired_difference(a, b)
    assert gap.mean - gap.margin == pytest.approx(stats.ttest_rel(first, second).confidence_interval().low)


def test_repeating_the_same_flights_narrows_no_interval(cli, write):
    courses = [write(f"{x}.yaml", f"waypoints: [[{x}, 9], [{-x}, 15]]") for x in (1, 4, 9)]
    words = ("eval", "--controller", "pid,sac", "--duration", 10, "--sweep", "drag=0", "--course", *courses)
    once, often = (re.findall(r"\S+ ± \S+", cli(*words, "--episodes", count)[1]) for count in (1, 8))
    assert len(once) == 5 and once == often


@pytest.mark.parametrize("spreads", [(5, 0, 1), (0, 5, 1), (3, 3, 1), (0, 0, 1)])
def test_intervals_over_seeds_and_courses_cover_the_true_mean(spreads):
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        scores = sum(random.normal(0, *each) for each in zip(spreads, [(8, 1), (1, 6), (8, 6)], strict=True))
        episodes = [{"seed": s, "course": str(c), "score": score} for (s, c), score in np.ndenumerate(scores)]
        estimate = Estimate.of_scores(episodes)
        covered += abs(estimate.mean) < estimate.margin
    assert covered >= 0.92 * 400  # three standard errors under 95%


def test_a_sweep_equals_separate_runs_on_any_number_of_processes(cli, tmp_path, write):
    words = ("--controller", "pid", *SHORT)
    swept, _ = results_of(cli, tmp_path, *words, "--sweep", "wind=0,6", "--jobs", "2")
    windy, _ = results_of(cli, tmp_path, *words, "--conditions", write("w.yaml", "wind: 6"))
    calm, blown = (point["results"][0]["episodes"] for point in swept["sweep"]["points"])
    assert calm == swept["results"][0]["episodes"] != blown == windy["results"][0]["episodes"]


def test_the_report_is_self_contained_and_keeps_text_as_text(cli, tmp_path, write):
    course = write("<b>[red]$x^$.yaml", "waypoints: [[3, 9], [-3, 15]]")
    stone = write("stone.py", controller_file("return 0, 0"))
    words = (
        "--controller",
        f"pid,{stone}",
        "--course",
        course,
        "--sweep",
        "drag=0,1",
        "--report",
        tmp_path / "report",
    )
    _, output = results_of(cli, tmp_path, *words, *SHORT)
    page = (tmp_path / "report" / "index.html").read_text()
    assert "<b>[red]$x^$" in output and "&lt;b&gt;[red]$x^$" in page and "<b>" not in page
    assert page.count('src="data:image/png') == page.count("src=") == 8
    assert "http" not in re.sub(r'src="[^"]*"', "", page)


def test_an_entry_point_adds_a_controller(write, tmp_path):
    write("lifter.py", controller_file("return 4.905, 4.905"))
    (tmp_path / "lifter-1.dist-info").mkdir()
    write("lifter-1.dist-info/METADATA", "Name: lifter\nVersion: 1\n")
    write("lifter-1.dist-info/entry_points.txt", "[drone_sim.controllers]\nlifter = lifter:Mine\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "drone_sim", "eval", "--controller", "lifter", *SHORT]
    assert re.search(r"1 +lifter", subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True))


def test_flying_needs_neither_torch_nor_ros():
    code = (
        "import sys; sys.modules.update(torch=None, gymnasium=None, rclpy=None)\n"
        "from drone_sim.cli.main import main\n"
        "print(main(['eval', '--controller', 'sac,dqn', '--duration', '1']), main(['race']), main(['train', 'sac']))"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout.endswith("0 1 1\n")
    assert "pip install '.[ros]'" in run.stderr and "pip install '.[train]'" in run.stderr


def test_a_failed_write_leaves_the_earlier_file(write, tmp_path):
    path = write("r.json", "earlier")
    with pytest.raises(DroneSimError, match=r"r\.json: No space"), replacing(path) as partial:
        partial.write_text("half")
        with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
            full.write(b"more")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_the_stored_results_open():
    document = json.loads((STORED / "results.json").read_text())
    assert [len(result.episodes) for result in racer_results(document)] == [2]
    assert ranking_rows(document)[0]["controller"] == "pid"


@pytest.mark.parametrize(
    "answer",
    [
        "5 + seen.x * 0, 4.9",
        "[np.full(len(seen.x), 5.0), 4.9]",
        "[[5, 4.9] for _ in seen.x]",
        "[(5, 4.9, 0) for _ in seen.x]",
        "np.array([(5, 4.9) for _ in seen.x])",
    ],
)
def test_every_form_of_answer_flies_alike_in_any_batch(write, answer):
    plain, mine = (
        write("plain.py", controller_file("return 5, 4.9")),
        write("mine.py", controller_file(f"return {answer}") + BATCHED),
    )
    lopsided = write("left.yaml", "waypoints: [[3, 12], [-9, 20]]")
    wanted = evaluate_on(plain, 1, lopsided)
    assert wanted[0]["score"] > 0
    for count in (1, 2, 3, 4):
        assert evaluate_on(mine, count, lopsided) == wanted * count


def evaluate_on(controller, count, course):
    settings = resolve(controller=str(controller), course=course, duration=3)
    return evaluate(settings, settings.racers[0], [0] * count, settings.courses * count).episodes


def test_an_answer_that_could_be_read_two_ways_is_refused(write):
    mine = write("mine.py", controller_file("return [np.array([5, 4.9]) for _ in seen.x]") + BATCHED)
    with pytest.raises(ControllerError, match="could be either"):
        fly(mine, range(2), duration=1)


def test_help_imports_nothing_heavy():
    """Each of these takes longer to import than `--help` may."""
    program = """
import contextlib, io, sys
from drone_sim.cli.main import COMMANDS, main
from drone_sim.registry import TRAINERS
for words in [[name] for name in COMMANDS] + [["train", name] for name in TRAINERS.names()]:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as text:
        main([*words, "--help"])
    assert "options:" in text.getvalue(), words
print(*sorted({"matplotlib", "numba", "pygame", "rclpy", "scipy", "torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
