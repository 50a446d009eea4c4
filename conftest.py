"""Settings for the whole test run, notebooks and doctests included."""

import os
import tomllib
from importlib.metadata import version
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

from tests import downloads

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

FRONTIER = Path(__file__).parents[1] / "shared" / "public" / "frontier"
if data := os.environ.get("CALIB_DATA") or (FRONTIER.is_dir() and FRONTIER):
    os.environ["CALIB_DATA"] = str(Path(data).expanduser().resolve())  # kernels start elsewhere


def off_pin():
    """Return the pins that this environment does not meet."""
    project = tomllib.loads(Path(__file__).with_name("pyproject.toml").read_text(encoding="utf-8"))
    pins = project["project"]["optional-dependencies"]["pinned"]
    return [pin for pin in pins if version(pin.split("==")[0]) != pin.split("==")[1]]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Other versions may print the same numbers differently, so there notebooks need only run.
    if off_pin() and config.option.nbval:
        config.option.nbval, config.option.nbval_lax = False, True


def pytest_collection_modifyitems(items):
    if not downloads.has_copy():
        for item in items:
            if item.path.match(f"{downloads.LESSON}_*.ipynb"):
                item.add_marker(pytest.mark.skip(reason=downloads.why_skipped()))


def pytest_report_header():
    unmet = off_pin()
    return f"lessons' outputs are not compared, as these pins are not met: {unmet}" if unmet else []
