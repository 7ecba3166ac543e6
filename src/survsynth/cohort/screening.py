"""Columns that no model may see: identifiers, free text, dates and copies of the time."""

import datetime
import re

import numpy as np
import pandas as pd

from survsynth.cohort.dictionary import FEW_VALUES, SMALL_CELL

_IDENTIFYING = re.compile(
    r"(^| )(id|ids|identifier|pid|uid|uuid|mrn|nhs|ssn|upn|seqno|rownames|unnamed|u?subjid|patid|ptid|patientid"
    r"|phone|telephone|mobile|zip|zipcode|postcode|accession)( |$)"
    r"|^(patient|pat|subject|case|record|row|study|hospital|chart|sample|participant|serial)( (no|nr|num|number))?$"
)
_NAMING = re.compile(
    r"(^| )(surname|forename|(first|last|full|patient|family|given) ?name|e ?mail|address)( |$)|^name$"
)
_DATED = re.compile(r"(^| )(date|dob|dod|dt|birthdate|birthday|datum|timestamp)( |$)")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"\b(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))(\b|T)"
    rf"|\b\d\d?(st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}|\b{_MONTH}[-/. ]+\d\d?(st|nd|rd|th)?[-/., ]+\d{{2,4}}",
    re.IGNORECASE,
)


def looks_like_date(value: object) -> bool:
    return isinstance(value, datetime.date | datetime.time | pd.Period) or bool(_DATE.search(str(value)))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold().strip()


def header_identifies(name: str) -> bool:
    return bool(_IDENTIFYING.search(_words(name)) or _DATED.search(_words(name)))


def reason_to_drop(name: str, values: pd.Series, time: pd.Series | None, keep: bool = False) -> str | None:
    """Why the column must be left out, if it must. `keep` overrules a guess, never what the values show."""
    counts = values.value_counts()
    counts = counts[counts > 0]
    if counts.empty:
        return None
    words = _words(name)
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return None if keep else _numeric_reason(words, values, counts, time)
    common_values = counts.index[:200]
    if np.mean([looks_like_date(value) for value in common_values]) > 0.5:
        return "it holds dates"
    rare = counts[counts < SMALL_CELL]
    one_off_phrases = sum(len(str(value).split()) >= 3 for value in counts.index[counts == 1])
    if one_off_phrases >= max(FEW_VALUES, 0.25 * len(counts)) and not keep:
        return "it holds free text"
    if rare.sum() > 0.5 * counts.sum():
        return f"most of its values are held by fewer than {SMALL_CELL} rows, as in identifiers or free text"
    if not keep and (_NAMING.search(words) or _named_identifier(words, counts)):
        return "it looks like an identifier"
    return None


def _named_identifier(words: str, counts: pd.Series) -> bool:
    # A centre's or an arm's ID has many rows to a value; a person's has few.
    return bool(_IDENTIFYING.search(words) or not words) and counts.median() < 20 and len(counts) > FEW_VALUES


def _numeric_reason(words: str, values: pd.Series, counts: pd.Series, time: pd.Series | None) -> str | None:
    if len(counts) <= 2:
        return None
    timed = time is not None and values.notna().mean() > 0.9 and time[values.notna()].std() > 0
    if timed and values.astype(float).corr(time) > 0.9995:
        return "it duplicates the time column"
    distinct = np.sort(counts.index.to_numpy(dtype=float))
    if _DATED.search(words) and np.abs(distinct).max() > 2200 and len(distinct) > FEW_VALUES:
        return "it holds dates"
    if (distinct % 1).any():
        return None
    month, day = distinct // 100 % 100, distinct % 100
    if ((distinct > 19e6) & (distinct < 21e6) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        return "it holds dates"
    unique = len(counts) > max(0.98 * counts.sum(), 2 * FEW_VALUES)
    serial = distinct[-1] - distinct[0] < 3 * len(distinct) or values.dropna().is_monotonic_increasing
    same_length = distinct[0] >= 1e5 and len(str(int(distinct[0]))) == len(str(int(distinct[-1])))
    if _named_identifier(words, counts) or (unique and (serial or same_length)):
        return "it looks like an identifier"
    return None
