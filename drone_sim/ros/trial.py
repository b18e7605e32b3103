"""The live race of `drone-sim eval`. It reports to its caller, and ends as soon as no racer can have a result."""

import os
from collections.abc import Callable
from typing import Any

from drone_sim.errors import DroneSimError
from drone_sim.evaluation.results import RacerResult, racer_results
from drone_sim.evaluation.run import Attempt
from drone_sim.ros.graph import NodeSpec
from drone_sim.ros.node import RaceNode
from drone_sim.ros.nodes.simulator.node import SimulatorNode
from drone_sim.ros.nodes.simulator.start_barrier import NoRacerError
from drone_sim.ros.runner import make_node, node_keywords, run_nodes, start_ros
from drone_sim.settings.schema import Settings

Tell = Callable[[Any], None]  # takes each count of episodes flown, and at last a list with each racer's `Attempt`


class TrialNode(SimulatorNode):
    """A racer whose rotors were ever stopped has failed, as any controller in an evaluation would have."""

    def __init__(self, settings: Settings, tell: Tell, **keywords: Any) -> None:
        super().__init__(settings, **keywords)
        self._tell, self._counted = tell, 0

    def attend(self) -> None:
        super().attend()
        if (flown := len(self._links[0].flown) * len(self._links)) > self._counted:
            self._tell(flown - self._counted)
            self._counted = flown

    def _watch_start(self, waited: float) -> None:
        try:
            super()._watch_start(waited)
        except NoRacerError as error:
            for link in self._links:
                if not link.lapse:
                    link.give_up(error.causes[link.name])
            self._finish()

    def _watch_race(self, waited: float) -> None:
        super()._watch_race(waited)
        if all(link.lapse for link in self._links):
            self._finish()

    def _deliver(self, document: dict[str, Any]) -> None:
        if self.stopped_by:
            return
        attempts = [
            Attempt(RacerResult(link.name) if link.lapse else result, link.lapse, "")
            for link, result in zip(self._links, racer_results(document), strict=True)
        ]
        for result in (attempt.result for attempt in attempts if not attempt.failure):
            if len(result.episodes) < len(self.settings.seeds) or "stopped_at" in result.episodes[-1]:
                raise DroneSimError("the live race was stopped before its last episode ended, so nothing is ranked")
        self._tell(len(self.settings.seeds) * len(self._links) - self._counted)
        self._tell(attempts)


def run_trial(settings: Settings, tell: Tell) -> None:
    def make(spec: NodeSpec) -> RaceNode:
        return TrialNode(settings, tell, **node_keywords(spec)) if spec.executable == "simulator" else make_node(spec)

    common = {"launcher": os.getpid(), "network": settings.options.network}
    start_ros(settings.options.network)
    ours = [racer for racer in settings.racers if not racer.external]
    controllers = [NodeSpec("controller", common | {"controller": racer.source}, f"/{racer.name}") for racer in ours]
    run_nodes([NodeSpec("simulator", common), NodeSpec("referee", common), *controllers], make)
