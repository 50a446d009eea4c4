"""A simulated model, whose defect is known because we plant it."""

import numpy as np
import pandas as pd

from calib_helpers._validation import positive_integer
from calib_helpers.odds import sigmoid
from calib_helpers.resampling import RandomState


def simulate_yes_no(
    n_rows: int, *, stretch: float = 1.0, shift: float = 0.0, random_state: RandomState = 0
) -> pd.DataFrame:
    """Return the answers of a simulated model that reports ``stretch * true_z + shift``.

    Each question has an honest logit ``true_z``, drawn from a normal distribution with mean 0
    and standard deviation 2, and a label drawn with probability ``sigmoid(true_z)``. With the
    defaults the model is perfectly calibrated.

    Returns
    -------
    DataFrame
        With columns ``label``, ``true_z``, and the model's ``z`` and ``p``.

    Examples
    --------
    >>> overconfident = simulate_yes_no(1000, stretch=2)
    >>> overconfident.columns.tolist()
    ['label', 'true_z', 'z', 'p']
    """
    positive_integer(n_rows, "n_rows")
    rng = np.random.default_rng(random_state)
    true_z = rng.normal(0, 2, n_rows)
    label = (rng.random(n_rows) < sigmoid(true_z)).astype(int)
    z = stretch * true_z + shift
    return pd.DataFrame({"label": label, "true_z": true_z, "z": z, "p": sigmoid(z)})
