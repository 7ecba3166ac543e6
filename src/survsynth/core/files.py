"""Writes that either finish or leave nothing."""

import errno
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, and rename it to `path` once the block ends well."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    with drafts(path) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


@contextmanager
def drafts(path: PathLike) -> Iterator[Path]:
    """A folder beside `path` that is removed however the block ends. A failure to write is reported of `path`."""
    parent = Path(path).resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=parent) as name:
            yield Path(name)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Hold a name against other runs, for the moment that it takes to check and write it."""
    lock = path.with_name(f".lock-{path.name}")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        raise OSError(errno.EBUSY, f"Another run is writing it. If none is, remove {lock}", str(path)) from None
    try:
        yield
    finally:
        lock.unlink()


@contextmanager
def orderly_stop() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that partial files are removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [number for number in numbers if on_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
