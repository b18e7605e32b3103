"""The one description of a race's nodes, which the launch file and `drone-sim race` both start.

This module imports no ROS, so mistakes are caught before anything starts.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from drone_sim.controller import Controller
from drone_sim.errors import InputError
from drone_sim.outputs.checks import check_race_outputs
from drone_sim.racers.loading import flown_by_person, with_class
from drone_sim.racers.runner import ControllerRunner
from drone_sim.ros.network.discovery import claim_domain
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import MAX_RACERS, Racer, Settings
from drone_sim.view.display import NO_TERMINAL, has_display, has_terminal


@dataclass(frozen=True)
class NodeSpec:
    """One node to start."""

    executable: str  # such as simulator or controller
    parameters: dict[str, Any] = field(default_factory=dict)
    namespace: str = "/"
    vital: bool = True  # whether the race must end if this node does


def plan_race(arguments: Mapping[str, Any]) -> tuple[Settings, list[NodeSpec]]:
    """Check everything that can be checked, and list the nodes to start."""
    settings = resolve(**arguments)
    check_race(settings, starts_nodes=True)
    claim_domain().close()
    options = settings.options
    common = {"launcher": os.getpid(), "network": options.network}
    chosen = options.model_dump(mode="json").items()
    nodes = [
        NodeSpec("simulator", {name: value for name, value in chosen if value not in (None, [])} | common),
        NodeSpec("referee", common),
    ]
    if options.record:
        nodes.append(NodeSpec("recorder", common))
    for racer in settings.racers:
        if not racer.external:
            nodes.append(NodeSpec("controller", common | {"controller": racer.source}, f"/{racer.name}", vital=False))
    if options.view:
        taken = any(flown_by_person(racer) for racer in settings.racers)
        nodes.append(NodeSpec("viewer", common | {"terminal_taken": taken}, vital=False))
    return settings, nodes


def check_race(settings: Settings, *, starts_nodes: bool) -> None:
    """Raise for a race that cannot run. With `starts_nodes`, also check the terminal and try each controller."""
    options = settings.options
    if len(settings.racers) > MAX_RACERS:
        raise InputError(f"controller: a live race takes at most {MAX_RACERS}; `drone-sim eval` takes more")
    if len(settings.courses) > 1:
        raise InputError("course: a race flies one course; `drone-sim eval` takes several")
    if not options.sync and not options.speed:
        raise InputError("sync:=false runs on the wall clock, so speed must be above 0")
    check_race_outputs(settings)
    if not starts_nodes:
        return
    people = [racer.name for racer in settings.racers if flown_by_person(racer)]
    if len(people) > 1:
        raise InputError(f"one terminal flies one drone; start the other with controller:=external:{people[1]}")
    if people and not has_terminal() and not (options.view and has_display()):
        raise InputError(NO_TERMINAL.format(name=people[0]))
    for racer in settings.racers:
        if not racer.external:
            with_class(racer, options, partial(_try_to_start, racer, settings))


def _try_to_start(racer: Racer, settings: Settings, kind: type[Controller]) -> None:
    ControllerRunner(racer, settings, 1, kind)
