"""What several commands do with their arguments."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from survsynth.cohort.declaration import Declaration, read_declaration
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.core.settings import merged
from survsynth.generators.noise import NoisyGenerator
from survsynth.generators.registry import generator_spec
from survsynth.io.reading import read_cohort
from survsynth.privacy.protection import require_public


def declaration_of(arguments: Namespace) -> Declaration:
    flags = ("time", "event", "censored", "decimal", "encoding", "id", "origin", "entry", "visit", "endpoint")
    return read_declaration(arguments.dictionary).overruled(**{flag: getattr(arguments, flag) for flag in flags})


def cohort_of(arguments: Namespace) -> Cohort:
    return read_cohort(arguments.file, dictionary=declaration_of(arguments))


def tell(notices: Iterable[str]) -> None:
    for notice in notices:
        logging.getLogger("survsynth").warning(notice)


def show(result: str) -> None:
    sys.stdout.buffer.write(result.encode())  # The locale's encoding may lack the cohort's characters.


def protect_inputs(arguments: Namespace) -> None:
    out = Path(arguments.out)
    for name in ("file", "dictionary", "predict", "model"):
        if (path := getattr(arguments, name, None)) and out.exists() and Path(path).exists() and out.samefile(path):
            raise InputError(f"--out would overwrite the input {path}. Choose another name.")


def options_of(arguments: Namespace) -> dict[str, Any]:
    """`--option a.b=1` is {"a": {"b": 1}}."""
    options: dict[str, Any] = {}
    for key, text in arguments.option:
        if key in ("seed", "method", "name"):
            raise InputError(f"{key} is not an --option; it has a flag of its own.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            raise InputError(f"The value of the option {key} is not valid YAML: {text!r}.") from None
        for part in reversed(key.split(".")):
            value = {part: value}
        options = merged(options, value)
    return options | _budget_of(arguments, options)


def _budget_of(arguments: Namespace, options: dict[str, Any]) -> dict[str, float]:
    """Whoever gives --epsilon expects a guarantee, so it is refused wherever none would follow."""
    budget = {key: value for key in ("epsilon", "delta") if (value := getattr(arguments, key, None)) is not None}
    if not budget:
        return {}
    spec = generator_spec(arguments.method)
    for key in budget:
        if not issubclass(spec.kind, NoisyGenerator) or key not in spec.options:
            raise InputError(f"The method {arguments.method} cannot honour --{key}. Use --method private.")
        if key in options:
            raise InputError(f"Give either --{key} or --option {key}, and not both.")
    require_public(declaration_of(arguments))
    return budget


def given_of(arguments: Namespace) -> dict[str, list[str]]:
    """Values given for one column are alternatives."""
    return {name: [value for key, value in arguments.given if key == name] for name, _ in arguments.given}
