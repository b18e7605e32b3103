"""A kernel is compiled again when anything that went into it has changed, and only then."""

import json
import os
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest

from drone_sim.support.jit import kernel

PACKAGE = {
    "__init__.py": "from .constants import REEXPORTED",
    "constants.py": """
from collections import namedtuple
import numpy as np
REEXPORTED = 1
RELATIVE = 1
DOTTED = 1
INDIRECT = 1
DEFAULT = 1
OVERLOADED = 1
TABLE = np.array([1])
LAYOUT = np.dtype([("first", "i1")])
Pair = namedtuple("Pair", "left right")
""",
    "helpers.py": """
from numba.extending import overload
from drone_sim.support.jit import kernel
from . import constants
@kernel
def read_indirect(): return constants.INDIRECT
@kernel
def body(): return 1
def generic(): ...
@overload(generic)
def implement(): return lambda: constants.OVERLOADED
""",
    "kernels.py": """
import numpy as np
import mine.constants
from drone_sim.support.jit import kernel
from mine import REEXPORTED
from . import helpers
from .constants import DEFAULT, LAYOUT, RELATIVE, TABLE
@kernel
def reexported(): return REEXPORTED
@kernel
def relative(): return RELATIVE
@kernel
def dotted(): return mine.constants.DOTTED
@kernel
def indirect(): return helpers.read_indirect()
@kernel
def callee(): return helpers.body()
@kernel
def overloaded(): return helpers.generic()
@kernel
def default(value=DEFAULT): return value
@kernel
def table(): return TABLE[0]
@kernel
def layout(): return np.empty(1, LAYOUT).itemsize
@kernel
def argument(pair): return pair.left
@kernel
def untouched(): return 1
""",
}
RUN = """
import json
from mine import constants, kernels
found = {name: value for name, value in vars(kernels).items() if hasattr(value, "stats")}
values = {name: int(f(constants.Pair(1, 2)) if name == "argument" else f()) for name, f in found.items()}
print(json.dumps([values, [name for name, function in found.items() if function.stats.cache_misses]]))
"""
RACER = (
    "from drone_sim.support.jit import kernel\nGAIN = {}\n"
    "@kernel\ndef gain(): return GAIN\n@kernel\ndef act(): return gain()"
)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def load(path, name="racer"):
    """A module that is not in `sys.modules`."""
    spec = spec_from_file_location(name, path)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def test_a_change_recompiles_just_the_kernels_that_depend_on_it(tmp_path):
    def run(edit):
        (tmp_path / "mine").mkdir(exist_ok=True)
        for name, source in PACKAGE.items():
            (tmp_path / "mine" / name).write_text(source if name == "kernels.py" else edit(source))
        return json.loads(subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path))

    values, compiled = run(lambda source: source)
    assert values == dict.fromkeys(compiled, 1) and len(values) == 11
    assert run(lambda source: f"UNUSED = 5\n{source}") == [values, []]
    compiled.remove("untouched")
    changed = run(lambda source: source.replace("1", "2").replace("left right", "right left"))
    assert changed == [values | dict.fromkeys(compiled, 2), compiled]


def test_modules_of_one_name_keep_their_own_kernels_under_any_name(write):
    paths = [write(f"racer{gain}.py", RACER.format(gain)) for gain in (1, 2)]
    assert [load(path).act() for path in paths] == [1, 2]
    again = [load(path, "another_name").act for path in paths]
    assert [act() for act in again] == [1, 2]
    assert not any(act.stats.cache_misses for act in again)


def test_a_global_that_is_set_after_compiling_does_not_spoil_the_cache(write):
    racer = load(write("before.py", RACER.format(3)))
    assert racer.gain() == 3
    racer.GAIN = 4
    assert racer.act() == 3  # numba froze it
    assert load(write("after.py", RACER.format(4))).act() == 4


def test_a_damaged_file_is_replaced(write, cache):
    path = write("racer.py", RACER.format(5))
    load(path).act()
    files = list((cache / "drone_sim").iterdir())
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert load(path).act() == 5
    assert all(file.stat().st_size > 100 for file in files)


def test_with_nowhere_to_write_a_kernel_compiles_once_in_a_process(write, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", os.devnull)  # not even root can make a folder there
    path = write("racer.py", RACER.format(6))
    first, second = load(path).act, load(path).act
    assert (first(), second()) == (6, 6) and not second.stats.cache_misses


def test_closures_and_functions_with_no_file():
    def scaled(factor):
        return kernel(lambda x: factor * x)

    assert [scaled(factor)(1) for factor in (2, 3)] == [2, 3]
    typed = {"kernel": kernel}
    exec("@kernel\ndef factorial(n): return 1 if n < 2 else n * factorial(n - 1)", typed)
    assert typed["factorial"](4) == 24
