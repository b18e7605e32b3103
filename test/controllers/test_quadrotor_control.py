"""The quadrotor's allocation, PID, wall guard, estimator and keyboard."""

import json
import math

import numpy as np
import pytest
from flights import fly, total
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

from drone_controllers.control.allocation import allocate
from drone_controllers.control.estimator import Estimator
from drone_controllers.control.geometric import heading_of
from drone_controllers.control.guard import _clearly_safe, emergency_stop
from drone_controllers.control.handling import motion
from drone_controllers.control.velocity import follow, loops
from drone_sim.racers.runner import ControllerRunner, brief
from drone_sim.settings.resolve import resolve
from drone_sim.simulation.episodes import Episodes
from drone_sim.units import TICK
from drone_sim.vehicles.quadrotor.physics import step, wrench
from drone_sim.vehicles.quadrotor.state import TORQUE_SIGNS
from drone_sim.vehicles.vehicle import nominal_models

SEEDS = range(1000, 1004)
VEHICLES = ["quadrotor", "crazyflie"]


def random_state(rng, position, speed, rate):
    attitude = Rotation.random(random_state=rng).as_quat()
    return tuple(np.concatenate([position, attitude, rng.uniform(-speed, speed, 3), rng.uniform(-rate, rate, 3)]))


def test_the_allocation_gives_what_a_solver_finds_for_tilt_then_collective_then_yaw():
    drone, rng = resolve(vehicle="quadrotor", controller="pid").drone, np.random.default_rng(0)
    model, limits = nominal_models(drone)[0], [(drone.thrust_min, drone.thrust_max)] * 4
    roll, pitch, yaw = np.array(TORQUE_SIGNS) * [[drone.arm / 2**0.5], [drone.arm / 2**0.5], [drone.torque_ratio]]
    for _ in range(60):
        thrust, torque = rng.uniform(-3, 32), rng.normal(0, [0.4, 0.4, 0.2])
        # The unknowns: four thrusts, the shares of the tilt and of the yaw, and the collective's error.
        equal = [[*roll, -torque[0], 0, 0], [*pitch, -torque[1], 0, 0], [*yaw, 0, -torque[2], 0]]
        within = [[1, 1, 1, 1, 0, 0, -1], [-1, -1, -1, -1, 0, 0, -1]]
        bounds = [*limits, (0, 1), (0, 1), (0, None)]
        for unknown, sign in ((4, -1), (6, 1), (5, -1)):
            best = linprog(sign * np.eye(7)[unknown], within, [thrust, -thrust], equal, [0, 0, 0], bounds).x
            bounds[unknown] = best[unknown] - 1e-8, best[unknown] + 1e-8
        thrusts = allocate(model, thrust, tuple(torque))
        assert thrusts == pytest.approx(best[:4], abs=1e-4)


def test_the_allocation_makes_up_for_uneven_rotors():
    models = nominal_models(resolve(vehicle="quadrotor", controller="pid").drone)
    models["gains"] = 0.95, 1.02, 1.04, 0.99
    for thrust in (-5.0, 10.0, 40.0):
        given, torque = wrench(models[0], allocate(models[0], thrust, (0.1, -0.2, 0.0)))
        assert torque == pytest.approx((0.1, -0.2, 0.0))
        assert thrust != 10 or given == pytest.approx(10)


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_the_pid_recovers_from_any_attitude_and_spin(vehicle):
    settings, rng = resolve(vehicle=vehicle, controller="pid"), np.random.default_rng(1)
    model = nominal_models(settings.drone)[0]
    inverted = [(0.0, 0.0, 13.0, math.cos(a), math.sin(a), *[0.0] * 8) for a in (0, 1, math.pi / 2)]
    spinning = (0.0, 0.0, 13.0, 0.8, 0.6, *[0.0] * 7, 45.0)
    for state in [*inverted, spinning, *(random_state(rng, (0, 0, 13), 3, 25) for _ in range(40))]:
        loop = loops(brief(settings, 1))[0]
        for _ in range(240):
            state = step(model, state, follow(loop, model, state, (0.0, 0.0, 0.0), 0.0), TICK)
            assert np.linalg.norm(state[10:]) < 50 and state[2] > 3
        assert Rotation.from_quat(state[3:7]).magnitude() < 0.02 and np.linalg.norm(state[7:]) < 0.2


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_the_guards_quick_bound_never_passes_a_stop_that_would_hit(vehicle):
    model = nominal_models(resolve(vehicle=vehicle, controller="pid").drone)[0]
    box, rng, passed = np.array([13.625, 0.0, 27.25]), np.random.default_rng(0), 0
    for _ in range(1500):
        state = random_state(rng, rng.uniform([-13, -13, 1], [13, 13, 26]), rng.uniform(0, 16), rng.uniform(0, 23))
        if _clearly_safe(motion(model, state), model, box):
            passed += 1
            for _ in range(120):
                state = step(model, state, emergency_stop(state, model, box), TICK)
                assert max(abs(state[0]), abs(state[1])) < 13.625 and 0 < state[2] < 27.25
    assert passed > 100


@pytest.mark.parametrize("conditions", ["calm", "rough"])
@pytest.mark.parametrize("vehicle", VEHICLES)
def test_the_guard_keeps_a_reckless_pilot_inside_and_out_of_a_spin(write, vehicle, conditions):
    source = (
        "import numpy as np\nfrom drone_controllers.autopilot import Autopilot\n"
        "class Wild(Autopilot):\n    batched = True\n    def decide(self, states, seen):\n"
        "        shares = np.random.default_rng(seen.tick // 9).uniform(-0.1, 1.2, (len(states), 4))\n"
        "        return shares * self.briefing.drone.thrust_max\n"
    )
    wild, options = write("wild.py", source), {"vehicle": vehicle, "conditions": conditions, "duration": 15}
    assert total(fly(wild, range(8), **options), "crashes") == 0
    assert total(fly(wild, range(8), config=write("off.yaml", "wild: {guard: no}"), **options), "crashes") > 8


@pytest.mark.parametrize(
    ("config", "least"),
    [
        ({}, 105),
        ({"conditions": "rough"}, 100),
        ({"vehicle": "crazyflie"}, 65),
        ({"vehicle": "crazyflie", "conditions": "rough"}, 65),
        ({"drone": {"mass": 12, "arm": 0.6, "inertia": [0.9, 0.9, 1.6], "thrust_max": 60}}, 45),
        ({"drone": {"inertia": [0.05, 0.08, 0.12]}}, 20),
        ({"drone": {"inertia": [0.3, 0.3, 0.5]}}, 6),
        ({"drone": {"thrust_max": 2.6}}, 30),
        ({"drone": {"mass": 0.005, "arm": 0.015, "inertia": [2e-7, 2e-7, 4e-7], "thrust_max": 0.04}}, 100),
        ({"arena": {"half_width": 2, "height": 3}, "race": {"spread": 1.2, "capture_radius": 0.2}}, 100),
        ({"course": "split_s"}, 70),
    ],
)
def test_the_pid_flies_any_quadrotor_untuned(write, config, least):
    result = fly("pid", SEEDS, config=write("c.yaml", json.dumps({"vehicle": "quadrotor"} | config)))
    assert result.mean > least and total(result, "crashes") == 0


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_the_pid_pops_small_balloons_near_the_floor(write, conditions):
    course = write("low.yaml", "capture_radius: 0.15\nwaypoints: [[3, 0, 0.2], [0, 4, 5], [-4, -2, 0.3]]")
    result = fly("pid", vehicle="quadrotor", course=course, conditions=conditions, duration=30)
    assert result.mean > 12 and total(result, "crashes") == 0


def test_gains_follow_the_drone_unless_they_are_given(write):
    def gains(text):
        return resolve(controller="pid", vehicle="quadrotor", config=write("c.yaml", text)).racers[0].parameters

    usual, weak = gains("seed: 0"), gains("drone: {thrust_max: 3}\npid: {position_p: 7}")
    assert weak["max_acceleration"] < usual["max_acceleration"] / 2 and weak["position_p"] == 7


def test_the_tuner_writes_gains_for_its_vehicle(cli, tmp_path, write):
    words = "--steps", 1, "--episodes", 1, "--config", write("c.yaml", "duration: 10"), "--out", tmp_path / "run"
    assert cli("train", "pid", "--vehicle", "crazyflie", *words)[0] == 0
    tuned = resolve(controller="pid", config=tmp_path / "run" / "pid.yaml")
    assert tuned.options.vehicle == "crazyflie"
    assert tuned.racers != resolve(controller="pid", vehicle="crazyflie").racers


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_the_estimator_beats_the_sensors_and_learns_the_air_whatever_the_quaternions_sign(vehicle):
    settings = resolve(controller="pid", vehicle=vehicle, conditions="rough", duration=15)
    episodes, runner = Episodes(settings, SEEDS), ControllerRunner(settings.racers[0], settings, len(SEEDS))
    estimator, flipped = runner.controller.estimator, Estimator(brief(settings, len(SEEDS)))
    rng, bodies, rows = np.random.default_rng(0), episodes.world.bodies, []
    while not episodes.over:
        seen = episodes.observe()
        commands, measured = runner.command(seen), seen.state.copy()
        measured[:, 3:7] *= rng.choice([-1, 1], (len(SEEDS), 1))
        flipped.estimate(measured, seen.flying)
        flipped.commit(commands)
        estimates = [each.models["mean"][:, :13].copy() for each in (estimator, flipped)]
        airs = bodies["air"].copy(), estimator.models["air"].copy()
        rows.append((episodes.world.states.copy(), seen.state, *estimates, *airs))
        episodes.step(commands)
    true, raw, estimated, despite_flips, air, estimated_air = (np.concatenate(r[120:]) for r in zip(*rows, strict=True))

    def errors(states):
        """The root mean square of position, velocity, rates and attitude, against the truth when it was measured."""
        late = settings.conditions.observation_delay * len(SEEDS)
        a, b = states[late:], true[:-late]
        turns = (Rotation.from_quat(a[:, 3:7]).inv() * Rotation.from_quat(b[:, 3:7])).as_rotvec()
        parts = np.delete(a - b, range(3, 7), axis=1).T.reshape(3, -1)
        return np.array([np.mean(part**2) ** 0.5 for part in (*parts, turns)])

    assert (errors(estimated) < errors(raw)).all()
    assert errors(despite_flips) == pytest.approx(errors(estimated), rel=0.01)
    assert np.mean((air - estimated_air) ** 2) < 0.3 * np.mean(air**2)
    # A gain that all rotors share cannot be told from mass.
    assert estimator.models["mass"] == pytest.approx(bodies["mass"] / bodies["gains"].mean(1), rel=0.02)


class Person:
    """A quadrotor under the keyboard controller."""

    def __init__(self, **options):
        settings = resolve(controller="teleop", **{"vehicle": "quadrotor"} | options)
        self.episodes, self.runner = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1)
        self.keys = self.runner.controller

    def fly(self, seconds):
        """The state after that long."""
        for _ in range(round(seconds / TICK)):
            self.episodes.step(self.runner.command(self.episodes.observe()))
        return self.episodes.world.states[0].copy()


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize(
    ("key", "velocity"),
    [
        ("up", (0, 3, 0)),
        ("down", (0, -3, 0)),
        ("strafe_left", (-3, 0, 0)),
        ("strafe_right", (3, 0, 0)),
        ("climb", (0, 0, 1.5)),
        ("descend", (0, 0, -1.5)),
    ],
)
def test_presses_step_a_velocity_along_the_heading(vehicle, key, velocity):
    person = Person(vehicle=vehicle)
    for _ in range(6):
        person.keys.press("left", releases_known=False)
        person.fly(0.1)
    person.keys.press(key, releases_known=False)
    state = person.fly(2)
    assert state[7:10] == pytest.approx(velocity, abs=0.1)
    assert heading_of(tuple(state[3:7])) == pytest.approx(math.pi / 2, abs=0.02)
    person.keys.press("space", releases_known=False)
    assert person.fly(2)[7:] == pytest.approx(0, abs=0.1) and person.keys.assisted


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_held_keys_fly_until_they_are_released(conditions):
    person = Person(conditions=conditions)
    for key in ("up", "right"):
        person.keys.press(key, releases_known=True)
    state = person.fly(1)
    assert state[8] < -5
    for key in ("up", "right"):
        person.keys.release(key)
    state = person.fly(2)
    assert heading_of(tuple(state[3:7])) == pytest.approx(math.radians(-120), abs=0.1)
    assert state[7:10] == pytest.approx(0, abs=0.3) and state[2] == pytest.approx(13.625, abs=0.5)
    assert "strafe" in " ".join(person.keys.help(releases_known=True))
