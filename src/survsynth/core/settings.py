"""Typed, frozen records that refuse a key they do not know."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from survsynth.core.errors import InputError
from survsynth.core.stored import Stored


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, options: Mapping[str, Any], where: str) -> Self:
        """Build from a user's mapping, naming every wrong key or value."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise InputError(*(_explain(problem, where) for problem in error.errors())) from None

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Record(Settings, Stored):
    """A record that is saved as its fields. One that is added later takes its default in an older file."""

    def export(self) -> dict[str, Any]:
        return dict(self)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        return cls.model_validate(state)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, mapping by mapping."""
    nested = {
        key: merged(base[key], value)
        for key, value in changes.items()
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
    }
    return {**base, **changes, **nested}


def _explain(problem: Any, where: str) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{where}: unknown key {key!r}."
    return f"{where}: {key or 'top level'}: {problem['msg']}."
