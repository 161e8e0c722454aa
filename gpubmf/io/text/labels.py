"""Labels as the fields of a text file, and back."""

import unicodedata

from gpubmf.io.tables import for_spreadsheet, from_spreadsheet

OWN_HEADINGS = frozenset(("row", "column", "factor"))
"""The headings of the pair lists that gpubmf writes, unless it is given others."""


def to_field(label: object) -> str:
    """The field that `to_label` turns into the text of `label`, and that no spreadsheet runs."""
    text = str(label)
    if _needs_apostrophes(text):
        return f"'{text}'"
    return text if isinstance(label, int | float) else for_spreadsheet(text)


def to_label(field: str) -> str:
    """A name as it reads: no spaces round it, an accent as one character, and plain spaces."""
    text = field.strip()
    if text.isascii() and not text.startswith("'"):
        return text
    if is_verbatim(text):
        return text[1:-1]
    return from_spreadsheet(_tidy(text))


def are_tidy(fields: list[str]) -> bool:
    """Whether it is plain at a glance that each field is its own label, and that none is blank."""
    text = "".join(fields)
    is_plain = text.isascii() and "'" not in text
    return is_plain and all(fields) and list(map(str.strip, fields)) == fields


def is_verbatim(field: str) -> bool:
    """Whether `field` is a label between apostrophes, which keep it from being tidied."""
    return len(field) > 1 and field[0] == field[-1] == "'" and _needs_apostrophes(field[1:-1])


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()).replace("\N{NO-BREAK SPACE}", " ")


def _needs_apostrophes(text: str) -> bool:
    if not text or text != _tidy(text) or "\n" in text:
        return True
    return text.endswith("'") and for_spreadsheet(text).startswith("'")


def to_heading(field: str) -> str | None:
    """What a header calls the rows or the columns, unless it is one of gpubmf's own words."""
    heading = to_label(field)
    return None if heading in OWN_HEADINGS else heading
