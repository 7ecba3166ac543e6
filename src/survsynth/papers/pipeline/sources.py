"""The code that a job runs. Snakemake does not follow imports, so each rule has a digest of it as a parameter."""

import ast
import functools
import hashlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
# They say where classes are, so an edit to them changes no result that an edit to a rule's settings would not.
_LISTS = {*(PACKAGE / "core" / "tags").glob("*.py"), PACKAGE / "core" / "format1.py"}


def digest(script: Path, modules: Iterable[str] = ()) -> str:
    files = [script, *(path for path in sources(script, modules) if path not in _LISTS)]
    return hashlib.sha256("".join(map(_digest, files)).encode()).hexdigest()


def sources(script: Path, modules: Iterable[str] = ()) -> list[Path]:
    """Every file that `script` or `modules` import, however indirectly, from our package or from those of `modules`."""
    packages = {"survsynth", *(module.partition(".")[0] for module in modules)}
    found: set[Path] = set()
    waiting = [*_imports(script), *modules]
    while waiting:
        module = waiting.pop()
        if module.partition(".")[0] in packages and (path := _file(module)) and path not in found:
            found.add(path)
            waiting += _imports(path, module)
    return sorted(found)


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def _file(module: str) -> Path | None:
    """None for a name that is not a module. Our own packages' __init__ files hold nothing that a job runs."""
    package, *parts = module.split(".")
    spec = find_spec(package)
    top = Path(spec.origin) if spec and spec.origin else None
    if not top or not parts:
        return None if package == "survsynth" else top
    place = top.parent.joinpath(*parts)
    candidates = [place.with_suffix(".py"), *[place / "__init__.py"] * (package != "survsynth")]
    return next((path for path in candidates if path.is_file()), None)


@functools.cache
def _imports(path: Path, module: str = "") -> list[str]:
    names = []
    package = module.split(".")[: None if path.stem == "__init__" else -1]
    for node in _running(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            source = ".".join([*base, *filter(None, [node.module])])
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return names


def _running(tree: ast.Module) -> Iterable[ast.AST]:
    """Every node but those that only a type checker reads."""
    for statement in tree.body:
        if not (isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"):
            yield from ast.walk(statement)
