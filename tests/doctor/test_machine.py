import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest

import gpubmf
from gpubmf.doctor import machine
from gpubmf.kernels import devices


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("no libcuda.so.1 in /data/secret/lib", "no libcuda.so.1 in ..."),
        ("'/home/Ann Lee/trial/libnvrtc.so.12': absent", "'.../libnvrtc.so.12': absent"),
        ("see /home/Ann Lee/trial/patients.csv now", "see ... now"),
        (r"C:\Users\alee\env\nvrtc64_120_0.dll failed", ".../nvrtc64_120_0.dll failed"),
        (r"in \\server\trial\x", "in ..."),
        ("/srv/trial/kernel.cu(12): error", ".../kernel.cu(12): error"),
        ("options -I/srv/trial/include -O3", "options -I... -O3"),
        ("PATH=/srv/a:/srv/b or ~/trial", "PATH=...:... or ..."),
        ("ALEE may not\n  read it", "<user> may not read it"),
        ("3 / 4 of the cells, and/or 1/2", "3 / 4 of the cells, and/or 1/2"),
    ],
)
def test_messages_lose_paths_and_names(monkeypatch, message, expected):
    monkeypatch.setenv("HOME", "/home/Ann Lee")
    monkeypatch.setattr(psutil.Process, "username", lambda _: "LAB\\alee")
    assert machine.anonymous(message) == expected


def test_the_facts_say_why_no_gpu_can_be_used(monkeypatch):
    library = Path(tempfile.gettempdir(), "trial", "libcuda.so")
    monkeypatch.setattr(devices, "gpu_problem", lambda: f"cannot open {library}")
    facts = machine.facts()
    assert facts["gpu"] == "none can be used: cannot open .../libcuda.so"
    assert (facts["gpubmf"], facts["numpy"]) == (gpubmf.__version__, np.__version__)
    assert facts["processor"]
