"""Compiled kernels, and the record arrays that they work on."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

Record: TypeAlias = Any  # one element of a record array, as a kernel sees it
Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drone_sim"


@cache
def _digest(module: str) -> str:
    """A hash of a module's source, and of each of our modules that it takes kernels or constants from."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    digest = hashlib.sha256(source)
    for line in source.decode().splitlines():
        if line.startswith("from drone_"):
            imported = line.split()[1]
            if hasattr(sys.modules[imported], "kernel") and imported != __name__:
                digest.update(_digest(imported).encode())
    return digest.hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile with numba, without fast-math, so that a result never depends on the batch around it.

    Numba's cache misses edits to a kernel that another file calls. So each module's cache folder is
    named after its source and the source of the kernel modules that it imports by `from ... import`.
    """
    usual = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(_CACHE / _digest(function.__module__))  # type: ignore[attr-defined]
    try:
        compiled: Any = numba.njit(cache=True, error_model="numpy", nogil=True)(function)
    finally:
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
    if store := getattr(compiled, "_cache", None):  # there is none under NUMBA_DISABLE_JIT
        store.load_overload = partial(_load, store.cache_path, store.load_overload)
        store.save_overload = partial(_locked, store.cache_path, store.save_overload)
    return compiled


def _load(folder: str, load: Callable[..., Any], *arguments: Any) -> Any:
    if (compiled := _locked(folder, load, *arguments)) is None:
        _explain_the_wait()
    return compiled


@cache
def _explain_the_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("compiling, which only the first run has to do", file=sys.stderr, flush=True)


def _locked(folder: str, action: Callable[..., Any], *arguments: Any) -> Any:
    """Nodes compile at the same moment, and numba could file one's code under another's signature."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return action(*arguments)
    finally:
        os.close(lock)


def records(count: int, dtype: np.dtype, **values: Any) -> np.ndarray:
    """`count` zeroed records, with the given fields filled in."""
    array = np.zeros(count, dtype)
    for name, value in values.items():
        array[name] = value
    return array


def fields(kind: type, names: str) -> list[tuple[str, type]]:
    """Record fields of one type, from their names."""
    return [(name, kind) for name in names.split()]
