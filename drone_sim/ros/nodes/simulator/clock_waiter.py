"""Finds out whether an outside racer that has not answered is itself waiting, for the clock to move."""

from contextlib import suppress
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node, NodeNameNonExistentError

from drone_sim.support.liveness import OwnTime

LOOK_PERIOD = 0.25  # s
IDLE_LOOKS = 3  # looks in a row at which it must be idle, so that an answer on its way has time to arrive
ALWAYS_HEARD = ("rosgraph_msgs/msg/Clock", "rcl_interfaces/msg/ParameterEvent")  # by a node, unasked

IN_LOCK_STEP = (
    "in lock-step the clock moves only once it has answered, so its timers never fire; "
    "run with sync:=false, or answer each odom with that message's stamp"
)


class ClockWaiter:
    """It waits if the node that publishes its commands uses simulated time, and is idle.

    A node shows that it is idle by answering a request for a parameter. One that is loading or computing does not.
    """

    def __init__(self, node: Node, topic: str) -> None:
        """`topic` is the full name of the racer's commands."""
        self._node, self._topic = node, topic
        self._since_look, self._idle_looks = OwnTime(), 0
        self._client: Any = None
        self._reply: Any = None
        self.deaf = False  # whether it listens to nothing but the clock, so that no tick could wake it

    def waiting(self) -> bool:
        """Call this often, for as long as the racer has not answered."""
        if self._since_look.seconds() >= LOOK_PERIOD:
            self._since_look.restart()
            self._idle_looks = self._idle_looks + 1 if self._idle_on_sim_time() else 0
        return self._idle_looks >= IDLE_LOOKS

    def _idle_on_sim_time(self) -> bool:
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            who = publisher.node_name, publisher.node_namespace
            with suppress(NodeNameNonExistentError, RuntimeError):  # not yet known by name, or gone
                heard = {kinds[0] for _, kinds in self._node.get_subscriber_names_and_types_by_node(*who)}
                if ALWAYS_HEARD[0] in heard:
                    services = [name for name, _ in self._node.get_service_names_and_types_by_node(*who)]
                    service = next((name for name in services if name.endswith("/get_parameters")), None)
                    self.deaf = bool(service) and heard <= set(ALWAYS_HEARD)
                    return self._replies(service) if service else True  # some nodes cannot be asked
        return False

    def _replies(self, service: str) -> bool:
        """Whether the last request was answered, with `use_sim_time` true. It sends the next."""
        # The plain method, since the name is the other node's own, and in full.
        self._client = self._client or Node.create_client(self._node, GetParameters, service)
        values = self._reply.result().values if self._reply and self._reply.done() else None
        if self._reply and values is None:
            self._client.remove_pending_request(self._reply)  # a first reply may get lost, so ask afresh
        ready = self._client.service_is_ready()
        self._reply = self._client.call_async(GetParameters.Request(names=["use_sim_time"])) if ready else None
        return bool(values and values[0].bool_value)
