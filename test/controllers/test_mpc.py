"""The model-predictive racer: its model and derivatives, its optimum, and how it flies."""

import casadi
import numpy as np
import pytest
import yaml

from drone_controllers.race.mpc.long_step import differentiate, long_step
from drone_controllers.race.mpc.problem import knot_cost
from drone_sim.evaluation.run import Episodes
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import step
from drone_sim.vehicles.vehicle import nominal_models

SEEDS = [1_000_000, 1_000_001, 1_000_002, 1_000_003]
STATE = (1.0, 9.0, 0.7, 6.0, -3.0, -5.0)
SIDE, TOP = 12.625, 26.25  # one metre inside the field

# Each course, and the least score in 20 s that is not crawling.
COURSES = {
    "corners": ([[-SIDE, 1], [SIDE, 1], [SIDE, TOP], [-SIDE, TOP]], 7),
    "diagonals": ([[-SIDE, 1], [SIDE, TOP], [SIDE, 1], [-SIDE, TOP]], 6),
    "slalom": ([[-12, 1], [-8, 4], [-4, 1], [0, 4], [4, 1], [8, 4], [12, 1]], 14),
    "dives": ([[0, TOP], [0, 1]], 7),
    "repeats": ([[5, 5], [5, 5], [5, 5], [-SIDE, 20], [-SIDE, 20]], 18),
    "nearly_touching": ([[0, 1], [3.5, 1]], 20),
    "on_the_walls": ([[13.625, 0], [0, 27.25], [-13.625, 10], [0, 0], [-13.625, 27.25]], 5),
}


class Race:
    def __init__(self, seeds=SEEDS[:1], **options):
        self.settings = resolve(controller="mpc", **options)
        courses = self.settings.courses
        seeds = seeds[:1] * len(courses) or seeds
        self.episodes = Episodes(self.settings, seeds, courses)
        self.runner = ControllerRunner(self.settings.racers[0], self.settings, len(seeds))
        self.mpc = self.runner.controller
        self.scores, self.crashes = (self.episodes.task.standings[name] for name in ("score", "crashes"))

    def fly(self, seconds):
        """The (ticks, drones, 2) thrusts of the next `seconds`."""
        thrusts = []
        for _ in range(round(seconds / TICK)):
            commands = self.runner.command(self.episodes.observe())
            self.episodes.step(commands)
            thrusts.append(commands[:, :2])
        return np.array(thrusts)


@pytest.fixture
def write(tmp_path):
    def written(name, **content):
        path = tmp_path / f"{name}.yaml"
        path.write_text(yaml.safe_dump(content))
        return str(path)

    return written


@pytest.fixture
def model():
    models = nominal_models(resolve(controller="mpc").drone)
    models["air"], models["gains"] = (0.8, 0.0), (1.02, 1.0)
    return models[0]


@pytest.mark.parametrize(("ticks", "error"), [(1, 1e-12), (2, 1e-12), (4, 2e-3), (7, 1e-2)])
def test_a_long_step_lands_where_its_ticks_do(model, ticks, error):
    state = STATE
    for _ in range(ticks):
        state = step(state, 9.0, 6.0, model, TICK)
    assert long_step(STATE, 9.0, 6.0, ticks * TICK, model) == pytest.approx(state, abs=error)


def central_differences(function, point):
    return np.array([function(point + d) - function(point - d) for d in 1e-6 * np.eye(len(point))]).T / 2e-6


def test_the_jacobian_of_a_long_step_matches_central_differences(model):
    model["drag"], jacobian = 0.1, np.empty((6, 9))
    differentiate(STATE, 9.0, 6.0, 0.07, model, jacobian)
    expected = central_differences(
        lambda both: np.array(long_step(tuple(both[:6]), *both[6:], model)), np.r_[STATE, 9.0, 6.0, 0.07]
    )
    assert jacobian == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("final", [False, True])
def test_the_derivatives_of_the_cost_match_central_differences(final):
    race = Race()
    race.fly(TICK)
    plan, knots = race.mpc.plans[0], race.mpc.knots[0]
    knot = knots[knots["gate"].argmax()]
    knot["lead_x"], knot["lead_z"] = 0.4, 0.6

    def expanded(both):
        knot["trial_state"], knot["trial_input"], knot["gradient"], knot["hessian"] = both[:6], both[6:], 0, 0
        return knot_cost(plan, knot, final, True), knot["gradient"].copy(), knot["hessian"].copy()

    point = np.array([13.0, 0.5, 0.7, 6.0, -3.0, -5.0, 9.0, 6.0, 0.07])  # outside the disc, and into two walls
    _, gradient, hessian = expanded(point)
    assert gradient == pytest.approx(central_differences(lambda both: expanded(both)[0], point), abs=1e-5)
    excess = hessian - central_differences(lambda both: expanded(both)[1], point)
    assert np.linalg.eigvalsh(excess).min() > -1e-5
    assert final or np.abs(excess).max() < 1e-5  # only the final cost's Hessian is a bound


def test_a_dash_takes_the_least_time_that_casadi_finds(write):
    goal, steps = [7.0, 17.0], 30
    config = write("config", mpc={"speed_weight": 0, "home_weight": 0})
    race = Race(course=[write("dash", waypoints=[goal, [0, 13]])], preview=1, config=config)
    while not race.scores[0] and race.episodes.tick < 120:
        race.fly(TICK)

    drone, problem = race.settings.drone, casadi.Opti()
    thrusts, time = problem.variable(2, steps), problem.variable()
    pose, rates, dt = casadi.DM([*race.settings.arena.centre, 0.0]), casadi.DM.zeros(3), time / steps
    for left, right in (casadi.vertsplit(column) for column in casadi.horzsplit(thrusts)):
        push, pitch = (left + right) / drone.mass, pose[2] + rates[2] * dt / 2
        spin = (left - right) * drone.arm / drone.inertia
        change = dt * casadi.vertcat(push * casadi.sin(pitch), push * casadi.cos(pitch) - drone.gravity, spin)
        pose, rates = pose + dt * (rates + change / 2), rates + change
    problem.minimize(time)
    problem.subject_to(problem.bounded(drone.thrust_min, casadi.vec(thrusts), drone.thrust_max))
    problem.subject_to(problem.bounded(0.1, time, 2.0))
    problem.subject_to(casadi.sumsqr(pose[:2] - goal) <= race.settings.rules["capture_radius"] ** 2)
    problem.set_initial(time, 1.0)
    problem.set_initial(thrusts, 8.0)
    problem.solver("ipopt", {"print_time": False, "expand": True}, {"print_level": 0, "sb": "yes"})
    assert race.episodes.tick * TICK == pytest.approx(problem.solve().value(time), abs=1.5 * TICK)


@pytest.mark.parametrize(
    ("preview", "conditions", "mark"),
    [(5, "calm", 121), (2, "calm", 115), (1, "calm", 96), (5, "rough", 105)],
)
def test_it_holds_its_marks_within_the_thrust_limits(preview, conditions, mark):
    race = Race(SEEDS[1:], preview=preview, conditions=conditions)
    thrusts = race.fly(100)
    assert race.scores.mean() >= mark
    assert not race.crashes.any()
    assert race.settings.drone.thrust_min <= thrusts.min() < thrusts.max() <= race.settings.drone.thrust_max


@pytest.mark.parametrize(
    ("preview", "conditions", "guard"),
    [(5, "calm", False), (1, "calm", False), (100, "calm", True), (5, "rough", True)],
)
def test_hard_courses_are_flown_briskly_and_without_a_crash(write, preview, conditions, guard):
    courses = [write(name, waypoints=points) for name, (points, _) in COURSES.items()]
    race = Race(course=courses, preview=preview, conditions=conditions, config=write("c", mpc={"guard": guard}))
    race.fly(20)
    for (name, (_, least)), score, crashes in zip(COURSES.items(), race.scores, race.crashes, strict=True):
        assert crashes == 0, name
        assert score >= least, name


@pytest.mark.parametrize(
    ("config", "least"),
    [
        ({"drone": {"mass": 10, "inertia": 0.2, "thrust_min": 0, "thrust_max": 100}}, 20),
        ({"drone": {"thrust_max": 6}}, 8),
        ({"drone": {"inertia": 0.2}}, 10),
        ({"race": {"capture_radius": 0.05}}, 10),
        ({"arena": {"half_width": 2, "height": 4}, "race": {"capture_radius": 0.3, "spread": 1.5}}, 35),
        ({"arena": {"half_width": 300, "height": 600}, "race": {"spread": 250}}, 1),
    ],
)
def test_other_drones_and_fields(write, config, least):
    race = Race(config=write("config", **config))
    race.fly(20)
    assert race.scores[0] >= least
    assert race.crashes[0] == 0


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_a_drone_gets_the_same_bits_alone_as_in_a_batch(conditions):
    alone, together = Race(SEEDS[2:3], conditions=conditions), Race(SEEDS, conditions=conditions)
    assert np.array_equal(alone.fly(5)[:, 0], together.fly(5)[:, 2])


def test_reset_forgets_everything_about_one_drone_and_nothing_about_another():
    used, kept, new = (Race(SEEDS[:2], conditions="rough") for _ in range(3))
    used.fly(3)
    kept.fly(3)
    used.mpc.reset(np.array([True, False]))
    for _ in range(90):
        observation = used.episodes.observe()
        commands = used.runner.command(observation)
        assert np.array_equal(commands[0, :2], new.runner.command(observation)[0, :2])
        assert np.array_equal(commands[1, :2], kept.runner.command(observation)[1, :2])
        used.episodes.step(commands)


def test_it_takes_over_a_drone_that_is_tumbling_in_mid_flight():
    race = Race(SEEDS)
    race.episodes.world.states[:, 2:] = [[3, 8, -4, 10], [-2, -9, 3, -15], [1.5, 0, -8, 0], [0, 6, 9, 20]]
    race.episodes.step(np.zeros((len(SEEDS), 3)))
    race.fly(10)
    assert race.scores.min() >= 8
    assert not race.crashes.any()


@pytest.mark.parametrize("field", ["state", "input", "gain", "multiplier", "costate"])
def test_a_ruined_plan_is_replaced(field):
    race = Race()
    race.fly(2)
    race.mpc.knots[field] = np.nan
    race.fly(8)
    assert race.scores[0] >= 10
    assert race.crashes[0] == 0


def test_it_stops_and_hovers_while_no_solve_succeeds():
    race = Race()
    race.fly(2)
    race.mpc.plans["speed_weight"] = np.nan
    race.fly(5)
    assert np.abs(race.episodes.truth[0, 2:]).max() < 0.01
    assert race.crashes[0] == 0


def test_new_parameters_take_hold_in_flight():
    race = Race()
    race.fly(2)
    race.mpc.retune(race.mpc.parameters.model_copy(update={"legs": 2}))
    race.fly(TICK)
    assert race.mpc.knots["gate"][0, : race.mpc.plans["count"][0]].sum() == 2
