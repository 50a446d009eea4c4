"""Lesson 18's interval for a pass rate, beside ppi-python's on the same simulated samples."""

from itertools import product

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

from tools.simulations.judges import JUDGES, lessons_pass_rate, samples

N_SAMPLES = 1000


def main():
    pass_rate, rows = lessons_pass_rate(), []
    for judge, rate, n in product(JUDGES, (0.5, 0.9), (100, 300)):
        for y, f, many in samples(judge, rate, n, N_SAMPLES):
            ours, low, high = pass_rate(y, f, many)
            their_low, their_high = np.ravel(ppi_mean_ci(y, f, many, alpha=0.05))
            weight = np.cov(y, f)[0, 1] / f.var(ddof=1) / (1 + n / len(many)) if f.std() else 0
            at_our_weight = ppi_mean_pointestimate(y, f, many, lam=weight).item()
            row = {"judge": judge, "rate": rate, "labels": n}
            row |= {"ours covers": low <= rate <= high, "theirs": their_low <= rate <= their_high}
            row |= {"our width": high - low, "their width": their_high - their_low}
            row["λ outside 0 to 1"] = not 0 <= weight <= 1
            row["gap"] = abs(ours - ppi_mean_pointestimate(y, f, many).item())
            row["gap at our λ"] = abs(ours - np.clip(at_our_weight, 0, 1))
            rows.append(row)
    table = pd.DataFrame(rows)
    print(f"At our λ, the estimates differ by at most {table.pop('gap at our λ').max():.1e}.")
    print(table.groupby(["judge", "rate", "labels"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
