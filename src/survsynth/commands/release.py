"""`survsynth release`."""

import secrets
import tempfile
from argparse import Namespace
from pathlib import Path

from survsynth.commands.arguments import cohort_of, options_of, tell
from survsynth.core.errors import InputError
from survsynth.core.files import exclusive
from survsynth.generators.synthesizer import Synthesizer
from survsynth.reporting.release.folder import write_folder
from survsynth.reporting.release.page import report_page
from survsynth.studies.release import grouping_column, make_release

BLOCKED = 3


def release(arguments: Namespace) -> int:
    folder = Path(arguments.out).resolve()
    report = folder.with_name(f"{folder.name}-report.html")
    _require_vacant(folder, report)
    seed = secrets.randbelow(2**32) if arguments.seed is None else arguments.seed
    synthesizer, cohort = Synthesizer(arguments.method, seed, **options_of(arguments)), cohort_of(arguments)
    group = grouping_column(cohort, arguments.group)
    made = make_release(cohort, synthesizer, arguments.rows or len(cohort))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name:
        draft, draft_report = Path(name, "folder"), Path(name, "report")
        output_hash = None if made.blocked else write_folder(made, draft)
        page = report_page(made, group, Path(arguments.file).name, cohort.sha256, output_hash)
        draft_report.write_text(page, encoding="utf-8")
        with exclusive(report):
            _require_vacant(folder, report)  # Another run may have finished meanwhile.
            draft_report.replace(report)
            if not made.blocked:
                draft.replace(folder)
    tell(
        f"Failed: {check.rule.title} is {check.risk.value:.3f}, and its limit is {check.rule.limit:g}."
        for check in made.failures
    )
    if made.blocked:
        tell([f"Blocked: nothing was released. See {report}."])
        return BLOCKED
    verdict = "The release rests on its guarantee." if made.epsilon else "No privacy check failed."
    tell([f"{verdict} Hand over {folder}. Read {report} first, and keep it: it describes the real rows."])
    return 0


def _require_vacant(folder: Path, report: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder == Path.cwd()):
        raise InputError(f"{folder} is in use. A release needs a folder of its own: choose a new name.")
    if report.exists() and b'id="verdict" class="blocked"' not in report.read_bytes():
        raise InputError(f"{report} is the record of an earlier release. Move it, or choose a new name.")
