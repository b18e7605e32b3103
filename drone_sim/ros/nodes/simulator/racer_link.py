"""One racer as the simulator sees it: its drone, its topics, and what has been heard from it."""

import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from drone_sim.messages import readers, topics
from drone_sim.racers.faults import Failure
from drone_sim.racers.tunings import Tunings
from drone_sim.ros import writers
from drone_sim.ros.node import EVERY_TICK, FROM_ANYONE, HISTORY, LIVE, RaceNode
from drone_sim.ros.nodes.simulator.clock_waiter import IN_LOCK_STEP, ClockWaiter
from drone_sim.ros.nodes.simulator.robot import Robot
from drone_sim.ros.peer import Peer
from drone_sim.settings.schema import Racer, Settings
from drone_sim.simulation.crashes import CrashLog
from drone_sim.simulation.simulator import Simulator, Verdicts
from drone_sim.task import Task
from drone_sim.vehicles.vehicle import vehicle_of

FLOOD = 500  # messages beyond a generous few for each odom sent
GRAPH_MEMORY = 25.0  # seconds for which a killed publisher may still be counted


class RacerLink:
    def __init__(
        self, node: RaceNode, racer: Racer, settings: Settings, task: type[Task], heard: Callable[[], None]
    ) -> None:
        """`heard` is called whenever news of this racer may let the clock go on."""
        name, self._external = racer.name, racer.external
        self.name, self._node, self._settings, self._task, self._heard = name, node, settings, task, heard
        self.report: dict[str, Any] = {}  # what our own controller node says of itself
        self.peer = Peer(node.launcher)
        self.silent = ""  # the fault for which the race has stopped waiting for it
        self.lapse: Failure | None = None  # the first such fault of the race
        self.flown: list[dict[str, Any]] = []  # the result of each episode before this one
        self._tunings = Tunings()
        self._last_stamp, self._surplus, self._trust_graph_from = -1, 0, 0.0
        vehicle = vehicle_of(settings.drone)
        self._rotors, self._stopped = vehicle.rotor_joints, readers.Joints((0.0,) * settings.drone.rotors, np.nan)
        self._truth = writers.blank_odometry(name, vehicle)
        self._odom = writers.blank_odometry(name, vehicle, settings.conditions)
        self._joints = JointState()
        self._robot = Robot(node, name, settings)
        self._publish_truth = node.create_publisher(Odometry, f"/{name}/{topics.GROUND_TRUTH}", EVERY_TICK).publish
        self._publish_odom = node.create_publisher(Odometry, f"/{name}/{topics.ODOM}", EVERY_TICK).publish
        self._publish_joints = node.create_publisher(JointState, f"/{name}/{topics.JOINTS}", EVERY_TICK).publish
        self._thrust_topic = f"/{name}/{topics.THRUST}"
        commands = node.subscribe(JointState, self._thrust_topic, self._on_thrust, FROM_ANYONE)
        self._waiter = ClockWaiter(node, commands.topic_name)
        self._needs_clock = False  # whether it was found waiting for the clock before the start
        node.subscribe(String, f"/{name}/{topics.REPORT}", self._on_report, EVERY_TICK)
        node.listen(DiagnosticArray, f"/{name}/{topics.STATUS}", readers.read_status, self._on_status, LIVE)

    def begin(self, start: readers.EpisodeStart) -> None:
        tick, seeds = start.start_tick, [start.seed]
        if not self.flown:
            self._first_start = tick
        self._verdicts = Verdicts(np.zeros(1, int), np.zeros(1, int))
        self._simulator = Simulator(self._settings, self._task, seeds, self._settings.courses, self._verdicts)
        self._start, self._crashes = tick, CrashLog(self._settings, 1)
        self.faults: list[dict[str, Any]] = []
        self._told: set[str] = set()
        self.status = readers.Status(start.episode, tick, "flying", 0, 0, 0, seed=start.seed)
        self.command: readers.Joints | None = None
        self._robot.begin(self._simulator)
        self._arrive(tick, (self._settings.drone.hover_thrust,) * len(self._rotors))
        if self.silent:
            self._mark(self.silent)

    def step(self) -> None:
        """Fly one tick under the command that was heard, or with the rotors stopped."""
        thrusts, aim = self._stopped if self.silent else self.command or self._stopped
        flying = self.status.phase == "flying"
        self._verdicts.waits[0], self._verdicts.finished[0] = self.status.wait, self.status.phase == "finished"
        if self._needs_clock and not (self.command or self.silent or self._settings.options.sync):
            # Its timer could not fire before the start, so its drone is held until the first command.
            self._arrive(self.tick + 1, (self._settings.drone.hover_thrust,) * len(self._rotors))
            return
        self._simulator.step(np.array([(*thrusts, aim)]))
        if self._settings.options.sync:
            self.command = None
            self.peer.heard()
        self._arrive(self.tick + 1, thrusts if flying else self._stopped.thrusts)

    def _arrive(self, tick: int, thrusts: tuple[float, ...]) -> None:
        """Prepare the messages of a new tick. `thrusts`, in N, are those that led to it."""
        self.tick, self.judged, self._doubt = tick, False, ""
        self._robot.arrive(self.status)
        writers.fill_odometry(self._truth, self._simulator.truth.wires[0].tolist())
        writers.fill_odometry(self._odom, self._simulator.measured.wires[0].tolist())
        drone = self._settings.drone
        clipped = [min(max(thrust, drone.thrust_min), drone.thrust_max) for thrust in thrusts]
        writers.fill_joints(
            self._joints, self._rotors, [*clipped, self._simulator.aims[0] if self._task.aimed else np.nan]
        )

    def publish(self, stamp: Any) -> None:
        self._truth.header.stamp = self._odom.header.stamp = self._joints.header.stamp = stamp
        self._publish_truth(self._truth)
        self._publish_joints(self._joints)
        self._robot.publish(self.tick, stamp)
        self._publish_odom(self._odom)
        self._surplus = max(0, self._surplus - 10)

    @property
    def answered(self) -> bool:
        """Whether the clock need not wait for this racer's controller."""
        return self.command is not None or bool(self.silent) or self.status.phase == "finished"

    @property
    def ready(self) -> bool:
        """Whether the race may start. A controller node of ours must also have said what it flies with."""
        if not self._ours:
            return self.answered or (self._needs_clock and not self._settings.options.sync)
        return self.answered and bool(self.silent or self._tunings or self.status.phase == "finished")

    @property
    def _ours(self) -> bool:
        return self.peer.known or not self._external

    def look_for_a_timer(self) -> str:
        """Call this often before the start. It gives words for a racer that can never answer, and else none."""
        if self._ours or self.ready or not self._waiter.waiting():
            return ""
        if self._settings.options.sync:
            if self._waiter.deaf:
                return f"uses simulated time, and listens to nothing else; {IN_LOCK_STEP}"
            if not self._needs_clock:  # it may as well be waiting for a slow node of its own stack
                words = f"uses simulated time, and has not answered yet. If it runs on a timer: {IN_LOCK_STEP}"
                self._node.get_logger().warning(f"racer {self.name} {words}")
        self._needs_clock = True
        return ""

    @property
    def note(self) -> str:
        return self.silent.partition(":")[0] or ("assisted" if self.report.get("assisted") else "")

    def give_up(self, words: str, fault: str = "") -> None:
        """Stop the rotors, and stop waiting for this racer until it answers again."""
        self.silent = fault or ("death: its node has ended" if self.peer.dead else "silent")
        self._trust_graph_from = np.inf
        self._mark(self.silent)
        doubt = self._doubt if self.silent == "silent" else ""
        self._node.get_logger().error(f"racer {self.name} {words}{doubt}; its rotors are stopped")
        cause = f"silent: it {words}{doubt}" if self.silent == "silent" else self.silent
        when = {"tick": self.tick - self._start, "seed": self.status.seed} if self.tick else {}
        self.lapse = self.lapse or Failure(cause, f"racer {self.name} {words}{doubt}", when)

    def check_publishers(self) -> None:
        if time.monotonic() > self._trust_graph_from and self._node.count_publishers(self._thrust_topic) > 1:
            self._tell("two publishers", "has more than one publisher; the first answer to each tick counts")

    def episode(self) -> dict[str, Any]:
        result = (
            self.status.result(self._settings, self.tick)
            | {"effort": self._simulator.effort.means()[0]}
            | self._crashes.entry(0)
        )
        retuned = self._tunings.changes(self._start, self._first_start)
        marks = {"faults": self.faults, "assisted": self.report.get("assisted"), "retuned": retuned}
        return result | {name: mark for name, mark in marks.items() if mark}

    def parameters(self) -> dict[str, Any] | None:
        """Those with which its controller began the first episode that counts, if it has said."""
        return self._tunings.at(self._first_start)

    def _mark(self, fault: str) -> None:
        self.faults.append({"tick": self.tick - self._start, "fault": fault})

    def _tell(self, fault: str, words: str) -> None:
        if fault not in self._told:
            self._told.add(fault)
            self._mark(fault)
            self._node.get_logger().warning(f"{self._thrust_topic} {words}")

    def _on_status(self, tick: int, status: readers.Status) -> None:
        if tick == self.tick and not self.judged:
            if status.crashes > self.status.crashes:
                self._crashes.note(tick - self._start, np.array([status.crashes]), self._simulator.truth.states)
            self.status, self.judged = status, True
            self._heard()

    def _on_report(self, message: String) -> None:
        self.report = json.loads(message.data)
        self._tunings.hear(self.report)
        if self.report["state"] in ("failed", "quit") and not self.silent and self.status.phase != "finished":
            if self.report["state"] == "quit":  # a person's choice is no error
                self.silent = "quit"
                self._mark("quit")
            else:
                fault = self.report["fault"]  # only a node whose own planner is silent reports a silence
                self.give_up(f"has {'no command' if fault.startswith('silent') else 'failed'} ({fault})", fault)
            self._heard()

    def _on_thrust(self, message: JointState) -> None:
        self._surplus += 1
        if self._surplus > FLOOD and self._settings.options.sync:
            self._tell("flood", "is flooded; publish one message for each tick")
        try:
            command = readers.read_joints(message, self._rotors)
        except ValueError as error:
            self._tell(f"bad message: {error}", f"has a message that is ignored: {error}")
            return
        if self._settings.options.sync and not self._answers_this_tick(readers.read_tick(message.header.stamp)):
            return
        self._rejoin()
        self.command = command
        self.peer.heard()
        self._heard()

    def _answers_this_tick(self, tick: int) -> bool:
        remedy = "copy the stamp of odom into each answer, or run with sync:=false"
        if tick > self.tick:
            self._tell("future stamp", f"has stamps from the future, which are ignored; {remedy}")
            return False
        if tick > self._last_stamp and tick > 0:  # it is working, though perhaps still catching up
            self._rejoin()
        elif tick < self.tick:
            # Late answers to repeated ticks are normal. Only one that comes well into a silence casts doubt.
            kind = "stale" if tick else "zero"
            if not self.peer.known and self.peer.silence() > self._settings.options.timeout / 2:
                self._doubt = f" (its stamps are {kind}; {remedy})"
            if self._start + HISTORY < self.tick > tick + HISTORY and not self.silent:
                self._tell(f"{kind} stamp", f"has {kind} stamps, which are ignored; {remedy}")
        self._last_stamp = max(self._last_stamp, tick)
        return tick == self.tick and self.command is None

    def _rejoin(self) -> None:
        if self.silent and self.report.get("state") not in ("failed", "quit"):
            self.silent, self._trust_graph_from = "", time.monotonic() + GRAPH_MEMORY
            self.peer.heard()
            self._mark("rejoined")
            self._node.get_logger().info(f"racer {self.name} has rejoined")
