"""The self-contained comparison page."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment

from drone_sim.evaluation.results import PAGE, RacerResult
from drone_sim.evaluation.statistics import paired_difference
from drone_sim.racers.faults import Failure, describe_failure
from drone_sim.simulation.crashes import CRASH_LOG
from drone_sim.support.files import write_atomically
from drone_sim.view import plots
from drone_sim.view.table import WORD_COLUMNS, describe, ranking_rows

FEW = 6  # controllers, beyond which their details are folded away
LONG_TABLE = 40  # rows, beyond which a table other than the ranking is folded away
MOST_PAIRED = 40  # controllers in the table of differences
MOST_CRASHES, MOST_CRASHES_UNDRAWN = 200, 5  # that are listed for an episode with a plot, and for one without
MOST_LINES, MOST_CHARACTERS = 25, 2500  # of a traceback
CRASH_UNITS = {"time": "s", "x": "m", "y": "m", "z": "m", "speed": "m/s"}


@dataclass(frozen=True)
class ReportSection:
    heading: str
    caption: str
    rows: Sequence[dict[str, str]] = ()  # of a table, by column heading
    pictures: Sequence[bytes] = ()  # PNG
    folded: bool | None = None  # whether the table is hidden until it is asked for; if unset, only a long one is


@dataclass(frozen=True)
class Case:
    """A controller's worst episode."""

    controller: str
    episode: dict[str, Any]  # as the results have it
    command: str  # that replays it
    pictures: Sequence[bytes]  # PNG; none if it is not drawn
    doubt: str  # how its second flight differed from the one that was graded, if it did

    @property
    def summary(self) -> str:
        episode, count = self.episode, self.episode["crashes"]
        causes = ", ".join(dict.fromkeys(crash["cause"] for crash in episode.get(CRASH_LOG, ())))
        crashes = f"{count or 'no'} crash{'' if count == 1 else 'es'}" + (f" ({causes})" if causes else "")
        return ", ".join(
            filter(None, [episode.get("course"), f"seed {episode['seed']}: score {episode['score']}", crashes])
        )

    @property
    def crash_rows(self) -> list[dict[str, str]]:
        listed = self.episode.get(CRASH_LOG, [])[: MOST_CRASHES if self.pictures else MOST_CRASHES_UNDRAWN]
        return [
            {"crash": str(number)}
            | {f"{key} ({unit})": f"{crash[key]:.2f}" for key, unit in CRASH_UNITS.items() if key in crash}
            | {"cause": crash["cause"]}
            for number, crash in enumerate(listed, 1)
        ]


def ranking_section(document: dict[str, Any]) -> ReportSection:
    caption = (
        "Means with 95% intervals. Effort is the RMS departure of a rotor from hover thrust. "
        "Decision time is for one drone and one tick. "
        "A recorded flight has a place only if it covers the same episodes to their end. "
        "A name leads to that controller's worst episode, or to why it failed."
    )
    return ReportSection("Ranking", caption, ranking_rows(document), folded=False)


def score_sections(results: Sequence[RacerResult]) -> list[ReportSection]:
    """For `results` in the ranking's order."""
    if len(results) > MOST_PAIRED:
        caption, picture = "Each controller's mean, with its 95% interval.", plots.scores_by_rank(results)
    else:
        caption = "A dot for each episode, and the mean with its 95% interval."
        picture = plots.score_distributions(results)
    sections, paired = [ReportSection("Scores", caption, pictures=[picture])], results[:MOST_PAIRED]
    if len(results) > 1:
        rows = [{"controller": r.controller} | {f"− {o.controller}": _gap(r, o) for o in paired} for r in paired]
        caption = "Row less column, on the episodes that both finished."
        caption += f" Only the first {MOST_PAIRED} in the ranking are here." if len(results) > MOST_PAIRED else ""
        sections.append(ReportSection("Paired differences", caption, rows, folded=len(results) > FEW))
    return sections


def _gap(result: RacerResult, other: RacerResult) -> str:
    gap = None if result is other else paired_difference(result, other)
    return f"{gap:+}" if gap else ""


def _top(message: str) -> str:
    top = "\n".join(message[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    return top if top == message else f"{top}\n[...]"


def write_report(
    directory: Path,
    document: dict[str, Any],
    sections: Sequence[ReportSection],
    cases: Sequence[Case],
    failures: Mapping[str, Failure],
) -> Path:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    failed = {e["controller"]: describe_failure(e) for e in document.get("failures", ())}
    names = [*(case.controller for case in cases), *failed]
    page = template.render(
        title=describe(document),
        sections=sections,
        cases=cases,
        failures={name: (cause, _top(failures[name].message)) for name, cause in failed.items()},
        anchors={name: f"controller-{number}" for number, name in enumerate(names, 1)},
        few=len(names) <= FEW,
        long_table=LONG_TABLE,
        settings=json.dumps(document["settings"], indent=2, ensure_ascii=False),
        words=(*WORD_COLUMNS, "cause"),
    )
    write_atomically(directory / PAGE, page.encode(errors="replace"))
    return directory / PAGE
