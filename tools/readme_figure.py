"""Draw the README's figure."""

from pathlib import Path

import matplotlib.pyplot as plt

from calib_helpers import PlattScaling, ece, ece_noise_floor
from calib_helpers.datasets import load_yes_no
from calib_helpers.plots import COLORS, plot_reliability, use_style

use_style()
dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")
panels = {
    "As recorded": (test.p, COLORS["raw"]),
    "After Platt scaling": (PlattScaling().fit(dev.p, dev.label).predict(test.p), COLORS["Platt"]),
}
figure, axes = plt.subplots(1, 2, figsize=(9.5, 4.3))
for ax, (name, (p, color)) in zip(axes, panels.items(), strict=True):
    title = f"{name}\nECE {ece(test.label, p):.3f}, noise floor {ece_noise_floor(p).p95:.3f}"
    plot_reliability(test.label, p, title=title, color=color, ax=ax)
figure.suptitle(f"flan-t5-base on {len(test)} held-out questions")
figure.savefig(Path(__file__).parents[1] / "docs" / "before_and_after.png")
