import numpy as np
import pytest
from flights import controller_file, flight, fly

from drone_sim.evaluation.run import Episodes
from drone_sim.settings.resolve import resolve
from drone_sim.tasks.race.rules import Race


def race_on(write, waypoints, **options):
    settings = resolve(controller="pid", course=write("course.yaml", f"waypoints: {waypoints}"), **options)
    return Race(settings, [0], settings.courses)


def judge(race, x, z):
    race.judge(1, np.array([[x, z, 0, 0, 0, 0]], float), np.zeros(1))
    return race.standings[0]


def test_a_balloon_pops_strictly_inside_the_radius(write):
    race = race_on(write, [[0, 10], [5, 5]])
    assert judge(race, 1.703125, 10)["score"] == 0
    assert judge(race, 1.703124, 10)["score"] == 1


def test_a_course_repeats_and_scores_once_a_tick(write):
    race = race_on(write, [[0, 10], [0, 10], [5, 5]])
    assert [judge(race, 0, 10)["score"] for _ in range(3)] == [1, 2, 2]
    assert race.sense()["waypoints"][0].tolist() == [[5, 5], [0, 10], [0, 10], [5, 5], [0, 10]]


@pytest.mark.parametrize(("x", "z"), [(13.626, 10), (-13.626, 10), (0, -0.001), (0, 27.251)])
def test_outside_is_a_crash_even_inside_a_balloon(write, x, z):
    standing = judge(race_on(write, [[round(x * 0.99, 1), round(min(abs(z), 27), 1)], [5, 5]]), x, z)
    assert (standing["crashes"], standing["score"]) == (1, 0)


def test_a_crash_costs_three_seconds_and_keeps_score_and_waypoint(write):
    course = write("course.yaml", "waypoints: [[0, 8], [9, 20]]")
    fall = flight(write("stone.py", controller_file("return 0, 0")), course=course, duration=6)
    crash = int(np.argmin(fall.flying))
    assert crash == 100  # the first n with 9.81 n (n + 1) / 2 / 60² above 13.625
    assert not fall.flying[crash : crash + 180].any()
    assert fall.flying[crash + 180]
    assert fall.states[crash + 180].tolist() == [0, 13.625, 0, 0, 0, 0]
    assert fall.scores[crash] == fall.scores[-1] == 1
    assert (len(fall.states), len(fall.thrusts)) == (361, 360)


def test_random_waypoints_fill_their_square_and_ignore_the_preview():
    ahead = Episodes(resolve(controller="pid", preview=50), range(40)).task.ahead
    offsets = ahead.reshape(-1, 2) - [0, 13.625]
    assert (np.abs(offsets) <= 6.8125).all()
    assert offsets.std(0) == pytest.approx(6.8125 / 3**0.5, rel=0.04)
    assert np.array_equal(Episodes(resolve(controller="pid", preview=1), range(40)).task.ahead, ahead[:, :1])


def test_a_seed_names_the_same_course_for_good():
    first = Episodes(resolve(controller="pid"), [0]).task.ahead[0, 0]
    assert first.tolist() == pytest.approx([-4.5447266049, 19.9620858041], abs=1e-9)


@pytest.mark.parametrize("conditions", ["calm", "rough"])
@pytest.mark.parametrize("controller", ["pid", "sac", "dqn"])
def test_an_episode_alone_equals_the_same_in_a_batch_of_100(controller, conditions):
    batch = fly(controller, range(100), conditions=conditions, duration=20).episodes
    for seed in (0, 37, 99):
        assert fly(controller, [seed], conditions=conditions, duration=20).episodes == [batch[seed]]
