"""Any text as LaTeX that prints it, and that pdfLaTeX, XeLaTeX and LuaLaTeX all compile."""

import re
import unicodedata

_SYMBOLS = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    # At the start of a row, these would be read as arguments of the line break before it.
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')")
_IN_EVERY_FONT = "ßØøÆæŒœŁłÇçÅå±×–—"  # noqa: RUF001
_VOWELS_AND_ACCENTS = re.compile("[aeiouAEIOU][\u0300\u0301\u0302\u0308]")
_OTHER_ACCENTED = "ÑñÃãÕõÝýČčĎďĚěŇňŘřŠšŤťŮůŽžĆćŃńŚśŹźŻżŐőŰűĞğŞş"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψω", _GREEK_NAMES.split(), strict=True))


def escaped(text: str) -> str:
    """A character that pdfLaTeX may lack stands as its code point there, such as U+6F22."""
    characters = unicodedata.normalize("NFC", text)
    return _LIGATURE.sub("{}", "".join(map(_character, characters)))


def _character(character: str) -> str:
    if character.isascii():
        return _SYMBOLS.get(character, character)
    if character in _GREEK:
        return f"$\\{_GREEK[character]}$"
    is_vowel = _VOWELS_AND_ACCENTS.fullmatch(unicodedata.normalize("NFD", character))
    if is_vowel or character in _IN_EVERY_FONT + _OTHER_ACCENTED:
        return character
    return rf"\ifdefined\Umathchar {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"
