"""Numbers as people write them: either decimal mark, grouped digits, a unit, a detection limit."""

import re
from typing import NamedTuple

_CURRENCY = "[$€£¥]"
_NUMERAL = re.compile(
    rf"(?P<bound>[<>])? ?(?P<sign>[-+−–]?)(?P<prefix>{_CURRENCY} ?)?(?P<late_sign>-?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?|\d[\d.,]*|[.,]\d+)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<suffix> ?(?:%|{_CURRENCY}|[^\W\d][\w/²^]{{0,9}}))?",
)
# As accounts write a negative. Without decimals, (1) and 1- are as likely to be codes.
_ACCOUNTED = re.compile(r"^(?:\((\d[\d.,]*[.,]\d+)\)|(\d[\d.,]*[.,]\d+)-)$")
# Digits that can be read with each decimal mark.
_READABLE = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}


class Numeral(NamedTuple):
    readings: dict[str, float]  # By decimal mark. Where both marks give one, they may differ: 1,234.
    bound: str = ""
    prefix: str = ""
    suffix: str = ""
    width: int = 0  # If it has leading zeros.

    @property
    def ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


def numeral(cell: object) -> Numeral | None:
    if not isinstance(cell, str):
        return Numeral({".": float(cell), ",": float(cell)}) if isinstance(cell, int | float) else None
    if not (parts := _NUMERAL.fullmatch(_ACCOUNTED.sub(r"-\1\2", cell))):
        return None
    digits = re.sub("[ '’]", "", parts["digits"])
    sign = "-" if parts["late_sign"] or parts["sign"] in ("-", "−", "–") else ""
    readings = {
        mark: float(
            sign + digits.replace("," if mark == "." else ".", "").replace(",", ".") + (parts["exponent"] or "")
        )
        for mark, readable in _READABLE.items()
        if readable.fullmatch(digits)
    }
    width = len(digits) if digits.isdigit() and len(digits) > 1 and digits[0] == "0" else 0
    return (
        Numeral(readings, parts["bound"] or "", parts["prefix"] or "", parts["suffix"] or "", width)
        if readings
        else None
    )
