"""Tables out, in the format that the file's name asks for. Text never becomes a formula."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from survsynth.cohort.dictionary import Dictionary
from survsynth.cohort.notation import Notation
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


def write_table(
    frame: pd.DataFrame, path: PathLike, dictionary: Dictionary | None = None, notation: Mapping[str, Notation] = {}
) -> None:
    check_writable(path)
    suffix = Path(path).suffix.lower()
    written = frame.copy()
    for column in dictionary.columns if dictionary else ():
        values = frame[column.name]
        plain = suffix in (".xlsx", ".parquet", ".dta") and column.name not in notation
        if values.dtype.kind in "iuf" and not plain:
            decimals = 0 if (values.dropna() % 1 == 0).all() and column.kind == "category" else column.decimals
            written[column.name] = notation.get(column.name, Notation()).text(values, decimals)
    with atomic(path) as partial:
        if suffix == ".parquet":
            written.to_parquet(partial, index=False)
        elif suffix == ".xlsx":
            _write_excel(written, partial)
        elif suffix == ".dta":
            _write_stata(written, partial)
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
        frame.to_excel(book, index=False, sheet_name="synthetic")
        for row in book.sheets["synthetic"].iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):
                    cell.data_type = "s"


def _write_stata(frame: pd.DataFrame, path: Path) -> None:
    text = {
        name: frame[name].astype(object).fillna("").astype(str) for name in frame.select_dtypes(["object", "string"])
    }
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.InvalidColumnName):
            frame.assign(**text).to_stata(path, write_index=False, version=118)
    except pd.errors.InvalidColumnName:
        raise InputError("Stata does not allow these column names. Write .csv, .xlsx or .parquet instead.") from None
