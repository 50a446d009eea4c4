"""What a diagnosis finds, as plain values. The text, the page and the JSON are made from it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from calib_helpers._validation import Floats
from calib_helpers.lean import BestBias
from calib_helpers.report.calibrator import Calibrator
from calib_helpers.report.faults import Faults
from calib_helpers.report.promise import Outlook


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The fields of a ``Report``, which describes the public ones.

    ``_withdrawn`` names a fix that was called for, but did harm on held-out rows. ``_outlook`` is
    there if a promise was asked for and none can be made.
    """

    recommendation: str
    calibrator: Calibrator
    fixes: pd.DataFrame
    kinds: pd.DataFrame
    _figures: dict[str, Any]
    _faults: Faults
    _ceiling: BestBias | None
    _outlook: Outlook | None
    _shortage: str
    _withdrawn: str
    _rounding_loss: float
    _warnings: list[str]
    _account: str
    _curves: tuple[Floats, Floats, Floats]
