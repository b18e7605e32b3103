"""Compiled kernels on disk, each in a file named after all that went into it.

Numba's own cache looks only at the file that defines a function. It would run old code after a change to a
constant or a kernel in another file, and it fails where it cannot write.
"""

import contextlib
import os
import pickle
import sys
import uuid
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize, sigutils
from numba.core.compiler import CompileResult

from drone_sim.support.fingerprint import Fingerprints

_TOOLCHAIN = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
_SWITCHES = ("NUMBA_BOUNDSCHECK", "NUMBA_OPT", "NUMBA_DEBUGINFO")

_first_fingerprints: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()
_unwritten: dict[str, bytes] = {}  # so that a module which is imported again does not compile again


class KernelCache(caching.NullCache):
    """The cache of one kernel. It renames `function`, which must be the compiler's own copy."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        # Numba imports this module when it loads the code, and a user's module may have no lasting name.
        function.__module__ = __name__

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """Numba calls this before each compilation, and compiles if it gets None."""
        context.refresh()
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        if name := self._name(arguments, context):
            # Machine code is linked by name, and two racers may each have a kernel of the same name.
            self._function.__qualname__ = f"{name}.{self._function.__name__}"
            with contextlib.suppress(Exception):  # a missing or damaged file only costs a compilation
                payload = pickle.loads(_unwritten.get(name) or (folder() / name).read_bytes())
                compiled = CompileResult._rebuild(context, *payload)
                if compiled.signature.args == arguments:
                    return compiled
        _explain_the_wait()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._name(tuple(sigutils.normalize_signature(signature)[0]), compiled.target_context)
        if not name or compiled.lifted or compiled.library.has_dynamic_globals:  # these hold addresses
            return
        content = serialize.dumps(compiled._reduce())
        try:
            _write(folder() / name, content)
        except (OSError, RuntimeError):  # the latter if the user has no home
            _unwritten[name] = content

    def _name(self, arguments: tuple[Any, ...], context: Any) -> str | None:
        """None if a global has changed since a kernel first read it, as the code may then hold either value."""
        fingerprints = Fingerprints()
        machine = context.codegen().magic_tuple(), _TOOLCHAIN, [os.environ.get(name) for name in _SWITCHES]
        digest = fingerprints.of((self._function, self._options, arguments, machine))
        changed = [_first_fingerprints.setdefault(f, now) != now for f, now in fingerprints.functions.items()]
        return None if any(changed) else f"{self._function.__name__.strip('<>')}_{digest}"


def folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or Path.home() / ".cache") / "drone_sim"


def _write(path: Path, content: bytes) -> None:
    """In one step, since nodes compile the same kernel at the same moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@cache
def _explain_the_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("compiling, which only the first run has to do", file=sys.stderr, flush=True)
