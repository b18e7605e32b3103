"""A config file in ROS's form, as people write one and as `ros2 param dump` prints one."""

import sys
from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from drone_sim.errors import InputError, unknown
from drone_sim.racers.names import ros_name
from drone_sim.registry import CONTROLLERS, TASKS
from drone_sim.settings.schema import Options, Racer
from drone_sim.settings.section import absolute
from drone_sim.settings.yaml_file import read_yaml

MARK = "ros__parameters"
WILD = ("*", "**")
OF_ANY_NODE = ("use_sim_time", "start_type_description_service", "qos_overrides", "launcher")
OF_CONTROLLER_NODE = ("controller", "network")
OF_ONE_RUN = ("json", "record", "network", "view", "speed", "episodes")  # in a dump; they change no episode


class Block(NamedTuple):
    """The parameters under one node's name, which may hold wildcards."""

    names: tuple[str, ...]  # such as ("sim1", "pid", "controller")
    values: dict[str, Any]
    dumped: bool  # whether `ros2 param dump` printed it

    @property
    def label(self) -> str:
        return "/" + "/".join(self.names)

    @property
    def shared(self) -> bool:
        """Whether it is for several nodes, each of which takes only the parameters that it has."""
        return self.names[-1] in WILD or (self.names[-1] == "controller" and not self.racer)

    @property
    def racer(self) -> str:
        """The racer whose controller node it names outright, if any."""
        *_, owner, node = ("*", *self.names)
        return owner if node == "controller" and owner not in WILD else ""

    def namespace_for(self, *node: str) -> tuple[str, ...] | None:
        """The namespace in which it matches a node, such as `("pid", "controller")`. None if there is none."""
        names = self.names if self.names != ("controller",) else ("**", "controller")
        for k in range(len(names) - 1, -1, -1):
            if _matches(names[k:], node):
                return tuple(name for name in names[:k] if name not in WILD)
        return None


def _matches(pattern: tuple[str, ...], names: tuple[str, ...]) -> bool:
    if not pattern or not names:
        return not pattern and not names
    rest = range(len(names) + 1) if pattern[0] == "**" else [1] if pattern[0] in ("*", names[0]) else []
    return any(_matches(pattern[1:], names[k:]) for k in rest)


class RosParameters:
    """A config's blocks of `ros__parameters`. As in ROS, a later one wins, and those of other nodes are passed over."""

    def __init__(self, content: dict[str, Any], file: Path | None, within: tuple[Path, ...] = ()) -> None:
        """`within` has the dumps that led to this file, by naming it as the config of their race."""
        self._file = file
        self._blocks: list[Block] = []
        self.config: dict[str, Any] = {}  # what it says apart from controllers' blocks, in the usual form
        self.preset: Any = None  # the option `conditions`, where `config` has changes to it under that key
        for key, value in content.items():
            if _holds_mark({key: value}):
                self._blocks += self._read({key: value}, ())
            elif key.startswith("/"):
                raise InputError(f"{file}: {key}: a node's parameters go under a line '{MARK}:', with two underscores")
            else:
                self.config[key] = value
        if not self._blocks:
            return
        if not any(block.shared or block.racer or block.names[-1] == "simulator" for block in self._blocks):
            raise InputError(
                f"{file}: it has parameters for {', '.join(block.label for block in self._blocks)}, but none for the "
                "race, whose nodes are /simulator and /RACER/controller, such as /pid/controller"
            )
        self.config = _laid_over(self._of_simulator(), self.config)
        if (earlier := self.config.pop("config", None)) and file and absolute(str(earlier)) not in (*within, file):
            self._build_on(absolute(str(earlier)), (*within, file))
        sources = [block.values["controller"] for block in self._blocks if block.racer and "controller" in block.values]
        if sources and not self.config.get("controller"):
            self.config["controller"] = list(dict.fromkeys(map(str, sources)))

    def _read(self, content: Any, names: tuple[str, ...]) -> Iterator[Block]:
        where = f"{self._file}: /{'/'.join(names)}"
        if not isinstance(content, dict):
            raise InputError(f"{where}: expected a node's name or '{MARK}:' here; indent parameters under that line")
        for key, value in content.items():
            if key != MARK:
                yield from self._read(value, (*names, *filter(None, key.split("/"))))
            elif not names:
                raise InputError(f"{self._file}: '{MARK}:' must be indented under a node's name, such as '/**:'")
            elif not isinstance(value or {}, dict):
                raise InputError(f"{where}: {MARK}: expected indented lines of the form 'key: value'")
            else:
                values = {k: v for k, v in _nested(value or {}).items() if k not in OF_ANY_NODE and v is not None}
                yield Block(names, values, "launcher" in (value or {}))

    def _of_simulator(self) -> dict[str, Any]:
        def wanted(block: Block) -> dict[str, Any]:
            if not block.shared and block.names[-1] == "simulator":
                unknown_keys = block.values.keys() - _settings_names() - set(CONTROLLERS.names())
                for key in sorted(unknown_keys):
                    raise InputError(f"{self._file}: {block.label}: {unknown('parameter', key, Options.described())}")
            elif set(block.names[:-1]) & set(CONTROLLERS.names()):
                return {}  # /pid/** is a racer's namespace, and not a race's
            values = {k: v for k, v in block.values.items() if v != "" and not (block.dumped and k in OF_ONE_RUN)}
            return {k: v for k, v in values.items() if not block.shared or k in _settings_names()}

        return self._merged([(block, block.namespace_for("simulator")) for block in self._blocks], wanted)

    def _build_on(self, path: Path, within: tuple[Path, ...]) -> None:
        """A simulator's dump names the config that its race had, which holds the drone and the rules."""
        if not path.is_file():
            raise InputError(f"{self._file}: config: the race had the config {path}, which is no longer there")
        earlier = RosParameters(read_yaml(path), path, within)
        if isinstance(changes := earlier.config.get("conditions"), dict) and "conditions" in self.config:
            self.preset, self.config["conditions"] = self.config["conditions"], changes
        self.config, self._blocks = _laid_over(earlier.config, self.config), earlier._blocks + self._blocks

    def _merged(
        self, matches: list[tuple[Block, tuple[str, ...] | None]], wanted: Callable[[Block], dict[str, Any]]
    ) -> dict[str, Any]:
        """What `wanted` takes of each block that matches. Blocks for two races must not disagree."""
        merged: dict[str, Any] = {}
        origins: dict[str, tuple[Block, tuple[str, ...]]] = {}
        for block, namespace in matches:
            values = {} if namespace is None else wanted(block)
            for key, value in values.items() if namespace else ():
                first, other = origins.setdefault(key, (block, namespace or ()))
                if other != namespace and first.values[key] != value:
                    raise InputError(
                        f"{self._file}: {first.label} and {block.label} differ in {key}; give each race its own file"
                    )
            merged = _laid_over(merged, values)
        return merged

    def of_racer(self, racer: Racer, racers: list[Racer], known: Collection[str]) -> dict[str, Any]:
        """The values for a controller whose parameters are `known`."""
        names = {ros_name(each.name) for each in racers}
        name = ros_name(racer.name)
        if not any(block.racer == name for block in self._blocks):  # it may have flown under another name
            same = (b.racer for b in self._blocks if b.racer and b.values.get("controller") == racer.source)
            name = next((other for other in same if other not in names), name)

        def wanted(block: Block) -> dict[str, Any]:
            if block.shared:
                others = names | set(CONTROLLERS.names())
                elsewhere = block.names[-1] == "**" and set(block.names[-2:-1]) & (others - {name})
                return {} if elsewhere else {k: v for k, v in block.values.items() if k in known}
            return {k: v for k, v in block.values.items() if k in known or k not in OF_CONTROLLER_NODE}

        return self._merged([(block, block.namespace_for(name, "controller")) for block in self._blocks], wanted)

    def check_use(self, racers: list[Racer]) -> None:
        """Refuse a racer's name that is misspelt, and tell of shared parameters that the race does not have."""
        names = {*(ros_name(racer.name) for racer in racers), *CONTROLLERS.names()}
        taken = {*_settings_names(), *(name for racer in racers for name in racer.parameters)}
        for block in self._blocks:
            if block.racer and not block.dumped and names.isdisjoint([block.racer, block.racer.rstrip("_0123456789")]):
                raise InputError(f"{self._file}: {block.label}: {unknown('racer', block.racer, names)}")
            if block.names[-1] in (racer.name for racer in racers if not racer.external):
                raise InputError(f"{self._file}: {block.label}: that racer's node is {block.label}/controller")
            if block.shared and (unused := [key for key in block.values if key not in taken]):
                _tell(f"{self._file}: {block.label}: no node of the race has {', '.join(unused)}")


@cache
def _tell(words: str) -> None:
    print(f"warning: {words}", file=sys.stderr)


def _settings_names() -> set[str]:
    return {*Options.described(), "drone", "arena", *TASKS.names()}


def _holds_mark(content: Any) -> bool:
    return isinstance(content, dict) and (MARK in content or any(map(_holds_mark, content.values())))


def _nested(values: dict[str, Any]) -> dict[str, Any]:
    """In ROS, `drone.mass: 2` and `drone: {mass: 2}` are the same."""
    nested: dict[str, Any] = {}
    for key, value in values.items():
        first, _, rest = key.partition(".")
        nested = _laid_over(nested, {first: _nested({rest: value}) if rest else value})
    return nested


def _laid_over(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict))
    return under | over | {key: _laid_over(under[key], over[key]) for key in both}
