"""The one reader of users' tables of numbers, as spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path

from drone_sim.errors import InputError
from drone_sim.settings.yaml_file import read_limited

SUFFIXES = (".csv", ".tsv")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
METRES = re.compile(r"[\s_/]*[(\[]?m[)\]]?$")
COMMENT = re.compile(r"\s*(#\s|sep=)")  # not #N/A, which is a cell
AXES = {"x", "y", "z"}
Rows = list[tuple[int, list[str]]]  # each with its line's number


def read_points(path: Path, axes: Sequence[str]) -> list[list[float]]:
    """A point for each row. A header finds the `axes` among other columns; without one, they are the only columns."""
    content = read_limited(path)
    # Only the numbers matter, so a label in some other encoding may be garbled.
    text = content.decode(json.detect_encoding(content), "replace").lower().replace("\N{MINUS SIGN}", "-")
    lines = list(io.StringIO(text, newline=None))
    last = next((line.strip() for line in reversed(lines) if re.search(r"\d", line) and not COMMENT.match(line)), "")
    delimiter = next((mark for mark in ";\t|," if mark in last), " ")
    reader = csv.reader((_uncommented(line, delimiter) for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not a CSV file ({error})") from None
    header, rows = _split_header(rows, axes, path)
    points = []
    for line, cells in rows:
        try:
            points.append([_number(cell, delimiter) for cell in _coordinates(cells, header, axes)])
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return points


def _uncommented(line: str, delimiter: str) -> str:
    """A comment as a blank line, unless it names the axes, as numpy writes a header."""
    if not COMMENT.match(line):
        return line
    words = re.findall(r"\w+", line)
    return delimiter.join(words) if AXES.issuperset(words) else "\n"


def _split_header(rows: Rows, axes: Sequence[str], path: Path) -> tuple[list[str], Rows]:
    """The columns' names, if there are any, and the rows below them. A title may stand above."""
    for index, (line, cells) in enumerate(rows):
        names = [METRES.sub("", cell) for cell in cells]
        if found := sorted(name for name in names if name in AXES):
            if found != sorted(axes):
                raise InputError(f"{path}, line {line}: the axes must be {', '.join(axes)}, not {', '.join(found)}")
            return names, rows[index + 1 :]
        if sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= len(axes):
            break
    return [], rows


def _coordinates(cells: list[str], header: list[str], axes: Sequence[str]) -> list[str]:
    if not header:
        if len(filled := list(filter(None, cells))) != len(axes):
            raise ValueError(f"expected {' and '.join(axes)}, or a header that names them, got {len(filled)} values")
        return filled
    if any(cells[len(header) :]):
        raise ValueError("more values than the header has columns (write a decimal point, not a comma)")
    named = dict(zip(header, cells, strict=False))
    return [named.get(axis, "") for axis in axes]


def _number(cell: str, delimiter: str) -> float:
    if not NUMBER.fullmatch(cell):
        raise ValueError(f"expected a number of metres, got {cell[:40]!r}")
    if delimiter != ";" and THOUSANDS.fullmatch(cell):  # semicolons come with decimal commas
        raise ValueError(f"{cell} could be read in two ways; write a decimal point, and no comma")
    return float(cell.replace(",", "."))
