"""When two spellings are one name or one level."""

import unicodedata

Level = bool | int | float | str


def tidy(value: object) -> str:
    """Text without stray or invisible spaces, with each accent in one form."""
    return " ".join(unicodedata.normalize("NFC", str(value)).replace("\u200b", "").replace("\ufeff", "").split())


def folded(value: object) -> str:
    """The form in which two spellings of one name or level are equal."""
    text = unicodedata.normalize("NFKC", tidy(value)).casefold()  # Full-width letters are the plain ones.
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    return text.removesuffix(".0") if text.removesuffix(".0").lstrip("-").isdigit() else text
