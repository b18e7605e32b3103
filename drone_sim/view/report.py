"""The self-contained comparison page."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment

from drone_sim.evaluation.results import PAGE, Flight, RacerResult, racer_results
from drone_sim.evaluation.statistics import paired_difference, ranked
from drone_sim.settings.schema import Settings
from drone_sim.support.files import write_atomically
from drone_sim.view import plots
from drone_sim.view.table import WORD_COLUMNS, describe, ranking_rows


@dataclass(frozen=True)
class ReportSection:
    heading: str
    caption: str
    rows: Sequence[dict[str, str]] = ()  # of a table, by column heading
    picture: bytes = b""  # PNG


def colours_of(results: Sequence[RacerResult]) -> dict[str, str]:
    """A Matplotlib colour for each controller, by its name."""
    return {result.controller: f"C{number % 10}" for number, result in enumerate(results)}


def comparison_sections(
    document: dict[str, Any], flights: Mapping[str, Flight], settings: Settings
) -> list[ReportSection]:
    """The tables and plots of a results `document`. `flights` has each controller's first episode."""
    colours, results = colours_of(racer_results(document)), ranked(racer_results(document))
    flights = {result.controller: flights[result.controller] for result in results}
    sections = [
        ReportSection(
            "Ranking",
            "Means with 95% intervals. Effort is the RMS departure of a rotor from hover thrust. "
            "Decision time is for one drone and one tick. "
            "A recorded flight has a place only if it covers the same episodes to their end.",
            rows=ranking_rows(document),
        ),
        ReportSection(
            "Scores",
            "A dot for each episode, and the mean with its 95% interval.",
            picture=plots.score_distributions(results, colours),
        ),
        ReportSection(
            "Flight paths",
            f"Up to {plots.PATH_SECONDS} s of the first episode, and the score by then. "
            "The ring is the start, a dot a point scored, a cross a crash.",
            picture=plots.flight_paths(flights, colours, settings),
        ),
        ReportSection(
            "Thrust",
            f"Up to {plots.THRUST_SECONDS} s of the same flights.",
            picture=plots.thrusts(flights, colours, settings),
        ),
    ]
    if len(results) > 1:
        pairs = [
            {"controller": row.controller} | {f"− {other.controller}": _gap(row, other) for other in results}
            for row in results
        ]
        sections.insert(
            1, ReportSection("Paired differences", "Row less column, on the episodes that both finished.", pairs)
        )
    return sections


def _gap(result: RacerResult, other: RacerResult) -> str:
    gap = None if result is other else paired_difference(result, other)
    return f"{gap:+}" if gap else ""


def write_report(directory: Path, document: dict[str, Any], sections: Sequence[ReportSection]) -> Path:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    settings = json.dumps(document["settings"], indent=2, ensure_ascii=False)
    page = template.render(title=describe(document), sections=sections, settings=settings, words=WORD_COLUMNS)
    write_atomically(directory / PAGE, page.encode())
    return directory / PAGE
