"""The folder that is handed over. Nothing in it is computed from the real rows but their count."""

import hashlib
import json
import platform
from importlib.metadata import distributions
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from survsynth.cohort.columns import describe
from survsynth.cohort.dates import Date, date_order_of
from survsynth.cohort.declaration import declaration_text
from survsynth.tasks.release.making import Release

_LIBRARIES = ("survsynth", "numpy", "pandas", "scikit-learn", "torch")  # Those that are installed.
DATA = "synthetic.csv"
TEMPLATES = Environment(
    loader=PackageLoader("survsynth.tasks.release", "."),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def write_folder(release: Release, folder: Path) -> str:
    """Returns the synthetic file's SHA-256."""
    folder.mkdir()
    rows, synthesizer, source = release.rows, release.synthesizer, release.synthesizer.schema
    synthesizer.write(rows, folder / DATA)
    digest = hashlib.sha256((folder / DATA).read_bytes()).hexdigest()
    columns = {c.name: c if isinstance(c, Date) else describe(c.name, rows[c.name], c.kind) for c in source.columns}
    censored = source[source.event].levels[0]
    causes = [level for level in columns[source.event].levels if level != censored]
    columns[source.event] = columns[source.event].changed(levels=(censored, *causes))
    manifest = {
        "synthetic": True,
        "file": DATA,
        "sha256": digest,
        "rows": len(rows),
        **({"patients": len(release.synthetic)} if source.history else {}),
        "training_rows": synthesizer.generator and synthesizer.generator.rows,  # Noisy, if the guarantee covers it.
        "standard_error_factor": release.error_factor and round(release.error_factor, 3),
        "method": synthesizer.method,
        "settings": {key: value for key, value in synthesizer.options.items() if key not in ("epsilon", "delta")},
        "protection": release.protection.claim,
        "differential_privacy": release.protection.manifest,
        "versions": {"python": platform.python_version()}
        | {name: found.version for name in _LIBRARIES for found in distributions(name=name)},
    }
    texts = {
        "dictionary.yaml": declaration_text(
            source.changed(columns=tuple(columns.values())),
            heading={"distinct_patients": True} | date_order_of(source.columns),
            preamble=f"# SYNTHETIC data. Derived from {DATA} alone.\n",
        ),
        "manifest.json": json.dumps(manifest, indent=1, ensure_ascii=False) + "\n",
        "README.txt": TEMPLATES.get_template("valid_use.txt").render(
            manifest, time=source.time, event=source.event, censored=censored
        ),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return digest
