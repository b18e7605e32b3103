"""How long the start waits, and for whom."""

from collections.abc import Sequence

from drone_sim.errors import DroneSimError
from drone_sim.ros.nodes.simulator.racer_link import RacerLink
from drone_sim.ros.peer import Peer
from drone_sim.settings.schema import Options

PRESS_A_KEY = "press any key to start"
QUIET = 3.0  # seconds before anyone is named as missing


class NoRacerError(DroneSimError):
    """No racer is left to start with. `causes` has the words for each that was still awaited, by name."""

    def __init__(self, causes: dict[str, str]) -> None:
        super().__init__(", ".join(f"racer {name} {words}" for name, words in causes.items()))
        self.causes = causes


def start_barrier(links: Sequence[RacerLink], vital: dict[str, Peer], waited: float, options: Options) -> str | None:
    """None once the race can start, and until then the words to show. `vital` has the missing nodes that are no racers.

    A node that is at work is waited for, however long it takes. Racers whose time is up are given up on,
    unless that leaves no race.
    """
    if not vital:
        _give_up_on_timers(links)
    absent = [link for link in links if not link.ready]
    if not vital and not absent:
        return None
    if any(link.report.get("state") == "waiting" for link in absent):
        for peer in (*vital.values(), *(link.peer for link in absent)):
            peer.heard()  # a person may take as long as they like
        return PRESS_A_KEY
    # With no one else kept waiting, there is time to open a second terminal.
    longest = options.timeout and 4 * options.start_timeout
    for name, peer in vital.items():
        if peer.trouble(longest):
            raise DroneSimError(f"the {name} {_why(peer, longest)}")
    if vital:  # without a verdict, no controller can answer
        for link in absent:
            link.peer.heard()
    limit = longest if len(absent) == len(links) else longest / 4
    if vital or not all([link.peer.trouble(limit) for link in absent]):  # noqa: C419 (each clock must be read)
        missing = [f"the {name}" for name in vital] + [f"racer {link.name}" for link in absent]
        return f"waiting for {', '.join(missing)}" if waited > QUIET else ""
    if len(absent) == len(links):
        raise NoRacerError({link.name: _why(link.peer, limit) for link in absent})
    for link in absent:
        link.give_up(_why(link.peer, limit))
    return None


def _give_up_on_timers(links: Sequence[RacerLink]) -> None:
    """No wait would help a racer that is itself waiting for a clock in lock-step."""
    for link in links:
        if words := link.look_for_a_timer():
            if all(other.silent for other in links if other is not link):
                raise NoRacerError({link.name: words})
            link.give_up(words)


def _why(peer: Peer, limit: float) -> str:
    return "has died" if peer.dead else f"did not start within {limit:g} s"
