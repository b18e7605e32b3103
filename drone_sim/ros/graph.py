"""The one description of a race's nodes, which the launch file and `drone-sim race` both start.

This module imports no ROS, so mistakes are caught before anything starts.
"""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from drone_sim.errors import InputError
from drone_sim.files import check_writable
from drone_sim.pilot import Pilot
from drone_sim.racers import flown_by_person
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Settings
from drone_sim.view.display import NO_TERMINAL, has_display, has_terminal


@dataclass(frozen=True)
class NodeSpec:
    executable: str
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
        taken = any(flown_by_person(racer, options.task) for racer in settings.racers)
        nodes.append(NodeSpec("viewer", common | {"terminal_taken": taken}, vital=False))
    return settings, nodes


def check_race(settings: Settings, *, starts_nodes: bool) -> None:
    options = settings.options
    if len(settings.courses) > 1:
        raise InputError("course: a race flies one course; `drone-sim eval` takes several")
    if not options.sync and not options.speed:
        raise InputError("sync:=false runs on the wall clock, so speed must be above 0")
    if options.json_file:
        check_writable(options.json_file)
    if options.record:
        if options.record.exists() and not (options.record.is_dir() and not any(options.record.iterdir())):
            raise InputError(f"record: {options.record} exists, and a bag is never overwritten; give a new directory")
        check_writable(options.record, directory=True)
    if not starts_nodes:
        return
    people = [racer.name for racer in settings.racers if flown_by_person(racer, options.task)]
    if len(people) > 1:
        raise InputError(f"one terminal flies one drone; start the other with controller:=external:{people[1]}")
    if people and not has_terminal() and not (options.view and has_display()):
        raise InputError(NO_TERMINAL.format(name=people[0]))
    for racer in settings.racers:
        if not racer.external:
            Pilot(racer, settings, 1)


def confine_discovery(network: bool) -> None:
    """Sourcing ROS can set SUBNET by itself, so only the `network` option counts as the user's wish."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET" if network else "LOCALHOST"
    if not network:
        os.environ.pop("ROS_STATIC_PEERS", None)
        os.environ.pop("ROS_DISCOVERY_SERVER", None)
    else:
        os.environ.pop("ROS_LOCALHOST_ONLY", None)


def _domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not text.isdigit() or int(text) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {text!r}")
    return int(text)


def second_race_error() -> InputError:
    return InputError(
        f"a race is already running on ROS domain {_domain()}; let it end, "
        f"or run this one with ROS_DOMAIN_ID={_domain() % 100 + 1}"
    )


def claim_domain() -> socket.socket:
    """A lock on this ROS domain, held until the socket closes or the process dies.

    It is a loopback port, as discovery is: shared by all users of a machine, and separate in a container.
    Nothing listens on it.
    """
    claim = socket.socket()
    try:
        claim.bind(("127.0.0.1", 7400 + _domain()))
    except OSError:
        claim.close()
        raise second_race_error() from None
    return claim
