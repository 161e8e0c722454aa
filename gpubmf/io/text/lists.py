"""Lists that stand in one field, perhaps in brackets, as Python, R and databases print them."""

import contextlib
import json
import re
from collections.abc import Collection, Sequence

from gpubmf.io.source import Source

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_IN_BRACKETS = re.compile(
    rf"\[((?:{_QUOTED}|[^\[\]])*+)\]|\{{((?:{_QUOTED}|[^{{}}])*+)\}}"
    rf"|(?:c|array|list|set|frozenset|tuple)?\(((?:{_QUOTED}|[^()])*+)\)"
)
_OPENS = re.compile(r"(\S+:\s*)?(\w*[\[({])+[^\])}]*")
_LISTS_TO_CHECK = 1000
_CLOSES = re.compile(r"[^\[({]*[\])}]+")


def inside(text: str) -> str | None:
    """What stands between the brackets, if one pair of them encloses `text`."""
    found = _IN_BRACKETS.fullmatch(text)
    if not found:
        return None
    content = found[found.lastindex or 0]
    nested = inside(content) if text[0].isalpha() and content[:1] in "[{" else None  # array([1])
    return content if nested is None else nested


def are_lists(texts: Collection[str]) -> bool:
    """Whether all stand in brackets, and some show that they are no names such as {7F3A}."""
    insides = [inside(text) for text in texts if text]
    return None not in insides and any(re.search("""^$|[,;'"]""", text or "") for text in insides)


def split_all(source: Source, texts: Sequence[str]) -> list[list[str]]:
    """The items of each text, cut at `split=`, without the brackets and quotes of printed lists."""
    mark = source.split or ""
    enclosed = [text for text in texts if inside(text) is not None]
    has_lists = any(mark in text for text in enclosed) or are_lists(texts)
    if not has_lists:
        if not any(mark in text for text in texts):
            raise source.error(f"split={mark!r} would have no effect: no column field has it")
        lists = [text.split(mark) for text in texts]
        refuse_brackets(source, lists[:_LISTS_TO_CHECK])
        return lists
    return [_items(source, text, mark) for text in texts]


def _items(source: Source, text: str, mark: str) -> list[str]:
    content = inside(text)
    if content is None:
        if mark in text:
            raise source.error(f"some lists stand in brackets, and {text[:60]!r} does not")
        return [text]
    item = rf"\s*({_QUOTED}|(?:(?!{re.escape(mark)}).)*?)\s*(?:{re.escape(mark)}|\Z)"
    items = re.findall(item, content, re.DOTALL)
    if any(item[:1] in ("'", '"') and not re.fullmatch(_QUOTED, item) for item in items):
        raise source.error(f"the list in brackets {text[:60]!r} is not cut by split={mark!r}")
    return [_unquoted(item) for item in items]


def _unquoted(item: str) -> str:
    """Python and JSON write some characters of a quoted text as escapes."""
    if not re.fullmatch(_QUOTED, item):
        return item
    text = item[1:-1]
    if "\\u" in text:
        with contextlib.suppress(ValueError):
            return json.loads(item)
    return re.sub(r"""\\([\\'"])""", r"\1", text)


def refuse_brackets(source: Source, lines: Sequence[Sequence[str]]) -> None:
    """Refuse lines that are printed lists, whose brackets would become part of two names."""
    cut = [fields for fields in lines if _has_a_cut_list(fields)]
    if 3 * len(cut) > len(lines):
        raise source.error(
            f"its lists stand in brackets, as in JSON ({', '.join(cut[0])[:60]}); remove the "
            "brackets, and any quotation marks round the items"
        )


def _has_a_cut_list(fields: Sequence[str]) -> bool:
    filled = [text for text in fields if text]
    if len(filled) < 2:
        return are_lists(filled)
    return any(map(_OPENS.fullmatch, filled[:-1])) and bool(_CLOSES.fullmatch(filled[-1]))
