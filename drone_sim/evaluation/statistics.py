"""Ranks results, with intervals and paired differences."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from drone_sim.evaluation.results import RacerResult
from drone_sim.units import TICK

FLAGS = ("recorded", "assisted", "retuned")  # an episode's keys that show as notes
COMMON_KEYS = {"seed", "score", "crashes", "effort", "course", "faults", "crash_log", "stopped_at", *FLAGS}


@dataclass(frozen=True)
class Estimate:
    """A mean, with its uncertainty."""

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


def _cut_short(episode: dict[str, Any]) -> bool:
    """Whether it had less time than the others. A live race that is stopped ends for all racers at once."""
    return "stopped_at" in episode and bool(episode.get("recorded"))


def paired_difference(result: RacerResult, other: RacerResult) -> Estimate | None:
    """`result` less `other`, over the episodes that both flew to the end."""
    scores = {_pairing(episode): episode["score"] for episode in other.episodes if not _cut_short(episode)}
    shared = [episode for episode in result.episodes if _pairing(episode) in scores and not _cut_short(episode)]
    gaps = [episode | {"score": episode["score"] - scores[_pairing(episode)]} for episode in shared]
    return Estimate.of_scores(gaps) if gaps else None


def _coverage(result: RacerResult, first: RacerResult) -> str:
    """Words for a result that is not of the same episodes as the first; otherwise none."""
    flown, wanted = set(map(_pairing, result.episodes)), set(map(_pairing, first.episodes))
    if flown == wanted:
        return ""
    if flown < wanted:
        return f"{len(flown)} of {len(wanted)} episodes"
    return f"another seed ({', '.join(str(seed) for seed, _ in sorted(flown - wanted))})"


def _whole(result: RacerResult, first: RacerResult) -> bool:
    return not _coverage(result, first) and not any(map(_cut_short, result.episodes))


def ranked(results: Sequence[RacerResult]) -> list[RacerResult]:
    """Best first. A mean over other episodes than the first result's earns no place, so it comes last."""
    return sorted(results, key=lambda each: (not _whole(each, results[0]), -each.mean, each.average("crashes")))


def marks(result: RacerResult) -> str:
    """Whatever makes a result other than a plain, whole run."""
    words: dict[str, None] = {}
    for episode in result.episodes:
        words |= {key: None for key in FLAGS if episode.get(key)}
        words |= {fault["fault"].partition(":")[0]: None for fault in episode.get("faults", ())}
        words |= {"stopped early": None} if "stopped_at" in episode else {}
    return ", ".join(words)


def ranking_table(results: Sequence[RacerResult], duration: float, unit: str) -> list[dict[str, str]]:
    """One row for each result, best first. Columns that are empty in every row are left out."""
    order, rows = ranked(results), []
    metrics = dict.fromkeys(key for r in order for e in r.episodes for key in e if key not in COMMON_KEYS)
    means = [result.mean for result in results if _whole(result, results[0])]
    for result in order:
        gap = None if result is order[0] else paired_difference(result, order[0])
        flown = fmean(e["stopped_at"] * TICK if "stopped_at" in e else duration for e in result.episodes)
        rows.append(
            {
                "#": str(1 + sum(mean > result.mean for mean in means)) if _whole(result, results[0]) else "-",
                "controller": result.controller,
                "score": f"{Estimate.of_scores(result.episodes)}",
                "against 1st": f"{gap:+}" if gap else "",
                "crashes": f"{result.average('crashes'):.3g}",
                f"s/{unit}": f"{flown / result.mean:.2f}" if result.mean > 0 else "",
                "effort N": f"{result.average('effort'):.2f}",
                "decision µs": f"{1e6 * result.decision_seconds:.1f}" if result.decision_seconds else "",
                **{name: "" if math.isnan(result.average(name)) else f"{result.average(name):.3g}" for name in metrics},
                "notes": ", ".join(filter(None, [marks(result), _coverage(result, results[0])])),
            }
        )
    return [{name: cell for name, cell in row.items() if any(other[name] for other in rows)} for row in rows]
