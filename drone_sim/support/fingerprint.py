"""A hash of all that numba builds into a kernel: its bytecode, the values it reads and the functions it calls.

Values are hashed, not source files, so it does not matter how a constant was imported or computed.
"""

import enum
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import builtin_registry

# Their versions stand for their contents.
LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}


class Fingerprints:
    """Hashes values as they are now. `functions` holds the hash of each function met on the way."""

    def __init__(self) -> None:
        self.functions: dict[FunctionType, str] = {}

    def of(self, value: Any) -> str:
        return hashlib.sha256(repr(self._describe(value)).encode()).hexdigest()[:32]

    def _describe(self, value: Any) -> Any:
        """Plain data, whose `repr` is the same in every process."""
        if isinstance(value, enum.Enum):
            return self._describe(type(value)), value.name
        if isinstance(value, np.ndarray | np.generic):
            return repr(value.dtype), value.shape, value.flags.f_contiguous, hashlib.sha256(value.tobytes()).digest()
        if value is None or isinstance(value, int | float | complex | str | bytes | slice | np.dtype):
            return value
        if isinstance(value, tuple | list):
            kind = self._describe(type(value)) if hasattr(value, "_fields") else None
            return kind, [self._describe(item) for item in value]
        if isinstance(value, frozenset | set):
            return sorted(self.of(item) for item in value)
        if isinstance(value, dict):
            return self._describe(list(value.items()))
        if isinstance(value, CodeType):
            arguments = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
            handlers = getattr(value, "co_exceptiontable", None)
            return value.co_code, value.co_names, arguments, handlers, self._describe(value.co_consts)
        if isinstance(value, types.Type):  # the name of a named tuple's type leaves out its fields
            parts = [getattr(value, name, None) for name in ("instance_class", "types", "dtype")]
            return str(value), [self._describe(part) for part in parts if part is not value]
        if isinstance(value, type):
            return value.__module__, value.__qualname__, self._describe(_members(value))
        if isinstance(value, FunctionType) and not _in_library(value.__globals__):
            return self._function(value)
        if hasattr(value, "targetoptions") and hasattr(value, "__wrapped__"):  # compiled by numba
            return self._describe((value.targetoptions, getattr(value, "locals", None), value.__wrapped__))
        return type(value).__name__, getattr(value, "__module__", None), getattr(value, "__name__", None)

    def _function(self, function: FunctionType) -> str:
        if function not in self.functions:
            self.functions[function] = "itself"  # what a recursive call finds
            code = function.__code__
            cells = dict(zip(code.co_freevars, (c.cell_contents for c in function.__closure__ or ()), strict=True))
            read = list(_read(sorted({*_names(code), *cells}), function.__globals__ | cells))
            defaults = function.__defaults__, function.__kwdefaults__
            self.functions[function] = self.of((code, defaults, read, _overloads(function)))
        return self.functions[function]


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` mentions, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _read(names: list[str], namespace: dict[str, Any], within: tuple[ModuleType, ...] = ()) -> Iterator[Any]:
    """What `names` stand for in `namespace`, and in any module that they lead to, as `units.TICK` does."""
    for name in names:
        if name in namespace:
            value = namespace[name]
            if not isinstance(value, ModuleType) or _in_library(vars(value)):
                yield name, value
            elif value not in within:
                yield name, list(_read(names, vars(value), (*within, value)))


def _in_library(namespace: dict[str, Any]) -> bool:
    """The name alone does not tell, since a user's module may be called `signal` or `profile`."""
    package = str(namespace.get("__name__")).partition(".")[0]
    return package in LIBRARIES and (namespace.get("__file__") or sys.base_prefix).startswith(
        (sys.base_prefix, sys.prefix, *np.__path__)
    )


def _members(kind: type) -> Any:
    """What compiled code can see of an enumeration, a named tuple or a jitclass."""
    if issubclass(kind, enum.Enum):
        return {name: member.value for name, member in kind.__members__.items()}
    if compiled := getattr(kind, "class_type", None):
        return dict(compiled.struct), compiled.jit_methods, compiled.jit_props, compiled.jit_static_methods
    return getattr(kind, "_fields", None), getattr(kind, "_field_defaults", None)


def _overloads(function: FunctionType) -> list[Any]:
    """The implementations that `numba.extending.overload` has registered for `function`."""
    kinds = [kind for target, kind in builtin_registry.globals if target is function]
    return [getattr(template, "_overload_func", None) for kind in kinds for template in kind.templates]
