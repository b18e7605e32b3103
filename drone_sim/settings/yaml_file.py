"""The one reader of users' YAML.

Scalars stay text, and the schema converts them. So `1e-3` is a number and `010` is ten, unlike in YAML 1.1.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from drone_sim.errors import InputError

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 20
MAX_VALUES = 3_000_000  # counted with every alias expanded
NULLS = ("", "~", "null", "Null", "NULL")


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a file holds; an empty file holds an empty one."""
    document = read_document(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value' at the top level")
    return document


def read_limited(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    return content


def read_document(path: Path) -> Any:
    """The mapping, list or text that a file holds."""
    content = read_limited(path).replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    try:
        documents = _Builder(yaml.parse(content, yaml.CBaseLoader)).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = " ".join(filter(None, [error.problem, error.context]))
        hint = " (indent with spaces, not tabs)" if b"\n\t" in content else ""
        raise InputError(f"{path}, line {line}: {cause}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: not UTF-8 text ({error.reason})") from None
    if len(documents) > 1:
        raise InputError(f"{path}: holds {len(documents)} YAML documents, but must hold one")
    return documents[0] if documents else {}


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class _Builder:
    """Builds from the parser's events, so that limits apply before anything large or deep exists."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        values = [self._value(next(self._events), 0) for _ in starts]
        return [value for value in values if value is not None]

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _value(self, event: Any, depth: int) -> Any:
        before = self._count
        self._count += 1
        if depth > MAX_DEPTH:
            raise _refusal(f"nested deeper than the limit of {MAX_DEPTH} levels", event)
        if before > MAX_VALUES:
            raise _refusal(f"more than the limit of {MAX_VALUES:,} values, with aliases expanded", event)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(child, depth + 1) for child in self._children()]
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth)
        elif event.anchor in self._anchors:
            value, size = self._anchors[event.anchor]
            self._count += size
            return value
        else:
            raise _refusal(f"the alias *{event.anchor} has no anchor before it", event)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        comma = -2  # where the last value ended
        for event in self._children():
            key = self._value(event, depth + 1)
            if not isinstance(key, str):
                raise _refusal("a key must be a word", event)
            if key.isdigit() and event.start_mark.index == comma + 1:  # between braces, `x: 1,5` has a key `5`
                before, value = next(reversed(mapping.items()))
                raise _refusal(f"{before}: write a decimal point, not a comma, in {value},{key}", event)
            if key in mapping:
                raise _refusal(f"the key {key!r} is repeated", event)
            entry: Any = next(self._events)
            mapping[key], comma = self._value(entry, depth + 1), entry.end_mark.index
        if isinstance(mapping.get("<<"), dict):
            return mapping.pop("<<") | mapping
        return mapping
