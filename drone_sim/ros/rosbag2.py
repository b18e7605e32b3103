"""`ros2 bag record` and `ros2 bag play`, as the nodes of a race find them on the graph."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from rclpy.node import Node
from rclpy.topic_endpoint_info import TopicEndpointInfo

from drone_sim.errors import InputError
from drone_sim.messages import topics
from drone_sim.ros.namespace import scoped
from drone_sim.settings.schema import Settings
from drone_sim.support.liveness import LOOK_EVERY, OwnTime

# A recorder and a player each publish one of these, whatever their nodes are named.
RECORDER_EVENTS, PLAYER_EVENTS = "/events/write_split", "/events/read_split"
# Own time for a recorder's next subscription. Fast DDS may find a process only at its announcement, every 3 s.
DISCOVERY_LIMIT = 5.0
SETTINGS_DUE = 3.0  # s after which a player that has sent no settings is remarked on

NodeName = tuple[str, str]  # namespace and name


def _nodes(endpoints: Iterable[TopicEndpointInfo]) -> set[NodeName]:
    """An endpoint is discovered a little before its node's name is. It counts from then."""
    return {(each.node_namespace, each.node_name) for each in endpoints if each.node_name != "_NODE_NAME_UNKNOWN_"}


def _publishing(node: Node, ending: str) -> set[NodeName]:
    names = (topic for topic, _ in node.get_topic_names_and_types() if topic.endswith(ending))
    return _nodes(endpoint for topic in names for endpoint in node.get_publishers_info_by_topic(topic))


def _is_played(node: Node, *names: str) -> bool:
    """Whether `ros2 bag play` publishes any of these topics."""
    players = _publishing(node, PLAYER_EVENTS)
    return bool(players) and any(players & _nodes(node.get_publishers_info_by_topic(scoped(t))) for t in names)


def _local_processes() -> list[int]:
    """The ids of this host's recorders and players on our domain. They are known sooner this way than by DDS."""

    def domain(text: str | None) -> str:
        return (text or "").strip().lstrip("0")

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = [Path(word).name for word in process.cmdline()[1:4]]  # the interpreter comes first
            is_tool = command in (["ros2", "bag", "record"], ["ros2", "bag", "play"])
            if is_tool and domain(process.environ().get("ROS_DOMAIN_ID")) == domain(os.environ.get("ROS_DOMAIN_ID")):
                found.append(process.pid)
    return found


class BagTools:
    """Holds the start for recorders, and refuses to race beside a played race.

    A recorder asks for only the last ten messages of a topic, so a publisher's history cannot make up for a late one.
    """

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._processes = node, _local_processes()
        spaces = [f"/{racer.name}/" for racer in settings.racers]
        leaves = (topics.GROUND_TRUTH, topics.ODOM, topics.JOINTS, topics.STATUS)
        self._ours = [topics.SETTINGS, topics.STATE, *(space + leaf for space in spaces for leaf in leaves)]
        self._wanted = [*self._ours, topics.RESULTS, *(space + topics.THRUST for space in spaces)]
        self._waited, self._missing = OwnTime(lambda: {os.getpid(), *self._processes}), -1
        self._since_check = OwnTime()
        self.recording = False  # whether a recorder has been seen

    def check_for_a_player(self) -> None:
        """Call this often; it looks a few times a second."""
        if self._since_check.seconds():
            self._since_check.restart()
            self.refuse_a_player()

    def refuse_a_player(self) -> None:
        """Its states and verdicts would be taken for this race's."""
        if _is_played(self._node, *self._ours):
            raise InputError(
                "`ros2 bag play` is playing a race on this ROS domain; stop it, or set another ROS_DOMAIN_ID"
            )

    def ready(self) -> bool:
        """Whether every recorder has subscribed to the race. One that wants only some topics is given up on."""
        self.refuse_a_player()
        node, players = self._node, _publishing(self._node, PLAYER_EVENTS)
        recorders = _publishing(node, RECORDER_EVENTS) - players  # a player repeats the events in its bag
        self.recording = self.recording or bool(recorders)
        undiscovered = max(0, sum(map(psutil.pid_exists, self._processes)) - len(recorders | players))
        missing = undiscovered * (len(self._wanted) + 1)
        if recorders:
            listeners = (_nodes(node.get_subscriptions_info_by_topic(scoped(topic))) for topic in self._wanted)
            missing += sum(len(recorders - each) for each in listeners)
        if missing != self._missing:
            self._missing = missing
            self._waited.restart()
        return not missing or self._waited.seconds() > DISCOVERY_LIMIT


class Playback:
    """Tells a node whether the race that it follows comes from `ros2 bag play`, which may pause for ever."""

    def __init__(self, node: Node) -> None:
        self._node, self._looked, self._warned = node, 0.0, False
        self._began: float | None = None
        self.playing = self.ended = False

    def look(self, *, joined: bool) -> None:
        """Call this often. `joined` says that the node has had the race's settings."""
        if (now := time.monotonic()) < self._looked + LOOK_EVERY:
            return
        was_playing, self._looked = self.playing, now
        self.playing = _is_played(self._node, topics.SETTINGS, topics.STATE)
        self.ended = joined and was_playing and not self.playing
        self._began = (self._began or now) if self.playing else None
        if self._began and now > self._began + SETTINGS_DUE and not (joined or self._warned):
            self._warned = True
            self._node.get_logger().warning(
                f"`ros2 bag play` has sent no {topics.SETTINGS} yet. An older bag has them only at its start: "
                "play it from there, or use `drone-sim replay BAG --start SECONDS`"
            )
