"""The node that flies any controller: convert, call, publish."""

import os
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import SetParametersResult
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from drone_sim import topics
from drone_sim.controller import Observation
from drone_sim.errors import ControllerError, InputError
from drone_sim.odometry import decode, load_compiler
from drone_sim.pilot import Pilot
from drone_sim.racers import controller_class
from drone_sim.registry import TASKS
from drone_sim.ros import messages
from drone_sim.ros.base import EVERY_TICK, FROM_ANYONE, LATCHED, Follower
from drone_sim.ros.inbox import Inbox
from drone_sim.settings.defaults import default
from drone_sim.settings.schema import Racer, Settings
from drone_sim.settings.section import validate

# Best effort: the simulator repeats a lost tick sooner than DDS would.
ONLY_NEWEST = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)


class ControllerHost(Follower):
    """It flies the racer that its namespace names. The controller's `Parameters` are its ROS parameters."""

    def __init__(self, source: str, **keywords: Any) -> None:
        super().__init__("controller", **keywords)
        self.racer, self._source = self.get_namespace().strip("/"), source
        self.declare("controller", source, "a registered name, a policy file or a Python file")
        section, self._kind = controller_class(source, None)
        shipped = default(section) or {}
        fields = self._kind.Parameters.described()
        if shipped:
            shipped = validate(self._kind.Parameters, shipped, section).model_dump(mode="json")
        usual = {n: shipped.get(n, None if f.is_required() else f.get_default()) for n, f in fields.items()}
        self._values = {
            name: self.declare(name, value, fields[name].description, read_only=False)
            for name, value in usual.items()
            if _fits_ros(value)
        }
        self._overridden = {name for name in self._values if name in self.given()}
        if None not in self._values.values():
            validate(self._kind.Parameters, self._values, f"racer {self.racer}")
        self.add_on_set_parameters_callback(self._on_parameters)
        self.pilot: Pilot | None = None
        self._episode, self._tick = -1, -1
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
        controller_class(self._source, settings.options.task)
        self._settings = settings
        self._reports = self.create_publisher(String, topics.PILOT, LATCHED)
        self.report(state="loading")
        from_race = {k: v for k, v in racers[self.racer].parameters.items() if k not in self._overridden}
        self._values |= from_race
        self.set_parameters(
            [
                Parameter(k, value=v)
                for k, v in from_race.items()
                if self.has_parameter(k) and v is not None and _fits_ros(v)
            ]
        )
        self.pilot = self._new_pilot()
        self._thrust = self.create_publisher(JointState, topics.THRUST, EVERY_TICK)
        task = TASKS.load(settings.options.task)
        self._periods = {name: sensor.period for name, sensor in task.sensors.items()}
        inbox = Inbox(self, self.racer, FROM_ANYONE if settings.options.sync else ONLY_NEWEST, self.on_tick)
        inbox.is_whole = self._is_whole
        inbox.expect(Odometry, topics.ODOM, topics.read_wire)
        inbox.expect(DiagnosticArray, topics.STATUS, topics.read_status)
        if task.aimed:
            self._periods["aim"] = 1
            inbox.expect(JointState, topics.JOINTS, lambda joints: np.array(topics.read_joints(joints)[2]), "aim")
        for name, sensor in task.sensors.items():
            inbox.expect(messages.CARRIERS[sensor.kind].type, name, messages.CARRIERS[sensor.kind].read)

    def _new_pilot(self) -> Pilot:
        values = {name: value for name, value in self._values.items() if value is not None}
        return Pilot(Racer(name=self.racer, source=self._source, parameters=values), self._settings, 1)

    def _is_whole(self, tick: int, parts: dict[str, Any]) -> bool:
        if topics.ODOM not in parts or topics.STATUS not in parts:
            return False
        age = tick - parts[topics.STATUS].start_tick
        return all(name in parts or (age % period and name in self._sensed) for name, period in self._periods.items())

    def on_tick(self, tick: int, parts: dict[str, Any]) -> None:
        status: topics.Status = parts[topics.STATUS]
        if status.phase == "finished":
            return
        if tick > self._tick:  # a repeated tick gets the same answer again
            if self._episode not in (-1, status.episode):
                self.pilot = self._new_pilot()
            assert self.pilot
            self._sensed |= {name: parts[name][None] for name in self._periods if name in parts}
            observation = Observation(
                tick - status.start_tick,
                np.array([decode(parts[topics.ODOM])]),
                np.array([status.phase == "flying"]),
                {name: reading.copy() for name, reading in self._sensed.items()},
            )
            messages.fill_joints(self._answer, *self.pilot.command(observation)[0].tolist())
            self._answer.header.stamp = messages.stamp(tick)
            self._tick, self._episode = tick, status.episode
            self.report(state="flying")
        self._thrust.publish(self._answer)

    def report(self, **changes: Any) -> None:
        """Tell the simulator how this node is doing, if that has changed."""
        if self._reports and (report := self._report | changes) != self._report:
            self._report = report
            self._reports.publish(messages.json_message(report))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in self._kind.Parameters.described()}
        values = self._values | changes
        try:
            checked = validate(self._kind.Parameters, {k: v for k, v in values.items() if v is not None}, "")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        self._overridden |= changes.keys()
        if self.pilot:
            self.pilot.controller.retune(checked)
        return SetParametersResult(successful=True)

    def attend(self) -> None:
        super().attend()
        # In a shared process, a controller that hangs holds up the simulator that would report it.
        if self._tick >= 0 and self.launcher == os.getpid():
            timeout = self._settings.options.timeout
            if timeout and self.busy_for() > timeout:
                raise ControllerError(f"racer {self.racer} has not answered for {timeout:g} s")

    def close(self) -> None:
        if self._reports and self.failed:
            self.report(state="failed")
        if self._report.get("state") in ("failed", "quit") and self.launcher != os.getpid():
            self._reports.wait_for_all_acked(Duration(seconds=0.3))


def _fits_ros(value: Any) -> bool:
    """ROS parameters are scalars, or lists of one type."""
    try:
        Parameter.Type.from_parameter_value(value)
    except TypeError:
        return False
    return True
