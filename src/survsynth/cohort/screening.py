"""Columns that no model may see: identifiers, free text, dates and copies of the time."""

import datetime
import re

import numpy as np
import pandas as pd

from survsynth.core.arrays import Array
from survsynth.core.limits import FEW_VALUES, SMALL_CELL

HOLDS_DATES, RESTATES_TIME, IDENTIFIES = (
    "it holds dates",
    "it duplicates the time column",
    "it looks like an identifier",
)
_IDENTIFYING = re.compile(
    r"(^| )(id|ids|identifier|pid|uid|uuid|mrn|nhs|ssn|upn|seqno|rownames|unnamed|u?subjid|patid|ptid|patientid"
    r"|phone|telephone|mobile|zip|zipcode|postcode|accession)( |$)"
    r"|^(patient|pat|subject|case|record|row|study|hospital|chart|sample|participant|serial)( (no|nr|num|number))?$"
)
_PATIENT = re.compile(
    r"(^| )(mrn|nhs|ssn|upn|u?subjid|patid|ptid|patientid|pseudonym|pseudo ?id)( |$)|^(id|pid|uid)$"
    r"|^(patient|pat|pt|subject|subj|participant|person)( (id|no|nr|num|number|code))?$"
)
_CONTACT = re.compile(r"(^| )(phone|telephone|mobile|zip|zipcode|postcode)( |$)")
_SERIAL_TEXT = re.compile(r"[A-Za-z]{0,4}[-_ /]?\d{6,}[A-Za-z]?|(?=.*\d)[\da-fA-F-]{12,}")
_LONG_CODE = 8  # Counts and costs seldom have this many digits in every row.
_NAMING = re.compile(
    r"(^| )(surname|forename|(first|last|full|patient|family|given) ?name|e ?mail|address)( |$)|^name$"
)
_DATED = re.compile(r"(^| )(date|dob|dod|dt|birthdate|birthday|datum|timestamp)( |$)")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"\b(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))(\b|T)"
    rf"|\b\d\d?(st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}|\b{_MONTH}[-/. ]+\d\d?(st|nd|rd|th)?[-/., ]+\d{{2,4}}"
    rf"|^((19|20)\d\d-[01]\d|[01]?\d/(19|20)\d\d|{_MONTH}[- ](19|20)\d\d)$",
    re.IGNORECASE,
)


def looks_like_date(value: object) -> bool:
    return isinstance(value, datetime.date | datetime.time | pd.Period) or bool(_DATE.search(str(value)))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold().strip()


def header_identifies(name: str) -> bool:
    return bool(_IDENTIFYING.search(_words(name)) or _DATED.search(_words(name)))


def holds_lists(values: pd.Series) -> bool:
    mixed = pd.api.types.infer_dtype(values).startswith("mixed")
    return mixed and not all(map(pd.api.types.is_hashable, values))


def names_a_patient(name: str) -> bool:
    return bool(_PATIENT.search(_words(name)))


def names_a_time(name: str) -> bool:
    return bool(re.search(r"time|(^| )(days|weeks|months|years|fu|follow ?up|os|[dpre]fs)( |$)", _words(name)))


def are_written_dates(numbers: Array) -> Array:
    """Which numbers read as a date without its separators, such as 19971023 or 23101997."""
    year_first = _is_date(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    first, second = numbers // 1_000_000, numbers // 10_000 % 100
    year_last = _is_date(numbers % 10_000, first, second) | _is_date(numbers % 10_000, second, first)
    return (numbers % 1 == 0) & (year_first | year_last)


def is_calendar(name: str, numbers: Array) -> bool:
    """Whether all the numbers are dates, months such as 199710, years, or day numbers under a date's header."""
    months, years = _is_date(numbers // 100, numbers % 100, 1), _is_date(numbers, 1, 1)
    whole = not (numbers % 1).any() and (months.all() or years.all() or are_written_dates(numbers).all())
    return bool(whole or (_DATED.search(_words(name)) and numbers.min() > 2200))


def _is_date(year: Array, month: Array | int, day: Array | int) -> Array:
    return (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)


def reason_to_drop(name: str, values: pd.Series, time: pd.Series | None, keep: bool = False) -> str | None:
    """Why the column must be left out, if it must. `keep` overrules a guess, never what the values show."""
    if holds_lists(values):
        return "it holds lists"
    if values.dtype.kind == "M":
        return HOLDS_DATES
    counts = values.value_counts()
    counts = counts[counts > 0]
    if counts.empty:
        return None
    words = _words(name)
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return None if keep else _numeric_reason(words, values, counts, time)
    common_values = counts.index[:200]
    if np.mean([looks_like_date(value) for value in common_values]) > 0.5:
        return HOLDS_DATES
    rare = counts[counts < SMALL_CELL]
    one_off_phrases = sum(len(str(value).split()) >= 3 for value in counts.index[counts == 1])
    if one_off_phrases >= max(FEW_VALUES, 0.25 * len(counts)) and not keep:
        return "it holds free text"
    if rare.sum() > 0.5 * counts.sum():
        return f"most of its values are held by fewer than {SMALL_CELL} rows, as in identifiers or free text"
    serial = counts.median() < 2 * SMALL_CELL and all(_SERIAL_TEXT.fullmatch(str(value)) for value in common_values)
    if not keep and (
        _NAMING.search(words) or _named_identifier(words, counts) or (serial and len(counts) > FEW_VALUES)
    ):
        return IDENTIFIES
    return None


def _named_identifier(words: str, counts: pd.Series) -> bool:
    if len(counts) <= FEW_VALUES:
        return False
    if _PATIENT.search(words) or _CONTACT.search(words) or not words:
        return counts.median() < 4 * SMALL_CELL
    # Under "hospital" or "site id", a value that many rows hold is a centre's, and not a person's.
    return bool(_IDENTIFYING.search(words)) and counts.median() < SMALL_CELL


def _numeric_reason(words: str, values: pd.Series, counts: pd.Series, time: pd.Series | None) -> str | None:
    if len(counts) <= 2:
        return None
    timed = time is not None and values.notna().mean() > 0.9 and time[values.notna()].std() > 0
    if timed and values.astype(float).corr(time) > 0.9995:
        return RESTATES_TIME
    distinct = np.sort(counts.index.to_numpy(dtype=float))
    if _DATED.search(words) and np.abs(distinct).max() > 2200 and len(distinct) > FEW_VALUES:
        return HOLDS_DATES
    if (distinct % 1).any():
        return None
    months = len(distinct) > FEW_VALUES and _is_date(distinct // 100, distinct % 100, 1).all()
    if months or are_written_dates(distinct).all():
        return HOLDS_DATES
    unique = len(counts) > max(0.98 * counts.sum(), 2 * FEW_VALUES)
    if _named_identifier(words, counts) or (unique and _is_numbering(distinct)):
        return IDENTIFIES
    return None


def _is_numbering(distinct: Array) -> bool:
    """Whether distinct whole numbers were handed out, in a run or as codes of one length, and not measured."""
    low, high, steps = distinct[0], distinct[-1], np.diff(distinct)
    if high - low < 3 * len(distinct) or steps.min() == steps.max():
        return True
    digits = len(str(int(high)))
    if low < 1e5 or len(str(int(low))) != digits:
        return False
    # Codes share a prefix, or are drawn from all that there are. A platelet count does neither.
    drawn = np.abs(distinct / 10**digits - np.linspace(0.1, 1, len(distinct))).max() < 2 / np.sqrt(len(distinct))
    return bool(digits >= _LONG_CODE or high < 1.1 * low or drawn)
