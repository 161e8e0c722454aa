"""Other people's data, which are not in the repository. Tests that lack theirs are skipped.

``python -m tests.real_data`` downloads all of it, about 25 MB. The tests download nothing.
"""

import functools
import json
from pathlib import Path

from gpubmf import InputError, datasets
from gpubmf.datasets import catalog

_REFERENCES = Path(__file__).with_name("reference")


@functools.cache
def reference(name):
    return json.loads((_REFERENCES / f"{name}.json").read_bytes())


class RealData:
    """The files in a folder. `absent` is called with the reason if one is not there, and raises."""

    def __init__(self, folder, absent):
        self.folder = folder
        self._absent = absent
        self.matrix = functools.cache(self._matrix)

    reference = staticmethod(reference)

    def _lacks(self, name):
        self._absent(f"{name} is not in {self.folder}; run `python -m tests.real_data`")

    def path(self, name):
        """The file of a data set of the catalogue: the original, or a plain copy."""
        try:
            return catalog.locate(name, self.folder)
        except InputError:
            return self._lacks(name)

    def file(self, file_name):
        """A file of `real-files.json`, or an original of the catalogue."""
        path = self.folder / file_name
        return path if path.exists() else self._lacks(file_name)

    def folder_with(self, names):
        """The folder, which must hold these data sets."""
        for name in names:
            self.path(name)
        return self.folder

    def _matrix(self, name):
        """A data set as a read-only bool array."""
        cells = datasets.load(name, folder=self.folder_with([name])).to_array()
        cells.flags.writeable = False
        return cells


if __name__ == "__main__":
    for name in datasets.CATALOG:
        catalog.locate(name)
    for name, entry in reference("real-files").items():
        catalog.download(entry["url"], entry["sha256"], name)
