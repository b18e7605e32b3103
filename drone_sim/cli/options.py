"""Command-line options made from settings models, so that each is defined once."""

import argparse
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

from drone_sim.errors import InputError
from drone_sim.settings.section import Section

REPEATABLE = ("controller", "course", "bag", "demos")


class Parser(argparse.ArgumentParser):
    """Values stay text, for the models to check. Options that were not given are left out."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"drone-sim {command}", description=description, argument_default=argparse.SUPPRESS)

    def add_model(self, model: type[Section], defaults: Mapping[str, Any] = {}, skip: Collection[str] = ()) -> None:
        for name, field in model.described().items():
            if name in skip:
                continue
            flag = name.replace("_", "-")
            usual = defaults.get(name, None if field.is_required() else field.get_default())
            usual = ",".join(map(str, usual)) if isinstance(usual, list) else usual
            words = f"{field.description}" + ("" if usual in (None, "") else f" [{str(usual).lower()}]")
            keywords: dict[str, Any] = {"dest": name, "help": words.replace("%", "%%")}
            if field.annotation is bool:
                self.add_argument(f"--{flag}", nargs="?", const=True, metavar="BOOL", **keywords)
                self.add_argument(f"--no-{flag}", dest=name, action="store_false", help=f"the same as --{flag} false")
            elif name in REPEATABLE:
                self.add_argument(f"--{flag}", action="extend", nargs="+", **keywords)
            else:
                self.add_argument(f"--{flag}", **keywords)

    def values(self, words: Sequence[str]) -> dict[str, Any]:
        for word in words:
            if ":=" in word and word.partition(":=")[0].isidentifier():
                name, _, value = word.partition(":=")
                raise InputError(f"{word} is how launch takes it; here, write --{name} {value}")
        return vars(self.parse_args(words))

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see {self.prog} --help\n")


def take(values: dict[str, Any], model: type[Section]) -> dict[str, Any]:
    """Remove and return the values that belong to `model`."""
    return {name: values.pop(name) for name in model.described() if name in values}
