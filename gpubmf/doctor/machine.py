"""Facts about the software and the hardware, and none about the user."""

import os
import platform
import re
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import psutil

import gpubmf
from gpubmf.kernels import card, devices, host

_LIBRARIES = re.compile(r"numpy|numba|llvmlite|scipy|pandas|array-api-compat|cupy.*")
_FOLDER = "<folder>"
_PATH = re.compile(
    rf"""(?: {_FOLDER}
        | ~ (?=[/\\])
        | \b [A-Za-z]: [/\\]           # a drive of Windows
        | (?<=-[IL]) /                 # in an option of a compiler
        | (?<!\w) [/\\] (?=\S)         # a root, and not the stroke of "and/or"
    ) [^\s'":]*""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(r"[/\\]([\w.+-]+\.(?:so[.\d]*|dll|dylib|py|cu|cuh|h)(?:\(\d+\))?)\W*$")


def facts() -> dict[str, str]:
    """Versions, the processor, and the card or the reason why none can be used."""
    memory = _memory(psutil.virtual_memory().total, host.free_memory())
    return {
        "gpubmf": gpubmf.__version__,
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        **_libraries(),
        "system": f"{platform.system()} {platform.release()}, {platform.machine()}",
        "processor": _processor(),
        "cores": str(host.cores()),
        "memory": memory,
        **_gpu(),
    }


def _libraries() -> dict[str, str]:
    """Each build of CuPy is listed, since two at once break each other."""
    names = {str(found.name).lower().replace("_", "-") for found in metadata.distributions()}
    return {name: metadata.version(name) for name in sorted(filter(_LIBRARIES.fullmatch, names))}


def _processor() -> str:
    """Python's own answer is empty or only the architecture on Linux."""
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text() if listing.exists() else "")
    return model[1] if model else platform.processor() or platform.machine()


def _gpu() -> dict[str, str]:
    if problem := devices.gpu_problem():
        return {"gpu": f"none can be used: {anonymous(problem)}"}
    found = card.describe()
    return {
        "gpu": found.name,
        "compute capability": found.compute_capability,
        "gpu memory": _memory(found.memory, found.free_memory),
        "cupy in use": found.cupy,
        "driver": found.driver,
        "runtime": found.runtime,
        "nvrtc": found.nvrtc,
    }


def _memory(total: int, free: int) -> str:
    return f"{total / 1e9:,.1f} GB, {free / 1e9:,.1f} GB free"


def anonymous(message: str) -> str:
    """A library's message on one line, without paths and without the user's name.

    Of the path to a library or a source file, the name of the file is kept.

    >>> anonymous("cannot load /srv/lab/env/libnvrtc.so.13: no such file")
    'cannot load .../libnvrtc.so.13: no such file'
    """
    # These are found by their text, since a pattern cannot tell where a path with spaces ends.
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home fails for a user without one.)
    folders = [home, sys.prefix, tempfile.gettempdir(), str(Path.cwd()), *gpubmf.__path__]
    below_the_root = [folder for folder in folders if Path(folder).name]
    for folder in sorted(below_the_root, key=len, reverse=True):
        message = message.replace(folder, _FOLDER)
    message = _PATH.sub(_file_name, message)
    login = psutil.Process().username().rpartition("\\")[2]  # Windows puts a domain first.
    for name in filter(None, (login, Path(home).name)):
        message = re.sub(rf"\b{re.escape(name)}\b", "<user>", message, flags=re.IGNORECASE)
    return " ".join(message.split())


def _file_name(path: re.Match[str]) -> str:
    name = _FILE_NAME.search(path[0])
    return f".../{name[1]}" if name else "..."
