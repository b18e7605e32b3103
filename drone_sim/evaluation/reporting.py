"""Flies again what a comparison's report draws, and writes the report."""

from pathlib import Path
from typing import Any

from drone_sim.evaluation.comparison import Comparison
from drone_sim.evaluation.results import Flight
from drone_sim.evaluation.run import trace
from drone_sim.support.capture import Capture
from drone_sim.units import ticks
from drone_sim.view import plots, report
from drone_sim.view.table import ranking_rows


def write_report(comparison: Comparison, directory: Path, document: dict[str, Any]) -> Path:
    """Write the page for the `document` that the comparison's `run` returned. Returns the page's path."""
    if not document["results"]:
        return report.write_report(directory, document, [report.ReportSection("Ranking", "", ranking_rows(document))])
    sections = report.comparison_sections(document, _flights(comparison, plots.PATH_SECONDS), comparison.settings)
    if sweep := comparison.sweep:
        colours = report.colours_of(next(iter(comparison.swept.values())))
        picture = plots.sweep_curves(sweep.setting, comparison.swept, colours)
        caption = "The same episodes, with this one setting changed."
        sections.insert(
            1, report.ReportSection(f"Score against {sweep.setting}", caption, comparison.sweep_rows(), picture)
        )
    return report.write_report(directory, document, sections)


def _flights(comparison: Comparison, seconds: float) -> dict[str, Flight]:
    """The start of each graded racer's first episode."""
    settings, course = comparison.settings, comparison.courses[0] if comparison.courses else None
    racers = [racer for racer in settings.racers if racer.name not in comparison.failures]
    with Capture():  # they have printed it all once already
        flown = {racer.name: trace(settings, racer, comparison.seeds[0], course, ticks(seconds)) for racer in racers}
    return flown | {name: recording.flight(racer) for name, (recording, racer) in comparison.recorded.items()}
