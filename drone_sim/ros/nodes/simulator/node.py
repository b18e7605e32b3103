"""The simulator node: it owns the settings and the clock, and steps when it has heard from everyone."""

import math
import os
import time
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from rcl_interfaces.msg import SetParametersResult
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from drone_sim.errors import DroneSimError
from drone_sim.evaluation.results import RacerResult, results_document, write_results
from drone_sim.messages import readers, topics
from drone_sim.registry import TASKS
from drone_sim.ros import writers
from drone_sim.ros.graph import check_race
from drone_sim.ros.network.discovery import claim_domain, second_race_error
from drone_sim.ros.node import EVERY_TICK, HISTORY, LIVE, PATIENCE, RaceNode
from drone_sim.ros.nodes.simulator.announcer import Announcer
from drone_sim.ros.nodes.simulator.fault_monitor import FaultMonitor
from drone_sim.ros.nodes.simulator.pacer import Pacer
from drone_sim.ros.nodes.simulator.racer_link import RacerLink
from drone_sim.ros.nodes.simulator.start_barrier import PRESS_A_KEY, QUIET, start_barrier
from drone_sim.ros.rosbag2 import BagTools
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Options, Settings
from drone_sim.support.liveness import OwnTime
from drone_sim.units import TICK_RATE
from drone_sim.view.table import print_ranking

WATCH_PERIOD = 0.02  # s between two looks at the race's phase and the other nodes
COUNTDOWN = 3.0  # s before a race in which a person flies
LOOK_AROUND = 1.5  # seconds spent listening for another machine's race
UNSAVED_TICKS = HISTORY - 4  # how far the clock may run ahead of the bag on disk


class SimulatorNode(RaceNode):
    """Its phases are starting, countdown (only if a person flies), running and finished."""

    settings: Settings

    def __init__(self, settings: Settings | None = None, **keywords: Any) -> None:
        """Without `settings`, they come from the node's parameters."""
        super().__init__("simulator", **keywords)
        fields = Options.described()
        given = {name: value for name, value in self.given().items() if name in fields}
        self.settings = settings = settings or resolve(**given)
        self.options = options = settings.options
        for name, value in options.model_dump(mode="json", exclude={"network"}).items():
            shown = "" if value in (None, []) else value
            self.declare(name, shown, fields[name].description, read_only=name != "speed", resolved=True)
        check_race(settings, starts_nodes=False)
        self._claim, self._bag_tools = claim_domain(), BagTools(self, settings)
        if options.network:
            time.sleep(LOOK_AROUND)
            self._bag_tools.refuse_a_player()
            if self.count_publishers(topics.STATE):
                raise second_race_error()

        self._phase, self._banner, self._announcer = "starting", "", Announcer(self)
        self._publish_clock = self.create_publisher(Clock, topics.CLOCK, EVERY_TICK).publish
        self._document: dict[str, Any] | None = None
        self._recorded = -1 if options.record else math.inf  # the last tick that the recorder has saved
        self._steps_left = math.inf  # finite while paused
        self._in_phase, self._tick_began, self._repeat_at = OwnTime(), time.monotonic(), 0.0
        task = TASKS.load(options.task)
        self._links = [RacerLink(self, racer, settings, task, self._advance) for racer in settings.racers]
        self._monitor = FaultMonitor(self, self._links, options)
        self._episode = -1
        self._begin(0, options.seed)

        self.subscribe(String, topics.ALIVE, self._monitor.on_alive, EVERY_TICK)
        self.subscribe(Time, topics.RECORDED, self._on_recorded, LIVE)
        self.create_service(SetBool, topics.PAUSE, self._on_pause)
        for name, action in ((topics.STEP, self._step), (topics.RESET, self._reset), (topics.STOP, self._finish)):
            self.create_service(Trigger, name, self._service(action))
        self.every(WATCH_PERIOD, self._watch)
        self._pacer = Pacer(self, options.speed, self._advance)
        self.add_on_set_parameters_callback(self._on_parameters)

    # The clock

    def _begin(self, tick: int, seed: int) -> None:
        self._tick = self._start = tick
        self._episode, self._seed = self._episode + 1, seed
        start = readers.EpisodeStart(self._episode, seed, tick)
        self._announcer.announce_episode(start)
        for link in self._links:
            link.begin(start)
        self._publish()

    def _begin_again(self, seed: int) -> None:
        # Time never runs backward. The referee knows a new episode by the clock's skip to a later whole second.
        self._begin((self._tick + 1) // TICK_RATE * TICK_RATE + TICK_RATE, seed)
        self._start_clock()

    def _next_episode(self) -> None:
        for link in self._links:
            link.flown.append(link.episode())
        self._begin_again(self._seed + 1)

    def _episode_over(self) -> bool:
        return all(link.status.phase == "finished" for link in self._links)

    def _publish(self, *, repeat: bool = False) -> None:
        stamp = writers.stamp(self._tick)
        # `ros2 bag record --use-sim-time` subscribes to nothing until the clock has left zero.
        self._publish_clock(Clock(clock=Time(nanosec=1) if self._bag_tools.recording and not self._tick else stamp))
        for link in self._links:
            if not repeat or not (link.judged and link.answered) or self._phase == "starting":
                link.publish(stamp)
        if not repeat:
            self._tick_began, self._repeat_at = time.monotonic(), WATCH_PERIOD
            self._monitor.referee.heard()

    def _heard_from_all(self) -> bool:
        sync = self.options.sync
        return all(link.judged and (link.answered or not sync) for link in self._links)

    def _advance(self) -> None:
        if self._phase != "running" or not self._heard_from_all():
            return
        over = self._episode_over()
        if over and self._seed == self.settings.seeds[-1]:
            self._finish()
            return
        if self._steps_left < 1 or self._recorder_behind():
            return
        if not self._pacer.take_tick():
            return
        self._steps_left -= 1
        if over:
            self._next_episode()
            return
        self._tick += 1
        for link in self._links:
            link.step()
        self._publish()
        self._announcer.repeat_settings(self._tick)

    def _recorder_behind(self) -> bool:
        unsaved = self._tick - max(self._recorded, self._start - 1)
        return unsaved >= UNSAVED_TICKS or (unsaved > 0 and self._episode_over())  # or short episodes would outrun it

    def _on_recorded(self, stamp: Time) -> None:
        self._monitor.recorder.heard()
        self._recorded = max(self._recorded, readers.read_tick(stamp))
        self._advance()

    # The race's phases

    def _enter(self, phase: str) -> None:
        self._phase, self._banner = phase, ""
        self._pacer.restart()
        self._in_phase.restart()
        self._tick_began = time.monotonic()
        self._monitor.restart()

    def _watch(self) -> None:
        if not self._announcer.settings:  # only now: a node that has them expects the simulator's heartbeat
            self._announcer.announce_settings(self.settings)
        if self._phase != "finished":
            self._bag_tools.check_for_a_player()
        in_phase, waited = self._in_phase.seconds(), time.monotonic() - self._tick_began
        # A message may have been lost, so a tick that goes unanswered is published again, ever less often.
        if self._phase in ("starting", "running") and waited >= self._repeat_at:
            self._repeat_at = waited + min(waited / 2, 0.1)
            if self._phase == "starting" or not self._heard_from_all():
                self._publish(repeat=True)
        people = [link for link in self._links if link.report.get("person")]
        if people and all(link.note == "quit" for link in people) and self._phase != "finished":
            self._finish()
        elif self._phase == "starting":
            self._watch_start(in_phase)
        elif self._phase == "countdown":
            self._banner = str(math.ceil(COUNTDOWN - in_phase))
            if in_phase >= COUNTDOWN:
                self._enter("running")
        elif self._phase == "running":
            self._watch_race(waited)
        elif in_phase >= (2.0 if self.options.view and self._pacer.period else 0.0):  # time to read the ranking
            saved = self._recorded >= self._tick or bool(self._monitor.recorder.trouble(PATIENCE))
            self.done = saved and (in_phase > 0.2 or not (self.options.view or people or self._bag_tools.recording))
        self._advance()

    def _watch_start(self, waited: float) -> None:
        vital = {} if all(link.judged for link in self._links) else {"referee": self._monitor.referee}
        vital |= {"recorder": self._monitor.recorder} if self._recorded < 0 else {}
        banner = start_barrier(self._links, vital, waited, self.options)
        if banner is None and not self._bag_tools.ready():
            banner = "waiting for ros2 bag record to subscribe"
        viewer_due = self.options.view and self.launcher and waited < PATIENCE
        if banner is None and not (viewer_due and not self.count_publishers(topics.KEYS)):
            self._start_clock()
        elif banner and banner not in (self._banner, PRESS_A_KEY):
            self.get_logger().info(banner)
        if self._phase == "starting":
            self._banner = banner or ""

    def _start_clock(self) -> None:
        self._announcer.announce_settings(self._as_flown())
        self._enter("countdown" if any(link.report.get("person") for link in self._links) else "running")

    def _watch_race(self, waited: float) -> None:
        paused = self._steps_left < 1
        missing = ", ".join(self._monitor.check(waited, paused=paused, recorder_behind=self._recorder_behind()))
        banner = "paused" if paused else f"waiting for {missing}" if missing and waited > QUIET else ""
        if banner not in (self._banner, "paused", ""):
            self.get_logger().info(banner)
        self._banner = banner
        if paused:
            self._tick_began, self._repeat_at = time.monotonic(), 0.0

    def _as_flown(self) -> Settings:
        """The settings with each racer's parameters as it flies them, which its node may have been given by ROS."""
        racers = [
            racer if (flown := link.parameters()) is None else racer.model_copy(update={"parameters": flown})
            for racer, link in zip(self.settings.racers, self._links, strict=True)
        ]
        return self.settings.model_copy(update={"racers": racers})

    def _finish(self) -> None:
        results = [RacerResult(link.name, [*link.flown, link.episode()]) for link in self._links]
        self._announcer.announce_settings(settings := self._as_flown())
        self._document = results_document(settings, results)
        self._announcer.announce_results(self._document)
        self._enter("finished")

    def attend(self) -> None:
        super().attend()
        self._announce(self._phase)

    def _announce(self, phase: str) -> None:
        self._announcer.announce_state(phase, self._banner, {link.name: link.note for link in self._links})

    def close(self) -> None:
        under_way = self._phase == "running" or (self._phase == "countdown" and self._links[0].flown)
        if self.stopped_by and under_way:  # the results so far, marked as stopped early
            self._finish()
        self._announce("failed" if self.failed else "closed")
        if self.launcher != os.getpid():
            self._announcer.wait_until_heard()
        self._claim.close()
        if self._document:
            self._deliver(self._document)

    def _deliver(self, document: dict[str, Any]) -> None:
        try:
            print_ranking(document)
        finally:  # the terminal may be gone
            if self.options.json_file:
                write_results(self.options.json_file, document)
        if not self.stopped_by and all(link.silent not in ("", "quit") for link in self._links):
            raise DroneSimError("no controller was flying when the race ended")

    # Services and parameters

    def _service(self, action: Callable[[], None]) -> Callable[[Any, Any], Any]:
        def serve(request: Any, response: Any) -> Any:
            response.success = self._phase == "running" or (action == self._finish and self._phase != "finished")
            if response.success:
                action()
            response.message = f"tick {self._tick - self._start}" if response.success else f"the race is {self._phase}"
            return response

        return serve

    def _on_pause(self, request: Any, response: Any) -> Any:
        self._steps_left = 0 if request.data else math.inf
        self._pacer.restart()
        response.success, response.message = True, "paused" if request.data else "running"
        return response

    def _step(self) -> None:
        self._steps_left = 1 if self._steps_left == math.inf else self._steps_left + 1
        self._advance()

    def _reset(self) -> None:
        self._begin_again(self._seed)

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == "speed":
                if type(parameter.value) not in (int, float) or not 0 <= parameter.value < math.inf:
                    return SetParametersResult(successful=False, reason="speed must be a number, 0 or more")
                self._pacer.set_speed(parameter.value)
        return SetParametersResult(successful=True)
