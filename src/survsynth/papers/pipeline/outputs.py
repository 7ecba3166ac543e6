"""Everything that the workflow's targets make."""

from collections.abc import Iterator, Sequence

from survsynth.papers.pipeline.figure_list import default_figures, schematics
from survsynth.papers.pipeline.output import Output
from survsynth.papers.pipeline.plan import Plan
from survsynth.papers.pipeline.table_list import default_tables, reference_tables


class Outputs:
    """`tables` and `figures` are the default target's; `reference` holds the tables that need synthcity."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.tables, self.reference = _with_inputs(default_tables(plan)), _with_inputs(reference_tables(plan))
        self.figures = _with_inputs(default_figures(plan)) | schematics()

    def files(self, folder: str, names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
        return [f"{self.plan.results}/{folder}/{name}.{suffix}" for name in names for suffix in suffixes]


def _with_inputs(outputs: Iterator[tuple[str, Output]]) -> dict[str, Output]:
    """An output whose datasets or methods are an empty list is not made."""
    return {name: output for name, output in outputs if output.inputs}
