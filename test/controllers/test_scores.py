"""The shipped controllers keep their published marks."""

import numpy as np
import pytest
from flights import fly, total

MARKS = {"sac": (115, 94), "dqn": (105, 90), "pid": (85, 83), "mpc": (121, 96)}
EDGE, LOW, HIGH = 12.625, 1.0, 26.25
AWKWARD = {
    "corners": [[-EDGE, LOW], [EDGE, LOW], [EDGE, HIGH], [-EDGE, HIGH]],
    "diagonals": [[-EDGE, HIGH], [EDGE, LOW], [EDGE, HIGH], [-EDGE, LOW]],
    "slalom": [[x, LOW + 3 * (k % 2)] for k, x in enumerate([-12, -6, 0, 6, 12, 6, 0, -6])],
    "dives": [[0, HIGH], [0, LOW]],
    "wall": [[EDGE, HIGH], [EDGE, LOW]],
    "floor": [[-EDGE, LOW], [EDGE, LOW]],
    "repeats": [[-EDGE, LOW], [-EDGE, LOW], [4, 9], [4, 9], [4, 9]],
    "anywhere": np.random.default_rng(0).uniform([-EDGE, LOW], [EDGE, HIGH], (200, 2)).round(2).tolist(),
}


@pytest.mark.parametrize("preview", [5, 1])
@pytest.mark.parametrize("controller", ["sac", "dqn", "pid"])
def test_the_mean_of_100_seeds(controller, preview):
    result = fly(controller, range(100), preview=preview)
    assert result.mean >= MARKS[controller][preview == 1]
    assert total(result, "crashes") == 0


@pytest.mark.parametrize("preview", [5, 1])
def test_mpc_leads_sac_by_the_gap_between_their_marks(preview):
    """A hundred seeds take minutes, so this pairs a few with SAC, whose own mean is guarded above."""
    mpc, sac = fly("mpc", range(4), preview=preview), fly("sac", range(4), preview=preview)
    sac_mean = fly("sac", range(100), preview=preview).mean
    assert sac_mean + mpc.mean - sac.mean >= MARKS["mpc"][preview == 1] - 1
    assert total(mpc, "crashes") == 0


@pytest.mark.parametrize("controller", MARKS)
def test_rough_air_costs_under_a_fifth(controller):
    seeds = range(2 if controller == "mpc" else 40)
    rough = fly(controller, seeds, conditions="rough")
    assert rough.mean >= 0.8 * fly(controller, seeds).mean
    assert rough.average("crashes") < 0.1


@pytest.mark.parametrize("preview", [5, 1])
@pytest.mark.parametrize("controller", MARKS)
def test_awkward_courses_are_flown_briskly_with_no_crash(write, controller, preview):
    courses = [write(f"{name}.yaml", f"waypoints: {points}") for name, points in AWKWARD.items()]
    duration = 20 if controller == "mpc" else 100
    result = fly(controller, course=courses, preview=preview, duration=duration)
    assert total(result, "crashes") == 0
    for episode, points in zip(result.episodes, AWKWARD.values(), strict=True):
        leg = np.hypot(*(np.array(points) - np.roll(points, 1, 0)).T).mean()
        assert episode["score"] * (1 + leg / 10) > 0.85 * duration, episode  # a second, and a tenth a metre


def test_the_learned_policies_do_not_lean_on_the_guard(write):
    bare = write("bare.yaml", "sac: {guard: false}\ndqn: {guard: false}")
    for controller in ("sac", "dqn"):
        result = fly(controller, range(30), config=bare)
        assert result.mean >= 0.99 * fly(controller, range(30)).mean
        assert result.average("crashes") < 0.1
