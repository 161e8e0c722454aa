"""A file with the options for reading it, and errors that name it."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from gpubmf.errors import InputError, TooLargeError
from gpubmf.io.compression import DAMAGED, is_compressed, unpacking
from gpubmf.matrix.labels import Labels
from gpubmf.matrix.thresholds import ColumnThresholds, Threshold

DEFAULT_ENCODING = "utf-8-sig"

Field = str | int
"""A column of a file: its heading, or its position from 0."""


@dataclass(frozen=True)
class Source:
    """The options are those of `read`."""

    path: Path
    encoding: str = DEFAULT_ENCODING
    threshold: Threshold = None
    unlisted: str = "zero"
    n_columns: int | None = None
    fields: Sequence[Field] | None = None
    split: str | None = None
    drop: Sequence[Field] | None = None
    header: bool | None = None
    row_labels: bool | None = None
    one_hot: bool = False
    variable: str | None = None
    delimiter: str | None = None
    text: str | None = field(default=None, repr=False)
    """What is read in place of the file: a workbook's sheet, or a Parquet table, as CSV."""
    notes: list[str] = field(default_factory=list)
    """What the reader has made of the file, as phrases for the user."""

    @cached_property
    def least_threshold(self) -> float | None:
        """The threshold, or the least of the columns'. It serves to tell cells from other text."""
        if isinstance(self.threshold, ColumnThresholds):
            return min(self.threshold.values.tolist(), default=0.0)
        return self.threshold

    def thresholds_for(self, labels: Labels, m: int) -> list[float | None]:
        """The threshold of each of `m` columns."""
        if isinstance(self.threshold, ColumnThresholds):
            return self.threshold.matched(labels, m).tolist()
        return [self.threshold] * m

    def error(self, cause: str, line: int | None = None) -> InputError:
        place = f"{self.path}, line {line}" if line else self.path
        return InputError(f"{place}: {cause}")

    def idle_threshold(self, reason: str) -> InputError:
        return self.error(f"threshold= would have no effect: {reason}")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn what goes wrong with the file's content into an error that names the file."""
        try:
            yield
        except UnicodeError as error:
            raise self.error(
                f"the file is not text in the encoding {self.encoding.removesuffix('-sig')} "
                f"({getattr(error, 'reason', error)}); save it as UTF-8, or pass encoding=, such "
                "as cp1252 or utf-16"
            ) from None
        except (*DAMAGED, OSError) as error:
            if getattr(error, "errno", None):  # The system's complaint, and not a decompressor's.
                raise
            raise self.error(f"the file is cut off or damaged ({error})") from None
        except csv.Error as error:
            raise self.error(f"{error}; is a quotation mark left open?") from None
        except (InputError, TooLargeError) as error:
            if str(error).startswith(str(self.path)):
                raise
            raise type(error)(f"{self.path}: {error}") from None

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Around another library's parser, which answers a damaged file with any type of error."""
        self.path.open("rb").close()
        try:
            yield
        except (InputError, TooLargeError, ImportError, UnicodeError):
            raise
        except MemoryError as error:
            cause = f"what the file declares does not fit in memory ({error})"
            raise TooLargeError(cause) from None
        except Exception as error:
            raise self.error(f"not a whole {kind} file ({error})") from None

    @contextmanager
    def _stream(self) -> Iterator[IO[bytes]]:
        if self.path.is_fifo():
            raise self.error("a pipe cannot be read twice; save it to a file first")
        with self.path.open("rb") as file, unpacking(file, self.path) as stream:
            yield stream

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The content, decompressed, for a parser that seeks in it."""
        with self._stream() as stream:
            yield io.BytesIO(stream.read()) if is_compressed(self.path) else stream

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, decompressed, with every line end as a line feed."""
        if self.text is not None:
            yield io.StringIO(self.text, newline=None)
            return
        with self._stream() as stream:
            try:
                file = io.TextIOWrapper(stream, self.encoding)
            except LookupError:
                raise self.error(f"unknown encoding {self.encoding!r}") from None
            with file:
                yield file

    def check_text(self, text: str, line: int | None = None) -> None:
        """Refuse a zero byte, at which parsers stop in silence. `text` starts on `line`."""
        if "\0" in text:
            raise self.error(
                "it has a zero byte, so it is damaged or no text; if it is UTF-16, pass "
                "encoding=utf-16-le",
                line and line + text.count("\n", 0, text.index("\0")),
            )

    def position_of(self, wanted: Field, headings: Sequence[str], line: int | None = None) -> int:
        """Where a field of `fields=` or `drop=` is. Letter case counts only if it must."""
        if isinstance(wanted, int) and 0 <= wanted < len(headings):
            return wanted
        name = str(wanted)
        exact = [at for at, heading in enumerate(headings) if heading == name]
        alike = [at for at, heading in enumerate(headings) if heading.casefold() == name.casefold()]
        if len(exact or alike) != 1:
            among = ", ".join(headings)[:200]
            raise self.error(f"no single field is {wanted!r} among: {among}", line)
        return (exact or alike)[0]
