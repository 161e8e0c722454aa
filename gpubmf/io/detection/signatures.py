"""Formats that announce themselves in their first lines."""

import re

from gpubmf.io.formats.baskets import holds_gene_sets
from gpubmf.io.text.delimited import Delimited

_OPENINGS = {"%%matrixmarket": "mtx", "@relation": "arff"}
_SPMF = re.compile(r"@(converted_from_\w+$|item=\d+=)")
_LIBSVM = re.compile(r"\s*[-+.,\d]*(\s*(qid|\d+):[-+.\de]+(?!\S))+\s*(#.*\s*)?")


def by_signature(source: Delimited) -> str | None:
    if source.text is not None:
        return None
    if holds_gene_sets(source):
        return "baskets"
    lines = [line.strip().lower() for line in source.head if line.strip()]
    uncommented = [line for line in lines if not line.startswith(("%", "#"))]
    for line in lines[:1] + uncommented[:1]:
        if line.split()[0] in _OPENINGS:
            return _OPENINGS[line.split()[0]]
        if _SPMF.match(line):
            return "fimi"
    if lines[:1] == ["b"] and sum(map(str.isdigit, lines[1:4])) >= 2:
        return "cxt"
    n_libsvm_lines = sum(" " in line and bool(_LIBSVM.fullmatch(line)) for line in uncommented)
    if 2 * n_libsvm_lines > len(uncommented):
        raise source.error(
            "its lines hold index:value entries, as in libsvm files, which are not read; save "
            "the data as MatrixMarket or as CSV; or pass the matrix of "
            "sklearn.datasets.load_svmlight_file()"
        )
    return "dense" if source.has_no_columns else None
