"""The race on the quadrotor: its own rules, its courses, its refusals, and the same result over ROS."""

import json
import sys

import numpy as np
import pytest
from flights import EXAMPLES, controller_file, flight, fly
from hypothesis import given
from hypothesis import strategies as st

from drone_sim.bags.recording import Recording
from drone_sim.errors import ControllerError, InputError
from drone_sim.settings.resolve import resolve, resolve_world
from drone_sim.tasks.race.rules import Race

CHASER = EXAMPLES / "my_quadrotor.py"


def judged(settings, *positions, rates=(0, 0, 0)):
    """The standing after a drone has been at these places on ticks 0, 1 and so on."""
    race = Race(settings, [0], settings.courses)
    for tick, position in enumerate(positions):
        level = [0, 0, 0, 1] * (len(position) == 3) or [0]
        state = [*position, *level, *np.zeros(len(position)), *rates[: 2 * len(position) - 3]]
        race.judge(tick, np.array([state], float), np.zeros(1))
    return race.standings[0]


SPLIT_S = resolve_world("race", vehicle="quadrotor", course="split_s")
NEAR = st.tuples(*[st.floats(-0.8, 0.8)] * 3)


@given(NEAR, NEAR)
def test_a_balloon_pops_if_the_line_between_two_ticks_passes_through_it(start, end):
    nearest = np.linalg.norm(np.linspace(start, end, 5001), axis=1).min()
    if abs(nearest - 0.3) > 1e-3:
        balloon = np.array(SPLIT_S.courses[0].layout[0])
        assert judged(SPLIT_S, balloon + start, balloon + end)["score"] == (nearest < 0.3)


def test_the_planar_drone_is_still_judged_where_it_is(write):
    settings = resolve_world("race", course=write("c.yaml", "{waypoints: [[0, 5], [9, 9]], capture_radius: 0.1}"))
    assert [judged(settings, (-0.2, 5), end)["score"] for end in ((0.2, 5), (0.05, 5))] == [0, 1]


def test_no_line_joins_a_crash_to_the_respawn():
    balloon = np.array(SPLIT_S.courses[0].layout[0])
    below, above = balloon - (0, 0, 4), balloon + np.array([0, 0, 4])
    standing = judged(SPLIT_S, below, *[below] * 180, above, above)
    assert (standing["crashes"], standing["wait"], standing["score"]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("position", "rates", "crashes"),
    [((0, 13.6, 9), (34, 34, 34), 0), ((0, -13.7, 9), (0, 0, 0), 1), ((0, 0, 9), (35, 35, 35), 1)],
)
def test_the_walls_in_y_and_a_spin_are_crashes(position, rates, crashes):
    assert judged(SPLIT_S, position, position, rates=rates)["crashes"] == crashes


def test_seeded_waypoints_fill_a_cube_round_the_spawn():
    points = Race(resolve_world("race", vehicle="quadrotor", preview=50), range(100), []).ahead.reshape(-1, 3)
    offsets = points - (0, 0, 13.625)
    assert np.abs(offsets).max() <= 6.8125 and offsets.std(0) == pytest.approx([6.8125 / 3**0.5] * 3, rel=0.03)
    assert np.abs(np.corrcoef(offsets.T) - np.eye(3)).max() < 0.05


def test_a_course_sets_the_start_and_gives_the_mean_of_the_flying_laps():
    options = {"vehicle": "quadrotor", "course": "split_s", "duration": 40}
    path, (episode,) = flight(CHASER, **options), fly(CHASER, **options).episodes
    assert path.states[0].tolist() == [-5, 4.5, 1.2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    lap_ends = [np.argmax(path.scores == score) / 60 for score in range(7, path.scores[-1] + 1, 7)]
    assert len(lap_ends) == 3 and episode["lap_time"] == pytest.approx(np.diff(lap_ends).mean())
    assert "lap_time" not in fly(CHASER, **options | {"duration": 15}).episodes[0]


def test_courses_with_their_own_starts_and_radii_fly_together_as_alone(write):
    points = "waypoints: [[3, 9], [-3, 15]]\n"
    extras = ["", "start: [5, 5]", "capture_radius: 0.4", "start: [-2, 20]\ncapture_radius: 0.4"]
    courses = [write(f"{k}.yaml", points + extra) for k, extra in enumerate(extras)]
    together = fly("pid", course=courses, duration=8).episodes
    assert together == [fly("pid", course=course, duration=8).episodes[0] for course in courses]
    assert (
        len({episode["effort"] for episode in together})
        == len({c.digest for c in resolve(course=courses).courses})
        == 4
    )


@pytest.mark.parametrize(
    "content",
    ["waypoints: [[1, 2, 3], {x: -4, z: 6, y: 5}]", "- [1, 2, 3]\n- [-4, 5, 6]", "z;x;y\n3;1;2\n6;-4;5,0"],
)
def test_a_course_in_three_dimensions_as_people_save_it(write, content):
    path = write("c.csv" if ";" in content else "c.yaml", content)
    assert resolve_world("race", vehicle="crazyflie", course=path).courses[0].layout == [(1, 2, 3), (-4, 5, 6)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vehicle": "quadcopter"}, "the choices are crazyflie, planar, quadrotor"),
        ({"task": "forage"}, "forage is not for the vehicle quadrotor. Its vehicles are planar.*tasks are race"),
        ({"controller": "mpc"}, "mpc cannot fly the vehicle quadrotor. Its vehicles are planar"),
        ({"vehicle": "planar", "controller": CHASER}, "Its vehicles are quadrotor, crazyflie.*controllers are .*pid"),
        ({"course": EXAMPLES / "course.yaml"}, r"\[x, y, z\], got 2 values.*vehicle planar"),
        ({"vehicle": "planar", "course": "split_s"}, "needs the vehicle quadrotor or crazyflie"),
        ({"course": "split-s"}, "did you mean 'split_s'"),
        ({"course": "{start: [0, 14, 1], waypoints: [[1, 2, 3], [9, 9, 9]]}"}, "the start.*outside the field"),
        ({"config": "{drone: {inertia: 0.002}}"}, "drone.inertia: a quadrotor has three moments"),
        ({"config": "{drone: {inertia: [0.001, 0.001, 0.017]}}"}, "no body has this inertia"),
        ({"config": "{drone: {mass: 3}}"}, "cannot hover"),
        ({"vehicle": "planar", "conditions": "{rotor_drag: 1}"}, "rotor_drag is only for the vehicles quadrotor"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_choices(write, options, words):
    given = {name: write("given.yaml", value) if "{" in str(value) else value for name, value in options.items()}
    with pytest.raises(InputError, match=words):
        resolve(**{"vehicle": "quadrotor", "controller": "external:me"} | given)


@pytest.mark.parametrize("body", ["return 4.9, 4.9", "x, z = seen.waypoints[0, 0]"])
def test_a_planar_file_that_does_not_say_so_is_told_on_its_first_tick(write, body):
    with pytest.raises(ControllerError, match=r"(?s)tick 0.*front_right, rear_left, front_left, rear_right"):
        fly(write("flat.py", controller_file(body)), vehicle="quadrotor")


@pytest.mark.parametrize(
    ("vehicle", "conditions"), [("quadrotor", "calm"), ("quadrotor", "rough"), ("crazyflie", "rough")]
)
def test_a_race_over_ros_equals_eval_bit_for_bit(ros, cli, tmp_path, write, vehicle, conditions):
    spinner = write("spinner.py", controller_file("return 9, 9, 0, 0"))
    options = {"vehicle": vehicle, "conditions": conditions, "duration": 6}
    sources = {"my_quadrotor": CHASER, "spinner": spinner}
    nodes = ros.race(controller=list(sources.values()), speed=0, record=tmp_path / "bag", **options)
    assert nodes["simulator"].finish() == nodes["recorder"].finish() == 0
    assert ros.episodes()["spinner"]["crashes"] == 2
    for name, source in sources.items():
        assert [ros.episodes()[name]] == fly(source, **options).episodes
        assert np.array_equal(Recording(tmp_path / "bag").flight(name).states, flight(source, **options).states)
    words = ("--controller", CHASER, "--bag", tmp_path / "bag", "--episodes", 1, "--json", tmp_path / "r.json")
    assert cli("eval", *words)[0] == 0
    flown, recorded, _ = json.loads((tmp_path / "r.json").read_text())["results"]
    assert recorded["episodes"] == [flown["episodes"][0] | {"recorded": True}]
    status, output = cli("eval", *words, "--vehicle", "planar", "--controller", "pid")
    assert status == 1 and "vehicle" in output


def test_the_example_node_flies_as_the_example_file_does_and_rviz_sees_it(ros):
    from nav_msgs.msg import Odometry
    from visualization_msgs.msg import MarkerArray

    markers, odom = ros.probe.collect(MarkerArray, "/race/markers"), ros.probe.collect(Odometry, "/mine/odom")
    options = {"vehicle": "quadrotor", "conditions": "rough", "duration": 5}
    simulator = ros.race(controller="external:mine", timeout=30, **options)["simulator"]
    ros.probe.until(lambda: odom)
    ros.start(sys.executable, EXAMPLES / "my_quadrotor_node.py")
    ros.probe.until(lambda: simulator.poll() is not None)
    assert ros.episodes()["mine"] == pytest.approx(fly(CHASER, **options).episodes[0])
    assert odom[0].pose.covariance[::7] == pytest.approx(np.repeat([0.02, np.radians(1)], 3) ** 2)
    drawn = {marker.ns: marker.points for marker in markers[-1].markers}
    assert len(drawn["race/field"]) == 24 and all(point.y for point in drawn["mine/drone"] + drawn["mine/current"])
