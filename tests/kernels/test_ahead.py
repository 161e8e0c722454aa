"""The process that compiles ahead starts once, only where it is allowed, and never lingers."""

import subprocess
import sys
from importlib import import_module

import pytest

import gpubmf
from gpubmf.kernels import ahead, host


@pytest.fixture
def started(monkeypatch):
    """The processes that start. They sleep, and compile nothing."""
    processes, start = [], subprocess.Popen

    def sleeper(command, **options):
        processes.append(start([sys.executable, "-c", "import time; time.sleep(60)"], **options))
        processes[-1].code = command[-1]
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", sleeper)
    monkeypatch.setattr(host, "cores", lambda: 2)
    return processes


def test_one_process_that_ends_with_the_block(started):
    with ahead.compiling_ahead():
        ahead.expect("exact")
        assert not started
        ahead.note_an_empty_cache()
        ahead.expect("race")
        ahead.note_an_empty_cache()
        assert [process.poll() for process in started] == [None]
    assert started[0].poll() is not None


def test_a_later_process_gets_only_the_new_stages(started):
    with ahead.compiling_ahead():
        ahead.note_an_empty_cache()
        assert not started
        for stages in ["exact"], ["exact"], ["exact", "race"]:
            ahead.expect(*stages)
            started[-1].kill()
            started[-1].wait()
    assert [process.code.partition("(")[2] for process in started] == ["['exact'])", "['race'])"]


def test_none_for_a_library_call_or_for_one_thread(started):
    ahead.expect("exact")
    ahead.note_an_empty_cache()
    with ahead.compiling_ahead(), gpubmf.options(threads=1):
        ahead.expect("exact")
        ahead.note_an_empty_cache()
    assert not started


@pytest.mark.parametrize("name", [name for names in ahead.LATE_MODULES.values() for name in names])
def test_each_listed_module_has_kernels(name):
    parts = vars(import_module(f"gpubmf.kernels.{name}")).values()
    assert any(hasattr(part, "compiled") for part in parts)
