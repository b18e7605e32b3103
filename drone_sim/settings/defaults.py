"""The shipped settings in `config/`."""

from functools import cache
from pathlib import Path
from typing import Any

from drone_sim.settings.yaml_file import read_yaml

CONFIG = Path(__file__).parents[1] / "config"


@cache
def shipped() -> dict[str, Any]:
    return {key: value for path in sorted(CONFIG.glob("*.yaml")) for key, value in read_yaml(path).items()}


def default(key: str) -> Any:
    """The shipped value of an option, or of a whole section; None if there is none."""
    return shipped().get(key)


def presets(folder: str) -> dict[str, Path]:
    """The files of one folder of `config/`, by name."""
    return {path.stem: path for path in sorted((CONFIG / folder).glob("*.yaml"))}
