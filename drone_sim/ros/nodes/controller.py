"""The node that flies any controller: convert, call, publish."""

import os
import signal
from functools import partial
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from drone_sim.controller import OBSERVATIONS
from drone_sim.errors import ControllerError, InputError
from drone_sim.messages import readers, topics
from drone_sim.racers.faults import STARTING, allowance, failure
from drone_sim.racers.handles import ChildController, LocalController
from drone_sim.racers.loading import is_shipped, registered_name
from drone_sim.registry import TASKS
from drone_sim.ros import writers
from drone_sim.ros.node import EVERY_TICK, FROM_ANYONE, ParticipantNode
from drone_sim.ros.synchronizer import TickSynchronizer
from drone_sim.settings.schema import Racer, Settings
from drone_sim.vehicles.vehicle import load_compiler, vehicle_of

# Best effort: the simulator repeats a lost tick sooner than DDS would.
ONLY_NEWEST = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)


class ControllerNode(ParticipantNode):
    """It flies the racer that its namespace names. The controller's `Parameters` are its ROS parameters."""

    in_racers_namespace = True

    def __init__(self, source: str, **keywords: Any) -> None:
        super().__init__("controller", **keywords)
        self.racer, self._source = self.get_namespace().rpartition("/")[2], source
        self.declare("controller", source, "a registered name, a policy file or a Python file")
        racer = Racer(name=self.racer, source=source)
        self.controller_handle = LocalController(racer) if is_shipped(source) else ChildController(racer)
        self._described = self.controller_handle.describe()
        declared = {
            name: self.declare(name, usual, description, read_only=False)
            for name, (usual, description) in self._described.items()
            if _fits_ros(usual)
        }
        self._values = {name: value for name, value in declared.items() if value is not None}
        self._overridden = declared.keys() & self.given().keys()
        if None not in declared.values():
            self.controller_handle.retune(self._values, STARTING)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._flown: dict[str, Any] = {}  # every parameter, as the controller has it
        self._episode, self._tick = -1, -1
        self._at = STARTING  # the tick of the episode that the controller was last given
        self._sensed: dict[str, np.ndarray] = {}
        self._answer = JointState()
        self._report: dict[str, Any] = {}
        self._reports: Any = None
        load_compiler()

    def join(self, settings: Settings) -> None:
        racers = {racer.name: racer for racer in settings.racers}
        if self.racer not in racers:
            raise InputError(
                f"the race has no racer named {self.racer}, only {', '.join(racers)}; "
                f"start it with controller:=external:{self.racer}"
            )
        registered_name(self._source, settings.options.task)  # a policy must be for this task
        self._settings, self._vehicle = settings, vehicle_of(settings.drone)
        self._rotors = self._vehicle.rotor_joints
        self._reports = self.create_publisher(String, topics.REPORT, EVERY_TICK)
        self.report(state="loading")
        # The defaults were declared before the drone was known, and a race has no parameters for an external racer.
        described = self.controller_handle.describe(settings) if racers[self.racer].external else {}
        fitted = {name: usual for name, (usual, _) in described.items() if usual != self._described[name][0]}
        from_race = {k: v for k, v in (fitted | racers[self.racer].parameters).items() if k not in self._overridden}
        self._values |= from_race
        self.set_parameters(
            [
                Parameter(k, value=v)
                for k, v in from_race.items()
                if self.has_parameter(k) and v is not None and _fits_ros(v)
            ]
        )
        self._flown = self.controller_handle.start(settings, self._values)
        self._thrust = self.create_publisher(JointState, topics.THRUST, EVERY_TICK)
        task = TASKS.load(settings.options.task)
        self._periods = {name: sensor.period for name, sensor in task.sensors.items()}
        synchronizer = TickSynchronizer(
            self, self.racer, FROM_ANYONE if settings.options.sync else ONLY_NEWEST, self.on_tick
        )
        synchronizer.is_whole = self._is_whole
        synchronizer.expect(topics.ODOM)
        synchronizer.expect(topics.STATUS)
        if task.aimed:
            self._periods["aim"] = 1
            synchronizer.expect_as("aim", JointState, topics.JOINTS, _read_aim)
        for name, sensor in task.sensors.items():
            carrier = writers.CARRIERS[sensor.kind]
            synchronizer.expect_as(name, carrier.type, name, partial(carrier.read, self._vehicle))

    def _is_whole(self, tick: int, parts: dict[str, Any]) -> bool:
        if topics.ODOM not in parts or topics.STATUS not in parts:
            return False
        age = tick - parts[topics.STATUS].start_tick
        return all(name in parts or (age % period and name in self._sensed) for name, period in self._periods.items())

    def on_tick(self, tick: int, parts: dict[str, Any]) -> None:
        """Answer a tick. `parts` has what was read from each topic that the controller needs."""
        status: readers.Status = parts[topics.STATUS]
        if status.phase == "finished":
            return
        if tick > self._tick:  # a repeated tick gets the same answer again
            if self._episode not in (-1, status.episode):
                self._at = STARTING
                self.controller_handle.start(self._settings, self._values)
            self._at = tick - status.start_tick
            if self._flown != self._report.get("parameters"):
                self.report(parameters=self._flown, since=tick)
            self._sensed |= {name: parts[name][None] for name in self._periods if name in parts}
            observation = OBSERVATIONS[self._vehicle.name](
                self._at,
                np.array([self._vehicle.decode(parts[topics.ODOM])]),
                np.array([status.phase == "flying"]),
                {name: reading.copy() for name, reading in self._sensed.items()},
            )
            self.prepare()
            writers.fill_joints(self._answer, self._rotors, self.controller_handle.command(observation)[0].tolist())
            self._answer.header.stamp = writers.stamp(tick)
            self._tick, self._episode = tick, status.episode
            self.report(state="flying")
        self._thrust.publish(self._answer)

    def prepare(self) -> None:
        """Called just before the controller acts, when any new episode has begun."""

    def report(self, **changes: Any) -> None:
        """Tell the simulator how this node is doing, if that has changed."""
        if self._reports and (report := self._report | changes) != self._report:
            self._report = report
            self._reports.publish(writers.json_message(report))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in self._described}
        try:
            self._flown = self.controller_handle.retune(self._values | changes, self._at)
        except (InputError, ControllerError) as error:
            if isinstance(error, ControllerError):
                self.fail(error)
            return SetParametersResult(successful=False, reason=str(error))
        self._values |= changes
        self._overridden |= changes.keys()
        return SetParametersResult(successful=True)

    def callback_limit(self) -> float:
        # A child's handle times its own calls.
        if not self._reports or isinstance(self.controller_handle, ChildController):
            return 0.0
        return allowance(self._settings.options, self._at)[1]

    def hang(self, limit: float, where: str) -> Exception:
        return failure(self.racer, self._at, "hang", f"no answer for {limit:g} s, at {where}")

    def close(self) -> None:
        if isinstance(self.failure, ControllerError):
            self.report(state="failed", fault=self.failure.fault)
        elif self.failed:
            cause = self.failure or f"its node was ended by {signal.Signals(self.stopped_by).name}"
            self.report(state="failed", fault=f"death: {cause}")
        racing = self.race_state["phase"] not in ("finished", "closed", "failed")
        if self._report.get("state") in ("failed", "quit") and self.launcher != os.getpid() and racing:
            self._reports.wait_for_all_acked(Duration(seconds=2))
        self.controller_handle.close()


def _read_aim(joints: JointState) -> np.ndarray:
    return np.array(readers.read_joints(joints).aim)


def _fits_ros(value: Any) -> bool:
    """ROS parameters are scalars, or lists of one type."""
    try:
        Parameter.Type.from_parameter_value(value)
    except TypeError:
        return False
    return True
