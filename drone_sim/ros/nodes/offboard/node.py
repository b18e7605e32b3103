"""The controller node for `offboard`: it hears `cmd_vel` and `goal_pose`, and in lock-step waits for them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from drone_sim.controller import Goal, Velocity
from drone_sim.messages import readers, topics
from drone_sim.racers.faults import STARTING, failure
from drone_sim.ros.node import FROM_ANYONE, LIVE
from drone_sim.ros.nodes.controller import ControllerNode
from drone_sim.ros.nodes.offboard.orders import read_goal, read_velocity
from drone_sim.ros.nodes.offboard.planner_link import PlannerLink
from drone_sim.ros.nodes.simulator.start_barrier import QUIET
from drone_sim.settings.schema import Settings
from drone_sim.support.liveness import LOOK_EVERY

FIXED = ("stamped", "lock_step")  # the parameters that decide the subscriptions
TYPE_CHECK_PERIOD = 1.0  # s


class OffboardNode(ControllerNode):
    def __init__(self, source: str, **keywords: Any) -> None:
        super().__init__(source, **keywords)
        self._orders: list[Velocity | Goal] = []  # for the next tick that is flown
        self._planner: PlannerLink | None = None  # in lock-step
        self._held: tuple[int, dict[str, Any]] | None = None  # the tick that waits for the planner, with its parts
        self._told: set[str] = set()

    def join(self, settings: Settings) -> None:
        super().join(settings)
        self._twist = TwistStamped if self._flown["stamped"] or self._flown["lock_step"] else Twist
        self._cmd_vel = self.resolve_topic_name(topics.CMD_VEL)
        self._hear(self._twist, topics.CMD_VEL, partial(read_velocity, racer=self.racer), FROM_ANYONE)
        self._hear(PoseStamped, topics.GOAL, read_goal, LIVE)  # reliable, since a goal is sent only once
        self.every(TYPE_CHECK_PERIOD, self._check_type)
        if self._flown["lock_step"] and settings.options.sync:
            self._planner = PlannerLink(self.launcher)
            self.every(LOOK_EVERY, self._watch_planner)
        else:
            self._hear(PoseStamped, f"/{topics.GOAL}", read_goal, LIVE)  # where RViz's tool publishes

    def _hear(self, kind: type, topic: str, read: Callable[[Any], Velocity | Goal], qos: Any) -> None:
        def receive(message: Any) -> None:
            try:
                order = read(message)
            except ValueError as error:
                cause, *given = error.args
                order, words = None, "".join([cause, *(f", not {value!r}" for value in given)])
                self._tell(topic + cause, f"a message on {topic} is ignored: {words}")
            if self._planner:
                now = self._held[0] if self._held else self._tick + 1
                self._planner.hear(readers.read_tick(message.header.stamp), order, now)
                self._fly_if_answered()
            elif order:
                self._orders = [order]

        self.subscribe(kind, topic, receive, qos)

    def on_tick(self, tick: int, parts: dict[str, Any]) -> None:
        if not self._planner or tick <= self._tick or parts[topics.STATUS].phase == "finished":
            self._held = None
            super().on_tick(tick, parts)
            return
        if not self._held or self._held[0] != tick:
            self._planner.peer.heard()
        self._held = tick, parts
        self._fly_if_answered()

    def _fly_if_answered(self) -> None:
        if self._planner and self._held and (orders := self._planner.take(self._held[0])) is not None:
            held, self._held, self._orders = self._held, None, orders
            super().on_tick(*held)

    def prepare(self) -> None:
        assert self.controller_handle.runner
        controller: Any = self.controller_handle.runner.controller
        while self._orders:
            controller.order(self._orders.pop(0))

    def _watch_planner(self) -> None:
        """This node times the planner, and tells the simulator meanwhile that it is not the one that hangs."""
        assert self._planner
        planner, options, starting = self._planner, self._settings.options, self._tick < 0
        if not self._held or self._report["state"] == "failed" or self.race_state["banner"] == "paused":
            planner.peer.heard()
            return
        self._signed_at = 0.0  # so that `attend` signs again
        alone = len(self._settings.racers) == 1  # with no one kept waiting, there is time to open a second terminal
        limit = options.timeout and (options.start_timeout * (4 if alone else 1) if starting else options.timeout)
        doubt = f" (its stamps are {planner.doubt}; copy the stamp of odom into each command)" if planner.doubt else ""
        where = f"on {self._cmd_vel} or {topics.GOAL}{doubt}"
        if trouble := planner.peer.trouble(limit):
            cause = f"its planner {trouble} {where}"
            if starting and alone and options.speed:  # nobody wants to sit through a race with no one flying
                raise failure(self.racer, STARTING, "silent", cause)
            planner.lapsed = True
            self.report(state="failed", fault=f"silent: {cause}")
        elif planner.peer.silence() > QUIET:
            self._tell(f"waiting {self._tick}", f"waiting for a planner to answer {where}")

    def _check_type(self) -> None:
        """DDS drops a message of the wrong type without a word."""
        wanted = self._twist.__name__
        for publisher in self.get_publishers_info_by_topic(self._cmd_vel):
            if (kind := publisher.topic_type.rpartition("/")[2]) != wanted:
                remedies = {"TwistStamped": "; set stamped to true", "Twist": "; set stamped and lock_step to false"}
                self._tell(
                    kind, f"{self._cmd_vel} has a publisher of {kind}, but takes {wanted}{remedies.get(kind, '')}"
                )

    def _tell(self, key: str, words: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self.get_logger().warning(words)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if self.settings and parameter.name in FIXED and parameter.value != self._flown[parameter.name]:
                return SetParametersResult(successful=False, reason=f"{parameter.name} cannot change during a race")
        return super()._on_parameters(parameters)
