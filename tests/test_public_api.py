"""The public names: documented, with examples that run, and usable without the extras."""

import doctest
import inspect
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import survsynth

PUBLIC = {name: getattr(survsynth, name) for name in survsynth.__all__ if name != "metrics"} | {
    name: getattr(survsynth.metrics, name) for name in survsynth.metrics.__all__
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_name_documents_its_parameters_and_has_an_example_that_runs(name, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(inputs / "three-causes.csv").rename(columns={"time": "days", "event": "status"})
    table.to_csv("cohort.csv", index=False)
    public = PUBLIC[name]
    assert [given for given in inspect.signature(public).parameters if f"  {given}: " not in public.__doc__] == []
    names = vars(inspect.getmodule(public)) | PUBLIC | {"cohort": survsynth.Cohort(table, "days", "status")}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


def test_an_unfitted_model_says_so(mixed):
    uses = [
        lambda: survsynth.Synthesizer().sample(),
        lambda: survsynth.Synthesizer().save("model"),
        lambda: survsynth.predictor("cox").incidence(mixed.covariates, [1]),
        lambda: survsynth.predictor("cox").coefficients,
        lambda: survsynth.predictor("cox").hazard_ratios,
        lambda: survsynth.RiskModel("cox").save("model"),
        lambda: survsynth.RiskModel("cox").incidence(mixed.covariates, [1]),
        lambda: survsynth.RiskModel("cox").predict(mixed.covariates, [1]),
        lambda: survsynth.predictor("dmgp").bands(mixed.covariates, [1]),
        lambda: survsynth.predictor("dmgp").relevance,
    ]
    for use in uses:
        with pytest.raises(survsynth.InputError, match="not fitted yet"):
            use()


def test_a_plain_install_releases_and_names_the_extra_that_it_lacks(inputs, tmp_path):
    shutil.copy(inputs / "three-causes.csv", tmp_path / "in.csv")
    program = """
import sys
from survsynth.cli.main import main
from survsynth.core.plugins import EXTRAS

class Absent:
    def find_spec(self, name, *_):
        if any(name in libraries for libraries in EXTRAS.values()):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
cohort, risk = "in.csv --time time --event event", "--predict in.csv --horizons 100 --out risk.csv"
works = [f"check {cohort}", f"generate {cohort} --out out.csv", f"release {cohort} --out out --seed 0"]
works += [f"risk {cohort} {risk} --model {name}" for name in ("cox", "fine-gray")]
works += [f"evaluate {cohort} out.csv --test in.csv"]
works += [f"validate {cohort} --model fine-gray --horizons 100 --repeats 1 --out validation"]
works += [f"risk {cohort} --model cox --save model", "predict model in.csv --horizons 100 --out risk.csv"]
lacks = [f"generate {cohort} --method survivalgan --out no.csv", f"risk {cohort} {risk}", "workflow"]
sys.exit([main(command.split()) for command in works + lacks] != [0] * len(works) + [2] * 3)
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count('pip install ".[neural]"') == 2 and 'pip install ".[all]"' in result.stderr
    assert "extra 'baselines'" in result.stdout
