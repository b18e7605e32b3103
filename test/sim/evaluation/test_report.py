"""The report: worst episodes, the commands that replay them, and its limits."""

import html
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from drone_sim.evaluation import reporting, retake
from drone_sim.evaluation.comparison import Comparison
from drone_sim.evaluation.replay_command import RaceCommands
from drone_sim.settings.resolve import resolve
from drone_sim.support.parallel import Workers
from drone_sim.view import episode_plot

STONE = "def act(seen):\n    return 0, 0\n"
SHORT = "--episodes", 2, "--duration", 3


@pytest.fixture
def report(cli, tmp_path):
    """Runs `eval`, and gives what it printed and the page, with its pictures' bytes left out."""

    def run(*words, status=0):
        code, output = cli("eval", *words, "--report", tmp_path / "report")
        assert code == status, output
        return output, re.sub(r'src="data:[^"]*"', "", (tmp_path / "report" / "index.html").read_text())

    return run


def test_the_worst_episode_has_the_most_crashes_and_then_the_lowest_score():
    episodes = [{"crashes": crashes, "score": score} for crashes, score in [(0, 0), (2, 9), (2, 5), (1, 1)]]
    assert retake.worst_episode(episodes) is episodes[2]


def test_a_fall_is_listed_when_the_closed_form_says(report, write):
    _, page = report("--controller", write("stone.py", STONE), *SHORT)
    time, _, _, speed = map(float, re.findall(r"<td>(-?\d+\.\d\d)</td>", page.partition('class="crashes"')[2]))
    height = resolve(controller="pid").arena.height / 2
    assert (time, speed) == pytest.approx([(2 * height / 9.81) ** 0.5, (2 * height * 9.81) ** 0.5], rel=0.02)
    assert "1 crash (floor)" in page and "does not repeat" not in page


@pytest.mark.parametrize(
    "options",
    [{"task": task} for task in ("race", "setpoint", "forage", "track", "aerobatics")] + [{"vehicle": "quadrotor"}],
)
def test_a_second_flight_repeats_the_graded_one_and_is_drawn(options):
    comparison = Comparison(options | {"duration": 2} | ({} if "task" in options else {"controller": "pid"}), 2)
    episode = comparison.run(Workers())["results"][0]["episodes"][1]
    pictures, doubt = reporting._draw_flown(comparison.settings, comparison.settings.racers[0], episode)
    assert pictures and not doubt


def test_the_rings_are_the_waypoints_with_their_radius():
    points = [[4.0, 12.0], [-4.0, 16.0]]
    settings = resolve(controller="pid", course=points, duration=5, config={"race": {"capture_radius": 0.8}})
    episode = {"seed": 0, "score": 0, "effort": 0}
    flight = retake.fly_again(settings, settings.racers[0], episode).flight
    scenes = retake.judged_scenes(flight, settings, episode, episode_plot.scene_ticks(flight, []), (0, 0, 0, 1))
    assert set(episode_plot._targets(flight, "xz", scenes).values()) == {(tuple(point), 0.8) for point in points}


def test_a_close_up_ends_at_the_crash_and_starts_after_the_last_respawn(write):
    settings = resolve(controller=str(write("stone.py", STONE)), duration=20)
    flight, crashes, _ = retake.fly_again(settings, settings.racers[0], {"seed": 0, "score": 0, "effort": 0})
    first, last = episode_plot.close_ups(flight, crashes)
    assert first.first == 0 < first.last < last.first and last.last - last.first == pytest.approx(first.last, abs=1)
    assert np.all(flight.flying[last.span][:-1]) and not flight.flying[last.last]


def test_a_controller_that_does_not_repeat_is_owned_up_to(report, write, tmp_path):
    dice = write("dice.py", "import random\ndef act(seen):\n    return (4.9 + random.random() / 100,) * 2\n")
    once = write(
        "once.py",
        f"import pathlib\nmark = pathlib.Path({str(tmp_path / 'flown')!r})\nagain = mark.exists()\n"
        "def act(seen):\n    assert not again, '<i>twice'\n    mark.touch()\n    return 0, 0\n",
    )
    _, page = report("--controller", f"{dice},{once}", "--episodes", 1, "--duration", 3)
    assert page.count("does not repeat") == 2 and "it flew differently" in page
    assert "it failed: exception: AssertionError: &lt;i&gt;twice" in page and "1 crash (floor)" in page


def test_only_the_worst_of_many_are_drawn_and_all_are_listed(report, write, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "MOST_CASES", 1)
    (tmp_path / "class").mkdir()
    for number in range(6):
        write(f"class/hover{number}.py", "def act(seen):\n    return 4.905, 4.905\n")
    write("class/<u>stone.py", STONE)
    write("class/bad.py", "def act(seen):\n    raise ValueError('<script>')\n")
    _, page = report("--controller", tmp_path / "class", "--jobs", 1, *SHORT, status=1)
    assert re.findall('alt="The worst episode of (.*?)"', page) == ["&lt;u&gt;stone"]
    assert page.count("drone-sim race") == 7 and "Only the worst 1 of these 7" in page and " open>" not in page
    assert "Traceback" in page and "<script>" not in page and "<u>" not in page
    assert set(re.findall('href="#(.*?)"', page)) == set(re.findall(' id="(.*?)"', page))


def test_a_sweep_of_setpoint_has_the_step_responses_and_the_metrics(report):
    output, page = report("--task", "setpoint", "--sweep", "pid.position_p=1,4", "--episodes", 1)
    assert re.search(r"pid.position_p +score +crashes +rise_time +overshoot", output)
    assert 'alt="Step responses"' in page and 'alt="Flights across pid.position_p"' in page


def test_words_can_be_swept_even_across_vehicles(report):
    _, page = report("--controller", "pid", "--sweep", "vehicle=planar,quadrotor", *SHORT)
    assert 'alt="Score against vehicle"' in page and 'alt="Flights across vehicle"' in page


def test_a_command_has_only_the_options_that_differ():
    settings = resolve(controller="pid", conditions="rough", preview=3)
    command = RaceCommands(settings).command(settings.racers[0], 7, None)
    assert command == "drone-sim race --controller pid --seed 7 --preview 3 --conditions rough"


@pytest.mark.parametrize("shared", [True, False])
def test_the_command_replays_the_episode_from_any_directory(ros, report, write, tmp_path, monkeypatch, shared):
    """A section for one of two racers is no config for a race with that one alone."""
    (tmp_path / "O'Neil, $A").mkdir()
    write("O'Neil, $A/mine.py", "from drone_controllers.race.pid import Pid\nclass Mine(Pid):\n    pass\n")
    write("my course.yaml", "waypoints: [[3, 9], [-3, 15]]")
    write("c.yaml", "drone: {mass: 1.2}\nconditions: {wind: 1e-7}\n" + "pid_2: {position_p: 1}" * (not shared))
    monkeypatch.chdir(tmp_path)
    options = "--course", "my course.yaml", "--config", "c.yaml", "--conditions", "rough", "--json", "all.json"
    controllers = ["."] if shared else ["pid", "pid"]
    _, page = report("--controller", *controllers, "--jobs", 1, *options, *SHORT)
    graded = json.loads((tmp_path / "all.json").read_text())["results"][-1]
    own = page.partition(f"<strong>{html.escape(graded['controller']).replace('#x27', '#39')}</strong>")[2]
    command = html.unescape(re.search('class="command">(.*?)</pre>', own)[1])
    assert ("mktemp" in command) != shared
    function = (
        f'drone-sim() {{ "{sys.executable}" -m drone_sim "$@" --speed 0 --no-view --json "{tmp_path}/one.json"; }}'
    )
    subprocess.run(["bash", "-c", f"{function}; {command}"], cwd="/", env=os.environ, check=True, timeout=120)
    (live,) = json.loads((tmp_path / "one.json").read_text())["results"][0]["episodes"]
    assert live | {"course": ""} == retake.worst_episode(graded["episodes"]) | {"course": ""}


def test_a_field_too_small_for_a_random_course_still_has_a_command(report, write):
    course, config = write("near.yaml", "waypoints: [[3, 9], [-3, 15]]"), write("c.yaml", "arena: {half_width: 5}")
    assert f"--config {config}" in report("--controller", "pid", "--course", course, "--config", config, *SHORT)[1]
