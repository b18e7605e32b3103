"""Finds the controllers under a folder, such as a class's submissions. It reads their code, and runs none of it."""

import ast
import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from drone_sim.errors import InputError
from drone_sim.settings.schema import MAX_CONTROLLERS

MAX_FILES = 50_000  # Python files and folders that are looked at
MAX_BYTES = 2**20  # of a file that are read
POLICY = "policy.safetensors"  # as a trainer writes it
NOT_SUBMITTED = ("__pycache__", "__MACOSX", "site-packages", "node_modules")
ENTRY_POINT = re.compile(
    r"^\s*(def (act|decide|choose)\b|act\s*=)|^\s*class \w+\(.*(Controller|Autopilot|Forager)", re.M
)
ATTEMPT = re.compile(r"^\s*def (?i:act)\w*\(|^\s*def \w+\((self, *)?(seen|obs|observation)\b", re.M)
IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+)?import\s+([\w., ]+)", re.M)


class _Module(NamedTuple):
    path: Path
    text: str
    imports: set[str]  # every word of the names that it imports
    bases: set[str]  # the modules from which it takes a base class, or `act`


def find_controllers(folder: Path) -> dict[str, Path]:
    """Each controller's file, by a name made of what tells its path from the others'."""
    files = sorted(_files(folder))
    modules = [_read(path) for path in files if path.name != POLICY]
    found = _controllers(modules, folder)
    # A policy beside Python code is that code's own data.
    homes = {path.parent for path in found}
    policies = (path for path in files if path.name == POLICY and path.parent not in homes)
    found += [path for path in policies if (homes - {folder}).isdisjoint(path.parents)]
    if not found:
        raise InputError(
            f"{folder}: it holds no controller, which is a Python file with `def act(seen):` or a {POLICY}"
        )
    if len(found) > MAX_CONTROLLERS:
        raise InputError(f"{folder}: it holds {len(found):,} controllers, and the limit is {MAX_CONTROLLERS:,}")
    if len(found) == 1 and found[0].parent == folder:
        return {folder.resolve().name: found[0]}
    found.sort()
    return dict(zip(_names([path.relative_to(folder) for path in found]), found, strict=True))


def _files(folder: Path) -> Iterator[Path]:
    seen, count = set(), 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen or "pyvenv.cfg" in files:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in NOT_SUBMITTED)
        wanted = [
            name for name in files if not name.startswith(".") and (name.lower().endswith(".py") or name == POLICY)
        ]
        if (count := count + 1 + len(wanted)) > MAX_FILES:
            raise InputError(f"{folder}: it holds more than the limit of {MAX_FILES:,} Python files and folders")
        yield from (path for name in wanted if (path := Path(parent, name)).is_file())


def _read(path: Path) -> _Module:
    """By patterns where it can, since a file with a syntax error must be found too."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES)
    except OSError:
        return _Module(path, "def act(", set(), set())  # its row will say why it cannot be read
    text, bases = content.replace(b"\0", b"").decode("utf-8-sig", "ignore").replace("\r", "\n"), set()
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nodes = ast.parse(content).body
        used = {"act"} | {
            ast.unparse(b).partition(".")[0] for n in nodes if isinstance(n, ast.ClassDef) for b in n.bases
        }
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                taken = [alias.name for alias in node.names if (alias.asname or alias.name) in used]
                bases |= {word for name in taken for word in (getattr(node, "module", None) or name).split(".")}
    imports = {word for match in IMPORT.findall(text) for word in re.findall(r"\w+", " ".join(match))}
    return _Module(path, text, imports, bases)


def _controllers(modules: list[_Module], folder: Path) -> list[Path]:
    """A module that a controller builds on is its helper. Work that holds no proper controller still gets a row."""
    if not modules:
        return []
    top = Path(os.path.commonpath([module.path.parent for module in modules]))  # as an archive may add a folder
    submissions: dict[Path, list[_Module]] = defaultdict(list)
    for module in modules:
        submissions[top.joinpath(*module.path.parent.relative_to(top).parts[:1])].append(module)
    found = []
    for home, own in submissions.items():
        likely = [module for module in own if ENTRY_POINT.search(module.text) or "drone_controllers" in module.bases]
        stems = {module.path.stem for module in likely}
        likely += [m for m in own if m not in likely and m.bases & stems and not m.path.stem.startswith("test")]
        in_one_folder = home == folder or (home == top and len(likely) > 2)  # the files of a whole class
        if in_one_folder or not likely:
            likely += [m for m in own if m not in likely and ATTEMPT.search(m.text) and not _is_imported(m, own)]
        if not likely and home != folder and not any(home.name in m.imports for m in submissions.get(top, ())):
            likely = [module for module in own if not _is_imported(module, own)][:1]
        # Among classmates' files, one that another merely imports is still somebody's work.
        bases = {base for module in likely for base in module.bases}
        found += [m.path for m in likely if not (m.path.stem in bases if in_one_folder else _is_imported(m, likely))]
    return found


def _is_imported(module: _Module, others: list[_Module]) -> bool:
    name = module.path.parent.name if module.path.stem == "__init__" else module.path.stem
    return any(
        name in each.imports and each is not module and each.path.parent in module.path.parents for each in others
    )


def _names(paths: list[Path]) -> list[str]:
    """`ada/src/controller.py` is `ada`, unless ada has another controller. The paths are relative to the folder."""
    wholes = [(*path.parent.parts, path.stem) for path in paths]
    holding = Counter(whole[:depth] for whole in wholes for depth in range(1, len(whole) + 1))
    common = len(Path(os.path.commonpath([path.parent for path in paths])).parts) * (len(wholes) > 1)
    depths = [next((k for k in range(1, len(whole)) if holding[whole[:k]] == 1), len(whole)) for whole in wholes]
    # Where students' folders lie within groups' folders, one who is alone in a group keeps their own name too.
    level = max((depth for depth, whole in zip(depths, wholes, strict=True) if depth < len(whole)), default=0)
    ends = [max(depth, min(level, len(whole) - 1)) for depth, whole in zip(depths, wholes, strict=True)]
    names = ["/".join(whole[common:end]) for whole, end in zip(wholes, ends, strict=True)]
    repeated = Counter(names)
    return [name if repeated[name] == 1 else path.as_posix() for name, path in zip(names, paths, strict=True)]
