"""What every job shares: its log, and the files that jobs pass on."""

import gc
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import pandas as pd

from survsynth.core.errors import InputError
from survsynth.core.files import PathLike, orderly_stop, write_text


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """Send the job's output to its log. A failure also puts its cause on the console."""
    started = time.time() - time.process_time()  # The process has only been importing.
    gc.set_threshold(50_000)  # Importing torch would otherwise set off hundreds of collections.
    with Path(snakemake.log[0]).open("w", buffering=1, encoding="utf-8") as log:
        try:
            with redirect_stdout(log), redirect_stderr(log), orderly_stop():
                yield
        except Exception as error:
            cause = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            print(f"Rule {snakemake.rule} failed: {cause}", file=sys.stderr)
            traceback.print_exc(file=log)
            raise SystemExit(1) from None
        print(f"The job took {time.process_time():.1f} CPU seconds, from {started:.1f} to {time.time():.1f}.", file=log)
    gc.freeze()  # The process is about to end, and need not collect first.


def write_rows(rows: pd.DataFrame | list[dict[str, Any]], path: PathLike, **keys: Any) -> None:
    write_text(path, pd.DataFrame(rows).assign(**keys).to_csv(index=False, float_format="%.8g", lineterminator="\n"))


def read_rows(paths: list[str]) -> pd.DataFrame:
    text = dict.fromkeys(["dataset", "method", "model", "cause", "run"], str)
    frames = [pd.read_csv(path, dtype=text, keep_default_na=False, na_values={"value": [""]}) for path in paths]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
