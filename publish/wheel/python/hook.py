"""PyInstaller's hook, which the wheel holds as hook-MODULE.py. It keeps the libraries' folder whole in a frozen program."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path

# Links are not resolved: an installer may link each file into place, and the wheels meet only here.
_PACKAGE = Path(__file__).absolute().parent


def _vendor_files(index: Path) -> Iterator[Path]:
    """Yield the files that the chooser takes from a vendor's own wheels."""
    options = index.with_name("ggmlpack-options.json")
    if not options.exists():
        return
    parts = json.loads(index.read_bytes())["parts"]
    names = {Path(file["path"]).name for part in parts if part["kind"] == "runtime" for file in part["files"]}
    for folder in json.loads(options.read_bytes()).get("runtime_dirs", []):
        for name in sorted(names):
            yield Path(os.path.normpath(index.parent / folder / name))


def _files() -> Iterator[Path]:
    yield _PACKAGE / "cores.json"
    yield from sorted((_PACKAGE / "lib").rglob("*"))
    for index in (_PACKAGE / "lib").rglob("ggmlpack.json"):
        yield from _vendor_files(index)


# PyInstaller tells the binaries among these by itself. Each keeps its place, as the index names it by its path.
datas = [(str(path), str(path.parent.relative_to(_PACKAGE.parent))) for path in _files() if path.is_file()]
