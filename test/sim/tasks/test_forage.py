import math

import gymnasium
import numpy as np
import pytest
from flights import controller_file, flight, fly, total
from hypothesis import given
from hypothesis import strategies as st

import drone_rl  # noqa: F401
from drone_controllers.forage.features import BACKWARD, FORWARD, TURN_LEFT, TURN_RIGHT
from drone_controllers.learned.network import Network
from drone_controllers.learned.policy import SHIPPED
from drone_sim.bags.reader import raw_messages
from drone_sim.bags.recording import Recording
from drone_sim.evaluation.run import Episodes
from drone_sim.policy_file import read_policy
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.tasks.forage.rays import to_disc, to_wall
from drone_sim.tasks.forage.rules import BLUE, NOTHING, WALL, YELLOW, Forage
from drone_sim.tasks.forage.stuck import KINDS

SETTINGS = resolve(task="forage", controller="follower")
FAR = 1000.0


def scene_with(yellow=(), blue=()):
    task = Forage(SETTINGS, [0], [])
    judge(task, 0, 13.625, tick=0)
    task.balloons[:] = FAR
    for first, places in ((0, yellow), (12, blue)):
        task.balloons[0, first : first + len(places)] = np.reshape(places, (-1, 2))
    return task


def judge(task, x, z, aim=0.0, tick=6):
    task.judge(tick, np.array([[x, z, 0, 0, 0, 0]], float), np.array([aim]))
    return task.sense()["scan"][0]


def test_rays_on_known_geometry():
    scan = judge(scene_with(yellow=[(5, 10), (3, 13)], blue=[(8, 10), (-3, 10)]), 0, 10)
    wall = 13.625 / math.cos(math.radians(20))
    wanted = [10 / math.sin(math.radians(70)), 10 * 2**0.5, wall, 4, wall, 3 * 2**0.5 - 1, np.inf]
    assert scan[:, 0] == pytest.approx(wanted)
    assert scan[:, 1].tolist() == [WALL, WALL, WALL, YELLOW, WALL, YELLOW, NOTHING]


def test_the_aim_turns_the_rays_and_a_blue_hides_a_yellow():
    assert judge(scene_with(yellow=[(0, 20)], blue=[(0, 14)]), 0, 10, math.pi / 2)[3].tolist() == [3, BLUE]


@given(st.floats(-6, 6), st.floats(-6, 6), st.floats(-4, 4))
def test_rays_agree_with_marching_along_them(x, z, angle):
    steps = np.arange(0, 40, 1e-3)
    xs, zs = steps * math.cos(angle), steps * math.sin(angle)
    depth, length = 1 - np.hypot(xs - x, zs - z), to_disc(x, z, math.cos(angle), math.sin(angle), 1.0)
    if abs(depth.max()) > 1e-3:
        assert length == pytest.approx(steps[np.argmax(depth > 0)] if depth.max() > 0 else np.inf, abs=2e-3)
    outside = (np.abs(x + xs) > 10) | (np.abs(z + zs) > 8)
    assert to_wall(x, z + 8, math.cos(angle), math.sin(angle), 10.0, 16.0) == pytest.approx(
        steps[outside.argmax()], abs=2e-3
    )


def test_a_balloon_is_taken_from_inside_and_reappears_out_of_reach():
    task = scene_with(yellow=[(0, 5), (0.5, 5)], blue=[(6, 5)])
    scores = [(judge(task, x, 5), task.standings["score"][0])[1] for x in (-1.0, 0.2, 5.01)]
    assert scores == [0, 2, 1] and task.metrics(0)["blues"] == 1
    assert (np.hypot(*(task.balloons[0, :2] - [0.2, 5]).T) > 3).all()


def test_layouts_and_headings_follow_the_rules():
    episodes = Episodes(SETTINGS, range(300))
    offsets = episodes.task.balloons - [0, 13.625]
    assert offsets.shape == (300, 24, 2) and 11.98 < np.abs(offsets).max() <= 12
    assert 3 < np.hypot(*offsets.T).min() < 3.05
    assert np.histogram(episodes.observe().aim, 4, (-math.pi, math.pi))[0].min() > 50


def test_a_controller_senses_only_rays_and_its_aim():
    assert {name: each.shape for name, each in Episodes(SETTINGS, [0]).observe().sensed.items()} == {
        "scan": (1, 7, 2),
        "aim": (1,),
    }


@pytest.mark.parametrize(
    ("action", "forward", "turned"),
    [(FORWARD, 1, 0), (BACKWARD, -1, 0), (TURN_LEFT, 0, 20), (TURN_RIGHT, 0, -20)],
)
def test_the_four_actions_and_the_37_observations(action, forward, turned):
    env = gymnasium.make("DroneForage-v0")
    env.reset(seed=1)
    for _ in range(15):
        observation, *_ = env.step(action)
    assert observation.shape == (37,) and (observation[:35].reshape(7, 5)[:, :4].sum(1) == 1).all()
    assert observation[35:] == pytest.approx([forward, 0], abs=0.05)
    turn = env.unwrapped.batch.task.standings["last_aim"][0] - Forage.start_aims([1])[0]
    assert math.remainder(turn - math.radians(15 * turned), math.tau) == pytest.approx(0, abs=1e-9)


def test_flying_at_a_wall_for_300_decisions_never_crashes():
    envs = gymnasium.make_vec("DroneForage-v0", 50)
    envs.reset(seed=0)
    endings = np.array([envs.step(np.full(50, FORWARD))[2:4] for _ in range(300)])
    assert not endings[:, 0].any() and not endings[:-1, 1].any() and endings[-1, 1].all()


@pytest.mark.parametrize(
    ("choice", "kind"),
    [("2 + n % 2", "stuck_turning"), ("n // 5 % 2", "stuck_rocking"), ("0", "stuck_at_wall")],
)
def test_each_way_of_being_stuck_is_counted(write, choice, kind):
    source = (
        "import numpy as np\nfrom drone_controllers.forage_baselines import Forager\nclass Mine(Forager):\n"
        "    def choose(self, features, seen):\n        n = seen.tick // 6\n"
        f"        return np.full(len(features), {choice})\n"
    )
    result = fly(write("mine.py", source), range(20), task="forage")
    assert {name for name in KINDS if result.average(name) > 0.5} == {kind}


def test_a_controller_of_two_thrusts_keeps_its_heading(write):
    assert fly(write("hover.py", controller_file("return 4.905, 4.905")), task="forage").mean == 0


def test_the_shipped_policy_and_the_baselines():
    dqn, follower, random = (fly(name, range(100), task="forage") for name in ("dqn", "follower", "random"))
    assert dqn.mean >= 17 and 9 < follower.mean < 14 and abs(random.mean) < 1
    assert total(dqn, "crashes") == 0 and sum(dqn.average(kind) for kind in KINDS) < 0.2
    rough = fly("dqn", range(100), task="forage", conditions="rough")
    assert rough.mean > 0.8 * dqn.mean and rough.average("crashes") < 0.1
    for name, batch in (("dqn", dqn), ("random", random)):
        assert fly(name, [41], task="forage").episodes == [batch.episodes[41]]


def test_the_policy_flies_the_environment_as_it_flies_an_episode():
    tensors = read_policy(SHIPPED / "dqn_forage.safetensors").tensors
    env = gymnasium.make("DroneForage-v0", memory=True)
    network, (observation, _) = Network(tensors, *env.observation_space.shape, 4), env.reset(seed=3)
    for _ in range(60):
        observation, *_, info = env.step(network(observation[None]).argmax())
    episode = flight("dqn", task="forage", seed=3, duration=6)
    assert env.unwrapped.batch.world.states[0, :2] == pytest.approx(episode.states[-1, :2], abs=1e-6)
    assert info["score"] == episode.scores[-1] > 0


def test_the_trainer_solves_it_within_300_episodes(cli, tmp_path):
    from drone_rl.training.checkpoint import read_header

    assert cli("train", "dqn", "--task", "forage", "--steps", 75_000, "--evaluations", 1, "--out", tmp_path)[0] == 0
    header = read_header(tmp_path / "checkpoint.safetensors")
    assert header["tally"]["episodes"] <= 300 and np.mean(header["scores"]) >= 13


def test_a_person_has_the_same_actions():
    settings = resolve(task="forage", controller="teleop")
    episodes, runner = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1)
    start = episodes.observe().aim[0]
    for key in ("left", "left", "up"):
        runner.controller.press(key, releases_known=False)
        for _ in range(90):
            episodes.step(runner.command(episodes.observe()))
    heading = start + math.radians(40)
    assert episodes.truth[0, 3:5] == pytest.approx([4 * math.cos(heading), 4 * math.sin(heading)], abs=0.2)


def test_over_ros_it_is_the_same_and_the_rays_are_a_laser_scan(ros, tmp_path, cli):
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import LaserScan

    options = {"task": "forage", "conditions": "rough", "duration": 8}
    nodes = ros.race(controller="dqn,random", speed=0, record=tmp_path / "bag", timeout=30, **options)
    assert nodes["simulator"].finish() == nodes["recorder"].finish() == 0
    for name, episode in ros.episodes().items():
        assert [episode] == fly(name, **options).episodes
        assert np.array_equal(Recording(tmp_path / "bag").flight(name).states, flight(name, **options).states)
    scans = [
        deserialize_message(raw, LaserScan) for topic, raw in raw_messages(tmp_path / "bag") if topic == "/dqn/scan"
    ]
    angles = np.degrees(scans[0].angle_min + scans[0].angle_increment * np.flatnonzero(~np.isnan(scans[0].ranges)))
    assert len(scans) == 81 and angles == pytest.approx([-70, -45, -20, 0, 20, 45, 70], abs=1e-4)
    assert cli("eval", "--bag", tmp_path / "bag", "--episodes", 2, "--report", tmp_path)[0] == 0
