"""Stata, SPSS and SAS files: their dates, which only a display format marks, and their value labels."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from survsynth.cohort.checks import check_size
from survsynth.cohort.notation import Labels
from survsynth.core.errors import InputError
from survsynth.core.limits import MAX_CELLS, MAX_ROWS
from survsynth.io.labels import labels_of

_DAY, _YEAR = 86_400, 31_556_952  # In seconds.
# For each program: the day that it counts from, and the seconds in a unit of each family of date formats.
_STATA = "1960-01-01", {
    r"%-?t[cC].*": 0.001,
    r"%-?(t[db]|d).*": _DAY,
    r"%-?tw.*": _YEAR / 52,
    r"%-?tm.*": _YEAR / 12,
    r"%-?tq.*": _YEAR / 4,
    r"%-?th.*": _YEAR / 2,
}  # fmt: skip
_SPSS = "1582-10-14", {r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR|[DM]?TIME)[\d.]*": 1}
_SAS = "1960-01-01", {
    r"(DATETIME|DATEAMPM|DT[A-Z]+|MDYAMPM|NLDATM|NLTIM|EURDFDT|TIME|TOD|HHMM|(IS|[BE])8601(D[NTXZ]|[LT])).*": 1,
    r"(DATE|DAY|DDMMYY|MMDDYY|MMYY|YY|MON|WORDDAT|WEEK|JUL|QTR|YEAR|DOWNAME).*": _DAY,
    r"(NLDATE|EURDF|NENGO|MINGUO|(IS|[BE])8601DA).*": _DAY,
}  # fmt: skip
READERS: dict[str, tuple[Any, Any]] = {
    ".dta": (pyreadstat.read_dta, _STATA),
    ".sav": (pyreadstat.read_sav, _SPSS),
    ".sas7bdat": (pyreadstat.read_sas7bdat, _SAS),
    ".xpt": (pyreadstat.read_xport, _SAS),
}


def statistical_table(content: bytes, suffix: str, encoding: str | None) -> tuple[pd.DataFrame, dict[str, Labels]]:
    """The codes as they are stored, and the labels of each column that has any."""
    read, (epoch, units) = READERS[suffix]
    try:
        described = read(io.BytesIO(content), metadataonly=True, encoding=encoding)[1]
        check_size(described.number_rows or 0, described.number_columns)
        # Some files do not state their rows. One past the limit is enough to refuse them.
        most = min(MAX_ROWS, MAX_CELLS // max(described.number_columns, 1)) + 1
        frame, described = read(
            io.BytesIO(content), row_limit=most, disable_datetime_conversion=True, encoding=encoding
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(str(error)) from None
    except UnicodeDecodeError:
        raise InputError("its text is not UTF-8, so name its code page with --encoding") from None
    for name, shown_as in described.original_variable_types.items():
        unit = next((unit for family, unit in units.items() if re.fullmatch(family, shown_as or "", re.I)), None)
        if unit and pd.api.types.infer_dtype(frame[name]) != "string":
            frame[name] = np.datetime64(epoch, "s") + (frame[name].to_numpy(float) * unit).astype("timedelta64[s]")
    return frame, {name: labels_of(labels) for name, labels in described.variable_value_labels.items()}
