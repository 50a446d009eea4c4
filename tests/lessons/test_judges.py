"""What lessons 17 and 18 say that their own runs cannot check."""

import os
from pathlib import Path

import numpy as np
import pytest

from tools.lessons.build import NOTEBOOKS
from tools.published_leans import leniency, option_lean, position_lean
from tools.simulations.judges import JUDGES, lessons_pass_rate, samples

pass_rate = lessons_pass_rate()


@pytest.mark.parametrize("judge", JUDGES)
@pytest.mark.parametrize("rate", [0.5, 0.9])
@pytest.mark.parametrize("n_labels", [100, 300])
def test_the_interval_for_a_pass_rate_covers(judge, rate, n_labels):
    _, low, high = np.transpose([pass_rate(*each) for each in samples(judge, rate, n_labels, 600)])
    assert np.mean((low <= rate) & (rate <= high)) >= 0.93


def test_an_easy_batch_is_marked_down_by_the_weight():
    y = [1] * 6 + [0] * 4
    estimate, _, _ = pass_rate(y, y, [1, 0] * 20)  # a flawless judge, so λ = 1 / (1 + 10/40)
    assert estimate == pytest.approx(0.6 - 0.8 * 0.1)


def test_a_judge_that_passes_everything_leaves_the_labels_mean():
    estimate, low, high = pass_rate([1] * 100, [1] * 100, [1] * 500)
    assert estimate == high == 1 and low < 0.98


@pytest.mark.skipif(not os.environ.get("CALIB_PUBLIC_DATA"), reason="CALIB_PUBLIC_DATA is not set")
def test_the_quoted_leans_are_those_of_the_published_files():
    folder = Path(os.environ["CALIB_PUBLIC_DATA"])
    found = option_lean(folder) | leniency(folder) | position_lean(folder)
    prose = "".join(path.read_text("utf-8") for path in NOTEBOOKS.glob("source/1[78]_*.py"))
    for name, quoted in {
        "LLaMA-13B picks A": "picks A {} of the time",
        "A is true": "A is the truth {} of the time",
        "people give the top mark": "the top mark to {} of",
        "GPT-3.5 gives the top mark": "GPT-3.5 gave it to {}",
        "ChatGPT takes the first": "came first {} of the time",
        "a swap changes ChatGPT": "changed {} of its verdicts",
        "a swap changes GPT-4": "{} of GPT-4's",
    }.items():
        assert quoted.format(f"{found[name]:.0%}") in prose
