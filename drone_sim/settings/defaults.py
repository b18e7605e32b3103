"""The shipped settings in `config/`."""

from functools import cache
from pathlib import Path
from typing import Any

from drone_sim.settings.yaml_file import read_yaml

CONFIG = Path(__file__).parents[1] / "config"


@cache
def shipped() -> dict[str, Any]:
    return {key: value for path in sorted(CONFIG.glob("*.yaml")) for key, value in read_yaml(path).items()}


@cache
def of_vehicle(vehicle: str) -> dict[str, Any]:
    """What a value of the option `vehicle` changes. The planar drone's settings are the plain ones."""
    path = presets("vehicles").get(vehicle)
    return read_yaml(path) if path else {}


def default(key: str, vehicle: str = "planar") -> Any:
    """The shipped value of an option, or of a whole section; None if there is none."""
    usual, changes = shipped().get(key), of_vehicle(vehicle).get(key)
    return (usual or {}) | changes if isinstance(changes, dict) else usual


def presets(folder: str) -> dict[str, Path]:
    """The files of one folder of `config/`, by name."""
    return {path.stem: path for path in sorted((CONFIG / folder).glob("*.yaml"))}
