"""`survsynth generate`, `fit` and `sample`."""

from argparse import Namespace

from survsynth.cli.arguments import cohort_of, given_of, options_of, protect_inputs, tell
from survsynth.cohort.conditions import Condition
from survsynth.io.writing import check_writable
from survsynth.tasks.synthesize import Synthesizer


def generate(arguments: Namespace) -> None:
    protect_inputs(arguments)
    check_writable(arguments.out)
    synthesizer, cohort = Synthesizer(arguments.method, arguments.seed, **options_of(arguments)), cohort_of(arguments)
    Condition(given_of(arguments), cohort.schema)  # A wrong name is refused before the wait.
    _write(synthesizer.fit(cohort), arguments)


def fit(arguments: Namespace) -> None:
    protect_inputs(arguments)
    synthesizer = Synthesizer(arguments.method, arguments.seed, **options_of(arguments))
    synthesizer.require_savable()
    synthesizer.fit(cohort_of(arguments)).save(arguments.out)
    tell([f"Saved the model to {arguments.out}."])


def sample(arguments: Namespace) -> None:
    protect_inputs(arguments)
    check_writable(arguments.out)
    _write(Synthesizer.load(arguments.model), arguments)


def _write(synthesizer: Synthesizer, arguments: Namespace) -> None:
    rows = synthesizer.sample(arguments.rows, given_of(arguments), arguments.seed)
    synthesizer.write(rows, arguments.out)
    ids = synthesizer.schema.id
    whose = f" of {rows[ids.name].nunique()} patients" if ids and synthesizer.schema.history else ""
    tell([f"Wrote {len(rows)} synthetic rows{whose} to {arguments.out}."])
