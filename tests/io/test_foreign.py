"""A format that is not read is refused by its name."""

import gzip
import pickle

import pytest

from gpubmf import InputError

FILES = [
    ("HDF5", b"\x89HDF\r\n\x1a\n" + bytes(504)),
    ("SQLite", b"SQLite format 3\0" + bytes(80)),
    ("Feather", b"ARROW1\0\0"),
    ("pickle", pickle.dumps([[1, 0]])),
    ("a .gz file", gzip.compress(b"1,0\n")),
    ("JSON", '[\n  {"user": "ann", "role": "r"}\n]\n'),
    ("JSON", "[[1, 0], [0, 1]]"),
    ("JSON", '\ufeff{"ann": ["r", "w"]}'),
    ("XML", '<?xml version="1.0"?>\n<graphml/>\n'),
    ("HTML", "<table><tr><td>1</td></tr></table>"),
    ("YAML", "# grants\nann:\n  - r\n  - w\n"),
    ("Pajek", "% two modes\n*Vertices 3 1\n*Edges\n1 2\n"),
    ("GML", "graph [\n  node [ id 1 ]\n]\n"),
    ("LDIF", "dn: cn=ann,dc=example\nmemberOf: cn=r,dc=example\n"),
    ("SQL", "-- a dump\nINSERT INTO grants VALUES ('ann', 'r');\n"),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
@pytest.mark.parametrize("options", [{}, {"format": "baskets"}, {"one_hot": True}])
def test_by_content(read, name, content, options):
    with pytest.raises(InputError, match=name) as caught:
        read(content, **options)
    assert "encoding=" not in str(caught.value)


def test_by_extension_unless_the_format_is_given(read):
    with pytest.raises(InputError, match="YAML files are not read"):
        read("user,role\nann,r\n", "a.yml.gz")
    assert read("user,role\nann,r\n", "a.yml", format="pairs").count() == 1


@pytest.mark.parametrize("first", ["[dbo].[t]", "{7F3A}", "<b>", "graph", "*star", "dn"])
def test_names_that_only_open_like_one(read, first):
    assert read(f"{first},r\nbo,r\n").row_labels == (first, "bo")
