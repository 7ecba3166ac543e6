"""`survsynth evaluate`."""

from argparse import Namespace

from survsynth.cli.arguments import cohort_of, show, tell
from survsynth.io.reading import read_like
from survsynth.tasks import evaluate as evaluation


def evaluate(arguments: Namespace) -> None:
    train = cohort_of(arguments)
    tell(train.notices)
    synthetic, test = (read_like(path, train) for path in (arguments.synthetic, arguments.test))
    scores = evaluation.evaluate(train, synthetic, test, seed=arguments.seed)
    if arguments.json:
        show(scores.to_json(orient="records", indent=1) + "\n")
    else:
        show(scores.to_string(index=False, na_rep="", float_format="{:z.3f}".format) + "\n")
