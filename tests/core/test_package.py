"""The public surface, the direction of imports, and the manual's example."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "package.md").read_text(encoding="utf-8")

# Released names: add to these lists, but never take one away.
PUBLIC = {
    "calib_helpers": """CalibrationWarning IsotonicScaling PerKindScaling PlattScaling
        SoftmaxTemperatureScaling TemperatureScaling
        abstention_band accuracy brier cost_threshold decision_cost ece
        ece_noise_floor log_loss logit p_yes paired_bootstrap reliability_curve shift_base_rate
        sigmoid top_label precision_threshold""",
    "calib_helpers.datasets": """DOMAINS MODELS data_card load_generated load_readings
        load_recording load_responses load_sweeps load_yes_no sample_path simulate_responses
        simulate_yes_no fetch_frontier load_asked_again load_trial""",
    "calib_helpers.display": "print_warnings scorecard show_question show_responses",
    "calib_helpers.exercises": "capstone_case check problem_data",
    "calib_helpers.lean": "best_bias correction_table diagnose_lean lean_table",
    "calib_helpers.plots": """COLORS plot_curves plot_intervals plot_lean plot_reliability
        use_style""",
    "calib_helpers.readers": "read_logprobs read_responses read_table",
    "calib_helpers.report": "check_drift diagnose load_calibrator",
    "calib_helpers.tokens": """GRADERS Responses TokenScaling XiResponseScaling calibrator_family
        compare family_table grade joint_intervals select_tokens token_statistics zeroing""",
    "calib_helpers.widgets": "calibrate_yourself explore slider upload_button",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_are_pinned_and_in_the_manual(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == sorted(PUBLIC[name].split())
    assert [n for n in module.__all__ if not hasattr(module, n) or f"`{n}`" not in MANUAL] == []


@pytest.mark.parametrize(
    "module, unwanted",
    [
        ("calib_helpers", "pandas sklearn matplotlib ipywidgets torch calib_helpers.datasets"),
        ("calib_helpers.lean", "matplotlib ipywidgets torch calib_helpers.datasets"),
        ("calib_helpers.tokens", "sklearn matplotlib ipywidgets torch calib_helpers.datasets"),
        ("calib_helpers.datasets", "matplotlib ipywidgets torch"),
        ("calib_helpers.plots", "ipywidgets torch"),
        ("calib_helpers.readers", "matplotlib ipywidgets torch"),
        ("calib_helpers.cli", "matplotlib torch transformers"),
    ],
)
def test_imports_point_one_way(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(unwanted.split()) & set(loaded) == set()


def test_the_manuals_example_runs_and_finds_a_gain(capsys):
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert re.search(r"interval -0\.\d+ to -0\.\d+\)$", capsys.readouterr().out)
