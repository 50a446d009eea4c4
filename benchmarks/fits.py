"""Time our fits against scikit-learn's CalibratedClassifierCV, on the same simulated scores."""

import timeit
from functools import partial

from calib_helpers import PlattScaling, TemperatureScaling
from calib_helpers.datasets import simulate_yes_no
from tools.simulations.rivals import scikit_learn_fit


def best_time(function, n_rows):
    return min(timeit.repeat(function, number=1, repeat=max(5, 50_000 // n_rows)))


def main():
    ours = {
        "temperature": TemperatureScaling(scale="logit"),
        "sigmoid": PlattScaling(scale="logit", smoothing=True),
    }
    print("method            rows   ours (ms)  scikit-learn (ms)   ratio   ours (ns/row)")
    for method, calibrator in ours.items():
        for n_rows in (1_000, 100_000, 1_000_000):
            data = simulate_yes_no(n_rows, stretch=2, shift=0.5)
            z, y = data.z.to_numpy(), data.label.to_numpy()
            mine = best_time(partial(calibrator.fit, z, y), n_rows)
            theirs = best_time(partial(scikit_learn_fit, z, y, method), n_rows)
            print(
                f"{method:12}{n_rows:10,}{mine * 1e3:12.2f}{theirs * 1e3:19.2f}"
                f"{theirs / mine:8.1f}{mine / n_rows * 1e9:16.0f}"
            )


if __name__ == "__main__":
    main()
