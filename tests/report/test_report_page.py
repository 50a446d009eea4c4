"""The report's page on a phone and on paper, in a real browser."""

import numpy as np
import pandas as pd
import pytest

from calib_helpers.readers import read_table
from calib_helpers.report import diagnose, page
from tools.lab import BROWSER, browser

pytestmark = pytest.mark.skipif(
    not BROWSER, reason="browser tests need chromium on PATH, or its path in CALIB_BROWSER"
)
A4_WITHIN_MARGINS = 680  # pixels
SMALLEST_LABEL = {("screen", 320): 10, ("screen", 390): 11, ("print", A4_WITHIN_MARGINS): 11}
CLIPPED = """[...document.querySelectorAll('html, body *')]
    .filter(e => e.clientWidth && e.scrollWidth > e.clientWidth + 1).map(e => e.tagName)"""


def test_nothing_overflows_and_no_label_is_tiny(tmp_path, monkeypatch):
    row = np.arange(3000)  # a rare event has the widest figures
    kinds = np.where(row % 2, "short", "a_name_with_no_space_" * 5)
    table = pd.DataFrame({"p": 0.002 + row / 1e6, "label": row % 71 == 0, "kind": kinds})
    table = read_table(table.assign(**{"/folder" * 40: 0}), scenario="none", quiet=True)
    sizes, as_image = [], page._image

    def measured(ax, alt):
        """Note each label's size, as a share of its picture's width."""
        labels = [ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels()]
        sizes.extend(label.get_fontsize() / (72 * ax.figure.get_figwidth()) for label in labels)
        return as_image(ax, alt)

    monkeypatch.setattr(page, "_image", measured)
    diagnose(table, precision=0.95).save_html(tmp_path / "page.html")
    with browser() as chromium:
        tab = chromium.new_page()
        tab.goto((tmp_path / "page.html").as_uri())
        assert ["label", "1", "0", "0"] in map(str.split, tab.inner_text("pre").splitlines())
        for (media, width), smallest in SMALLEST_LABEL.items():
            tab.emulate_media(media=media)
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate(CLIPPED) == [], width
            widths = tab.evaluate("[...document.images].map(image => image.width)")
            assert len(widths) == 4 and min(sizes) * min(widths) >= smallest, width
