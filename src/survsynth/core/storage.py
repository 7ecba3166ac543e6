"""The saved-model format: a zip of NumPy arrays and one JSON tree, with no pickle.

Each part in the tree is a tag, a version and the state that its class declares. Loading builds only tagged classes.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from survsynth.core import format1
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike, atomic
from survsynth.core.stored import Stored
from survsynth.core.tags.lookup import class_of, tag_of

FORMAT = "survsynth model"
VERSION = 2
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


def save(content: Any, path: PathLike) -> None:
    arrays: dict[str, Any] = {}
    tree = {"format": FORMAT, "version": VERSION, "model": _flatten(content, arrays)}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, tree=np.frombuffer(json.dumps(tree).encode(), "u1"), **arrays)


def load(path: PathLike) -> Any:
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            tree = json.loads(arrays["tree"].tobytes())
            if tree["version"] > VERSION:
                raise InputError(
                    f"{path} is in model format {tree['version']}, and this survsynth reads up to {VERSION}. "
                    "Upgrade survsynth."
                )
            return _rebuild(format1.converted(tree["model"]) if tree["version"] == 1 else tree["model"], arrays)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or is not a survsynth model. Copy it again, or fit a new one.") from error


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, Stored):
        state = {name: _flatten(item, arrays) for name, item in value.export().items()}
        return {"tag": tag_of(type(value)), "version": value.version, "state": state}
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
        case {"tag": str(tag), "version": int(version), "state": dict(state)}:
            return _part(tag, version, {name: _rebuild(item, arrays) for name, item in state.items()})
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


def _part(tag: str, version: int, state: dict[str, Any]) -> Stored:
    kind = class_of(tag)
    if not issubclass(kind, Stored):
        raise TypeError(tag)
    if version > kind.version:
        raise InputError(f"The model's part {tag!r} was saved by a later release. Upgrade survsynth.")
    for earlier in range(version, kind.version):
        state = kind.migrated(state, earlier)
    return kind.restore(state)
