"""Every snippet of the manual runs and prints what is shown, and the reference is whole."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib as mpl
import pytest
from matplotlib import pyplot

import gpubmf
from gpubmf.cli import main
from tests.snippets import matches, snippets_in, with_outputs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def runs_of(page):
    """A page's snippets share their names and files; those with a need of their own run apart."""
    needs = dict.fromkeys(snippet.need for snippet in snippets_in(page.read_text("utf-8")))
    for need in needs:
        marks = [pytest.mark.gpu] if need == "a GPU" else []
        yield pytest.param(page, need, id=f"{page.name} {need}".strip(), marks=marks)


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """An empty folder and a terminal of 100 columns. Methods that a page registers go again."""
    mpl.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    methods = dict(gpubmf.METHODS)
    yield
    pyplot.close("all")
    gpubmf.METHODS.clear()
    gpubmf.METHODS.update(methods)


def run(snippet, names):
    if snippet.language == "python":
        exec(snippet.code, names)
        return
    # Only our own commands are run. Installing is what .ci/run does before the tests.
    for line in re.findall(r"(?:^|bin/)gpubmf (.*)", snippet.code, re.MULTILINE):
        with pytest.raises(SystemExit) as caught:
            main(shlex.split(line, comments=True))
        assert not caught.value.code, line


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize(("page", "need"), [run for page in PAGES for run in runs_of(page)])
def test_snippets(request, monkeypatch, capsys, page, need):
    if need == "a GPU":
        request.getfixturevalue("cupy")
    elif need:
        assert need == "the data sets"
        request.getfixturevalue("shared").folder_with(gpubmf.datasets.PAPER)
    text = page.read_text("utf-8")
    names, wrong = {"__name__": "__main__"}, {}
    for snippet in snippets_in(text):
        if snippet.need == need:
            run(snippet, names)
            printed = capsys.readouterr().out
            if snippet.output is not None and not matches(snippet.output, printed):
                wrong[snippet] = printed
    if request.config.getoption("--update-docs"):
        page.write_text(with_outputs(text, wrong), "utf-8")
        for picture in Path().glob("*.png"):
            if f"(pictures/{picture.name})" in text:
                shutil.copy(picture, ROOT / "docs" / "pictures")
    else:
        assert [snippet.output for snippet in wrong] == list(wrong.values())


def test_only_times_and_gaps_may_differ():
    shown = "Quality\nmethod  errors  seconds\nasso        12    0.010\n\nall  of  7\n"
    assert matches(shown, shown.replace("  0.010", "123.456"))
    assert matches("Quality\n...\nall of 7\n", shown)
    assert not matches(shown, shown.replace("12", "13"))
    assert not matches(shown, shown.replace("7", "8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_table_of_methods_is_true():
    text = (ROOT / "docs" / "methods.md").read_text("utf-8")
    for name, method in gpubmf.METHODS.items():
        row = re.search(rf"^\| [^|]*`{re.escape(name)}`[^|]*\| (yes|no) \|.*", text, re.MULTILINE)
        *claims, options = (cell.strip() for cell in row[0].split("|")[2:-1])
        assert [c == "yes" for c in claims] == [method.exact, method.covers_zeros, method.prefixes]
        assert re.findall(r"\w+", options) == list(method.defaults)
