"""A release from start to end: the folder to hand over, and the report that stays beside it."""

import secrets
from pathlib import Path
from typing import Any

from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike, drafts, exclusive
from survsynth.tasks.release.folder import write_folder
from survsynth.tasks.release.guaranteed import guaranteed_page, guaranteed_release, is_guaranteed
from survsynth.tasks.release.making import Release, grouping_column, make_release
from survsynth.tasks.release.page import report_page
from survsynth.tasks.synthesize import Synthesizer


def release(
    cohort: Cohort,
    out: PathLike,
    *,
    method: str = "cascade",
    seed: int | None = None,
    rows: int | None = None,
    group: str | None = None,
    **options: Any,
) -> Release:
    """Make and audit a synthetic copy. Write its report and, unless the audit blocks it, the folder to hand over.

    Args:
        cohort: At least 100 patients, unless the method gives a guarantee, which takes the place of the audit.
        out: A new or empty folder. The report is written beside it, as OUT-report.html.
        method: The generator's name.
        seed: Secret and random if not given.
        rows: How many synthetic patients; if not given, as many as the cohort has, or as `private` counts.
        group: The column by which the report splits the curves.
        options: The method's settings.

    >>> made = release(cohort, "release", seed=0)
    >>> made.blocked, sorted(path.name for path in Path("release").iterdir())
    (False, ['README.txt', 'dictionary.yaml', 'manifest.json', 'synthetic.csv'])
    """
    folder, report = vacant_paths(out)
    synthesizer = Synthesizer(method, secrets.randbelow(2**32) if seed is None else seed, **options)
    grouping = grouping_column(cohort, group)
    if is_guaranteed(cohort, synthesizer):
        made, page = guaranteed_release(cohort, synthesizer, rows), guaranteed_page
    else:
        made, page = make_release(cohort, synthesizer, len(cohort) if rows is None else rows), report_page
    with drafts(folder) as scratch:
        draft, draft_report = scratch / "folder", scratch / "report"
        output_hash = None if made.blocked else write_folder(made, draft)
        draft_report.write_text(page(made, grouping, output_hash), encoding="utf-8")
        with exclusive(report):
            vacant_paths(out)  # Another run may have finished meanwhile.
            draft_report.replace(report)
            if not made.blocked:
                draft.replace(folder)
    return made


def vacant_paths(out: PathLike) -> tuple[Path, Path]:
    """The folder and the report, if writing them would lose nothing."""
    folder = Path(out).resolve()
    report = folder.with_name(f"{folder.name}-report.html")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder == Path.cwd()):
        raise InputError(f"{folder} is in use. A release needs a folder of its own: choose a new name.")
    if report.exists() and b'id="verdict" class="blocked"' not in report.read_bytes():
        raise InputError(f"{report} is the record of an earlier release. Move it, or choose a new name.")
    return folder, report
