"""A fingerprint of all the source files that a kernel can pull in."""

import functools
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path(__file__).parents[3]
# The package imports from itself in this form only. A parser would add to every start.
_IMPORT = re.compile(rb"^ *from (gpubmf[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DIGITS = 16


@functools.cache
def fingerprint(path: Path) -> str:
    """Hexadecimal digits that change with the file `path`, and with all that it imports."""
    digest = hashlib.sha256()
    for source in sorted(reached_from(path)):
        digest.update(_read(source))
    return digest.hexdigest()[:_DIGITS]


def reached_from(path: Path) -> set[Path]:
    """`path` and the files of the package that it imports, directly or through others."""
    reached, todo = set(), [path]
    while todo:
        source = todo.pop()
        if source not in reached and source.is_file():
            reached.add(source)
            todo.extend(_imported_by(source))
    return reached


def _imported_by(path: Path) -> Iterator[Path]:
    for module, names in _IMPORT.findall(_read(path)):
        place = _ROOT.joinpath(*module.decode().split("."))
        if not place.is_dir():
            yield place.with_suffix(".py")
            continue
        for name in re.findall(r"\w+", names.decode()):
            candidates = place / f"{name}.py", place / name / "__init__.py"
            yield next(filter(Path.is_file, candidates), place / "__init__.py")


@functools.cache
def _read(path: Path) -> bytes:
    return path.read_bytes()
