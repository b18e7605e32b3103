"""Where a bag's ticks lie in time: its episodes, and what is missing from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drone_sim.bags.store import Series
from drone_sim.units import TICK, TICK_RATE

RESET_SKIP = TICK_RATE + 1  # ticks by which a reset moves the clock on, at the most
GAPS_LISTED = 10


@dataclass(frozen=True)
class Episode:
    """One episode's place on the clock of a bag."""

    start: int  # the clock's tick at which it began, recorded or not
    span: range  # the clock's ticks from the first that was recorded to the last
    cut: bool  # it went on after the last


@dataclass(frozen=True)
class Gap:
    """Ticks in a row that the bag lacks, counted from the start of their episode."""

    episode: int  # among those in the bag, from 0
    first: int
    last: int | None  # None: until the episode's end, whenever that was

    def __str__(self) -> str:
        if self.last == self.first:
            return f"{self.first * TICK:.2f} s"
        return f"{self.first * TICK:.2f} " + ("s to the end" if self.last is None else f"to {self.last * TICK:.2f} s")


def find_episodes(statuses: Sequence[Series], heard: np.ndarray, *, ended: bool) -> list[Episode]:
    """The episodes in order. A skip of the clock is no gap only where the referee starts a new episode.

    `statuses` has each racer's verdicts, and `heard` the sorted ticks on which anything was recorded.
    `ended` says that the last verdicts are those of the race's end.
    """
    judged = [series.ticks() for series in statuses]
    episodes: list[Episode] = []
    before = heard[-1] + 1
    while all(ticks[0] < before for ticks in judged):
        lasts = [int(ticks[ticks.searchsorted(before) - 1]) for ticks in judged]
        last = min(lasts)
        start = statuses[lasts.index(last)].at(last).start_tick
        cut = before - last > RESET_SKIP if episodes else not ended
        episodes.append(Episode(start, range(heard[heard.searchsorted(start)], last + 1), bool(cut)))
        before = min(start, last)
    return episodes[::-1]


def find_gaps(episodes: Sequence[Episode], whole: np.ndarray) -> list[Gap]:
    """`whole` holds the sorted ticks that lack nothing."""
    gaps = []
    for number, episode in enumerate(episodes):
        end = episode.span.stop - episode.start
        inside = whole[(whole >= episode.start) & (whole < episode.span.stop)] - episode.start
        bounds = np.r_[-1, inside, end + episode.cut]  # a cut episode lacks one more tick at the least
        for k in np.flatnonzero(np.diff(bounds) > 1):
            first, last = int(bounds[k]) + 1, int(bounds[k + 1]) - 1
            gaps.append(Gap(number, first, last if last < end else None))
    return gaps


def describe_gaps(gaps: Sequence[Gap], *, several_episodes: bool) -> str:
    """The longest gaps in the order of time, and a count of the rest."""
    by_length = sorted(gaps, key=lambda gap: -np.inf if gap.last is None else gap.first - gap.last)
    listed = set(by_length[:GAPS_LISTED])
    words = [f"{gap}" + f" of episode {gap.episode + 1}" * several_episodes for gap in gaps if gap in listed]
    rest = f", and in {len(gaps) - len(listed)} more gaps, none longer" if len(gaps) > len(listed) else ""
    return ", ".join(words) + rest
