"""What users saved keeps opening. The files in saved_models are never regenerated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_rules import registry_holds

from survsynth import InputError, Synthesizer
from survsynth.core import format1, storage
from survsynth.core.plugins import resolve
from survsynth.core.tags.lookup import TAGS
from survsynth.papers.datasets.recipes import survset_table

SAVED = Path(__file__).parent / "saved_models"
OF_OTHER_COHORTS = {
    "1-cascade-smarto",
    "1-cascade-notation",
    "1-cascade-extremes",
    "2-cascade-smarto",
    "2-cascade-registry",
    "2-cascade-visits",
}


def tree_of(path):
    with np.load(path) as arrays:
        return json.loads(arrays["tree"].tobytes())


def parts_in(node):
    if isinstance(node, dict) and "tag" in node:
        yield node["tag"], node["version"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from parts_in(child)


@pytest.mark.parametrize("name", sorted({path.stem for path in SAVED.glob("*.npz")} - OF_OTHER_COHORTS))
def test_a_stored_model_still_samples_and_can_be_saved_again(name, tmp_path):
    """Each was fitted to missing-covariates.csv."""
    model = storage.load(SAVED / f"{name}.npz")
    rows = model.sample(2_000)
    assert list(rows) == ["age", "sex", "stage", "bmi", "marker", "time", "event"]
    assert (
        55 < rows.age.mean() < 68 and 0.4 < rows.event.astype(int).mean() < 0.75 and 0.08 < rows.bmi.isna().mean() < 0.3
    )
    storage.save(model, tmp_path / "again")
    assert storage.load(tmp_path / "again").sample(2_000).equals(rows)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*-smarto.npz")), ids=lambda path: path.stem)
def test_a_stored_model_keeps_its_formula_its_close_and_its_dependence(path):
    real, rows = survset_table("smarto"), Synthesizer.load(path).sample()
    assert (rows.bmi - rows.weight / rows.length**2).abs().median() < 0.05
    assert rows.event.mean() == pytest.approx(real.event.mean(), abs=0.01)
    numbers = real.select_dtypes("number").columns
    assert (rows[numbers].corr("spearman") - real[numbers].corr("spearman")).abs().stack().mean() < 0.03


def test_a_stored_model_keeps_its_notation_and_its_guarantee(cli):
    assert cli("sample", SAVED / "1-cascade-notation.npz", "--out", "out.csv").status == 0
    assert "<0.1" in Path("out.csv").read_text()
    assert Synthesizer.load(SAVED / "1-privbayes-public.npz").epsilon == pytest.approx(50)
    assert Synthesizer.load(SAVED / "1-privbayes.npz").epsilon is None


def test_a_stored_model_keeps_its_dates_ids_and_rules(extracts):
    rows = Synthesizer.load(SAVED / "2-cascade-registry.npz").sample()
    assert all(np.all(part) for part in registry_holds(rows, pd.read_csv(extracts / "registry.csv")))


def test_a_stored_model_keeps_its_histories():
    rows = Synthesizer.load(SAVED / "2-cascade-visits.npz").sample()
    by = rows.groupby("patient")
    assert by.ngroups == 300 and 5 < by.size().mean() < 6.5 and set(rows.month) == {0, 1, 3, 6, 12, 18, 24, 36, 48}
    assert (rows.month < rows.time).all() and (rows.diastolic < rows.systolic).all() and not (by.dose.diff() < 0).any()
    assert rows.marker.corr(by.marker.shift()) > 0.9


def test_every_tag_has_a_stored_example_of_each_of_its_versions():
    trees = map(tree_of, [*SAVED.glob("*.npz"), *SAVED.with_name("saved_predictors").glob("*.npz")])
    stored = {part for t in trees for part in parts_in(format1.converted(t["model"]) if t["version"] == 1 else t)}
    wanted = {(tag, version + 1) for tag, path in TAGS.items() for version in range(resolve(path).version)}
    assert wanted - stored == set()


def test_a_model_names_no_module_and_holds_nothing_undeclared(mixed, tmp_path):
    synthesizer = Synthesizer().fit(mixed)
    synthesizer.save(tmp_path / "model")
    assert "survsynth." not in json.dumps(tree_of(tmp_path / "model"))
    synthesizer.generator.inner.patients = mixed.values
    with pytest.raises(TypeError, match="must list .'patients'."):
        synthesizer.save(tmp_path / "model")


def test_a_damaged_or_later_model_is_refused(cli, monkeypatch):
    Path("model").write_bytes((SAVED / "1-cascade.npz").read_bytes()[:2_000])
    result = cli("sample", "model", "--out", "out.csv")
    assert result.status == 2 and "damaged" in result.err
    model = Synthesizer.load(SAVED / "1-cascade.npz")
    with monkeypatch.context() as later:
        later.setattr(Synthesizer, "version", 99)
        model.save("model")
    with pytest.raises(InputError, match="saved by a later release"):
        Synthesizer.load("model")
