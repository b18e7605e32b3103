import numpy as np
import pytest
from flights import flight, fly

from drone_controllers.control.estimator import Estimator
from drone_sim.evaluation.run import Episodes
from drone_sim.racers.runner import ControllerRunner, brief
from drone_sim.settings.defaults import presets
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import IMU_ERRORS
from drone_sim.settings.yaml_file import read_yaml
from drone_sim.simulation.world import World
from drone_sim.units import TICK

ROUGH = read_yaml(presets("conditions")["rough"]) | {"command_delay": 1}


def world_with(count=1, **conditions):
    return World(resolve(controller="pid", conditions=conditions), range(count), (0.0, 13.625))


def hold(world, left, right, count=1):
    for _ in range(count):
        world.step(np.tile([left, right, np.nan], (len(world.states), 1)), np.zeros(len(world.states), int))
    return world.states.copy()


def test_the_steady_wind_is_a_force_of_up_to_its_setting():
    push = hold(world_with(2000, wind=1), 4.905, 4.905, 60)[:, 3:5]
    force = np.hypot(*push.T)
    assert 0.99 < force.max() <= 1
    assert force.mean() == pytest.approx(0.5, abs=0.02)
    assert push.mean(0) == pytest.approx([0, 0], abs=0.03)


def test_gusts_have_their_size_and_correlation_time():
    world = world_with(3000, gust=0.5, gust_time=1)
    pushes = np.diff([hold(world, 4.905, 4.905)[:, 3] for _ in range(62)], axis=0) / TICK
    assert [pushes[0].std(), pushes[60].std()] == pytest.approx([0.5, 0.5], rel=0.05)
    assert np.corrcoef(pushes[0], pushes[60])[0, 1] == pytest.approx(np.exp(-1), abs=0.05)


def test_drag_gives_the_terminal_velocity():
    assert hold(world_with(drag=0.5), 0, 0, 3000)[0, 4] == pytest.approx(-9.81 / 0.5)


def test_mass_and_gains_fill_their_ranges():
    masses = 9.81 / (hold(world_with(1000, mass_error=0.1), 4.905, 4.905)[:, 4] / TICK + 9.81)
    assert [masses.min(), masses.max()] == pytest.approx([0.9, 1.1], abs=2e-3)
    gains = (hold(world_with(1000, gain_error=0.03), 5, 0)[:, 4] / TICK + 9.81) / 5
    assert [gains.min(), gains.max()] == pytest.approx([0.97, 1.03], abs=1e-3)


def test_an_airframe_fixes_the_build_but_not_the_wind():
    bodies = world_with(5, mass_error=0.1, wind=1, airframe=3).bodies
    assert (len(set(bodies["mass"])), len(set(bodies["steady"][:, 0]))) == (1, 5)


def test_the_rotors_lag_by_their_time_constant():
    world = world_with(motor_lag=0.1)
    hold(world, 10, 10, 6)
    assert world.bodies["thrusts"][0, 0] == pytest.approx(10 - (10 - 4.905) / np.e)


@pytest.mark.parametrize(("observation", "command"), [(3, 0), (0, 4), (2, 5), (5, 2)])
def test_delays_are_whole_ticks_and_add_up(observation, command):
    late, prompt = world_with(observation_delay=observation, command_delay=command), world_with()
    hold(late, 6, 5, 10 + observation + command)
    assert late.measure() == pytest.approx(hold(prompt, 6, 5, 10))


def test_noise_has_its_levels_and_leaves_the_truth_alone():
    world = world_with(4000, position_noise=0.02, velocity_noise=0.05, pitch_noise_deg=1, pitch_rate_noise_deg=2)
    truth = hold(world, 4.905, 4.905)
    assert np.ptp(truth, axis=0).max() == 0
    wanted = [0.02, 0.02, np.radians(1), 0.05, 0.05, np.radians(2)]
    assert (world.measure() - truth).std(0) == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("name", sorted(ROUGH.keys() - IMU_ERRORS))
def test_each_setting_shows_beside_all_the_others(name):
    without = ROUGH | {name: 5 if name == "gust_time" else 0}
    paths = [flight("pid", conditions=each, duration=2).states for each in (ROUGH, without)]
    assert np.abs(paths[0] - paths[1]).max() > 1e-3


@pytest.mark.parametrize("others", [{}, ROUGH])
def test_the_imus_errors_change_no_flight(others):
    paths = [flight("pid", conditions=others | dict.fromkeys(IMU_ERRORS, level), duration=2).states for level in (0, 1)]
    assert np.array_equal(*paths)


def test_the_air_does_not_depend_on_the_flight():
    flying, crashed = world_with(**ROUGH), world_with(**ROUGH)
    for wait in range(30, 0, -1):
        hold(flying, 7, 3)
        crashed.step(np.zeros((1, 3)), np.array([wait]))
    assert flying.bodies["air"][0, 0] == crashed.bodies["air"][0, 0] != 0


def test_the_estimator_undoes_noise_and_delay_and_finds_the_mass():
    settings = resolve(controller="pid", conditions=ROUGH | {"motor_lag": 0, "command_delay": 0}, duration=10)
    episodes, runner = Episodes(settings, range(8)), ControllerRunner(settings.racers[0], settings, 8)
    estimator, raw, estimated = Estimator(brief(settings, 8)), [], []
    while not episodes.over:
        observation = episodes.observe()
        raw.append(observation.state - episodes.truth)
        estimated.append(estimator.estimate(observation.state, observation.flying) - episodes.truth)
        commands = runner.command(observation)
        estimator.commit(commands)
        episodes.step(commands)
    assert (np.median(np.abs(estimated), (0, 1)) < 0.3 * np.median(np.abs(raw), (0, 1))).all()
    bodies = episodes.world.bodies
    assert estimator.models["mass"] == pytest.approx(2 * bodies["mass"] / bodies["gains"].sum(1), rel=0.02)


def test_the_estimator_carries_a_racer_through_a_long_delay(write):
    late = {"observation_delay": 6, "command_delay": 6}
    off = write("off.yaml", "sac: {estimator: false}")
    calm, aided = fly("sac", range(4), duration=30), fly("sac", range(4), duration=30, conditions=late)
    assert aided.mean > 0.8 * calm.mean > 2 * fly("sac", range(4), duration=30, conditions=late, config=off).mean
