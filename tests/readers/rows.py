"""Simulated rows for tests to lay out in their own ways. The model reports twice the logit."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

rng = np.random.default_rng(0)
T = rng.normal(0, 2, 1000)
Y, P = (rng.random(1000) < expit(T)).astype(int), expit(2 * T)
SURE, SAID, RIGHT = np.maximum(P, 1 - P), np.where(P > 0.5, "yes", "no"), (P > 0.5) == Y
CLEAN = pd.DataFrame({"p": P, "label": Y, "kind": ["café", "Müller"] * 500})
LOGITS, GOLD = rng.normal(0, 2, (1000, 4)), rng.integers(0, 4, 1000)
LETTERS = np.array([*"ABCD"])
SHARES = softmax(LOGITS, axis=1)
