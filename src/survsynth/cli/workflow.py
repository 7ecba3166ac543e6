"""`survsynth workflow`."""

import os
import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import NoReturn

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside it; an editable install has it at the top of the checkout.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def workflow(arguments: Namespace) -> NoReturn:
    import_module("snakemake")  # If it is absent, the refusal names its extra.
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *snakemake_arguments(arguments.words)])


def snakemake_arguments(arguments: list[str]) -> list[str]:
    """A path under config/ or workflow/ that is not in the working folder means the one that ships with us."""
    resolved = ["--snakefile", str(_ROOT / "Snakefile")]
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        ours = word.startswith(("config/", "workflow/")) and not Path(word).exists() and (_ROOT / word).exists()
        resolved.append(str(_ROOT / word) if ours else word)
        # Snakemake's help says that the number may be left out, but its parser demands one.
        if word in ("--cores", "-c") and not (following.isdecimal() or following == "all"):
            resolved.append("all")
    return resolved
