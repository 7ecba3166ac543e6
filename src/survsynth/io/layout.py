"""The table inside a sheet: below its titles, above its notes, without its empty rows and columns."""

import re
from collections.abc import Container, Sequence
from typing import Any

import pandas as pd

from survsynth.cohort.checks import check_shape
from survsynth.cohort.spelling import folded, tidy
from survsynth.core.errors import InputError
from survsynth.io.writing import unquoted

# A line number and its cells. The garbage collector lets go of tuples, where it would go over lists again and again.
Row = tuple[int, tuple[Any, ...]]
HEADER_DEPTH = 50
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|median|summe|gesamt)\b", re.IGNORECASE)


def header_score(cells: Sequence[Any], anchors: Sequence[str]) -> tuple[int, int]:
    names = {folded(unquoted(str(cell))) for cell in cells} - {""}
    return len(names & {folded(anchor) for anchor in anchors}), sum(
        isinstance(cell, str) and bool(cell.strip()) for cell in cells
    )


def tabulate(rows: list[Row], anchors: Sequence[str], notices: list[str], levels: Container[str]) -> pd.DataFrame:
    rows = [row for row in rows if any(cell != "" and str(cell).strip() for cell in row[1])]
    if not rows:
        raise InputError("The file is empty.")
    top = max(range(min(len(rows), HEADER_DEPTH)), key=lambda place: header_score(rows[place][1], anchors))
    header = [unquoted(tidy(cell)) if isinstance(cell, str) else folded(cell) for cell in rows[top][1]]
    body = [row for row in rows[top + 1 :] if row[1] != rows[top][1] and not _is_comment(row[1])]
    # Only the first cell of a row would hold a title or a note.
    while body and len(header) > 2 and _ends_in_note(body, levels):
        body.pop()
    kept = {line for line, _ in body}
    if skipped := [str(line) for line, _ in rows if line not in kept and line != rows[top][0]]:
        notices.append(
            "Skipped titles, notes, totals or repeated headers on line "
            f"{', '.join(skipped[:10])}{' and more' * (len(skipped) > 10)}."
        )
    check_shape(
        [name for name in header if name] if len(set(header) - {""}) == sum(map(bool, header)) else _named(header),
        len(body),
    )
    _check_widths(body, len(header))
    cells = [row if len(row) == len(header) else (row + ("",) * len(header))[: len(header)] for _, row in body]
    frame = pd.DataFrame(cells, pd.Index([line for line, _ in body], name="line"), _named(header), dtype=object)
    return frame.loc[:, [bool(name) or frame.iloc[:, place].map(tidy).any() for place, name in enumerate(header)]]


def _named(header: list[str]) -> list[str]:
    return [name or f"Unnamed: {place}" for place, name in enumerate(header, start=1)]


def _is_comment(cells: Sequence[Any]) -> bool:
    return (
        isinstance(cells[0], str)
        and cells[0].startswith("#")
        and (len(cells) == 1 or (cells[0][1:2] == " " and not any(cells[2:])))
    )


def _ends_in_note(body: list[Row], levels: Container[str]) -> bool:
    cells = body[-1][1]
    (place, label), *others = ((place, tidy(cell)) for place, cell in enumerate(cells) if tidy(cell))
    if folded(label) in levels:
        return False
    if not others and isinstance(cells[0], str) and re.search(r"[^\W\d]{2}|^[-=_*]{3}", label):
        return True
    if not _SUMMARY.match(label) or (len(others) + 1 == len(cells) and len(label) >= 12):
        return False
    # Where other rows hold it too, "Total" is a level, such as a kind of resection.
    return not any(folded(row[place]) == folded(label) for _, row in body[:-1] if place < len(row))


def _check_widths(body: list[Row], width: int) -> None:
    """Some programs leave out every row's trailing gaps. A short row among rows that keep them is damaged."""
    short = [row for row in body if len(row[1]) < width]
    trimmed = len(short) > 1 and all(cells[-1] != "" for _, cells in body)
    long = [row for row in body if len(row[1]) > width and any(map(tidy, row[1][width:]))]
    if wrong := sorted(long + ([] if trimmed else short)):
        more = f" ({len(wrong) - 1} more lines are also wrong)" if len(wrong) > 1 else ""
        raise InputError(
            f"Line {wrong[0][0]} has {len(wrong[0][1])} cells and the header has {width}{more}. "
            "Look for a missing cell, or for a delimiter or decimal comma that is not in quotes."
        )
