"""Compiled kernels, and the record arrays that they work on."""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

from drone_sim.support.kernel_cache import KernelCache

Record: TypeAlias = Any  # one element of a record array, as a kernel sees it
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, without fast-math, so that a result never depends on the batch around it.

    The code is cached on disk until the function changes, or any constant or kernel that it uses.
    """
    return _compile(function, _nrt=True)


def light_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns an array.

    Numba then counts no references to the arrays that it passes on, which in a tick costs more than the physics.
    Its code is built into each kernel that calls it, since passing those arrays field by field costs as much again.
    """
    return _compile(function, _nrt=False, forceinline=True)


def looping_kernel(function: Function) -> Function:
    """A `light_kernel` that is called, and not built in. Long loops over a matrix run faster so."""
    return _compile(function, _nrt=False, forceinline=False)


def _compile(function: Function, **options: Any) -> Function:
    options |= {"error_model": "numpy", "nogil": True}
    own = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    own.__kwdefaults__ = function.__kwdefaults__
    compiled: Any = numba.njit(**options)(own)
    if compiled is own:  # under NUMBA_DISABLE_JIT
        return function
    compiled._cache = KernelCache(own, options)
    return compiled


class BoundKernel(partial):
    """A kernel with all its arguments, for arrays that are rewritten in place between calls.

    Numba then need not work out their types on each call, which takes longer than a tick of one drone.
    """

    def __new__(cls, function: Any, *arguments: Any) -> "BoundKernel":
        types = tuple(map(numba.typeof, arguments))
        bound = super().__new__(cls, function.compile(types) if hasattr(function, "compile") else function, *arguments)
        bound.__dict__["kernel"] = function
        return bound

    def __reduce__(self) -> Any:
        return BoundKernel, (self.__dict__["kernel"], *self.args)


def records(count: int, dtype: np.dtype, **values: Any) -> np.ndarray:
    """`count` zeroed records, with the given fields filled in."""
    array = np.zeros(count, dtype)
    for name, value in values.items():
        array[name] = value
    return array
