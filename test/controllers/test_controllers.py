import math

import numpy as np
import pytest
from flights import EXAMPLES, controller_file, flight, fly, total
from hypothesis import given
from hypothesis import strategies as st

from drone_controllers.control.guard import _clearly_safe, emergency_stop
from drone_controllers.control.handling import motion
from drone_controllers.control.velocity import hold_velocity, loops
from drone_controllers.learned.network import Network
from drone_controllers.race.pid import chase
from drone_sim.controller import Observation
from drone_sim.errors import ControllerError, InputError
from drone_sim.racers.names import name_racers
from drone_sim.racers.runner import ControllerRunner, brief
from drone_sim.settings.resolve import resolve
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import step
from drone_sim.vehicles.vehicle import nominal_models

SETTINGS = resolve(controller="pid")
MODEL = nominal_models(SETTINGS.drone)[0]
REST = (0.0, 13.625, 0.0, 0.0, 0.0, 0.0)


def fresh_loop():
    return loops(brief(SETTINGS, 1))[0]


def test_the_integral_removes_a_steady_push():
    loop, state, windy = fresh_loop(), REST, nominal_models(SETTINGS.drone)
    windy["air"] = 1.0, 0.0
    for _ in range(6000):
        state = step(state, *hold_velocity(loop, MODEL, state, 0.0, 0.0), windy[0], TICK)
    assert state[3] == pytest.approx(0, abs=1e-2)
    assert loop["integral_x"] == pytest.approx(-1, abs=0.1)


def test_the_integral_does_not_wind_up_while_saturated():
    loop = fresh_loop()
    for _ in range(600):
        hold_velocity(loop, MODEL, REST, 0.0, 20.0)
    assert loop["integral_z"] == 0


def test_a_new_waypoint_gives_no_derivative_kick():
    used, there = fresh_loop(), np.array([[0.3, 13.7]])
    used["velocity_i"] = 0
    chase(used, MODEL, REST, np.array([[-6.0, 9.0]]))
    assert chase(used, MODEL, REST, there) == pytest.approx(chase(fresh_loop(), MODEL, REST, there))


@given(st.floats(-3, 3), st.integers(-3, 3))
def test_the_pid_turns_the_short_way(pitch, turns):
    left, right = hold_velocity(fresh_loop(), MODEL, (0.0, 13.0, pitch + turns * math.tau, 0.0, 0.0, 0.0), 0.0, 0.0)
    assert (right - left) * pitch >= -1e-9
    assert (left, right) == pytest.approx(
        hold_velocity(fresh_loop(), MODEL, (0.0, 13.0, pitch, 0.0, 0.0, 0.0), 0.0, 0.0)
    )


def test_the_guards_quick_bound_never_passes_a_stop_that_would_hit():
    box, passed = np.array([13.625, 0.0, 27.25]), 0
    for state in np.random.default_rng(0).uniform([-13, 1, -3.2, -16, -16, -25], [13, 26, 3.2, 16, 16, 25], (4000, 6)):
        state = tuple(state)
        if _clearly_safe(motion(MODEL, state), MODEL, box):
            passed += 1
            for _ in range(120):
                state = step(state, *emergency_stop(state, MODEL, box), MODEL, TICK)
                assert abs(state[0]) < 13.625 and 0 < state[1] < 27.25
    assert passed > 200


def test_the_guard_keeps_a_reckless_pilot_inside(write):
    source = (
        "import numpy as np\nfrom drone_controllers.autopilot import Autopilot\n"
        "class Wild(Autopilot):\n    def decide(self, states, seen):\n"
        "        return np.random.default_rng(seen.tick // 9).uniform(-1, 13, (len(states), 2))\n"
    )
    wild = write("wild.py", source)
    assert total(fly(wild, range(100), duration=30), "crashes") == 0
    assert total(fly(wild, range(100), duration=30, config=write("off.yaml", "wild: {guard: no}")), "crashes") > 100


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 9))
def test_the_network_is_a_relu_network_whatever_the_batch(inputs, hidden, count):
    draw = np.random.default_rng(inputs).standard_normal
    tensors = {
        "weight0": draw((inputs, hidden)),
        "bias0": draw(hidden),
        "weight1": draw((hidden, 3)),
        "bias1": draw(3),
    }
    network, values = Network(tensors, inputs, 3), draw((count, inputs), np.float32)
    wanted = np.maximum(values @ tensors["weight0"] + tensors["bias0"], 0) @ tensors["weight1"] + tensors["bias1"]
    assert network(values) == pytest.approx(wanted, abs=1e-3)
    assert np.array_equal(network(values)[-1:], network(values[-1:]))


def test_the_example_file_races():
    result = fly(EXAMPLES / "my_controller.py", range(10))
    assert result.mean > 45
    assert total(result, "crashes") == 0


def test_a_users_exception_shows_their_traceback_and_names_the_racer(write):
    with pytest.raises(ControllerError) as failure:
        fly(write("my bad.py", controller_file("return 1 / (3 - seen.tick), 5")))
    message = str(failure.value)
    assert "racer my_bad failed on tick 3" in message and "1 / (3 - seen.tick)" in message
    assert "runner.py" not in message


@pytest.mark.parametrize("answer", ["None", "np.nan, 5", "5", "'up', 'up'", "np.zeros((3, 2))", "5, 5, np.inf"])
def test_a_bad_command_is_refused(write, answer):
    with pytest.raises(ControllerError, match="racer mine failed on tick 0: act"):
        fly(write("mine.py", controller_file(f"return {answer}")), range(2))


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("answer", ["1, 2", "[1, 2]", "seen.x + 1, 2", "np.stack([seen.x + 1, seen.x + 2], 1)"])
def test_every_way_to_give_thrusts_means_the_same(write, answer, count):
    settings = resolve(controller=str(write("mine.py", controller_file(f"return {answer}"))))
    command = ControllerRunner(settings.racers[0], settings, count).command(
        Observation(0, np.zeros((count, 6)), np.ones(count, bool))
    )
    assert command[:, :2].tolist() == [[1, 2]] * count


def test_memory_is_reset_at_each_respawn(write):
    ageing = controller_file("self.age += 1; return -self.age / 1e4, 0", setup="self.age = 0")
    thrusts = flight(write("ageing.py", ageing), duration=6).thrusts[:, 0]
    assert np.flatnonzero(thrusts == -1e-4).tolist() == [0, 280]


def test_a_controller_that_scribbles_on_its_observation_changes_nothing(write):
    cheat = controller_file("seen.waypoints[:] = seen.state[:, None, :2]; seen.state[:] = 0; return 4.905, 4.905")
    honest = controller_file("return 4.905, 4.905")
    assert fly(write("a.py", cheat), duration=2).episodes == fly(write("b.py", honest), duration=2).episodes


def test_racers_get_distinct_ros_names(write):
    sources = ["SAC", "sac", "external:sac_2", write("3 my-ctl.py", ""), write("race.py", "")]
    names = [racer.name for racer in name_racers(list(map(str, sources)))]
    assert names == ["sac", "sac_3", "sac_2", "racer_3_my_ctl", "race_2"]
    with pytest.raises(InputError, match="given twice"):
        name_racers(["external:a", "external:a"])


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ([], (4.905, 4.905)),
        (["up"], (9.81, 9.81)),
        (["down"], (0, 0)),
        (["left"], (4.537125, 5.272875)),
        (["right", "up"], (10.177875, 9.442125)),
        (["left", "right"], (4.905, 4.905)),
    ],
)
def test_raw_keys_follow_the_key_map(keys, wanted):
    settings = resolve(controller="teleop")
    runner = ControllerRunner(settings.racers[0], settings, 1)
    for key in ["other", *keys]:
        runner.controller.press(key, releases_known=True)
    assert runner.command(Observation(0, np.array([REST]), np.ones(1, bool)))[0, :2] == pytest.approx(wanted)
    assert not runner.controller.assisted
