"""What a part of a saved model declares: its state, and how older states of it are read."""

from typing import Any, ClassVar, Self


class Stored:
    """An object made of numbers, text, arrays, containers and other stored objects.

    Each class names its own attributes, and inherits its bases': those in `stored` are saved, and those in `transient`
    never are. Saving refuses any other. A change to `stored` needs a new `version` and a step in `migrated`.
    """

    stored: ClassVar[list[str]] = []
    transient: ClassVar[list[str]] = []
    version: ClassVar[int] = 1

    def export(self) -> dict[str, Any]:
        if undeclared := set(vars(self)) - {*self.listed("stored"), *self.listed("transient")}:
            raise TypeError(f"{type(self).__name__} must list {sorted(undeclared)} under `stored` or `transient`.")
        return {name: getattr(self, name) for name in self.listed("stored")}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        if set(state) != set(cls.listed("stored")):
            raise KeyError(set(state) ^ set(cls.listed("stored")))
        instance = cls.__new__(cls)
        vars(instance).update(state)
        return instance

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """The state of an earlier `version`, whose own parts are already up to date, as that of the next version."""
        raise NotImplementedError

    @classmethod
    def listed(cls, list_name: str) -> list[str]:
        return [name for base in reversed(cls.__mro__) for name in vars(base).get(list_name, ())]
