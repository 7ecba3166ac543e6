"""The saved-model format: a zip of NumPy arrays and one JSON tree, with no pickle.

Loading builds only this package's `Stored` classes. Their paths and attribute names are the format:
renaming one needs a new `VERSION` and a migration, which the models in tests/saved_models enforce.
"""

import json
import pkgutil
import zipfile
import zlib
from typing import Any, Self

import numpy as np

from survsynth.core.errors import InputError
from survsynth.core.files import PathLike, atomic

FORMAT = "survsynth model"
VERSION = 1


class Stored:
    """An object made of numbers, text, arrays, containers and other stored objects."""

    def export(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        instance = cls.__new__(cls)
        vars(instance).update(state)
        return instance


def class_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def save(model: Stored, path: PathLike) -> None:
    arrays: dict[str, Any] = {}
    tree = {"format": FORMAT, "version": VERSION, "model": _flatten(model, arrays)}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, tree=np.frombuffer(json.dumps(tree).encode(), "u1"), **arrays)


def load(path: PathLike) -> Any:
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:  # noqa: PTH123
            tree = json.loads(arrays["tree"].tobytes())
            if tree["version"] > VERSION:
                raise InputError(
                    f"{path} is in model format {tree['version']}, and this survsynth reads up to {VERSION}. "
                    "Upgrade survsynth."
                )
            return _rebuild(tree["model"], arrays)
    except InputError:
        raise
    except (
        zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, AttributeError, ImportError,
        RuntimeError,
    ) as error:  # fmt: skip
        raise InputError(f"{path} is damaged or is not a survsynth model. Copy it again, or fit a new one.") from error


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, Stored):
        return {"class": class_path(type(value)), "state": _flatten(value.export(), arrays)}
    if isinstance(value, np.ndarray):
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"array": name}
    if isinstance(value, dict):
        return {"pairs": [[key, _flatten(item, arrays)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": _flatten(list(value), arrays)}
    if isinstance(value, list):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(node: Any, arrays: Any) -> Any:
    match node:
        case {"class": str(path), "state": state} if path.startswith("survsynth."):
            kind = pkgutil.resolve_name(path)
            if not issubclass(kind, Stored):
                raise TypeError(path)
            return kind.restore(_rebuild(state, arrays))
        case {"array": name}:
            return arrays[name]
        case {"pairs": pairs}:
            return {key: _rebuild(item, arrays) for key, item in pairs}
        case {"tuple": items}:
            return tuple(_rebuild(items, arrays))
        case list():
            return [_rebuild(item, arrays) for item in node]
        case dict():
            raise TypeError(node)
    return node
