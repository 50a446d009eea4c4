"""The public surface, what an import costs, and the manual's example."""

import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import calib_helpers
from calib_helpers import lean, report
from tests.released.surface import MODULES

MANUAL = (Path(__file__).parents[2] / "docs" / "package.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", MODULES)
def test_every_public_name_is_in_the_manual(suffix):
    module = importlib.import_module(f"calib_helpers{suffix}")
    assert [n for n in module.__all__ if not hasattr(module, n) or f"`{n}`" not in MANUAL] == []


@pytest.mark.parametrize("module", [calib_helpers, lean, report])
def test_each_docstring_names_a_lesson(module):
    for name in {*module.__all__} - {"CalibrationWarning"}:
        assert re.search(r"[Ll]esson \d\d", getattr(module, name).__doc__), name


@pytest.mark.parametrize(
    "function, formula",
    [
        (calib_helpers.log_loss, "np.mean(-np.log("),
        (calib_helpers.p_yes, "yes_mass / (yes_mass + no_mass)"),
    ],
)
def test_the_source_shows_the_lessons_formula(function, formula):
    assert formula in inspect.getsource(function)


@pytest.mark.parametrize(
    "modules, unwanted",
    [
        ("calib_helpers", "pandas sklearn matplotlib ipywidgets torch"),
        ("calib_helpers.report", "sklearn matplotlib ipywidgets torch calib_helpers.datasets"),
        ("calib_helpers.datasets, calib_helpers.cli", "matplotlib ipywidgets torch transformers"),
        ("calib_helpers.plots", "ipywidgets torch"),
    ],
)
def test_an_import_loads_nothing_heavy_that_it_does_not_need(modules, unwanted):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(unwanted.split()) & set(loaded) == set()


def test_the_manuals_example_runs_and_finds_a_gain(capsys):
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert re.search(r"interval -0\.\d+ to -0\.\d+\)$", capsys.readouterr().out)
