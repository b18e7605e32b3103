"""The clock, which counts in ticks."""

TICK_RATE = 60
TICK = 1.0 / TICK_RATE


def ticks(seconds: float) -> int:
    """The nearest whole number of ticks."""
    return round(seconds * TICK_RATE)


def tick_to_nanoseconds(tick: int) -> int:
    return (tick * 10**9 + TICK_RATE // 2) // TICK_RATE


def nanoseconds_to_tick(nanoseconds: int) -> int:
    return (nanoseconds * TICK_RATE + 10**9 // 2) // 10**9
