"""How long the start waits, and for whom."""

from collections.abc import Sequence

from drone_sim.errors import DroneSimError
from drone_sim.ros.seat import Seat
from drone_sim.settings.schema import Options

PRESS_A_KEY = "press any key to start"
QUIET = 3.0  # seconds before anyone is named as missing
LOADING_LIMIT = 180.0  # for a node that is there, but may be compiling for the first time


def roll_call(
    seats: Sequence[Seat], vital: list[str], waited: float, options: Options, *, launched: bool
) -> str | None:
    """None once the race can start, and until then the words to show. `vital` names missing nodes other than racers.

    When their time is up, missing racers are given up on, unless that leaves no race.
    """
    absent = [seat for seat in seats if not seat.answered]
    if not vital and not absent:
        return None
    if any(seat.pilot.get("state") == "waiting" for seat in absent):
        return PRESS_A_KEY
    missing = ", ".join(vital + [f"racer {seat.name}" for seat in absent])
    no_race = bool(vital) or len(absent) == len(seats)
    # With no one else kept waiting, there is time to open a second terminal.
    limit = options.start_timeout * (4 if no_race else 1)
    if (vital and launched) or any(seat.pilot.get("state") == "loading" for seat in absent):
        limit = max(limit, LOADING_LIMIT)
    if not options.timeout or waited < limit:
        return f"waiting for {missing}" if waited > QUIET else ""
    if no_race:
        raise DroneSimError(f"{missing} did not start within {waited:.0f} s")
    for seat in absent:
        seat.give_up(f"did not start within {waited:.0f} s")
    return None
