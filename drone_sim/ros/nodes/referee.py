"""The referee node: it judges each true state, and publishes its verdict and what each controller may sense."""

from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Int32, String
from visualization_msgs.msg import Marker, MarkerArray

from drone_sim.messages import readers, topics
from drone_sim.registry import TASKS
from drone_sim.ros import writers
from drone_sim.ros.node import EVERY_TICK, LATCHED, LIVE, ParticipantNode
from drone_sim.ros.synchronizer import TickSynchronizer
from drone_sim.scene import Shape, racer_colour
from drone_sim.settings.schema import Settings
from drone_sim.simulation.episodes import outcome
from drone_sim.task import Task
from drone_sim.units import TICK_RATE
from drone_sim.vehicles.vehicle import load_compiler, vehicle_of

MARKER_PERIOD = 3  # ticks


class RefereeNode(ParticipantNode):
    def __init__(self, **keywords: Any) -> None:
        super().__init__("referee", **keywords)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, EVERY_TICK)
        self._judges: list[Judge] = []
        load_compiler()

    def join(self, settings: Settings) -> None:
        self.start = readers.EpisodeStart(0, settings.options.seed, 0)  # the latest that was announced
        self._judges = [Judge(self, settings, number) for number in range(len(settings.racers))]
        self._settings = settings
        self.subscribe(String, topics.EPISODE, self._on_episode, LATCHED)

    def _on_episode(self, message: String) -> None:
        self.start = readers.read_episode(message)
        for judge in self._judges:
            judge.catch_up()

    def judged(self, tick: int) -> None:
        """Draw the whole scene for RViz, once every racer has reached this tick."""
        if tick % MARKER_PERIOD or any(judge.tick != tick for judge in self._judges):
            return
        if self._markers.get_subscription_count():
            edges = vehicle_of(self._settings.drone).field_edges(self._settings.arena)
            stamp = writers.stamp(tick)
            field = writers.marker("race", Shape("field", "lines", edges, 0.1, (0.6, 0.65, 0.7, 1.0)), stamp)
            racers = [marker for judge in self._judges for marker in judge.markers(stamp)]
            self._markers.publish(MarkerArray(markers=[field, *racers]))


class Judge:
    """One racer's own copy of the task."""

    def __init__(self, node: RefereeNode, settings: Settings, number: int) -> None:
        self._node, self._settings, self._colour = node, settings, racer_colour(number)
        self._name = name = settings.racers[number].name
        self._kind: type[Task] = TASKS.load(settings.options.task)
        self.tick = -2
        self._early: tuple[int, dict[str, Any]] | None = None  # a first tick that came before its announcement
        self._status: readers.Status | None = None
        self._shapes: list[Shape] = []
        self._drawn: list[Marker] = []
        self._readings: dict[str, bytes] = {}  # each sensor's latest
        self._messages: dict[str, Any] = {}  # and the message that carries it
        self._sensors: dict[str, Any] = {
            sensor: node.create_publisher(writers.CARRIERS[spec.kind].type, f"/{name}/{sensor}", EVERY_TICK)
            for sensor, spec in self._kind.sensors.items()
        }
        self._verdicts = node.create_publisher(DiagnosticArray, f"/{name}/{topics.STATUS}", EVERY_TICK)
        self._score = node.create_publisher(Int32, f"/{name}/{topics.SCORE}", LATCHED)
        self._scene = node.create_publisher(MarkerArray, f"/{name}/{topics.SCENE}", EVERY_TICK)
        synchronizer = TickSynchronizer(node, name, LIVE, self._on_tick)
        synchronizer.expect(topics.GROUND_TRUTH)
        if self._kind.aimed:
            synchronizer.expect(topics.JOINTS)

    def catch_up(self) -> None:
        early, self._early = self._early, None
        if early and early[0] > self.tick:
            self._on_tick(*early)

    def _on_tick(self, tick: int, parts: dict[str, Any]) -> None:
        new = tick > self.tick
        if new:
            if tick > self.tick + 1:  # the clock skips only between episodes
                if tick != self._node.start.start_tick:
                    self._early = tick, parts
                    return
                self._episode, self._seed, self._start = self._node.start
                self._task = self._kind(self._settings, [self._seed], self._settings.courses)
            self.tick, self._state = tick, self._task.vehicle.decode(parts[topics.GROUND_TRUTH])
            aim = parts[topics.JOINTS].aim if self._kind.aimed else 0.0
            self._task.judge(tick - self._start, np.array([self._state]), np.array([aim]))
            self._refresh()
        stamp = writers.stamp(tick)
        for sensor, publisher in self._sensors.items():
            if (tick - self._start) % self._kind.sensors[sensor].period == 0:
                self._messages[sensor].header.stamp = stamp
                publisher.publish(self._messages[sensor])
        self._verdict.header.stamp = stamp
        self._verdicts.publish(self._verdict)
        if new:
            self._node.judged(tick)

    def _refresh(self) -> None:
        """Rebuild the messages whose content has changed."""
        task, standing = self._task, self._task.standings[0]
        wait, score = int(standing["wait"]), int(standing["score"])
        over = standing["finished"] or self.tick - self._start >= self._settings.ticks
        phase = "finished" if over else "waiting" if wait else "flying"
        result = outcome(task, 0, self._settings.courses) if over else None
        crashes = int(standing["crashes"])
        status = readers.Status(self._episode, self._start, phase, wait, score, crashes, result, self._seed)
        if self._status is None or score != self._status.score:
            self._score.publish(Int32(data=score))
        if status != self._status:
            self._status, self._verdict = status, writers.status_message(self._name, status)
        for sensor, readings in task.sense().items():
            if self._readings.get(sensor) != readings.tobytes():
                write = writers.CARRIERS[task.sensors[sensor].kind].write
                self._readings[sensor] = readings.tobytes()
                self._messages[sensor] = write(self._name, readings[0], task.sensors[sensor])
        # The scene is also repeated each second, so that any stretch of a bag has it.
        if (shapes := task.scene(0, self._colour)) != self._shapes or self.tick % TICK_RATE == 0:
            stamp = writers.stamp(self.tick)
            self._shapes, self._drawn = (
                shapes,
                [writers.marker(self._name, shape, stamp) for shape in shapes],
            )
            self._scene.publish(MarkerArray(markers=self._drawn))

    def markers(self, stamp: Any) -> list[Marker]:
        """This racer's drone and scene, for RViz."""
        outline = Shape("drone", "lines", self._task.vehicle.outline(self._state), 0.15, self._colour)
        drone = writers.marker(self._name, outline, stamp)
        for marker in self._drawn:
            marker.header.stamp = stamp
        return [drone, *self._drawn]
