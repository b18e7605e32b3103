"""A sweep: one setting, and the values that it takes in turn."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from drone_sim.errors import InputError, unknown
from drone_sim.settings.schema import Conditions

MAX_SWEEP = 100
OPTIONS = ("preview", "duration", "conditions", "vehicle")  # those that may be swept


class Sweep(NamedTuple):
    setting: str  # such as wind, preview or pid.position_p
    values: list[Any]

    @classmethod
    def parse(cls, text: str) -> "Sweep":
        """From `wind=0,1,2`."""
        name, _, listed = text.partition("=")
        section, dot, key = name.strip().rpartition(".")
        key = key.lower().replace("-", "_") if not dot else key.replace("-", "_")
        values = list(dict.fromkeys(_value(word) for word in listed.strip("[] ").split(",") if word.strip()))
        if not 1 <= len(values) <= MAX_SWEEP:
            raise InputError(f"sweep: give a setting and 1 to {MAX_SWEEP} values, as in pid.position_p=1,2,4")
        if not section and key not in (known := [*Conditions.described(), *OPTIONS]):
            raise InputError(f"sweep: {unknown('setting', key, known)}, or SECTION.KEY, as in drone.mass")
        return cls(section + dot + key, values)

    def changes(self, value: Any) -> dict[str, Any]:
        """A config that has this one value."""
        section, _, key = self.setting.rpartition(".")
        return {key: value} if not section and key in OPTIONS else {section or "conditions": {key: value}}


def _value(word: str) -> Any:
    """A number, a truth value, or else the word."""
    with suppress(ValueError):
        return json.loads(word) if word.strip() in ("true", "false") else int(word)
    with suppress(ValueError):
        return float(word)
    return word.strip()


def shown(value: Any) -> str:
    """A swept value, as a table or a legend gives it."""
    return f"{value:g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
