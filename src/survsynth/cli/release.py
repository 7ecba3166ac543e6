"""`survsynth release`."""

from argparse import Namespace

from survsynth.cli.arguments import cohort_of, options_of, tell
from survsynth.generators.registry import generator_spec
from survsynth.tasks.release import handover

BLOCKED = 3


def release(arguments: Namespace) -> int:
    (folder, report), options = handover.vacant_paths(arguments.out), options_of(arguments)
    generator_spec(arguments.method, options)  # A wrong option is refused before the wait.
    chosen = {name: getattr(arguments, name) for name in ("method", "seed", "rows", "group")}
    made = handover.release(cohort_of(arguments), folder, **chosen, **options)
    tell(
        f"Failed: {check.rule.title} is {check.risk.value:.3f}, and its limit is {check.rule.limit:g}."
        for check in made.failures
    )
    if made.blocked:
        tell([f"Blocked: nothing was released. See {report}."])
        return BLOCKED
    verdict = {
        "passed": "Every privacy check passed.",
        "guaranteed": "The release rests on its guarantee.",
        "inconclusive": f"Inconclusive: no privacy check failed, but {len(made.undecided)} cannot rule out a leak.",
    }[made.verdict]
    tell([f"{verdict} Read {report} before you hand over {folder}, and keep it: it describes the real rows."])
    return 0
