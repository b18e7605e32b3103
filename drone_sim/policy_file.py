"""The one policy format: safetensors, with a description in its header. Nothing is unpickled."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from drone_sim.errors import InputError
from drone_sim.registry import tasks_for
from drone_sim.support.files import write_atomically

FORMAT = 1
MAX_BYTES = 256 * 2**20
HEADER_KEY = "drone_sim"  # one key, since safetensors writes several in no fixed order


@dataclass(frozen=True)
class Policy:
    controller: str  # the registered controller that flies it
    task: str  # the registered task that it was trained for
    features: str  # the name and version of its inputs and outputs, such as "race/1"
    tensors: dict[str, np.ndarray]  # the weights, by name
    flight: dict[str, Any] = field(default_factory=dict)  # what the controller needs besides the tensors
    training: dict[str, Any] = field(default_factory=dict)  # how it was made


def write_policy(path: Path, policy: Policy) -> None:
    header = {"format": FORMAT} | {name: value for name, value in vars(policy).items() if name != "tensors"}
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in policy.tensors.items()}
    write_atomically(path, save(tensors, {HEADER_KEY: json.dumps(header)}))


def read_policy(path: Path, task: str | None = None) -> Policy:
    """The policy in a file, which must be for `task` if one is given."""
    with path.open("rb") as raw:
        if raw.read(9)[8:] not in (b"{", b""):  # safetensors starts with a length, and then JSON
            raise InputError(
                f"{path}: neither a Python file, ending in .py, nor a policy from `drone-sim train`. To fly "
                "another library's model, load it in a Python file with a subclass of drone_sim.controller.Controller"
            )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB for a policy")
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            if (version := header.pop("format")) > FORMAT:
                raise InputError(f"{path}: policy format {version} is newer than {FORMAT}; upgrade drone_sim")
            policy = Policy(tensors={name: file.get_tensor(name) for name in file.keys()}, **header)  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(f"{path}: not a whole safetensors file; it may have been cut ({error})") from None
    except (AttributeError, KeyError, TypeError, json.JSONDecodeError):
        raise InputError(f"{path}: not a drone_sim policy; `drone-sim train` writes policy.safetensors") from None
    if task and policy.task not in tasks_for(task):
        raise InputError(f"{path}: a policy for the task {policy.task}, not for {task}")
    for name, tensor in policy.tensors.items():
        if not np.isfinite(tensor).all():
            raise InputError(f"{path}: the tensor {name} holds NaN or infinity")
    return policy
