"""Many seeds in one live race, in its bag, and in an evaluation of outside nodes."""

import json
import sys

import numpy as np
import pytest
from flights import EXAMPLES, controller_file, flight, fly

import drone_sim
from drone_sim.bags.recording import Recording
from drone_sim.messages import readers, topics

COUNTER = controller_file("self.n = getattr(self, 'n', 0) + 1; return [2 + self.n / 1e3] * 4")
DEAF = """
import rclpy
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("hover", namespace="deaf")
node.create_publisher(JointState, "thrust", 10)
rclpy.spin(node)
"""


def results(file):
    return {result["controller"]: result["episodes"] for result in json.loads(file.read_text())["results"]}


def test_a_race_of_several_episodes_with_a_reset_equals_eval_and_so_does_its_bag(ros, cli, tmp_path, write):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from std_msgs.msg import String
    from std_srvs.srv import Trigger

    counter, bag, seeds = write("counter.py", COUNTER), tmp_path / "bag", [5, 6, 7]
    options = {"vehicle": "quadrotor", "conditions": "rough", "duration": 0.5}
    probe = ros.probe
    announced = probe.collect(String, topics.EPISODE)
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    words += ["--seed", 5, "--episodes", 3, "--speed", 0.002, "--timeout", 60, "--record", bag]
    race = ros.cli("race", "--controller", f"pid,{counter}", "--json", ros.results_file, *words)
    probe.reach("pid", 1)
    assert probe.call(Trigger, topics.RESET).success
    probe.until(lambda: announced and readers.read_episode(announced[-1]).episode == 1)
    assert readers.read_episode(announced[-1]).seed == 5
    probe.call(SetParameters, "/simulator/set_parameters", parameters=[Parameter("speed", value=1).to_parameter_msg()])
    assert race.finish() == 0
    wanted = {"pid": fly("pid", seeds, **options).episodes, "counter": fly(counter, seeds, **options).episodes}
    assert results(ros.results_file) == wanted

    recording, table = Recording(bag), drone_sim.read_bag(bag)
    assert (len(recording.episodes), list(recording.counted), recording.gaps) == (4, seeds, [])
    for seed in seeds:
        states = flight("pid", seed=seed, **options).states
        assert np.array_equal(recording.flight("pid", seed=seed).states, states)
        assert np.array_equal(table.query(f"racer == 'pid' and seed == {seed}")["x"], states[:, 0])

    # A recorder that is killed leaves no results, which are then worked out from the ticks.
    del recording._contents._last[topics.RESULTS]
    assert {result.controller: result.episodes for result in recording.results()} == wanted

    compared = tmp_path / "compared.json"
    status, output = cli("eval", "--controller", "pid", "--bag", bag, "--json", compared)
    assert status == 0 and "seeds 5 to 7" in output
    assert results(compared)["pid (bag)"] == [episode | {"recorded": True} for episode in wanted["pid"]]


def test_eval_ranks_an_outside_node_and_gives_one_that_cannot_fly_a_row(ros, cli, write):
    ros.start(sys.executable, EXAMPLES / "my_node.py")
    ros.start(sys.executable, write("deaf.py", DEAF), "--ros-args", "-p", "use_sim_time:=true")
    words = "--episodes", 3, "--seed", 2, "--duration", 2, "--timeout", 60, "--start-timeout", 600
    status, _ = cli("eval", "--controller", "external:mine,pid,external:deaf", "--json", ros.results_file, *words)
    flown = results(ros.results_file)
    assert status == 1 and list(flown) == ["mine", "pid"]
    assert flown["pid"] == fly("pid", [2, 3, 4], duration=2).episodes
    wanted = fly(EXAMPLES / "my_controller.py", [2, 3, 4], duration=2).episodes
    assert flown["mine"] == [pytest.approx(episode) for episode in wanted]
    (failure,) = json.loads(ros.results_file.read_text())["failures"]
    assert failure["controller"] == "deaf" and "timers never fire" in failure["fault"]


@pytest.mark.parametrize("words", [("--sweep", "wind=0,1"), ("--course", EXAMPLES / "course.yaml", "OTHER")])
def test_eval_refuses_what_one_live_race_cannot_fly(cli, write, words):
    other = write("other.yaml", "waypoints: [[5, 4], [-5, 10]]")
    status, output = cli("eval", "--controller", "external:me", *(other if word == "OTHER" else word for word in words))
    assert status != 0 and "external:me flies in one live race" in output


def test_parameters_changed_in_an_earlier_episode_are_a_change_on_tick_0_of_a_later_one():
    from drone_sim.racers.tunings import Tunings

    tunings = Tunings()
    for since, gain in ((0, 1), (10, 2), (70, 3)):
        tunings.hear({"since": since, "parameters": {"gain": gain}})
    assert tunings.changes(0, 0, 60) == [{"tick": 10, "parameters": {"gain": 2}}]
    assert tunings.changes(60, 0) == [{"tick": 0, "parameters": {"gain": 2}}, {"tick": 10, "parameters": {"gain": 3}}]
