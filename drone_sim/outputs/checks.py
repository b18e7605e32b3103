"""The one check of a command's outputs, before it runs.

An output may replace an empty file, or our own earlier output of its kind, and nothing else.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from drone_sim.errors import InputError
from drone_sim.settings.schema import Settings
from drone_sim.settings.section import absolute
from drone_sim.support.files import standard_stream

HEAD = 4096  # bytes in which a file's signature must lie
BAG_PART = re.compile(r"metadata\.yaml|.*\.(mcap|db3|zstd)")


@dataclass(frozen=True)
class Kind:
    """A kind of output, and what it may replace."""

    refusal: str  # follows "PATH exists"
    signature: bytes | None = None  # a pattern for the start of our own files; with none, nothing is replaced
    folder: bool = False  # whether it is a directory, which must then be new or empty


def _replaceable(name: str, signature: bytes) -> Kind:
    return Kind(f", and is not {name} that drone_sim wrote; give another path, or remove it", signature)


RESULTS = _replaceable("a results file", rb'\{\s*"format": \d+,\s*"task": "[^"]*",\s*"settings": \{\s*"options":')
REPORT = _replaceable("a report", rb"<!doctype html>.*<title>drone_sim: .*<h1>Controller comparison</h1>")
# 636 by 468 pixels, an endless loop, and 20 frames a second.
GIF = _replaceable("a GIF", rb"GIF89a\x7c\x02\xd4\x01.*NETSCAPE2\.0\x03\x01\0\0\0.*!\xf9\x04.\x05\0")
TENSORS = _replaceable("a policy or a checkpoint", rb'.{8}\{"__metadata__":\{"drone_sim":')
GRADES = _replaceable(
    "a grade book", rb"(\xef\xbb\xbf)?controller,source,score,crashes,fault,margin,episodes(,[a-z_]+)*\n"
)
FLIGHTS = _replaceable("a table of flights", rb"racer,(seed,)?time,x,[a-z_,]+,score,flying\n")
PLOT = _replaceable("a plot", rb"\x89PNG.*tEXtSoftware\0drone_sim")
LOG = _replaceable("a log", rb"What each controller printed, and why any failed\.\n")
BAG = Kind(", and a bag is never overwritten; give a new directory", folder=True)
TRAINED = Kind("; give another --out")
RESUMABLE = Kind("; add --resume to continue that run, or give another --out")
RUN = Kind(RESUMABLE.refusal, folder=True)


class Output(NamedTuple):
    option: str  # the name by which the user gave the path
    path: Path | None  # None if the user did not ask for it
    kind: Kind


def check_outputs(outputs: Iterable[Output], inputs: Iterable[str | Path | None] = ()) -> None:
    """Raise `InputError` unless all of `outputs` can be written, with no harm to each other or to anything else."""
    wanted = [(option, path, kind) for option, path, kind in outputs if path and not _is_stream(path, kind)]
    sources = [path for path in map(absolute, filter(None, inputs)) if os.path.exists(path)]  # noqa: PTH110
    claims: dict[Path, Output] = {}
    for option, path, kind in wanted:
        if other := claims.get(_real(path)):
            raise InputError(f"{option}: {path} is also where {other.option} writes; give each its own path")
        claims[_real(path)] = Output(option, path, kind)
    for option, path, kind in wanted:
        target = _real(path)
        for source in sources:
            if path.exists() and path.samefile(source):
                raise InputError(f"{option}: {path} is an input of this command; give another path")
        for other in filter(None, map(claims.get, target.parents)):
            if not other.kind.folder:
                raise InputError(f"{other.option}: {other.path} must be a file, but {option} needs it as a directory")
        # Whatever has such a name is read as a part of the bag in its folder.
        if not kind.folder and BAG_PART.fullmatch(target.name) and _holds_bag(target.parent, claims):
            raise InputError(f"{option}: {path} would be taken for a part of the bag there; give another name")
        _check_replaceable(option, path, kind)
        _check_writable(path, kind)


def inputs_of(settings: Settings) -> list[str | Path | None]:
    """What may be a file that these settings were read from."""
    options = settings.options
    return [options.config, options.conditions, *options.course, *(racer.source for racer in settings.racers)]


def check_race_outputs(settings: Settings) -> None:
    """`check_outputs` for a live race's results file and bag."""
    options = settings.options
    outputs = Output("json", options.json_file, RESULTS), Output("record", options.record, BAG)
    check_outputs(outputs, inputs_of(settings))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path, kind: Kind) -> bool:
    """A pipe, a terminal or our own standard output, which are written through and lose nothing."""
    return not kind.folder and (path.is_fifo() or path.is_char_device() or standard_stream(path) is not None)


def _holds_bag(folder: Path, claims: dict[Path, Output]) -> bool:
    if folder in claims:
        return claims[folder].kind is BAG
    return any(BAG_PART.fullmatch(file.name) for file in folder.glob("*"))


def _check_replaceable(option: str, path: Path, kind: Kind) -> None:
    target = _real(path)
    if target.is_symlink():
        raise InputError(f"cannot write {path}: its links go round in a loop")
    if not target.exists():
        return
    if not (target.is_dir() if kind.folder else target.is_file()):
        raise InputError(f"cannot write {path}: it is not a {'directory' if kind.folder else 'file'}")
    if kind.folder:
        free = not any(target.iterdir())
    else:
        with target.open("rb") as file:
            head = file.read(HEAD)
        free = not head or bool(kind.signature and re.match(kind.signature, head, re.DOTALL))
    if not free:
        raise InputError(f"{option}: {path} exists{kind.refusal}")
    if not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")


def _check_writable(path: Path, kind: Kind) -> None:
    target = _real(path)
    folder = next(each for each in ([target] if kind.folder else []) + list(target.parents) if each.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
