import math
import warnings

import gymnasium
import numpy as np
import pytest
from flights import flight
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import drone_rl  # noqa: F401
from drone_controllers.learned.network import Network
from drone_controllers.learned.policy import SHIPPED
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy

IDS = sorted(name for name in gymnasium.registry if name.startswith("Drone"))
VARIANTS = [(name, {}) for name in IDS] + [
    ("DroneRace-v0", {"observation": "classic", "random_start": True, "conditions": "rough"}),
    ("DroneRaceDiscrete-v0", {"actions": "keyboard", "preview": 1}),
]
HOVER = np.zeros(2, np.float32)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_gymnasiums_checker_passes_with_no_warning(name, options, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name, **options).unwrapped)


@pytest.mark.parametrize(("algorithm", "name"), [("SAC", "DroneRace-v0"), ("DQN", "DroneRaceDiscrete-v0")])
def test_stable_baselines3_trains_on_it_unchanged(algorithm, name):
    import stable_baselines3

    model = getattr(stable_baselines3, algorithm)("MlpPolicy", gymnasium.make(name), seed=0, batch_size=16)
    before = model.policy.parameters_to_vector()
    after = model.learn(160).policy.parameters_to_vector()
    assert np.isfinite(after).all() and not np.array_equal(before, after)


def run(env, seed, count=60):
    env.action_space.seed(0)
    steps = [env.reset(seed=seed)]
    return steps + [env.step(env.action_space.sample()) for _ in range(count)]


@pytest.mark.parametrize("name", IDS)
def test_a_reused_environment_equals_a_fresh_one(name):
    options = {"conditions": "rough"} | ({"estimator": True} if "Race" in name else {})
    used = gymnasium.make(name, **options)
    run(used, 1, 200)
    np.testing.assert_equal(run(used, 2), run(gymnasium.make(name, **options), 2))


def test_a_timeout_truncates_and_a_crash_terminates():
    env = gymnasium.make("DroneRace-v0", duration=2)
    for action, steps, ending in ((HOVER, 40, (False, True)), (HOVER - 1, 32, (True, False))):
        env.reset(seed=0)
        endings = [env.step(action)[2:4] for _ in range(steps)]
        assert endings == [(False, False)] * (steps - 1) + [ending]


def listed(outcome):
    """Final observations are an array of objects, which numpy cannot compare."""
    *arrays, info = outcome
    return arrays, {key: list(value) if key == "final_obs" else value for key, value in info.items()}


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("name", IDS)
def test_the_vector_environment_equals_gymnasiums_own(name, mode):
    ours = gymnasium.make_vec(name, 3, duration=2, autoreset_mode=mode)
    theirs = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, duration=2)
    assert type(ours).__name__ == "DroneVectorEnv"

    def reset(seed=None, *mask):
        mine, wanted = (env.reset(seed=seed, options={"reset_mask": np.array(mask)} if mask else None) for env in both)
        np.testing.assert_equal(mine, wanted)

    both, endings = (ours, theirs), 0
    reset(5)
    ours.action_space.seed(0)
    for step in range(130):
        actions = ours.action_space.sample()
        mine, wanted = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(listed(mine), listed(wanted))
        ended = wanted[2] | wanted[3]
        endings += ended.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            reset(None, *ended)
        if step == 7:  # from here on, episodes end at different times
            reset([9, None, 11], True, True, False)
    assert endings >= 6


def test_a_vector_environment_refuses_what_gymnasiums_own_does():
    envs = gymnasium.make_vec("DroneRace-v0", 3, duration=0.05, autoreset_mode=AutoresetMode.DISABLED)
    for arguments, cause in (
        ({"seed": [1, 2]}, "seed must be one number or 3"),
        ({"seed": [1, 2, -3]}, "0 or more"),
        ({"seed": [1, 2, 3.5]}, "each whole"),
        ({"seed": 1.5}, "each whole"),
        ({"options": {"reset_mask": np.ones(4, bool)}}, "reset_mask must be 3 booleans"),
        ({"options": {"reset_mask": np.arange(3)}}, "reset_mask must be 3 booleans"),
    ):
        with pytest.raises(InputError, match=cause):
            envs.reset(**arguments)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=r"the shape \(3, 2\), got \(2,\)"):
        envs.step(HOVER)
    assert envs.step(np.zeros((3, 2)))[3].all()
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((3, 2)))


@pytest.mark.parametrize("conditions", ["calm", "rough"])
def test_a_policy_flies_the_environment_as_it_flies_a_race(conditions, write):
    network = Network(read_policy(SHIPPED / "sac_race.safetensors").tensors, 32, 2)
    # Legs are short, since flight alone shortens long ones.
    world = {"conditions": conditions, "course": write("short.yaml", "waypoints: [[-4, 16], [3, 12], [0, 18]]")}
    env = gymnasium.make("DroneRace-v0", folded=True, estimator=True, **world)
    observation, _ = env.reset(seed=3)
    for _ in range(40):
        observation, *_, info = env.step(np.tanh(network(observation[None])[0]))
    race = flight("sac", seed=3, duration=2, config=write("c.yaml", "sac: {guard: false}"), **world)
    assert env.unwrapped.batch.world.states[0, :2] == pytest.approx(race.states[-1, :2], abs=1e-3)
    assert info["score"] == race.scores[-1] > 0


def test_the_classic_observation(write):
    env = gymnasium.make(
        "DroneRace-v0", observation="classic", course=write("c.yaml", "waypoints: [[3, 17.625], [0, 5]]")
    )
    env.reset(seed=0)
    observation, reward, *_ = env.step(HOVER + 1)
    speed, rise = (2 * 10.177875 - 9.81) * 3 / 60, (2 * 10.177875 - 9.81) * 6 / 3600
    distance, bearing = math.hypot(3, 4 - rise), math.atan2(4 - rise, 3)
    assert observation == pytest.approx([0, speed, 0, distance, bearing, bearing - math.pi / 2, distance])
    assert reward == pytest.approx(0.15 * (5 - distance))


def test_preview_1_hides_the_following_waypoints(write):
    courses = [write(f"{x}.yaml", f"waypoints: [[5, 5], [{x}, 20]]") for x in (-9, 9)]
    for preview in (1, 2):
        a, b = (gymnasium.make("DroneRace-v0", course=c, preview=preview).reset(seed=0)[0] for c in courses)
        assert np.array_equal(a, b) == (preview == 1)


def test_bad_options_and_actions_are_refused():
    with pytest.raises(InputError, match="did you mean 'random_start'"):
        gymnasium.make("DroneRace-v0", randomstart=True)
    for name, action in (("DroneRace-v0", [np.nan, 0]), ("DroneRaceDiscrete-v0", -1)):
        env = gymnasium.make(name, disable_env_checker=True)
        env.reset()
        with pytest.raises(ValueError, match="an action must"):
            env.step(action)


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize("name", IDS)
def test_a_malformed_action_is_refused_and_changes_nothing(name, vector):
    env, untouched = (gymnasium.make_vec(name, 2) if vector else gymnasium.make(name).unwrapped for _ in "ab")
    good = np.zeros(env.action_space.shape, env.action_space.dtype)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(good)
    env.reset(seed=0)
    untouched.reset(seed=0)
    values = [np.nan, np.inf, "1", None, 1j] + ([1.5, -1, 99] if good.dtype.kind == "i" else [])
    shapes = {(), (1,), (3,), (1, 2), (2, 2, 1)} - {good.shape}
    for bad in [np.full(good.shape, v) for v in values] + [np.zeros(s, good.dtype) for s in shapes] + [[0, [0, 0]]]:
        with pytest.raises(ValueError, match="an action must"):
            env.step(bad)
    np.testing.assert_equal(env.step(good.astype(float).tolist()), untouched.step(good))


@pytest.mark.parametrize(
    ("name", "options"), [("DroneRace-v0", {}), *(("DroneTrack-v0", {"drive": d}) for d in ("pid", "rotors"))]
)
def test_an_action_beyond_its_bounds_is_clipped(name, options):
    env, outcomes = gymnasium.make(name, **options).unwrapped, []
    for size in (1, 1e30):
        env.reset(seed=0)
        outcomes.append([env.step([size, -size]) for _ in range(3)])
    np.testing.assert_equal(*outcomes)


def test_a_vector_environment_needs_drones_and_a_whole_first_reset():
    for count in (0, -1, 2.5):
        with pytest.raises(InputError, match="num_envs must be"):
            gymnasium.make_vec("DroneRace-v0", count)
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec("DroneRace-v0", 2).reset(options={"reset_mask": np.array([True, False])})
