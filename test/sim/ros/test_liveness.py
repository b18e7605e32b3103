"""A busy or suspended host is no fault, a hang is one, and results say what was flown."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from flights import CLASS, EXAMPLES, controller_file, fly

from drone_sim.bags.recording import Recording
from drone_sim.support.liveness import OwnTime

SLOW = (EXAMPLES / "my_controller.py").read_text().replace("        x, z =", "        time.sleep(0.01)\n        x, z =")


def test_own_time_is_the_share_of_a_core_that_the_kernel_gave():
    core = {min(os.sched_getaffinity(0))}
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(6)]
    try:
        for loop in loops:
            os.sched_setaffinity(loop.pid, core)
        clock, began = OwnTime(lambda: [loops[0].pid]), time.monotonic()
        while clock.seconds() < 0.8:
            time.sleep(0.05)
        assert time.monotonic() - began > 3 * 0.8  # it has a sixth of the core at the most
        loops[0].send_signal(signal.SIGSTOP)
        while clock.seconds():
            time.sleep(0.05)
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def test_suspending_the_whole_race_is_no_fault(ros, write):
    slow = write("slow.py", "import time\n" + SLOW)
    race = ros.cli("race", "--controller", slow, "--duration", 4, "--timeout", 1, "--json", ros.results_file)
    for tick in (10, 20):
        ros.probe.reach("slow", tick)
        os.killpg(race.pid, signal.SIGSTOP)
        time.sleep(2)
        os.killpg(race.pid, signal.SIGCONT)
    assert race.finish() == 0
    assert [ros.episodes()["slow"]] == fly(EXAMPLES / "my_controller.py", duration=4).episodes


@pytest.mark.parametrize(("sleeper", "seconds"), [("pid", 4), ("referee", 7), ("simulator", 7)])
def test_suspending_one_node_is_no_fault(ros, sleeper, seconds):
    nodes = ros.race("pid", controller="pid", duration=3)
    ros.probe.reach("pid", 10)
    nodes[sleeper].send_signal(signal.SIGSTOP)
    ros.probe.idle(seconds)
    if sleeper != "simulator":
        nodes["simulator"].says("waiting for racer pid" if sleeper == "pid" else "waiting for the referee")
    nodes[sleeper].send_signal(signal.SIGCONT)
    assert [node.finish() for node in nodes.values()] == [0, 0, 0]
    assert [ros.episodes()["pid"]] == fly("pid", duration=3).episodes


def test_nodes_that_compile_are_waited_for(ros, tmp_path, monkeypatch):
    wanted = fly("pid", duration=1).episodes
    specs = ros.plan(controller="pid", duration=1, speed=0, timeout=1, start_timeout=1.5)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    nodes = [ros.start(*ros.command(spec)) for spec in specs.values()]
    assert [node.finish() for node in nodes] == [0, 0, 0]
    assert [ros.episodes()["pid"]] == wanted and any((tmp_path / "empty").iterdir())


def test_a_hang_in_the_first_call_is_named_in_one_process(ros):
    race = ros.cli("race", "--controller", f"{CLASS}/loops/loops.py,pid")
    assert race.finish() == 1
    assert "racer loops failed on tick 0: no answer for 2 s" in race.output and "loops.py, line" in race.output


def test_each_way_to_fail_has_its_own_cause_in_the_results_even_after_a_reset(ros):
    from std_srvs.srv import SetBool, Trigger

    names = {"raises": "exception: ZeroDivisionError", "loops": "hang: no answer", "nan": "bad command", "ned": "exit"}
    nodes = ros.race("pid", controller=["pid", *(CLASS / name / f"{name}.py" for name in names)], duration=30)
    for name in names:
        nodes["simulator"].says(f"racer {name} has failed ({names[name]}")
    ros.probe.call(SetBool, "/race/pause", data=True)
    assert ros.probe.call(Trigger, "/race/reset").success
    ros.probe.call(Trigger, "/race/stop")
    assert nodes["simulator"].finish() == 0
    for name, cause in names.items():
        (fault,) = ros.episodes()[name]["faults"]
        assert fault["fault"].startswith(cause) and (name == "nan" or f"{name}.py, line" in fault["fault"])


def test_a_fault_that_goes_on_after_a_reset_is_in_the_new_results(ros):
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import JointState
    from std_srvs.srv import Trigger

    outlet = ros.probe.node.create_publisher(JointState, "/mine/thrust", 10)

    def answer(odom):
        for effort in ([float("nan"), 5.0], [4.905, 4.905]):
            outlet.publish(JointState(header=odom.header, name=["left_rotor", "right_rotor"], effort=effort))

    ros.probe.node.create_subscription(Odometry, "/mine/odom", answer, 10)
    simulator = ros.race(controller="external:mine", duration=3, timeout=30)["simulator"]
    ros.probe.reach("mine", 10)
    assert ros.probe.call(Trigger, "/race/reset").success
    ros.probe.until(lambda: simulator.poll() is not None)
    assert [fault["fault"] for fault in ros.episodes()["mine"]["faults"]] == ["bad message: it holds NaN or infinity"]


def test_a_killed_controller_is_not_blamed_for_its_stamps(ros):
    nodes = ros.race("sac", controller="sac,pid", speed=0, duration=3600)
    ros.probe.reach("sac", 100)
    nodes["sac"].kill()
    nodes["simulator"].says("racer sac has died; its rotors are stopped")


def test_results_and_the_bag_hold_the_parameters_as_flown(ros, tmp_path, write):
    from dataclasses import replace

    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from std_srvs.srv import SetBool

    from drone_sim.racers.runner import ControllerRunner
    from drone_sim.settings.resolve import resolve
    from drone_sim.simulation.episodes import Episodes

    specs = ros.plan(controller="pid", duration=5, record=tmp_path / "bag")
    specs["pid"] = replace(specs["pid"], parameters=specs["pid"].parameters | {"max_speed": 3})
    nodes = [ros.start(*ros.command(spec)) for spec in specs.values()]
    ros.probe.call(SetBool, "/race/pause", data=True)
    ros.probe.reach("pid", 0)
    ros.probe.idle(1)
    change = [Parameter("position_p", value=1).to_parameter_msg()]
    assert ros.probe.call(SetParameters, "/pid/controller/set_parameters", parameters=change).results[0].successful
    ros.probe.call(SetBool, "/race/pause", data=False)
    assert [node.finish() for node in nodes] == [0] * 4
    recording, episode = Recording(tmp_path / "bag"), ros.episodes()["pid"]
    (racer,) = json.loads(ros.results_file.read_text())["settings"]["racers"]
    assert racer["parameters"]["max_speed"] == 3 and racer["parameters"] == recording.settings.racers[0].parameters
    assert recording.results()[0].episodes == [episode]

    # What the results say is enough to fly the race again.
    settings = resolve(controller="pid", duration=5, config=write("c.yaml", json.dumps({"pid": racer["parameters"]})))
    episodes, runner = Episodes(settings, [0]), ControllerRunner(settings.racers[0], settings, 1)
    changes = {each["tick"]: each["parameters"] for each in episode.get("retuned", [])}
    while not episodes.over:
        if episodes.tick in changes:
            runner.controller.retune(runner.controller.parameters.model_copy(update=changes[episodes.tick]))
        episodes.step(runner.command(episodes.observe()))
    assert runner.controller.parameters.position_p == 1 and episodes.effort.means() == [episode["effort"]]


def test_a_reset_starts_a_users_modules_afresh(ros, write):
    from std_srvs.srv import Trigger

    counter = write("counter.py", controller_file("n.append(1); return 4.9 + len(n) / 1e4, 4.9") + "n = []")
    race = ros.cli("race", "--controller", counter, "--duration", 3, "--no-view", "--json", ros.results_file)
    ros.probe.reach("counter", 10)
    assert ros.probe.call(Trigger, "/race/reset").success
    assert race.finish() == 0
    assert [ros.episodes()["counter"]] == fly(counter, duration=3).episodes


@pytest.mark.parametrize("launched", [False, True])
def test_ctrl_c_gives_the_results_so_far(ros, launched):
    words = ("race", "--controller", "pid", "--no-view", "--json", ros.results_file)
    nodes = list(ros.race(controller="pid").values()) if launched else [ros.cli(*words)]
    ros.probe.reach("pid", 120)
    for node in nodes:
        node.send_signal(signal.SIGINT)
    assert nodes[0].finish() == (0 if launched else 130)
    episode = ros.episodes()["pid"]
    assert episode["stopped_at"] >= 120 and "faults" not in episode and "stopped early" in nodes[0].output
    assert episode["score"] in {fly("pid", duration=(episode["stopped_at"] - lag) / 60).mean for lag in (0, 1)}
