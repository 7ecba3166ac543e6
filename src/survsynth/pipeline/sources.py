"""The library files that a job runs. Snakemake does not follow imports, so rules list these as inputs."""

import ast
import functools
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def sources(script: Path, modules: Iterable[str] = ()) -> list[str]:
    """Every file of ours that `script` or `modules` import, however indirectly."""
    found: set[Path] = set()
    waiting = [*_imports(script), *map(_file, modules)]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imports(path)
    return sorted(map(str, found))


def _file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@functools.cache
def _imports(path: Path) -> tuple[Path, ...]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return tuple(_file(name) for name in names if name.startswith("survsynth.") and _file(name).is_file())
