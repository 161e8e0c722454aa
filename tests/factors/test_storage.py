"""Saved files."""

import datetime
import json
import pickle
import uuid
import zoneinfo
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpubmf
from tests.cases import X5
from tests.factors.cases import FRAME, described

HERE = Path(__file__).parent
NANOSECONDS = pd.to_datetime([1700000000123456789 + second * 10**9 for second in range(5)])
PRAGUE = zoneinfo.ZoneInfo("Europe/Prague")


def test_saved_and_pickled_results_open_on_the_host(backend, tmp_path):
    found = gpubmf.factorize(gpubmf.as_matrix(FRAME).beside(backend.anchor), "asso", k=np.int64(3))
    found.A  # noqa: B018
    found.save(tmp_path / "result")
    for copy in gpubmf.load(tmp_path / "result"), pickle.loads(pickle.dumps(found)):
        assert described(copy) == described(found)
        assert isinstance(copy.A, np.ndarray)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5),
        pd.MultiIndex.from_arrays([list("aabbc"), range(5)]),
        pd.date_range("2020-01-01", periods=5, tz="UTC"),
        [datetime.date(2020, 1, day) for day in range(1, 6)],
        [1.5, "1.5", True, None, "\0\ud800"],
        NANOSECONDS,
        NANOSECONDS.tz_localize("UTC").tz_convert(PRAGUE),
        pd.date_range("2020-10-25 01:30", periods=5, freq="30min", tz=PRAGUE),
        NANOSECONDS - NANOSECONDS[0] + pd.Timedelta(1),
        pd.period_range("2020", periods=5, freq="Q"),
        pd.interval_range(0, 1, periods=5, closed="left"),
        pd.MultiIndex.from_arrays([NANOSECONDS, pd.interval_range(NANOSECONDS[0], periods=5)]),
        [Decimal("0.10"), Fraction(1, 3), 2j, uuid.UUID(int=7), b"\xff"],
        [datetime.time(9, 30), datetime.timedelta(-1, 2, 3), frozenset([1]), pd.NA, pd.NaT],
        [datetime.datetime(2020, 10, 25, 2, 30, tzinfo=PRAGUE, fold=1), 2**70, -0.5, "", "x"],
        [np.datetime64(1, "ns"), np.datetime64("2020-02"), np.timedelta64(3, "h"), "a", "b"],
    ],
)
def test_labels_keep_their_types(index, tmp_path):
    X = gpubmf.as_matrix(X5).replace(row_labels=index if isinstance(index, list) else tuple(index))
    gpubmf.factorize(X).save(tmp_path / "f.npz")
    found = gpubmf.load(tmp_path / "f.npz")
    assert found.row_labels == X.row_labels
    assert [(type(a), str(a)) for a in found.row_labels] == [(type(a), str(a)) for a in index]
    backwards = X.take_rows(np.arange(5)[::-1], X.row_labels[::-1])
    assert gpubmf.assess(backwards, found).errors[-1] == 0


def test_weights_are_saved_as_the_fit_took_them(tmp_path):
    found = gpubmf.factorize(X5, "asso", w_plus=np.float32(0.1), w_minus=Fraction(1, 3))
    found.save(tmp_path / "f.npz")
    assert gpubmf.load(tmp_path / "f.npz").objective.worth == found.objective.worth == (3, 10)


def test_a_file_of_version_1_opens():
    found = gpubmf.load(HERE / "version1.npz")
    assert found.factors[1] == (("007", "<b>"), (1, 0))
    assert (found.method, found.options["tau"], found.stop_reason) == ("asso", 0.9, "k")
    assert gpubmf.assess(FRAME, found).errors.tolist() == [14, 6, 2, 1]


@pytest.mark.parametrize("name", ["version1-weighted.npz", "version2.npz"])
def test_weights_and_nanoseconds_open_in_each_version(name):
    found = gpubmf.load(HERE / name)
    assert (found.objective, found.row_labels) == (gpubmf.Objective(w_plus=10), tuple(NANOSECONDS))
    assert gpubmf.assess(pd.DataFrame(X5, NANOSECONDS)[::-1], found).k == found.k
    assert found.transform([[0, 1, 0, 0, 0]]).any()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "f.npz"
    gpubmf.factorize(X5, k=1).save(path)

    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(OSError, match="disk full"):
        gpubmf.factorize(X5).save(path)
    assert (gpubmf.load(path).k, list(tmp_path.iterdir())) == (1, [path])


def test_damaged_files_are_refused(tmp_path):
    path = tmp_path / "f.npz"
    gpubmf.factorize(X5).save(path)
    whole = path.read_bytes()
    with np.load(path) as archive:
        parts = dict(archive)
    newer = json.dumps(json.loads(parts["gpubmf"].tobytes()) | {"version": 3}).encode()
    for changes, message in [
        ({"gpubmf": np.frombuffer(newer, np.uint8)}, "needs a newer gpubmf"),
        ({"extents": np.array([print], dtype=object)}, "allow_pickle=False"),
        ({"intents": ~parts["intents"]}, "do not fit"),
    ]:
        np.savez(path, **parts | changes)
        with pytest.raises(gpubmf.InputError, match=message):
            gpubmf.load(path)
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(gpubmf.InputError, match="not a whole"):
            gpubmf.load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    path, found = tmp_path / "f.npz", gpubmf.factorize(FRAME)
    found.save(path)
    whole, refused = path.read_bytes(), 0
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 204]) + whole[at + 1 :])
        try:
            assert described(gpubmf.load(path)) == described(found)
        except gpubmf.InputError:
            refused += 1
    assert refused > len(whole) / 2
