import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from calib_helpers import (
    CalibrationWarning,
    IsotonicScaling,
    PerKindScaling,
    PlattScaling,
    TemperatureScaling,
)
from calib_helpers.datasets import simulate_yes_no

BOLD = simulate_yes_no(3000, stretch=2).assign(kind="bold")
SHY = simulate_yes_no(3000, stretch=0.5, random_state=1).assign(kind="shy")
BOTH = pd.concat([BOLD, SHY]).sample(frac=1, random_state=0)


@pytest.mark.parametrize("calibrator", [TemperatureScaling, PlattScaling, IsotonicScaling])
def test_each_kind_gets_the_fit_it_would_get_alone(calibrator):
    template = calibrator(scale="logit")
    fitted = clone(PerKindScaling(template)).fit(BOTH.z, BOTH.label, kind=BOTH.kind)
    calibrated = fitted.predict(BOTH.z, kind=BOTH.kind)
    for name, alone in (("bold", BOLD), ("shy", SHY)):
        expected = calibrator(scale="logit").fit(alone.z, alone.label)
        rows = name == BOTH.kind
        assert calibrated[rows] == pytest.approx(expected.predict(BOTH.z[rows]))


def test_the_calibrator_passed_in_is_left_unfitted():
    template = TemperatureScaling()
    fitted = PerKindScaling(template).fit(BOTH.p, BOTH.label, kind=BOTH.kind)
    assert fitted.calibrators_["shy"].temperature_ == pytest.approx(0.5, rel=0.1)
    assert not hasattr(template, "temperature_")


def test_small_and_unseen_kinds_use_the_pooled_fit():
    rare = pd.concat([BOLD[BOLD.label == 1].head(9), BOLD[BOLD.label == 0].head(50)])
    data = pd.concat([BOTH, rare.assign(kind="rare")])
    with pytest.warns(CalibrationWarning, match=r"\['rare'\] have fewer than 10 yeses or noes"):
        fitted = PerKindScaling(PlattScaling()).fit(data.p, data.label, kind=data.kind)
    pooled = PlattScaling().fit(data.p, data.label).predict(0.8)
    assert fitted.predict([0.8], kind=["rare"]) == pytest.approx(pooled)
    with pytest.warns(CalibrationWarning, match=r"\['Sly'\] were not seen"):
        assert fitted.predict([0.8], kind=["Sly"]) == pytest.approx(pooled)


def test_a_kind_is_the_same_however_it_is_typed():
    typed = np.where(np.arange(len(BOTH)) % 2, BOTH.kind, BOTH.kind.str.title() + " ")
    clean = PerKindScaling(PlattScaling()).fit(BOTH.p, BOTH.label, kind=BOTH.kind)
    messy = PerKindScaling(PlattScaling()).fit(BOTH.p, BOTH.label, kind=typed)
    expected = clean.predict(BOTH.p, kind=BOTH.kind)
    assert messy.predict(BOTH.p, kind=BOTH.kind.str.upper()) == pytest.approx(expected)


def test_a_warning_names_its_kind():
    data = pd.concat([BOLD, SHY.assign(label=1 - SHY.label)])
    with pytest.warns(CalibrationWarning, match="'shy': The slope is negative"):
        PerKindScaling(PlattScaling()).fit(data.p, data.label, kind=data.kind)


def test_bad_input_is_named_at_its_place_in_the_whole_table():
    fitted = PerKindScaling(PlattScaling()).fit(BOTH.p, BOTH.label, kind=BOTH.kind)
    with pytest.raises(ValueError, match=r"1\.5 at position 2"):
        fitted.predict([0.1, 0.2, 1.5], kind=["bold", "bold", "shy"])
    with pytest.raises(ValueError, match="kind is missing at position 1"):
        fitted.predict([0.1, 0.2], kind=["bold", np.nan])
    with pytest.raises(ValueError, match="not fitted"):
        PerKindScaling(PlattScaling()).predict([0.5], kind=["shy"])
