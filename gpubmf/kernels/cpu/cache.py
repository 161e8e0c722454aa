"""The files in which Numba keeps a compiled kernel, and a checksum of them.

Numba trusts those files. A short one would end every run, and a changed one would be executed.
"""

import contextlib
import hashlib
from pathlib import Path

from gpubmf.kernels.cpu.sources import fingerprint


class CachedKernel:
    """The files in `folder` of the kernel with the qualified `name`, from the file `source`."""

    def __init__(self, folder: Path, source: Path, name: str) -> None:
        self._folder, self._source = folder, source
        self._stem = f"{source.stem}.{name}"
        self._checksum_file = folder / f"{self._stem}.sha256"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}-*.nb[ic]"))

    def _checksum(self) -> bytes:
        contents = b"".join(path.read_bytes() for path in self._files())
        return hashlib.sha256(contents).hexdigest().encode()

    def remove_if_damaged(self) -> None:
        """Raises OSError if damaged files have to stay."""
        with contextlib.suppress(OSError):
            if self._checksum_file.read_bytes() == self._checksum():
                return
        for path in self._files():
            path.unlink(missing_ok=True)

    def record(self) -> None:
        """Note the files as whole, and delete those that other versions of the source left."""
        with contextlib.suppress(OSError):  # The disk is full, or another process was first.
            self._checksum_file.unlink(missing_ok=True)  # It may be another user's.
            self._checksum_file.write_bytes(self._checksum())
        for path in self._folder.glob(f"{self._source.stem}.*"):
            is_a_kernels = path.suffix in (".nbi", ".nbc", self._checksum_file.suffix)
            if is_a_kernels and fingerprint(self._source) not in path.name:
                with contextlib.suppress(OSError):
                    path.unlink()
