"""The ROS graph's speed and endurance: python benchmarks/ros_graph.py [speed] [endurance]

Run it where a window can open, and with `ros2 launch` on the path to time that too.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from common import CLI, LAUNCH, measure
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from drone_sim.bags.recording import Recording
from drone_sim.evaluation.run import evaluate
from drone_sim.messages.cdr import peek_tick
from drone_sim.settings.resolve import resolve
from drone_sim.view.table import print_table

STARTERS = {"one process": lambda options: [*CLI, "race", *(f"--{k}={v}" for k, v in options.items())]}
if shutil.which("ros2"):
    STARTERS["launch"] = lambda options: [*LAUNCH, *(f"{k}:={v}" for k, v in options.items())]


def watch_clock(command: list[str]) -> tuple[float, float]:
    """Seconds from the command to the first tick flown, and ticks a second from there on."""
    node, heard = rclpy.create_node("benchmark"), []
    newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(
        Clock, "/clock", lambda raw: heard.append((time.perf_counter(), peek_tick(raw))), newest, raw=True
    )
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as race:
        while race.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.05)
            time.sleep(0.02)  # a glance now and then leaves the cores to the race
    node.destroy_node()
    assert race.returncode == 0
    flown = [sample for sample in heard if 0 < sample[1] < heard[-1][1]]
    rate = (flown[-1][1] - flown[0][1]) / (flown[-1][0] - flown[0][0])
    return flown[0][0] - flown[0][1] / rate - began, rate  # this node may have found the clock late


def speed() -> None:
    cases: dict[str, dict[str, Any]] = {
        "sac, speed 0": {"speed": 0, "view": False},
        "sac, speed 0, window": {"speed": 0},
        "sac, quadrotor, speed 0": {"speed": 0, "view": False, "vehicle": "quadrotor"},
        "sac, real time, window": {"duration": 6},
        "four racers, real time, window": {"controller": "pid,dqn,sac,mpc", "duration": 6},
    }
    rclpy.init()
    rows = []
    for name, options in cases.items():
        rows.append({"what": name})
        for starter, command in STARTERS.items():
            start, rate = watch_clock(command(options))
            rows[-1] |= {f"{starter}: start s": f"{start:.1f}", f"{starter}: ticks/s": f"{rate:,.1f}"}
    print_table("The graph", rows)


def endurance(folder: Path) -> None:
    results, rows = folder / "results.json", []
    course = folder / "long.yaml"
    points = np.random.default_rng(0).uniform([-7, 7], [7, 21], (100_000, 2)).round(3)
    course.write_text("waypoints:\n" + "".join(f"  - {point}\n" for point in points.tolist()))

    def race(starter: str, **options: Any) -> tuple[float, float]:
        cost = measure(STARTERS[starter]({"speed": 0, "view": False, "json": results} | options))
        settings = resolve(**{name: str(value) for name, value in options.items() if name != "record"})
        wanted = evaluate(settings, settings.racers[0], [settings.options.seed], settings.courses).episodes
        assert all(result["episodes"] == wanted for result in json.loads(results.read_text())["results"])
        return cost

    for name, options in {
        "1,000 s": {"duration": 1000},
        "16 racers for 20 s": {"controller": ",".join(["sac"] * 16), "duration": 20},
        "100,000 waypoints": {"course": course},
    }.items():
        seconds, megabytes = race("one process", **options)
        rows.append({"what": name, "seconds": f"{seconds:.1f}", "peak MB": f"{megabytes:.0f}"})
    print_table("Endurance in one process; every result equals the in-process one", rows)
    starter, times = list(STARTERS)[-1], []
    for seed in range(50):
        times.append(race(starter, controller="pid", seed=seed, duration=1, record=folder / str(seed))[0])
        assert Recording(folder / str(seed)).ticks.tolist() == list(range(61))
    print(f"50 recorded races in a row ({starter}): no hang, no lost tick, the slowest {max(times):.1f} s in all")


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    parts = sys.argv[1:] or ["speed", "endurance"]
    if "speed" in parts:
        speed()
    if "endurance" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            endurance(Path(scratch))
