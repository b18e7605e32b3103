"""A node's parameters before it exists, since discovery and the node's class depend on two of them.

rclpy reads parameters only through a node, and Fast DDS can crash if one is torn down during discovery.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml


def early_parameters(arguments: Sequence[str], node: str, namespace: str) -> dict[str, Any]:
    """As text, what rclpy will give the node of this name and namespace, once they have been remapped."""
    sections: dict[str, dict[str, Any]] = defaultdict(dict)
    remapped: dict[str, str] = {}
    for flag, value in pairwise(arguments):
        target, _, text = value.partition(":=")
        owner, _, name = target.rpartition(":")
        if flag in ("-p", "--param"):
            sections[owner or "/**"][name] = text.strip("'\"")
        elif flag in ("-r", "--remap") and owner in ("", node):
            remapped.setdefault("__node" if name == "__name" else name, text)  # the first rule wins
        elif flag == "--params-file":
            for key, parameters in _sections(yaml.load(Path(value).read_bytes(), yaml.CBaseLoader), ""):
                sections[key] |= parameters
    full_name = _rooted(f"{remapped.get('__ns', namespace)}/{remapped.get('__node', node)}")
    given: dict[str, Any] = {}
    for key, parameters in sections.items():
        if re.fullmatch(_rooted(key).replace("/*", r"(/\w+)"), full_name):  # so `/**` is any number of names
            given |= parameters
    return given


def _sections(content: Any, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A file may nest a node's name under its namespace."""
    for key, value in content.items() if isinstance(content, dict) else ():
        yield from [(path, value)] if key == "ros__parameters" else _sections(value, _rooted(f"{path}/{key}"))


def _rooted(name: str) -> str:
    return re.sub("/+", "/", f"/{name}")
