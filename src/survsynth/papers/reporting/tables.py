"""A table of results, as CSV for programs and as Markdown and LaTeX for people."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from survsynth.io.writing import as_text
from survsynth.papers.reporting.names import NEVER_BEST
from survsynth.tasks.names import METRICS, REAL

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "<": "$<$",
    ">": "$>$",
}


class Table(NamedTuple):
    numbers: pd.DataFrame  # Tidy and unrounded.
    cells: pd.DataFrame  # Text, with its leading columns as the index.
    bold: pd.DataFrame | None = None
    note: str = ""

    def csv(self) -> str:
        return self.numbers.map(as_text).to_csv(index=False, float_format="%.6g", lineterminator="\n")

    def markdown(self, caption: str) -> str:
        header, *rows = self._rows(lambda text: re.sub(r"([\\`*_|<>\[\]$])", r"\\\1", text), "**{}**")
        rule = ["---"] * self.cells.index.nlevels + ["---:"] * self.cells.shape[1]
        return (
            f"{caption} {self.note}".strip()
            + "\n\n"
            + "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
        )

    def latex(self, caption: str) -> str:
        header, *rows = self._rows(_latex, r"\textbf{{{}}}")
        # A rule opens each block of rows that share their first cell.
        body = "".join(
            "\\midrule\n" * bool(row[0] and (self.cells.index.nlevels > 1 or row is rows[0]))
            + " & ".join(row)
            + " \\\\\n"
            for row in rows
        )
        layout = "l" * self.cells.index.nlevels + "r" * self.cells.shape[1]
        return (
            f"\\begin{{table}}\n\\centering\\small\n\\caption{{{_latex(f'{caption} {self.note}'.strip())}}}\n"
            f"\\begin{{tabular}}{{{layout}}}\n\\toprule\n{' & '.join(header)} "
            f"\\\\\n{body}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
        )

    def _rows(self, escape: Callable[[str], str], strong: str) -> list[list[str]]:
        rows, previous = [[escape(str(name)) for name in (*self.cells.index.names, *self.cells.columns)]], None
        for place, (keys, cells) in enumerate(self.cells.iterrows()):
            first, *rest = keys if isinstance(keys, tuple) else (keys,)
            marks = [False] * len(cells) if self.bold is None else self.bold.iloc[place]
            texts = [
                strong.format(escape(cell)) if mark else escape(cell) for cell, mark in zip(cells, marks, strict=True)
            ]
            rows.append([escape(str(key)) for key in ("" if first == previous else first, *rest)] + texts)
            previous = first
        return rows


def summarised(rows: pd.DataFrame, labels: Mapping[str, str], who: str = "Method") -> Table:
    """Mean ± sd over runs, with a row for each `heading` and `method` and a column for each `dataset`.

    Rows and columns keep the order in which they first appear.
    """
    grouped = rows.groupby(["metric", "heading", "method", "dataset"], sort=False).value
    numbers = grouped.agg(mean="mean", sd="std", runs="count", failed=lambda values: values.isna().sum()).reset_index()
    numbers["best"] = pd.concat(_is_best(block) for _, block in numbers.groupby(["heading", "dataset"]))
    shown = numbers.assign(text=[_cell(*row) for row in numbers[["metric", "mean", "sd", "runs", "failed"]].to_numpy()])
    shown["method"] = shown.method.map(lambda name: labels.get(name, name))
    order = pd.MultiIndex.from_frame(shown[["heading", "method"]].drop_duplicates(), names=["Metric", who])
    cells, bold = (
        shown.set_index(["heading", "method", "dataset"])[name]
        .unstack(fill_value=fill)
        .reindex(index=order, columns=shown.dataset.unique())
        for name, fill in (("text", ""), ("best", False))
    )
    runs = int((numbers.runs + numbers.failed).max())
    note = f"Mean ± sd of {runs} runs." if runs > 1 else "One run."
    note += " Bold is best, controls aside." * bool(numbers.best.any())
    note += " A run has failed if its fit did, or if its rows leave the score undefined." * bool(numbers.failed.any())
    return Table(numbers, cells, bold, note)


def _is_best(block: pd.DataFrame) -> pd.Series:
    metric, means = METRICS[block.metric.iloc[0]], block["mean"]
    ideal = means[block.method == REAL].mean() if metric.best == "real" else metric.best
    if ideal is None or block.method.nunique() < 2:
        return means * 0 > 1
    rounded = means.round(metric.decimals)
    loss = {"high": -rounded, "low": rounded}[ideal] if isinstance(ideal, str) else (rounded - ideal).abs().round(9)
    loss = loss.mask(block.method.isin(NEVER_BEST))
    return loss == loss.min()


def _cell(metric: str, mean: float, sd: float, runs: int, failed: int) -> str:
    if not runs:
        return f"{failed} failed"
    decimals = METRICS[metric].decimals
    spread = "" if np.isnan(sd) or (sd == 0 and not decimals) else f" ± {sd:.{decimals}f}"
    return f"{mean:z.{decimals}f}{spread}" + f" ({failed} failed)" * bool(failed)


def _latex(text: str) -> str:
    return re.sub(r"[\\~^±<>&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)
