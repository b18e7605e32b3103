"""Tables in the terminal."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from drone_sim.evaluation.results import racer_results
from drone_sim.evaluation.statistics import ranking_table
from drone_sim.evaluation.terms import describe_world
from drone_sim.racers.faults import describe_failure
from drone_sim.racers.names import printable
from drone_sim.registry import TASKS
from drone_sim.support.files import STDOUT, standard_stream

WORD_COLUMNS = ("controller", "notes", "variant", "environment", "what")


def describe(document: dict[str, Any]) -> str:
    """One line on what was flown."""
    options = document["settings"]["options"]
    flown = {episode["seed"] for result in document["results"][:1] for episode in result["episodes"]} or {
        options["seed"]
    }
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
    rows = ranking_table(racer_results(document), duration, TASKS.load(document["task"]).unit)
    rows += [{"#": "-", "controller": name, "notes": words} for name, words in _failures(document)]
    columns = sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name == "notes")
    return [{name: row.get(name, "") for name in columns} for row in rows]


def _failures(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each failed controller's name, and why. Its files go without their folder, which the name stands for."""
    folders = {racer["name"]: Path(racer["source"]).parent for racer in document["settings"]["racers"]}
    for failure in document.get("failures", ()):
        words, folder = describe_failure(failure), folders[failure["controller"]]
        yield failure["controller"], words.replace(f"{folder}/", "") if folder.is_absolute() else words


def stream_for(document: dict[str, Any]) -> TextIO:
    """Where to print. If the results file is the standard output, it has that to itself."""
    destination = document["settings"]["options"]["json"]
    return sys.stderr if destination and standard_stream(Path(destination)) == STDOUT else sys.stdout


def print_ranking(document: dict[str, Any], stream: TextIO | None = None) -> None:
    """A failure's row runs on past the columns, which its words would otherwise stretch."""
    stream, rows = stream or stream_for(document), ranking_rows(document | {"failures": []})
    print_table(describe(document), rows, stream)
    failures = dict(_failures(document))
    place = max((len(row["#"]) for row in rows), default=1)
    width = max(map(len, ["controller", *failures, *(row["controller"] for row in rows)]))
    for name, words in failures.items():
        print(f"{'-':>{place}}  {name:<{width}}  {printable(words)}", file=stream, flush=True)


def print_table(title: str, rows: Sequence[dict[str, str]], stream: TextIO | None = None) -> None:
    """Cells are never read as markup, and never cut."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name in rows[0] if rows else ():
        table.add_column(Text(name), justify="left" if name in WORD_COLUMNS else "right")
    for row in rows:
        table.add_row(*map(Text, row.values()))
    console = Console(width=1000, file=stream)
    console.print(Text(title, "bold"))
    console.print(table)
    console.file.flush()
