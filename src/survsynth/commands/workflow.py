"""`survsynth workflow`."""

import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside it; an editable install has it at the top of the checkout.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def workflow(arguments: list[str]) -> int:
    """A path under config/ or workflow/ that is not in the working folder means the one that ships with us."""
    resolved = [
        str(_ROOT / word)
        if word.startswith(("config/", "workflow/")) and not Path(word).exists() and (_ROOT / word).exists()
        else word
        for word in arguments
    ]
    return subprocess.call([sys.executable, "-m", "snakemake", "--snakefile", str(_ROOT / "Snakefile"), *resolved])
