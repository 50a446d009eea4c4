"""Keep each lesson's latest run, sliders and all, so that the site need not run it again."""

import functools
import hashlib
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build" / "lessons"


def path_for(source: Path) -> Path:
    """Return a path that changes with the source, the package, the build and the libraries."""
    digest = hashlib.sha256(_all_but_the_source() + source.read_bytes()).hexdigest()
    return FOLDER / f"{source.stem}.{digest[:16]}.json"


def store(path: Path, text: str) -> None:
    """Write a run, in place of the lesson's earlier ones."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    for earlier in FOLDER.glob(f"{path.name.partition('.')[0]}.*"):
        earlier.unlink()
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


@functools.cache
def _all_but_the_source() -> bytes:
    digest = hashlib.sha256()
    for folder in (ROOT / "calib_helpers", Path(__file__).parent):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    for name in ("matplotlib", "numpy", "pandas", "scikit-learn", "scipy"):
        digest.update(version(name).encode())
    return digest.digest()
