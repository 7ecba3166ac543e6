"""A progress bar that needs no library."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_WIDTH = 24
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress(steps: int) -> Iterator[Callable[[str], None]]:
    """Yield a function to call as each step starts, with its name. The bar is drawn only on a terminal."""
    done, is_seen = 0, sys.stderr.isatty()

    def start(name: str) -> None:
        nonlocal done
        if is_seen:
            line = f"[{'#' * (_WIDTH * done // steps):{_WIDTH}}] {done}/{steps} {name}"
            print(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
        done += 1

    try:
        yield start
    finally:
        if is_seen:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
