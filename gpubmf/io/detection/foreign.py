"""Formats that are not read. Each is refused by its name, before it is taken for another."""

import re

from gpubmf.io.compression import extension_of
from gpubmf.io.text.delimited import Delimited

_FIRST_BYTES = 16
_BY_MAGIC_NUMBER = {
    b"\x89HDF": "HDF5",
    b"CDF\x01": "NetCDF",
    b"CDF\x02": "NetCDF",
    b"ARROW1": "Arrow or Feather",
    b"Obj\x01": "Avro",
    b"SQLite format 3": "SQLite",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"%PDF-": "PDF",
    b"$FL2": "SPSS",
    b"<stata_dta>": "Stata",
    b"RDX2\n": "R data",
    b"RDX3\n": "R data",
    b"X\n\0\0\0": "R data",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
    **{bytes([0x80, protocol]): "pickle" for protocol in range(2, 6)},
}
_MISNAMED = {
    b"\x1f\x8b": ".gz",
    b"BZh91AY": ".bz2",
    b"\xfd7zXZ": ".xz",
    b"PK\x03\x04": ".zip, .xlsx or .npz",
    b"PAR1\x15": ".parquet",
    b"\x93NUMPY": ".npy",
    b"MATLAB 5.0 MAT": ".mat",
    b"MATLAB 7.3 MAT": ".mat",
}
"""Formats that are read, if the file's name has their extension."""
_BY_EXTENSION = {
    "JSON": (".json", ".jsonl", ".ndjson"),
    "YAML": (".yaml", ".yml"),
    "TOML": (".toml",),
    "XML": (".xml", ".graphml", ".gexf"),
    "HTML": (".html", ".htm"),
    "SQL": (".sql",),
    "LDIF": (".ldif",),
    "GMX": (".gmx",),
    "R data": (".rds", ".rda", ".rdata"),
    "SAS": (".sas7bdat", ".xpt"),
    "Stata": (".dta",),
    "ORC": (".orc",),
    "tar": (".tar", ".tgz"),
    ".xls": (".xls",),
    ".xlsb": (".xlsb",),
    ".ods": (".ods",),
    ".numbers": (".numbers",),
}
_BY_OPENING = {
    "JSON": r"""\{\s*(["'][^\n]*?["']\s*:|\})|\[\s*[\[{]|\[[ \t]*\n""",
    "HTML": r"<(!doctype html|html|table)\b",
    "XML": r"<\?xml|<\w[^<>]*+>\s*+<\w[^<>]*+>[^<]*+<",
    "YAML": r"%yaml|---\n[\w-]|[^\s,;]+:\n\s*- |- \w+: |([^\s,;]+: \[.*\]\n){2}",
    "Pajek": r"\*(vertices|network)\s",
    "GML": r"(creator .*\s+)?graph\s*\[",
    "Graphviz": r"(strict )?(di)?graph\b[^\n,;]*\{",
    "UCINET DL": r"dl[\s,]+(n|nr|nc)\s*=",
    "LDIF": r"(version: 1\s+)?dn::? ",
    "SQL": r"(create table|insert into|begin transaction)\b",
    "NEXUS": r"#nexus",
    "VCF": r"##fileformat=vcf",
    "GCT": r"#1\.[23]\s*\n\d+\t\d+",
}
_COMMENTS = re.compile(r"\A(\s*(#|%|//|-- ).*\n)*\s*")


def refuse(source: Delimited, by_extension: bool) -> None:
    """Refuse a file that is about to be read as text, if it shows another format."""
    extension = extension_of(source.path)
    if by_extension:
        for name, extensions in _BY_EXTENSION.items():
            if extension in extensions:
                raise _not_read(source, name)
    opening = source.first_bytes(_FIRST_BYTES)
    for magic, name in _BY_MAGIC_NUMBER.items():
        if opening.startswith(magic):
            raise _not_read(source, name)
    for magic, ending in _MISNAMED.items():
        if opening.startswith(magic):
            raise source.error(f"it is no text, but a {ending} file; give its name that ending")
    text = "".join(source.head).lstrip()
    uncommented = _COMMENTS.sub("", text)
    for name, pattern in _BY_OPENING.items():
        if any(re.match(pattern, start, re.IGNORECASE) for start in (text, uncommented)):
            raise _not_read(source, name)


def _not_read(source: Delimited, name: str) -> Exception:
    return source.error(
        f"{name} files are not read; convert it from {name.lower()} to csv, as a table or as pairs"
    )
