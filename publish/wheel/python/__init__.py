"""The native libraries that this package installed, and the choice that they make among their backends."""

from __future__ import annotations

import ctypes
import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

__all__ = ["ChooserError", "Plan", "Reason", "download_size", "library", "library_folder", "load", "plan", "reasons"]

# Links are not resolved: an installer may link each file into place, and the wheels meet only here.
_HERE = Path(__file__).absolute().parent
_OK, _FALLBACK = 0, 1
_Progress = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p)


@dataclass(frozen=True)
class Reason:
    """Why a backend is not loaded. `reason` is a fixed word, such as "driver-too-old", and `message` is for people."""

    backend: str
    reason: str
    message: str


@dataclass(frozen=True)
class Plan:
    """What was loaded. `document` is the whole plan, with the devices and the warnings."""

    level: str
    chosen: tuple[str, ...]
    rejected: tuple[Reason, ...]
    error: str
    document: dict[str, Any]


class ChooserError(RuntimeError):
    """The choice could not be made as asked."""

    def __init__(self, message: str, rejected: tuple[Reason, ...] = ()) -> None:
        super().__init__(message)
        self.rejected = rejected


def library_folder(core: str = "") -> Path:
    """Return the folder to give to a binding, and load nothing. The core "msvc" has the backends that MSVC built."""
    return _library_path(core).parent


def library(core: str = "") -> ctypes.CDLL:
    """Return libggml."""
    return _open(_library_path(core))


def plan(core: str = "") -> Plan:
    """Return what is loaded in this process. If nothing is yet, make the default choice."""
    document = json.loads(_chooser(core).ggmlpack_plan())
    rejected = tuple(Reason(r["backend"], r["reason"], r["message"]) for r in document.get("rejected") or ())
    return Plan(document.get("level", ""), tuple(document.get("chosen") or ()), rejected, document.get("error", ""), document)


def reasons(core: str = "") -> tuple[Reason, ...]:
    """Return why each other backend is not loaded."""
    return plan(core).rejected


def download_size(core: str = "", **options: object) -> int:
    """Return the bytes that `load` would download with these options, and load nothing."""
    chooser = _chooser(core)
    if not hasattr(chooser, "ggmlpack_download_size"):
        raise ChooserError("these libraries cannot tell a download's size; build them with a newer ggmlpack")
    chooser.ggmlpack_download_size.argtypes = [ctypes.c_char_p]
    chooser.ggmlpack_download_size.restype = ctypes.c_int64
    size: int = chooser.ggmlpack_download_size(_encode(options))
    if size < 0:
        raise ChooserError(chooser.ggmlpack_error().decode(errors="replace"))
    return size


def load(core: str = "", *, progress: Callable[[str, int, int], None] | None = None, **options: object) -> Plan:
    """Choose and load the backends with the chooser's options, as in `load(prefer=["vulkan"], require_gpu=True)`.

    Call it before a binding starts ggml. Write the option "from" as `from_`. `progress` gets a part's name, the bytes
    that have arrived and their total. An exception in it ends the download, and is raised here.
    """
    raised: list[BaseException] = []

    def report(part: bytes, done: int, total: int, _user: int | None) -> int:
        try:
            if progress:
                progress(part.decode(), done, total)
        except BaseException as error:
            raised.append(error)
        return len(raised)

    chooser = _chooser(core)
    status = chooser.ggmlpack_open(_encode(options), _Progress(report), None)
    if raised:
        raise raised[0]
    if status != _OK and (status != _FALLBACK or options):
        raise ChooserError(chooser.ggmlpack_error().decode(errors="replace"), reasons(core))
    return plan(core)


def _encode(options: dict[str, object]) -> bytes | None:
    if not options:
        return None
    return json.dumps({name.rstrip("_"): value for name, value in options.items()}, default=str).encode()


def _pyinstaller_hook_folders() -> list[str]:
    return [str(_HERE)]


def _library_path(core: str) -> Path:
    cores: dict[str, str] = json.loads((_HERE / "cores.json").read_bytes())
    if core not in cores:
        raise ValueError(f"this platform has no core {core!r}, only {sorted(cores)}")
    path = _HERE / "lib" / cores[core]
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; install this package again, with the extra of the backend that you want")
    return path


@functools.cache
def _open(path: Path) -> ctypes.CDLL:
    return ctypes.CDLL(str(path))


def _chooser(core: str) -> ctypes.CDLL:
    ggml = library(core)
    if not hasattr(ggml, "ggmlpack_open"):
        raise ChooserError(f"these libraries were built without `chooser: true`; pass {library_folder(core)} to ggml_backend_load_all_from_path")
    ggml.ggmlpack_open.argtypes = [ctypes.c_char_p, _Progress, ctypes.c_void_p]
    ggml.ggmlpack_error.restype = ggml.ggmlpack_plan.restype = ctypes.c_char_p
    return ggml
