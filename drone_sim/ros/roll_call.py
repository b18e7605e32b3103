"""How long the start waits, and for whom."""

from collections.abc import Sequence

from drone_sim.errors import DroneSimError
from drone_sim.ros.peer import Peer
from drone_sim.ros.seat import Seat
from drone_sim.settings.schema import Options

PRESS_A_KEY = "press any key to start"
QUIET = 3.0  # seconds before anyone is named as missing


def roll_call(seats: Sequence[Seat], vital: dict[str, Peer], waited: float, options: Options) -> str | None:
    """None once the race can start, and until then the words to show. `vital` has the missing nodes that are no racers.

    A node that is at work is waited for, however long it takes. Racers whose time is up are given up on,
    unless that leaves no race.
    """
    absent = [seat for seat in seats if not seat.ready]
    if not vital and not absent:
        return None
    if any(seat.pilot.get("state") == "waiting" for seat in absent):
        for peer in (*vital.values(), *(seat.peer for seat in absent)):
            peer.heard()  # a person may take as long as they like
        return PRESS_A_KEY
    # With no one else kept waiting, there is time to open a second terminal.
    longest = options.timeout and 4 * options.start_timeout
    for name, peer in vital.items():
        if peer.trouble(longest):
            raise DroneSimError(f"the {name} {_why(peer, longest)}")
    if vital:  # without a verdict, no controller can answer
        for seat in absent:
            seat.peer.heard()
    limit = longest if len(absent) == len(seats) else longest / 4
    if vital or not all([seat.peer.trouble(limit) for seat in absent]):  # noqa: C419 (each clock must be read)
        missing = [f"the {name}" for name in vital] + [f"racer {seat.name}" for seat in absent]
        return f"waiting for {', '.join(missing)}" if waited > QUIET else ""
    if len(absent) == len(seats):
        raise DroneSimError(", ".join(f"racer {seat.name} {_why(seat.peer, limit)}" for seat in absent))
    for seat in absent:
        seat.give_up(_why(seat.peer, limit))
    return None


def _why(peer: Peer, limit: float) -> str:
    return "has died" if peer.dead else f"did not start within {limit:g} s"
