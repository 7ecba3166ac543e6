"""New ids that look like the real ones and cannot be any of them, made without keeping any of them."""

import math
import string
from typing import Self

import numpy as np
import pandas as pd

from survsynth.core.arrays import Array
from survsynth.core.settings import Record

_ALPHABETS = (string.digits, "0123456789abcdef", "0123456789ABCDEF", string.ascii_uppercase, string.ascii_lowercase)
_ANY = string.digits + string.ascii_letters
_ASTRONOMICAL = 10**18  # Among so many, no new id meets another or a real one.
_IDS_A_REMAINDER = 12  # With more, no remainder is free.
_LONGEST = 64


class Identifier(Record):
    """`alphabets` gives the characters that each position may hold, so that an id is a number with those digits.

    New ids are the numbers that leave `remainder` by `modulus`. No real id does, or else none fits the alphabets.
    """

    name: str
    place: int  # Among the output's columns.
    alphabets: tuple[str, ...]
    is_number: bool
    modulus: int = 1
    remainder: int = 0

    @classmethod
    def like(cls, name: str, place: int, ids: pd.Series) -> Self:
        is_number = ids.dtype.kind in "iuf" or bool(ids.astype(str).str.fullmatch(r"[1-9]\d{0,14}").all())
        text = (ids.astype("int64") if is_number else ids).astype(str)
        lengths = text.str.len()
        length = min(int(lengths.max()), _LONGEST)
        grid = np.array(text[lengths >= length].tolist(), f"U{length}").view("U1").reshape(-1, length)
        used = ["".join(np.unique(position)) for position in grid.T]
        shared = len(grid) >= len(ids) / 2  # A few long ids' own characters are no prefix.
        alphabets = [_alphabet(own, shared and not is_number) for own in used]
        alphabets[0] = alphabets[0].removeprefix("0" * is_number)
        same = cls(name=name, place=place, alphabets=tuple(alphabets), is_number=is_number)
        if math.prod(map(len, alphabets)) >= _ASTRONOMICAL:
            return same
        free = _free_remainder(grid, alphabets, len(ids))
        return same.changed(**free) if free else same.changed(alphabets=tuple(_apart(alphabets, used, len(ids))))

    def new(self, count: int, rng: np.random.Generator) -> pd.Series:
        alphabets = list(self.alphabets)
        while (room := math.prod(map(len, alphabets))) // self.modulus < count:
            alphabets.append(string.digits)
        if room >= _ASTRONOMICAL:
            digits = [rng.integers(len(alphabet), size=count) for alphabet in alphabets]
        else:
            numbers = rng.choice(room // self.modulus, count, replace=False) * self.modulus + self.remainder
            sizes = list(map(len, alphabets))
            digits = [numbers // math.prod(sizes[place + 1 :]) % size for place, size in enumerate(sizes)]
        grid = np.column_stack([np.array(list(alphabet))[own] for alphabet, own in zip(alphabets, digits, strict=True)])
        ids = pd.Series(grid.view(f"U{len(alphabets)}").ravel(), dtype=object)
        return ids.astype("int64") if self.is_number else ids


def _free_remainder(grid: Array, alphabets: list[str], count: int) -> dict[str, int] | None:
    numbers = np.zeros(len(grid), dtype=np.int64)
    for position, alphabet in zip(grid.T, alphabets, strict=True):
        numbers = numbers * len(alphabet) + np.searchsorted(list(alphabet), position)
    modulus = max(len(grid) // _IDS_A_REMAINDER, 2) | 1
    while math.prod(map(len, alphabets)) // modulus >= count:
        if modulus % 5 and (free := np.flatnonzero(np.bincount(numbers % modulus, minlength=modulus) == 0)).size:
            return {"modulus": modulus, "remainder": int(free[0])}
        modulus += 2 * (modulus // 20 + 1)
    return None


def _alphabet(used: str, may_be_fixed: bool) -> str:
    if len(used) == 1 and may_be_fixed and not used.isdigit():
        return used
    return next((alphabet for alphabet in _ALPHABETS if set(used) <= set(alphabet)), "".join(sorted({*_ANY, *used})))


def _apart(alphabets: list[str], used: list[str], count: int) -> list[str]:
    """Give one position only what no real id has there or, failing that, make the ids one longer."""
    for place, (alphabet, own) in enumerate(zip(alphabets, used, strict=True)):
        changed = [*alphabets[:place], "".join(sorted(set(alphabet) - set(own))), *alphabets[place + 1 :]]
        if math.prod(map(len, changed)) >= count:
            return changed
    return [*alphabets, string.digits]
