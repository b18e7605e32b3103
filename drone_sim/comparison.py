"""Ranks results, with intervals and paired differences."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from drone_sim.results import RacerResult
from drone_sim.units import TICK

COMMON_KEYS = {"seed", "score", "crashes", "effort", "course", "faults", "assisted", "stopped_at", "recorded"}


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # half of Student's 95% interval; None from a single value

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if len(values) < 2:
            return cls(fmean(values), None)
        from scipy.special import stdtrit

        return cls(fmean(values), float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values)))

    @classmethod
    def of_scores(cls, episodes: Sequence[dict[str, Any]]) -> "Estimate":
        """Episodes that share a seed or a course are alike, so each seed and each course counts once."""
        margins = []
        for factor in ("seed", "course"):
            groups = defaultdict(list)
            for episode in episodes:
                groups[episode.get(factor)].append(episode["score"])
            if (margin := cls.of([fmean(scores) for scores in groups.values()]).margin) is not None:
                margins.append(margin)
        return cls(fmean(episode["score"] for episode in episodes), math.hypot(*margins) if margins else None)

    def __format__(self, sign: str) -> str:
        return f"{self.mean:{sign}g}" if self.margin is None else f"{self.mean:{sign}.1f} ± {self.margin:.1f}"


def _pairing(episode: dict[str, Any]) -> tuple[int, str]:
    return episode["seed"], episode.get("course", "")


def paired_difference(result: RacerResult, other: RacerResult) -> Estimate | None:
    """`result` less `other`, over the episodes that both flew."""
    scores = {_pairing(episode): episode["score"] for episode in other.episodes}
    gaps = [e | {"score": e["score"] - scores[_pairing(e)]} for e in result.episodes if _pairing(e) in scores]
    return Estimate.of_scores(gaps) if gaps else None


def ranked(results: Sequence[RacerResult]) -> list[RacerResult]:
    return sorted(results, key=lambda result: (-result.mean, result.average("crashes")))


def marks(result: RacerResult) -> str:
    """Whatever makes a result other than a plain, whole run."""
    words: dict[str, None] = {}
    for episode in result.episodes:
        words |= {key: None for key in ("recorded", "assisted") if episode.get(key)}
        words |= {fault["fault"].partition(":")[0]: None for fault in episode.get("faults", ())}
        words |= {"stopped early": None} if "stopped_at" in episode else {}
    return ", ".join(words)


def ranking_table(results: Sequence[RacerResult], duration: float, unit: str) -> list[dict[str, str]]:
    """One row for each result, best first. Columns that are empty in every row are left out."""
    order, rows = ranked(results), []
    metrics = dict.fromkeys(key for r in order for e in r.episodes for key in e if key not in COMMON_KEYS)
    for result in order:
        gap = None if result is order[0] else paired_difference(result, order[0])
        flown = fmean(e["stopped_at"] * TICK if "stopped_at" in e else duration for e in result.episodes)
        rows.append(
            {
                "#": str(1 + sum(other.mean > result.mean for other in order)),
                "controller": result.controller,
                "score": f"{Estimate.of_scores(result.episodes)}",
                "against 1st": f"{gap:+}" if gap else "",
                "crashes": f"{result.average('crashes'):.3g}",
                f"s/{unit}": f"{flown / result.mean:.2f}" if result.mean > 0 else "",
                "effort N": f"{result.average('effort'):.2f}",
                "decision µs": f"{1e6 * result.decision_seconds:.1f}" if result.decision_seconds else "",
                **{name: "" if math.isnan(result.average(name)) else f"{result.average(name):.3g}" for name in metrics},
                "notes": marks(result),
            }
        )
    return [{name: cell for name, cell in row.items() if any(other[name] for other in rows)} for row in rows]
