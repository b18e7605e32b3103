"""The task `setpoint`: its metrics against theory, its courses, and its plot."""

import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from flights import EXAMPLES, controller_file, flight, fly
from matplotlib.image import imread
from scipy import signal
from scipy.optimize import brentq
from scipy.special import lambertw

from drone_sim.errors import InputError
from drone_sim.evaluation.run import evaluate
from drone_sim.evaluation.terms import check_comparable
from drone_sim.settings.resolve import resolve, resolve_world
from drone_sim.tasks.setpoint.response import METRICS
from drone_sim.tasks.setpoint.rules import Setpoint
from drone_sim.units import TICK
from drone_sim.view.step_responses import _judge, step_responses

CHASERS = {"planar": EXAMPLES / "my_controller.py", "quadrotor": EXAMPLES / "my_quadrotor.py"}
START, TARGET = np.array([1.0, 10.0]), np.array([4.0, 6.0])  # a step of 5 m
HOLD, OMEGA = 12, 2.0  # s, rad/s
TIMES = np.arange(60 * HOLD + 1) * TICK


@pytest.fixture
def judged(write):
    """The task, once it has judged a drone at the given positions, one for each tick."""

    def judge(positions, points=(TARGET,), start=START, **options):
        course = write("course.yaml", json.dumps({"start": start.tolist(), "waypoints": np.array(points).tolist()}))
        config = write("config.yaml", f"setpoint: {{hold: {HOLD}}}")
        settings = resolve_world("setpoint", course=course, config=config, **options)
        task = Setpoint(settings, [0], settings.courses)
        states = np.zeros((len(positions), 1, len(task.vehicle.state_names)))
        states[:, 0, : len(start)] = positions
        for tick, state in enumerate(states):
            task.judge(tick, state, np.zeros(1))
        json.dumps(task.metrics(0), allow_nan=False)
        return task

    return judge


def along(progress, start=START, target=TARGET):
    return start + np.outer(progress, target - start)


def second_order(zeta, t):
    if zeta == 1:
        return 1 - (1 + OMEGA * t) * np.exp(-OMEGA * t)
    slow, fast = np.roots([1, 2 * zeta * OMEGA, OMEGA**2]).astype(complex)
    return (1 - (fast * np.exp(slow * t) - slow * np.exp(fast * t)) / (fast - slow)).real


@pytest.mark.parametrize("zeta", [0.2, 0.5, 0.8, 1, 2])
def test_a_second_order_system_has_its_closed_forms(judged, zeta):
    def when(level, first, last):
        return brentq(lambda t: second_order(zeta, t) - level, first, last)

    peak_time = math.pi / (OMEGA * math.sqrt(1 - zeta**2)) if zeta < 1 else HOLD
    overshoot = math.exp(-zeta * OMEGA * peak_time) if zeta < 1 else 0
    # The error at its k-th extreme is overshoot ** k, so the band is last entered just after the last one above 5%.
    k = int(math.log(0.05) / math.log(overshoot)) if overshoot else 0
    metrics = judged(along(second_order(zeta, TIMES))).metrics(0)
    assert metrics["overshoot"] == pytest.approx(100 * overshoot, abs=0.01)
    assert metrics["rise_time"] == pytest.approx(when(0.9, 0, peak_time) - when(0.1, 0, peak_time), abs=1e-3)
    settling_time = when(1 - 0.05 * (-1) ** k, k * peak_time, (k + 1) * peak_time)
    assert metrics["settling_time"] == pytest.approx(settling_time, abs=1e-3)
    if zeta == 1:
        t10, t90, t95 = (-1 - lambertw(-np.array([0.9, 0.1, 0.05]) / math.e, -1).real) / OMEGA
        assert (metrics["rise_time"], metrics["settling_time"]) == pytest.approx((t90 - t10, t95), abs=1e-3)


@pytest.mark.parametrize("system", [([8, 18, 32], [1, 6, 14, 33]), ([-2, 4], [1, 3, 4]), ([0.97], [0.5, 1])])
def test_scipys_step_responses_in_three_dimensions(judged, system):
    times, response = signal.step(system, T=np.arange(600 * HOLD + 1) * TICK / 10)
    start, target = np.array([1.0, -2.0, 9.0]), np.array([3.0, 1.0, 15.0])  # 7 m
    metrics = judged(along(response[::10], start, target), [target], start, vehicle="quadrotor").metrics(0)
    assert metrics == pytest.approx(
        {
            "rise_time": times[np.argmax(response >= 0.9)] - times[np.argmax(response >= 0.1)],
            "overshoot": 100 * max(0, response.max() - 1),
            "settling_time": times[abs(response - 1) > 0.05][-1],
            "steady_error": 7 * abs(response - 1)[-600:].mean(),
        },
        rel=1e-3,
        abs=2e-3,
    )


def test_the_score_is_tenths_of_a_second_on_the_target(judged):
    assert judged(along(TIMES > 2)).standings["score"][0] == 10 * (HOLD - 2)


def test_a_step_that_never_rises_takes_all_its_time(judged):
    metrics = judged(along(0.5 * (TIMES > 0))).metrics(0)
    assert metrics == pytest.approx({"rise_time": HOLD, "overshoot": 0, "settling_time": HOLD, "steady_error": 2.5})


def test_a_drone_beside_the_target_has_not_settled(judged):
    metrics = judged(along(TIMES > 0) + np.array([0.8, 0.6])).metrics(0)
    assert (metrics["settling_time"], metrics["steady_error"]) == pytest.approx((HOLD, 1))


@pytest.mark.parametrize("height", [-1, math.nan, math.inf])
def test_a_crash_spoils_its_step_however_it_ends(judged, height):
    positions = along(second_order(1, TIMES))
    positions[30, 1] = height
    task = judged(positions)
    rise_time, overshoot, settling_time, steady_error = task.metrics(0).values()
    assert (task.standings["crashes"][0], rise_time, settling_time) == (1, HOLD, HOLD)
    assert overshoot >= 100 and steady_error >= 5


def test_steps_that_ask_nothing_or_are_cut_short_leave_the_means_alone(judged):
    step = along(second_order(0.5, TIMES))
    alone = judged(step).metrics(0)
    assert judged([*along(0 * TIMES[1:]), *step], [START, TARGET]).metrics(0) == alone
    assert judged([*step, *step[-30:]], [TARGET, START], duration=HOLD + 0.5).metrics(0) == alone


def test_a_step_that_never_came_near_does_not_halve_the_overshoot(judged):
    step = along(second_order(0.5, TIMES))
    both = judged([*step, *along(1 + 0 * TIMES[1:])], [TARGET, START]).metrics(0)
    assert both["overshoot"] == judged(step).metrics(0)["overshoot"]


def test_staying_at_the_start_is_not_a_quick_way_back_to_it(judged):
    assert judged([START] * (2 * len(TIMES) - 1), [TARGET, START]).metrics(0)["rise_time"] == HOLD


def test_one_point_at_the_start_is_a_hover(judged):
    task = judged([START + np.array([0.1, 0])] * len(TIMES), [START])
    assert task.metrics(0) == pytest.approx({"rise_time": 0, "overshoot": 0, "settling_time": 0, "steady_error": 0.1})


def test_the_last_point_is_held_for_the_rest_of_the_duration(judged):
    task = judged(along(np.arange(60 * 30 + 1) > 60 * 20), duration=30)
    assert task.metrics(0)["settling_time"] == pytest.approx(20, abs=TICK)


def test_controllers_and_viewers_see_the_target_and_nothing_of_the_next(judged):
    for count, wanted in (len(TIMES) - 1, TARGET), (len(TIMES), START):
        task = judged([START] * count, [TARGET, START], preview=3)
        assert task.sense()["waypoints"].tolist() == [[wanted.tolist()] * 3]
        assert task.scene(0, (1, 1, 1, 1))[-1].points == (tuple(wanted),)


@pytest.mark.parametrize("vehicle", CHASERS)
def test_the_default_course_fits_the_smallest_field_and_compares_with_its_name(write, vehicle):
    options = {"vehicle": vehicle, "config": write("small.yaml", "arena: {half_width: 1, height: 2}")}
    named = resolve_world("setpoint", course="steps", **options)
    check_comparable(named, resolve_world("setpoint", **options), "bag")
    assert abs(np.array(named.courses[0].layout)[:, -1] - 1).max() <= 0.4 and named.options.duration == 24


def test_bad_input_names_its_cause(write):
    with pytest.raises(InputError, match="steps"):
        resolve_world("setpoint", course="stairs")
    with pytest.raises(InputError, match="outside the field"):
        resolve_world("setpoint", course=write("far.csv", "x,z\n99,1\n"))
    with pytest.raises(InputError, match=r"lower setpoint\.hold"):
        resolve_world("setpoint", config=write("long.yaml", "setpoint: {hold: 50000}"))
    with pytest.raises(InputError, match=r"setpoint\.settling_band"):
        resolve_world("setpoint", config=write("band.yaml", "setpoint: {settling_band: 5}"))


def test_an_episode_is_the_same_in_any_batch(write):
    courses = [write("one.csv", "x,z\n2,12\n"), write("two.yaml", "{start: [1, 1], waypoints: [[3, 4], [0, 9]]}")]
    settings = resolve(task="setpoint", course=courses, conditions="rough")
    flown = settings, settings.racers[0], [200, 201, 202], [*settings.courses, settings.courses[0]]
    assert evaluate(*flown).episodes == evaluate(*flown, size=1).episodes


@pytest.mark.parametrize("vehicle", CHASERS)
def test_a_live_race_equals_eval_and_its_bag_compares(ros, cli, tmp_path, write, vehicle):
    config = write("quick.yaml", "setpoint: {hold: 2}")
    options = {"task": "setpoint", "vehicle": vehicle, "conditions": "rough", "config": config}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    outputs = "--record", tmp_path / "bag", "--json", ros.results_file
    assert ros.cli("race", *words, "--controller", f"pid,{CHASERS[vehicle]}", "--speed", 0, *outputs).finish() == 0
    for episode, source in zip(ros.episodes().values(), ["pid", CHASERS[vehicle]], strict=True):
        assert [episode] == fly(source, **options).episodes and episode.keys() >= METRICS.keys()
    status, printed = cli("eval", "--bag", tmp_path / "bag", "--episodes", 1)
    assert status == 0 and "pid (bag)" in printed


@pytest.mark.parametrize("conditions", ["calm", "rough"])
@pytest.mark.parametrize("vehicle", ["planar", "quadrotor", "crazyflie"])
def test_the_pid_settles_cleanly(vehicle, conditions):
    for episode in fly("pid", range(200, 204), task="setpoint", vehicle=vehicle, conditions=conditions).episodes:
        assert episode["crashes"] == 0 and episode["overshoot"] < 3 and episode["settling_time"] < 2.5
        assert episode["steady_error"] < (0.01 if conditions == "calm" else 0.06)


@pytest.mark.parametrize("vehicle", ["planar", "quadrotor", "crazyflie"])
def test_the_position_gain_shapes_the_response(write, vehicle):
    configs = (write(f"{gain}.yaml", f"pid: {{position_p: {gain}}}") for gain in (1, 2, 4))
    slow, good, eager = (fly("pid", task="setpoint", vehicle=vehicle, config=c).episodes[0] for c in configs)
    assert slow["rise_time"] > 1.5 * good["rise_time"] and good["rise_time"] > eager["rise_time"]
    assert good["overshoot"] < 2 and eager["overshoot"] > 5


def test_the_pids_integral_alone_removes_a_wind(write):
    def steady_error(more):
        config = write("windy.yaml", f"conditions: {{wind: 2}}\npid: {{estimator: false, {more}}}")
        return fly("pid", range(200, 204), task="setpoint", config=config).average("steady_error")

    assert steady_error("") < 0.01 < 0.03 < steady_error("velocity_i: 0")


def test_the_plot_has_the_referees_figures_and_takes_any_flight(write):
    stone = write("stone.py", controller_file("return 0, self.briefing.rules['capture_radius']"))
    settings = resolve(task="setpoint")
    flights = {source: flight(source, task="setpoint") for source in (CHASERS["planar"], stone)}
    for source, flown in flights.items():
        (episode,) = fly(source, task="setpoint").episodes
        assert _judge(flown, settings, None)[1] == [f"{episode[key]:.3g}" for key in (*METRICS, "crashes")]
    whole, crashing = flights.values()
    gappy = replace(whole, states=np.where(np.arange(len(whole.states))[:, None] < 400, np.nan, whole.states))
    assert _judge(gappy, settings, None)[1] == ["not a whole flight"]
    hover = resolve(task="setpoint", course=write("here.csv", "x,z\n0,13.625\n"))
    picture = step_responses(
        {
            "hover": (whole, hover, hover.courses[0]),
            r"_$\nonsense{$": (crashing, settings, None),
            "long " * 99: (gappy, settings, None),
        }
    )
    assert imread(io.BytesIO(picture)).shape[1] == 1080


@pytest.mark.parametrize("controller", ["mpc", "sac", "dqn"])
def test_the_races_controllers_fly_it_without_crashing(controller):
    (episode,) = fly(controller, [200], task="setpoint").episodes
    assert episode["crashes"] == 0 and episode["rise_time"] < 6
