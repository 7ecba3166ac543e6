"""A release that rests on differential privacy. The real rows reach the folder only through the fit."""

from survsynth.cohort.columns import Column
from survsynth.cohort.leakage import giveaways
from survsynth.cohort.table import Cohort
from survsynth.generators.private.declared_rules import declared_rules
from survsynth.generators.registry import generator_spec
from survsynth.privacy.protection import stands_in_for_an_audit
from survsynth.tasks.release.folder import TEMPLATES
from survsynth.tasks.release.making import Release, rule_counts
from survsynth.tasks.release.page import report_page
from survsynth.tasks.synthesize import Synthesizer


def is_guaranteed(cohort: Cohort, synthesizer: Synthesizer) -> bool:
    return stands_in_for_an_audit(generator_spec(synthesizer.method, synthesizer.options), cohort)


def guaranteed_release(cohort: Cohort, synthesizer: Synthesizer, rows: int | None) -> Release:
    """One fit to every row. Nothing is held out or checked, since no check could be allowed to stop it."""
    frame = synthesizer.fit(cohort).sample(rows)
    return Release(
        synthesizer=synthesizer,
        rows=frame,
        train=cohort,
        synthetic=cohort.with_rows(frame),
        held_out=None,
        checks={},
        controls={},
        notices=synthesizer.notices,
        trials=1,
        rules=[],
    )


def guaranteed_page(release: Release, group: Column | None, output_hash: str | None) -> str:
    """The usual report or, where the real rows defeat the comparison, a page that says why."""
    try:
        rules = declared_rules(release.train.declaration, release.synthesizer.schema)
        counts = rule_counts(rules, release.train, release.synthetic)
        compared = release._replace(notices=release.notices + giveaways(release.train), rules=counts)
        return report_page(compared, group, output_hash)
    except Exception as error:  # Whatever it is, it came from the real rows, so it must not stop the folder.
        return TEMPLATES.get_template("uncompared.html").render(
            release=release, reason=f"{type(error).__name__}: {error}", output_hash=output_hash
        )
