"""Value labels. A code and its label are two spellings of one value, and a user may give either."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from survsynth.cohort.declaration import DeclaredColumn, folded, tidy
from survsynth.cohort.dictionary import Level
from survsynth.core.errors import InputError
from survsynth.core.settings import Settings


class Labels(Settings):
    """`pairs` are (code, label), in the order of the codes. A category holds the labels, and a number the codes."""

    pairs: tuple[tuple[Level, str], ...] = ()
    shown: bool = False  # Whether the column holds the labels.

    @classmethod
    def of(cls, labels: Mapping[Any, str]) -> Self:
        """From a file's own table of labels. Two codes with one label stay two values."""
        codes = sorted((code for code in labels if tidy(labels[code])), key=lambda code: (isinstance(code, str), code))
        uses = Counter(folded(labels[code]) for code in codes)
        suffix = {code: f" ({folded(code)})" * (uses[folded(labels[code])] > 1) for code in codes}
        return cls(pairs=tuple((code, tidy(labels[code]) + suffix[code]) for code in codes))

    def applied(self, codes: pd.Series, entry: DeclaredColumn) -> tuple[pd.Series, Self]:
        """A category if every value has a label or `entry` asks for one. A partly labelled number stays a number."""
        known, present = dict(self.pairs), codes.dropna().drop_duplicates().tolist()
        present = [code for code in present if code != ""]
        gaps = {folded(self.spelled(code)) for code in entry.missing}
        unlabelled = [code for code in present if code not in known and folded(code) not in gaps]
        is_text = any(isinstance(code, str) for code in present)
        if entry.type in ("number", "integer") or (unlabelled and entry.type is None and not is_text):
            return codes, self
        names = {code: known.get(code, code if is_text else folded(code)) for code in sorted(present)}
        if len(set(names.values())) < len(names):
            return codes, self
        pairs = sorted((known | names).items(), key=lambda pair: (isinstance(pair[0], str), pair[0]))
        levels = pd.Categorical(codes.map(names), list(names.values()))
        return pd.Series(levels, codes.index), self.changed(pairs=tuple(pairs), shown=True)

    def spelled(self, given: Any) -> Any:
        """A code or a label, as the column holds it. Any other value comes back as it is."""
        meant = [pair for pair in self.pairs if folded(given) in map(folded, pair)]
        if len(meant) > 1:
            raise InputError(f"{given} is one value's code and another's label. Give the other spelling of it.")
        return meant[0][self.shown] if meant else given

    def translated(self, entry: DeclaredColumn) -> DeclaredColumn:
        return entry.changed(
            levels=tuple(map(self.spelled, entry.levels)), missing=tuple(map(self.spelled, entry.missing))
        )

    def among(self, values: set[Any]) -> Self:
        return self.changed(pairs=tuple(pair for pair in self.pairs if pair[self.shown] in values))
