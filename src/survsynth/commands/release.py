"""`survsynth release`."""

import hashlib
import secrets
from argparse import Namespace
from pathlib import Path

from survsynth.commands.arguments import cohort_of, options_of, tell
from survsynth.core.errors import InputError
from survsynth.core.files import atomic, write_text
from survsynth.generators.synthesizer import Synthesizer
from survsynth.reporting.release.folder import write_folder
from survsynth.reporting.release.page import report_page
from survsynth.studies.release import grouping_column, make_release

BLOCKED = 3


def release(arguments: Namespace) -> int:
    folder = Path(arguments.out).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder == Path.cwd()):
        raise InputError(f"{arguments.out} is in use. A release needs a folder of its own: choose a new name.")
    report = folder.with_name(f"{folder.name}-report.html")
    if report.exists() and b'id="verdict" class="blocked"' not in report.read_bytes():
        raise InputError(f"{report} is the record of an earlier release. Move it, or choose a new name.")
    seed = secrets.randbelow(2**32) if arguments.seed is None else arguments.seed
    synthesizer, cohort = Synthesizer(arguments.method, seed, **options_of(arguments)), cohort_of(arguments)
    group = grouping_column(cohort, arguments.group)
    made = make_release(cohort, synthesizer, arguments.rows or len(cohort))
    with Path(arguments.file).open("rb") as source:
        input_hash = hashlib.file_digest(source, "sha256").hexdigest()
    if made.failures:
        write_text(report, report_page(made, group, Path(arguments.file).name, input_hash, None))
        tell(
            [
                f"Blocked: {check.rule.title} is {check.risk.value:.3f}, and its limit is {check.rule.limit:g}."
                for check in made.failures
            ]
        )
        tell([f"Nothing was released. See {report}."])
        return BLOCKED
    with atomic(folder) as partial:
        output_hash = write_folder(made, partial)
        write_text(report, report_page(made, group, Path(arguments.file).name, input_hash, output_hash))
    tell(
        [f"No privacy check failed. Hand over {folder}. Read {report} first, and keep it: it describes the real rows."]
    )
    return 0
