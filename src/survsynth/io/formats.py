"""Files of each format, as a frame of raw cells whose index is the line number."""

import codecs
import csv
import hashlib
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Container, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from charset_normalizer import from_bytes

from survsynth.cohort.checks import check_shape, check_size
from survsynth.cohort.dtypes import plain, unwidened
from survsynth.cohort.notation import Labels
from survsynth.core.errors import InputError
from survsynth.core.limits import MAX_BYTES
from survsynth.io.layout import HEADER_DEPTH, Row, header_score, tabulate

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TYPED = {".parquet", ".pq", ".dta", ".sas7bdat", ".xpt", ".sav"}


class RawTable(NamedTuple):
    cells: pd.DataFrame
    sha256: str
    delimiter: str | None
    labels: dict[str, Labels]


def raw_table(
    path: Path, anchors: Sequence[str], notices: list[str], encoding: str | None, levels: Container[str] = ()
) -> RawTable:
    """The header is the row with most of `anchors`. A row that opens with one of the folded `levels` is no note."""
    content, suffix = _content(path), path.suffix.lower()
    digest, encoding = hashlib.sha256(content).hexdigest(), encoding and _known(encoding)
    if suffix in _SPREADSHEETS:
        return RawTable(
            tabulate(_sheet_rows(path, content, anchors, notices), anchors, notices, levels), digest, None, {}
        )
    if suffix in _TYPED:
        frame, labels = _typed_table(path, content, encoding)
        return RawTable(frame, digest, None, labels)
    rows, delimiter = _text_rows(path, _decoded(path, content, encoding, notices), anchors)
    return RawTable(tabulate(rows, anchors, notices, levels), digest, delimiter, {})


def _content(path: Path) -> bytes:
    """Read once, since a pipe gives its bytes only once."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a table.")
    with path.open("rb") as file:
        if (
            path.stat().st_size > MAX_BYTES
            or len(content := file.read(-1 if path.is_file() else MAX_BYTES + 1)) > MAX_BYTES
        ):
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return content


def _known(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Give a name such as cp1250 or shift_jis.") from None


def _decoded(path: Path, content: bytes, encoding: str | None, notices: list[str]) -> str:
    # The first that fits. The library's own ranking goes by prose, and can prefer Windows-1252 for a table in UTF-8.
    # Unicode comes first, so that one dictionary serves a file in a code page and its UTF-8 copy.
    fitting = from_bytes(content, cp_isolation=[*_UNICODE, encoding or "cp1252"], threshold=math.inf)
    readable = (match for match in fitting if "\0" not in str(match))
    decoded = min(readable, key=lambda match: match.encoding not in _UNICODE, default=None)
    if decoded is None:
        raise InputError(
            f"{path} is not text in Unicode or {encoding or 'Windows-1252'}. Name its code page with --encoding, "
            "give it its format's usual ending, or save it as CSV in UTF-8."
        )
    text = str(decoded).removeprefix("\ufeff").rstrip("\x1a")
    if not encoding and decoded.encoding not in _UNICODE and not text.isascii():
        lines = islice((line for line in io.StringIO(text) if not line.isascii()), 1_000)
        words = Counter(word for line in lines for word in re.split(r'[,;|"\t\r\n]', line) if not word.isascii())
        notices.append(
            f"The file is not Unicode, so Windows-1252 was assumed. One label then reads "
            f"{words.most_common(1)[0][0][:40]!r}. If that is wrong, name the code page, as in --encoding cp1250."
        )
    return text


def _text_rows(path: Path, text: str, anchors: Sequence[str]) -> tuple[list[Row], str]:
    def fit(delimiter: str) -> tuple[int, int]:
        lines = (line[:100_000] for line in islice(io.StringIO(text[:2_000_000], newline=""), HEADER_DEPTH))
        rows = (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines)
        return max((header_score(row, anchors) for row in rows), default=(0, 0))

    # Spaces are in many headers, so they count as the delimiter only if the named columns need it.
    delimiter = max(",;\t|", key=fit)
    delimiter = " " if fit(delimiter)[0] == 0 and fit(" ")[0] > 1 else delimiter
    check_size(text.count("\n") - HEADER_DEPTH, fit(delimiter)[1])
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            # A stray quote would otherwise swallow the patients after it into one cell.
            if (
                reader.line_num > line
                and sum(cell.count(delimiter) for cell in cells) >= max(len(cells) - 1, 2)
                and any(
                    part.count(delimiter) >= max(len(cells) - 1, 2) for cell in cells for part in cell.splitlines()[1:]
                )
            ):
                raise csv.Error("a quotation mark opens there and takes in the rows after it")
            rows.append((line, tuple(cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} of {path} cannot be read: {error}. Check its quotation marks.") from None
    return rows, delimiter


def _sheet_rows(path: Path, content: bytes, anchors: Sequence[str], notices: list[str]) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}.") from None
    scores = {}
    for name, sheet in sheets.items():
        top = sheet.to_python(skip_empty_area=False, nrows=HEADER_DEPTH)
        scores[name] = max((header_score(row, anchors) for row in top), default=(0, 0))
    best = max(scores, key=scores.__getitem__)
    if len(rivals := [name for name, score in scores.items() if score[0] == scores[best][0] > 0]) > 1:
        raise InputError(
            f"The sheets {' and '.join(map(repr, rivals))} of {path} both have these columns. Save one alone."
        )
    if len(sheets) > 1:
        notices.append(f"Read the sheet {best!r}.")
    check_size(sheets[best].height - HEADER_DEPTH, sheets[best].width)
    # An error becomes its text, such as #REF!, as it does when the sheet is saved as CSV.
    grid: list[Any] = sheets[best].to_python(skip_empty_area=False, preserve_errors=True)
    rows = enumerate(grid, start=1)
    return [(line, tuple(cell.value if type(cell) is CellError else cell for cell in cells)) for line, cells in rows]


def _typed_table(path: Path, content: bytes, encoding: str | None) -> tuple[pd.DataFrame, dict[str, Labels]]:
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            frame, labels = _parquet_table(content), dict[str, Labels]()
        else:
            from survsynth.io.statistical import statistical_table

            frame, labels = statistical_table(content, suffix, encoding)
    except InputError as error:
        raise InputError(f"{path} cannot be read as a {suffix} file: {str(error).rstrip('.')}.") from None
    check_shape(list(frame.columns), len(frame))
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return pd.DataFrame({name: unwidened(plain(values)) for name, values in frame.items()}), labels


def _parquet_table(content: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        described = pyarrow.parquet.read_metadata(io.BytesIO(content))
        check_size(described.num_rows, described.num_columns)
        # Arrow's own types, since NumPy's would round long codes in a column with gaps.
        frame = pd.read_parquet(io.BytesIO(content), dtype_backend="pyarrow")
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(str(error)) from None
    return frame.reset_index(drop=frame.index.names == [None])
