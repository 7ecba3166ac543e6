"""The ways in which work stops on purpose."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is refused. Each problem names its cause and, where there is one, the fix.

    Args:
        problems: One sentence or two for each.

    >>> InputError("A time is negative.", "An event is empty.").problems
    ('A time is negative.', 'An event is empty.')
    """

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class MissingExtraError(InputError):
    """What was asked for needs a library that a plain install leaves out."""


class NotFittedError(InputError, AttributeError):
    """A model is used before `fit`."""

    def __init__(self, model: object) -> None:
        super().__init__(f"This {type(model).__name__} is not fitted yet. Call fit(cohort) first.")


class FitError(RuntimeError):
    """A model cannot be fitted to these rows. Studies record it as a status, never as a score."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The refusal of a name that is not among `known`."""
    names = list(known)
    if close := get_close_matches(str(name), names, n=1):
        return InputError(f"There is no {what} {name!r}. Did you mean {close[0]!r}?")
    listed = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    return InputError(f"There is no {what} {name!r}. Choose from {listed}.")


def out_of_memory(error: Exception) -> bool:
    """XGBoost and torch report it in the text of errors of their own."""
    return isinstance(error, MemoryError) or bool(re.search("bad_alloc|allocate memory|out of memory", str(error)))
