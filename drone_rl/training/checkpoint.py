"""All of a run in one safetensors file, so that a resumed run ends as an unbroken one would."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from drone_rl.learner import Counters, Learner
from drone_sim.errors import DroneSimError, InputError
from drone_sim.support.files import replacing

FORMAT = 2
# Format 1 had a field for each rotor and each axis, where there is now one array.
GATHERED = {
    "gains": ("left_gain", "right_gain"),
    "air": ("wind_x", "wind_z"),
    "thrusts": ("left", "right"),
    "steady": ("steady_x", "steady_z"),
    "gusting": ("gust_x", "gust_z"),
    "spawn": ("spawn_x", "spawn_z"),
    "spread": ("spread_x", "spread_z"),
}


def _arrays(learner: Learner) -> dict[str, np.ndarray]:
    """The learner's own arrays by name, not copies. Each field of a record is stored alone, so layouts may change."""
    arrays = {"observations": learner.observations, "ended": learner.ended}
    arrays |= {"env/ended": learner.env.ended, "env/seeds": learner.env.seeds}
    arrays |= {f"replay/{name}": array for name, array in learner.replay.memory().items()}
    for name, array in learner.env.batch.memory().items():
        parts = {f"{name}/{field}": array[field] for field in array.dtype.names or ()} or {name: array}
        arrays |= {f"env/{part}": values for part, values in parts.items()}
    return arrays


def _world(learner: Learner) -> dict[str, dict[str, Any]]:
    """The resolved settings of the simulated world, which must not change when a run resumes."""
    return learner.env.batch.settings.model_dump(mode="json", include={"drone", "arena", "conditions", "rules"})


def save_checkpoint(path: Path, learner: Learner, run: dict[str, Any]) -> None:
    """Write atomically. `run` holds the options under "job" and the hyperparameters under "recipe", as JSON values."""
    tensors = {name: np.ascontiguousarray(array) for name, array in _arrays(learner).items()}
    tensors |= {f"agent/{name}": tensor.cpu().numpy() for name, tensor in learner.agent.memory().items()}
    tensors["generator"] = learner.agent.generator.get_state().numpy()
    header = {
        "format": FORMAT,
        "run": run,
        "world": _world(learner),
        "tally": asdict(learner.counters),
        "scores": list(learner.scores),
    }
    try:
        with replacing(path) as partial:
            save_file(tensors, partial, {"drone_sim": json.dumps(header)})
    except SafetensorError as error:
        raise DroneSimError(f"cannot write {path}: {error}") from None


def read_header(path: Path) -> dict[str, Any]:
    """All that a checkpoint holds besides arrays. Raises InputError if it is damaged, or of a newer format."""
    try:
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["drone_sim"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a whole drone_sim checkpoint ({error})") from None
    if header["format"] > FORMAT:
        raise InputError(f"{path}: checkpoint format {header['format']} is newer than {FORMAT}; upgrade drone_sim")
    return header


def load_checkpoint(path: Path, learner: Learner) -> None:
    """Restore a learner made with the same hyperparameters. Raises InputError if the world's settings differ."""
    header, world = read_header(path), _world(learner)
    for section, values in header["world"].items():
        for name, was in values.items():
            if (now := world[section][name]) != was:
                raise InputError(f"{path} was trained with {section}.{name} {was}, but its settings now give {now}")
    with safe_open(path, "np") as file:
        for name, array in _arrays(learner).items():
            array[...] = file.get_tensor(name) if header["format"] > 1 else _from_format_1(file, name, array)
        for name, tensor in learner.agent.memory().items():
            tensor.copy_(torch.from_numpy(file.get_tensor(f"agent/{name}")))
        state = torch.from_numpy(file.get_tensor("generator"))
    if len(state) == len(learner.agent.generator.get_state()):  # another device has another kind of generator
        learner.agent.generator.set_state(state)
    for network in learner.agent.networks:
        network.refresh()
    learner.counters = Counters(**header["tally"])
    learner.scores.extend(header["scores"])


def _from_format_1(file: Any, name: str, fresh: np.ndarray) -> np.ndarray:
    """An array from a file of format 1. A field that it lacks matters to no planar run, and stays `fresh`."""
    stored, (record, _, field) = file.keys(), name.rpartition("/")
    if name in stored:
        return file.get_tensor(name)
    if field in GATHERED:
        return np.stack([file.get_tensor(f"{record}/{old}") for old in GATHERED[field]], axis=-1)
    return fresh
