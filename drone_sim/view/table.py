"""Tables in the terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from drone_sim.evaluation.results import racer_results
from drone_sim.evaluation.statistics import ranking_table
from drone_sim.evaluation.terms import describe_world
from drone_sim.registry import TASKS
from drone_sim.support.files import STDOUT, standard_stream

WORD_COLUMNS = ("controller", "notes", "variant", "environment", "what")


def describe(document: dict[str, Any]) -> str:
    """One line on what was flown."""
    options = document["settings"]["options"]
    flown = {episode["seed"] for episode in document["results"][0]["episodes"]}
    seeds = f"seed {min(flown)}" if len(flown) == 1 else f"seeds {min(flown)} to {max(flown)}"
    if courses := options["course"]:
        count = len(set(document.get("courses", {}).values()) or courses)
        seeds = f"{courses[0] if count == 1 else f'{count} courses'}, {seeds}"
    preview = f", preview {options['preview']}" if "waypoints" in TASKS.load(document["task"]).sensors else ""
    vehicle = "" if options.get("vehicle", "planar") == "planar" else f" on the {options['vehicle']}"
    world = describe_world(document["settings"])
    return f"{document['task']}{vehicle}: {seeds}, {options['duration']:g} s{preview}, {world}"


def ranking_rows(document: dict[str, Any]) -> list[dict[str, str]]:
    duration = document["settings"]["options"]["duration"]
    return ranking_table(racer_results(document), duration, TASKS.load(document["task"]).unit)


def stream_for(document: dict[str, Any]) -> TextIO:
    """Where to print. If the results file is the standard output, it has that to itself."""
    destination = document["settings"]["options"]["json"]
    return sys.stderr if destination and standard_stream(Path(destination)) == STDOUT else sys.stdout


def print_ranking(document: dict[str, Any], stream: TextIO | None = None) -> None:
    print_table(describe(document), ranking_rows(document), stream or stream_for(document))


def print_table(title: str, rows: Sequence[dict[str, str]], stream: TextIO | None = None) -> None:
    """Cells are never read as markup, and never cut."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name in rows[0]:
        table.add_column(Text(name), justify="left" if name in WORD_COLUMNS else "right")
    for row in rows:
        table.add_row(*map(Text, row.values()))
    console = Console(width=1000, file=stream)
    console.print(Text(title, "bold"))
    console.print(table)
    console.file.flush()
