import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survsynth import Synthesizer, read_cohort


def test_the_folder_holds_the_audited_rows_and_no_secret(cli, inputs):
    source, seed = inputs / "level-held-by-one-row.csv", 918_273_645
    assert cli("release", source, "--out", "out", "--seed", seed).status == 0
    files = {path.name: path.read_text() for path in Path("out").iterdir()}
    assert set(files) == {"synthetic.csv", "dictionary.yaml", "README.txt", "manifest.json"}
    digest, report = hashlib.sha256(files["synthetic.csv"].encode()).hexdigest(), Path("out-report.html").read_text()
    assert json.loads(files["manifest.json"])["sha256"] == digest and digest in report
    for secret in (str(seed), hashlib.sha256(source.read_bytes()).hexdigest()):
        assert secret in report and secret not in "".join(files.values())
    assert "type_zq" not in report
    Path("out").rename("sent")
    assert "record of an earlier release" in cli("release", source, "--out", "out").err
    Path("sent").rename("out")
    rows = read_cohort("out/synthetic.csv", dictionary="out/dictionary.yaml").frame
    train, _ = read_cohort(source, "time", "event").split(seed, folds=5)
    pd.testing.assert_frame_equal(rows, Synthesizer(seed=seed).fit(train).sample(len(rows)))


def test_a_generator_that_copies_is_blocked(cli, inputs, monkeypatch):
    source = inputs / "clean-control.csv"
    real = read_cohort(source, "time", "event").split(0, folds=5)[0].frame
    monkeypatch.setattr(Synthesizer, "sample", lambda *_: real.assign(bmi=real.bmi + 0.1))
    result = cli("release", source, "--out", "out", "--seed", 0)
    assert result.status == 3 and [path.name for path in Path().iterdir()] == ["out-report.html"]
    assert "Blocked: do not release" in Path("out-report.html").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_report_in_a_browser(cli, inputs):
    from playwright.sync_api import sync_playwright

    script = "<img src=x onerror=document.title=1>"
    table = pd.read_csv(inputs / "odd-column-names.csv")
    table.assign(arm=np.resize([script, "control"], len(table))).to_csv("cohort.csv", index=False)
    assert cli("release", "cohort.csv", "--out", "out", "--seed", 0, "--group", "arm").status == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("out-report.html").resolve().as_uri())
        for width in (1_280, 360):
            page.set_viewport_size({"width": width, "height": 740})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator("#verdict h2").bounding_box()["y"] < 300
        assert len(requests) == 1 and page.locator("img, b, script").count() == 0
        assert f"arm = {script}" in page.locator("figcaption").all_inner_texts()
        assert page.locator("svg").count() == 4 and "not a formal guarantee" in page.inner_text("#verdict")
        assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("loser_is_blocked", [False, True])
def test_the_loser_of_a_race_leaves_the_winner_s_record(cli, inputs, monkeypatch, loser_is_blocked):
    source, sample, won = inputs / "clean-control.csv", Synthesizer.sample, {}

    def overtaken(synthesizer, rows):
        monkeypatch.setattr(Synthesizer, "sample", sample)
        assert cli("release", source, "--out", "out", "--seed", 1).status == 0
        won.update({path: path.read_bytes() for path in Path().rglob("*.*")})
        return read_cohort(source, "time", "event").frame if loser_is_blocked else sample(synthesizer, rows)

    monkeypatch.setattr(Synthesizer, "sample", overtaken)
    assert cli("release", source, "--out", "out", "--seed", 0).status == 2
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == won and len(won) == 5


def test_a_pipe_is_recorded_by_what_came_through_it_and_a_formula_header_reads_back(inputs, tmp_path):
    content = (inputs / "clean-control.csv").read_bytes().replace(b"bmi", b"=bmi")
    arguments = [
        "release",
        "/dev/stdin",
        "--time",
        "time",
        "--event",
        "event",
        "--seed",
        "0",
        "--out",
        tmp_path / "out",
    ]
    subprocess.run([sys.executable, "-m", "survsynth", *arguments], input=content, check=True)
    assert hashlib.sha256(content).hexdigest() in (tmp_path / "out-report.html").read_text()
    assert "=bmi" in read_cohort(tmp_path / "out/synthetic.csv", dictionary=tmp_path / "out/dictionary.yaml").frame
