"""Snakemake starts scripts with the interpreter's path unquoted, which fails if the path has a space."""

import os
import shlex
import sys


def find_on_path_if_awkward() -> None:
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, os.environ["PATH"]])
