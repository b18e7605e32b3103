"""The quadrotor in Gymnasium, its rate loop, its trainer and its shipped policy."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from flights import STORED, TINY, flight, fly, policy_bytes, total
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from scipy.spatial.transform import Rotation

import drone_rl  # noqa: F401
from drone_controllers.learned.network import Network
from drone_controllers.learned.policy import SHIPPED
from drone_controllers.race import quadrotor_features as features
from drone_controllers.race.adapter import UNCERTAIN_MARGIN
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy

POLICY = SHIPPED / "sac_race_quadrotor.safetensors"
SEEDS = range(2_000_000, 2_000_008)
TRAINING = {"drive": "rates", "random_start": True, "varied": 0.5, "estimator": True, "conditions": "rough"}


def make(name="DroneRace-v0", **options):
    return gymnasium.make(name, **{"vehicle": "quadrotor"} | options).unwrapped


def run(env, count=40):
    env.action_space.seed(0)
    return [env.step(env.action_space.sample()) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("DroneRace-v0", {}), ("DroneRace-v0", TRAINING), ("DroneRaceDiscrete-v0", {"vehicle": "crazyflie"})],
)
def test_gymnasiums_checker_passes_with_no_warning(name, options, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(name, **options))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("DroneRace-v0", {"observation": "classic"}, "classic is not for the vehicle quadrotor, which has features"),
        ("DroneRace-v0", {"folded": True}, "only for planar"),
        ("DroneRace-v0", {"vehicle": "planar", "drive": "rates"}, "which has rotors"),
        ("DroneRace-v0", {"vehicle": "hexacopter"}, "crazyflie, planar, quadrotor"),
        ("DroneRaceDiscrete-v0", {"actions": "keyboard"}, "which has full"),
        ("DroneRaceDiscrete-v0", {"drive": "rotors"}, "are for rates"),
        ("DroneForage-v0", {}, "the task forage is not for the vehicle quadrotor"),
        ("DroneTrack-v0", {"vehicle": "crazyflie"}, "the task track is not for the vehicle crazyflie"),
    ],
)
def test_what_does_not_fit_the_vehicle_is_refused(name, options, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **options)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_environment_equals_gymnasiums_own(mode):
    options = {"vehicle": "quadrotor", "duration": 1} | TRAINING
    ours = gymnasium.make_vec("DroneRace-v0", 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec("DroneRace-v0", 3, "sync", {"autoreset_mode": mode}, **options)
    np.testing.assert_equal(ours.reset(seed=4), theirs.reset(seed=4))
    ours.action_space.seed(0)
    for actions in (ours.action_space.sample() for _ in range(70)):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("vector", [False, True])
def test_a_copy_flies_on_as_the_original_does(duplicate, vector):
    options = {"vehicle": "quadrotor", "duration": 1} | TRAINING
    env = gymnasium.make_vec("DroneRace-v0", 2, **options) if vector else make(**options)
    env.reset(seed=0)
    run(env, 5)
    twin = duplicate(env)
    np.testing.assert_equal(run(twin), run(env))


def test_an_episode_owes_nothing_to_those_before_it():
    used, fresh = make(**TRAINING), make(**TRAINING)
    for seed in range(12):
        np.testing.assert_equal(used.reset(seed=seed), copy.deepcopy(fresh).reset(seed=seed))
        run(used, 5)


@pytest.mark.parametrize("world", [{}, {"conditions": "rough", "course": "split_s"}, {"vehicle": "crazyflie"}])
def test_an_episode_equals_evals_under_the_same_thrusts(world, write):
    """`sac` flies first. Its thrusts, rounded to what an action can say, are then flown both ways."""
    world = {"vehicle": "quadrotor", "duration": 4} | world
    env = make(period=1, **world)
    half = env.batch.settings.drone.thrust_max / 2
    actions = (flight("sac", seed=7, **world).thrusts / half - 1).astype(np.float32)
    player = (
        f"THRUSTS = {(half + half * actions.astype(float)).tolist()}\ndef act(seen):\n    return THRUSTS[seen.tick]"
    )
    race = flight(write("player.py", player), seed=7, **world)
    env.reset(seed=7)
    for tick, action in enumerate(actions[:-1], 1):
        *_, crashed, _, info = env.step(action)
        assert np.array_equal(env.batch.world.states[0, :7], race.states[tick, :7])
        assert (info["score"], crashed) == (race.scores[tick], not race.flying[tick])
        if crashed:
            break
    assert info["score"] > 0


def test_a_course_sets_the_start_and_the_radius():
    env = make(course="split_s")
    observation, _ = env.reset(seed=0)
    assert env.batch.world.states[0, :3].tolist() == [-5, 4.5, 1.2]
    assert observation[features.TERMS] == pytest.approx(0.3 - 1.5)


def test_features_are_in_the_bodys_frame_as_scipy_has_it():
    env = make(random_start=True)
    for seed in range(5):
        observation, _ = env.reset(seed=seed)
        state, route = env.batch.world.states[0], env.batch.task.ahead[0]
        vectors = {
            features.UP: np.array([0.0, 0, 1]),
            features.VELOCITY: 0.1 * state[7:10],
            features.OFFSET: 0.15 * (route[0] - state[:3]),
            features.LEGS + features.LEG_SIZE: 0.15 * (route[2] - route[1]),
        }
        for start, vector in vectors.items():
            wanted = Rotation.from_quat(state[3:7]).inv().apply(vector)
            assert observation[start : start + 3] == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({}, 0.01),
        ({"vehicle": "crazyflie"}, 0.01),
        ({"config": "drone: {mass: 6, arm: 0.4, inertia: [0.1, 0.15, 0.22], thrust_max: 50}"}, 0.01),
        ({"conditions": {"motor_lag": 0.03, "observation_delay": 2}}, 0.1),
        ({"conditions": "rough", "estimator": True}, 0.4),
    ],
)
def test_the_rate_loop_reaches_its_rates_on_any_drone(options, tolerance, write):
    env = make(
        drive="rates", **options | ({"config": write("c.yaml", options["config"])} if "config" in options else {})
    )
    env.reset(seed=0)
    for _ in range(16):
        env.step([0, 0.2, -0.1, 0.5])
    assert env.batch.world.states[0, 10:] == pytest.approx([3, -1.5, 1.5], abs=tolerance)


def test_rates_beyond_their_bounds_are_clipped():
    env, outcomes = make(drive="rates"), []
    for size in (1, 1e30):
        env.reset(seed=0)
        outcomes.append([env.step([size, -size, size, -size]) for _ in range(5)])
    np.testing.assert_equal(*outcomes)


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_a_policy_flies_the_environment_as_it_flies_a_race(conditions, write):
    network = Network(read_policy(POLICY).tensors, features.SIZE, 4)
    world = {"conditions": conditions, "course": write("short.yaml", "waypoints: [[-4, 1, 16], [3, -3, 12]]")}
    told = 1.5 - UNCERTAIN_MARGIN * (conditions == "rough")
    env = make(drive="rates", estimator=True, config=write("env.yaml", "race: {capture_radius: 1.5}"), **world)
    observation, _ = env.reset(seed=3)
    for _ in range(12):  # short of the first balloon, since the radius that a race tells a policy is not the referee's
        observation[features.TERMS] = told - 1.5
        observation, *_ = env.step(np.tanh(network(observation[None])[0]))
    config = write("race.yaml", "race: {capture_radius: 1.5}\nsac: {guard: false}")
    race = flight("sac", vehicle="quadrotor", seed=3, duration=0.6, config=config, **world)
    assert env.batch.world.states[0, :3] == pytest.approx(race.states[-1, :3], abs=1e-3 if told == 1.5 else 0.1)


def test_a_policy_is_refused_on_the_other_vehicle():
    with pytest.raises(InputError, match=r"cannot fly the vehicle planar\. Its vehicles are quadrotor, crazyflie"):
        fly(POLICY)
    with pytest.raises(InputError, match=r"cannot fly the vehicle crazyflie\. Its vehicles are planar"):
        fly(STORED / "runs" / "sac_race" / "policy.safetensors", vehicle="crazyflie")


def test_the_shipped_policy_keeps_its_marks():
    calm = fly("sac", range(100), vehicle="quadrotor")
    assert calm.mean >= 125 and total(calm, "crashes") == 0
    rough = fly("sac", SEEDS, vehicle="quadrotor", conditions="rough")
    assert rough.mean >= 0.8 * calm.mean and total(rough, "crashes") == 0


@pytest.mark.parametrize(
    ("options", "mark"),
    [({"vehicle": "crazyflie"}, 80), ({"preview": 1}, 100), ({"preview": 2}, 115), ({"course": "split_s"}, 85)],
)
def test_the_shipped_policy_flies_other_terms(options, mark):
    result = fly("sac", SEEDS, **{"vehicle": "quadrotor"} | options)
    assert result.mean >= mark and total(result, "crashes") == 0


def test_the_trainer_learns(cli, tmp_path):
    small = "--hidden", "64,64", "--envs", "128", "--batch", "256", "--evaluations", "1"
    status, output = cli("train", "sac", "--vehicle", "quadrotor", "--steps", "4e5", *small, "--out", tmp_path)
    assert status == 0, output
    assert fly(tmp_path / "policy.safetensors", SEEDS, vehicle="quadrotor").mean > 60


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_a_resumed_run_ends_as_an_unbroken_one(cli, tmp_path, conditions, monkeypatch):
    monkeypatch.setattr("drone_rl.training.run.VALIDATION_SEEDS", range(1))
    # With no schedule over the budget, a short run is the start of a longer one.
    words = "train", "sac", "--vehicle", "crazyflie", "--conditions", conditions, *TINY, "--final-rate", 1
    words += "--entropy", -1, "--final-entropy", -1, "--env", "varied=1"
    assert cli(*words, "--steps", 1600, "--out", tmp_path / "whole")[0] == 0
    assert cli(*words, "--steps", 800, "--out", tmp_path / "parts")[0] == 0
    status, output = cli("train", "sac", "--resume", "--vehicle", "planar", "--out", tmp_path / "parts")
    assert status and "vehicle crazyflie, and cannot resume with planar" in output
    assert cli("train", "sac", "--resume", "--steps", 1600, "--out", tmp_path / "parts")[0] == 0
    assert policy_bytes(tmp_path / "whole") == policy_bytes(tmp_path / "parts")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("dqn", "--vehicle", "quadrotor"), "Its vehicles are planar, and this one's trainers are sac for race"),
        (("sac", "--vehicle", "blimp"), "crazyflie, planar, quadrotor"),
        (("sac", "--env", "vehicle=quadrotor"), "give --vehicle"),
    ],
)
def test_a_trainer_refuses_a_vehicle_that_it_lacks(cli, tmp_path, words, cause):
    status, output = cli("train", *words, "--out", tmp_path / "run")
    assert status and cause in output
