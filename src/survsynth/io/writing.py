"""Tables out, in the format that the file's name asks for. Text never becomes a formula."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from survsynth.cohort.notation import Labels
from survsynth.cohort.schema import Schema
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike, atomic

# Levels such as "+" and "-ve" can run nothing, and stay as they are.
FORMULA = re.compile(r"\s*([=@]|[+-].*[(|!=]|[+-]\d.*[-+*/^&]\d)", re.DOTALL)
_UNWRITABLE = {".xls", ".xlsb", ".xlsm", ".ods", ".sas7bdat", ".xpt", ".sav", ".gz", ".zip", ".json"}
_EXCEL_ROWS = 1_048_575


def check_writable(path: PathLike) -> None:
    if Path(path).suffix.lower() in _UNWRITABLE:
        raise InputError(
            f"Cannot write {Path(path).suffix} files. End the name in .csv, .tsv, .xlsx, .parquet or .dta."
        )
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name a file.")


def as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def unquoted(text: str) -> str:
    """The reverse of `as_text`."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text[1:]) else text


def write_table(frame: pd.DataFrame, path: PathLike, schema: Schema | None = None) -> None:
    check_writable(path)
    suffix, columns = Path(path).suffix.lower(), schema.columns if schema else ()
    written = frame.copy()
    for column in columns:
        values, notation = frame[column.name], column.notation
        if values.dtype.kind == "M":
            continue
        if values.dtype.kind not in "iuf":
            written[column.name] = values.astype(object).mask(values.isna(), notation.gap) if notation.gap else values
        elif notation.decorates or suffix not in (".xlsx", ".parquet", ".dta"):
            written[column.name] = column.text(values)
    with atomic(path) as partial:
        if suffix == ".parquet":
            written.to_parquet(partial, index=False)
        elif suffix == ".xlsx":
            _write_excel(written, partial)
        elif suffix == ".dta":
            _write_stata(written, {column.name: column.notation.labels for column in columns}, partial)
        else:
            for name in written.select_dtypes(["object", "string", "category"]):
                if frame[name].dtype.kind not in "iuf":
                    written[name] = written[name].astype("category").map(as_text, na_action="ignore")
            separator = "\t" if suffix in (".tsv", ".tab") else ","
            written.rename(columns=as_text).to_csv(partial, sep=separator, index=False, lineterminator="\n")


def _write_excel(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > _EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds at most {_EXCEL_ROWS:,} rows. Write .csv or .parquet instead.")
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        days = {
            name: own.dt.date for name, own in frame.select_dtypes("datetime").items() if own.dt.normalize().equals(own)
        }
        frame.assign(**days).to_excel(book, index=False, sheet_name="synthetic")
        for row in book.sheets["synthetic"].iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):
                    cell.data_type = "s"


def _write_stata(frame: pd.DataFrame, labels: Mapping[str, Labels], path: Path) -> None:
    columns, value_labels = dict(frame.items()), {}
    for name, own in labels.items():
        # Stata labels only whole numbers. SPSS's other codes are written as their labels.
        coded = {int(code): label for code, label in own.pairs if not isinstance(code, str) and code % 1 == 0}
        if not coded or (own.shown and len(coded) < len(own.pairs)):
            continue
        if own.shown:
            added = [level for level in frame[name].dropna().unique() if level not in coded.values()]
            coded |= dict(enumerate(added, start=max(coded) + 1))
            codes = frame[name].astype(object).map({label: code for code, label in coded.items()})
            columns[name] = codes.astype("Int32")
        value_labels[name] = {code: label for code, label in coded.items() if label != str(code)}
    table = pd.DataFrame(columns)
    text = {
        name: table[name].astype(object).where(table[name].notna(), "").astype(str)
        for name in table.select_dtypes(["object", "string"])
    }
    dates = {
        name: "td" if (own.dropna() == own.dropna().dt.normalize()).all() else "tc"
        for name, own in table.select_dtypes("datetime").items()
    }
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.InvalidColumnName):
            table.assign(**text).to_stata(
                path, write_index=False, version=118, value_labels=value_labels, convert_dates=dates
            )
    except pd.errors.InvalidColumnName:
        raise InputError("Stata does not allow these column names. Write .csv, .xlsx or .parquet instead.") from None
