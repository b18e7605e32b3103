"""Real processes for tests: the nodes of a race, and a listening node in the test's own process."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from flights import ROOT
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from drone_sim.messages import readers
from drone_sim.ros.graph import plan_race

LIMIT = 100  # seconds; far more than any wait takes, even on a loaded machine that is compiling


def until(condition, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + LIMIT
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        pause()
    return value


class Process(subprocess.Popen):
    def __init__(self, command, log, **keywords):
        self.log = log
        with log.open("wb") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            super().__init__([str(word) for word in command], start_new_session=True, **streams | keywords)

    @property
    def output(self):
        return self.log.read_text()

    def finish(self):
        try:
            return self.wait(LIMIT)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self.args} did not end:\n{self.output}") from None

    def says(self, words):
        until(lambda: words in self.output or self.poll() is not None)
        assert words in self.output, self.output


class Processes:
    def __init__(self, folder):
        self.folder, self.started, self._probe = folder, [], None
        self.results_file = folder / "results.json"

    def start(self, *command, **keywords):
        self.started.append(Process(command, self.folder / f"process{len(self.started)}.log", **keywords))
        return self.started[-1]

    def cli(self, *words, **keywords):
        return self.start(sys.executable, "-m", "drone_sim", *words, **keywords)

    def command(self, spec):
        """What launch runs for one node."""
        parameters = self.folder / f"parameters{len(list(self.folder.glob('parameters*')))}.yaml"
        parameters.write_text(yaml.safe_dump({"/**": {"ros__parameters": spec.parameters}}))
        arguments = ["--ros-args", "-r", f"__ns:={spec.namespace}", "--params-file", str(parameters)]
        return [sys.executable, str(ROOT / "scripts" / spec.executable), *arguments]

    def plan(self, **options):
        _, specs = plan_race({"view": False, "json": self.results_file} | options)
        return {spec.namespace.strip("/") or spec.executable: spec for spec in specs}

    def race(self, watch=None, **options):
        """A process for each node, by name. The racer `watch` starts only once the probe can hear its race."""
        specs = self.plan(**options)
        nodes = {name: self.start(*self.command(spec)) for name, spec in specs.items() if name != watch}
        if watch:
            self.probe.reach(watch, 0)
            nodes[watch] = self.start(*self.command(specs[watch]))
        return nodes

    def run(self, executable, *, prefix=(), **parameters):
        """One node alone, as `ros2 run` starts it."""
        settings = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return self.start(*prefix, sys.executable, ROOT / "scripts" / executable, "--ros-args", *settings)

    def episodes(self):
        return {r["controller"]: r["episodes"][0] for r in json.loads(self.results_file.read_text())["results"]}

    @property
    def probe(self):
        self._probe = self._probe or Probe()
        return self._probe

    def end_all(self):
        for process in self.started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(f"--- {process.args}\n{process.output[-3000:]}")
        if self._probe:
            self._probe.close()


class Probe:
    def __init__(self):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, args=[], signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._statuses = {}

    def until(self, condition):
        return until(condition, lambda: self.executor.spin_once(timeout_sec=0.02))

    def idle(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def collect(self, kind, topic):
        """A list that fills while the probe waits."""
        heard, qos = [], QoSProfile(depth=5000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        return heard

    def reach(self, racer, tick):
        if racer not in self._statuses:
            self._statuses[racer] = self.collect(DiagnosticArray, f"/{racer}/status")
        heard = self._statuses[racer]
        self.until(lambda: heard and readers.read_tick(heard[-1].header.stamp) >= tick)

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        self.idle(0.2)  # for the reply's channel to be matched too
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)
