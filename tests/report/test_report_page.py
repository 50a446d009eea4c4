"""The report's page on a phone and on paper, in a real browser."""

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from calib_helpers.plots import use_style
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
LINES_ON_SCREEN = """columns => columns.map(column => {
    const range = document.createRange()
    range.selectNodeContents(column)
    return new Set([...range.getClientRects()].map(box => box.top)).size
})"""


def test_nothing_overflows_no_label_is_tiny_and_sample_rows_keep_their_headings(tmp_path):
    row = np.arange(3000)  # a rare event has the widest figures
    kinds = np.where(row % 2, "short", "a_name_with_no_space_" * 5)
    table = pd.DataFrame({"p": 0.002 + row / 1e6, "label": row % 71 == 0, "kind": kinds})
    table = read_table(table.assign(**{"/folder" * 40: 0}), scenario="none", quiet=True)
    diagnose(table, precision=0.95).save_html(tmp_path / "page.html")
    with mpl.rc_context():
        use_style()
        axes = page._axes(height=1)
        points = min(label.get_fontsize() for label in [axes.xaxis.label, *axes.get_xticklabels()])
    with browser() as chromium:
        tab = chromium.new_page()
        tab.goto((tmp_path / "page.html").as_uri())
        columns = tab.locator(".sample pre")
        assert "label\n1\n0\n0" in columns.all_inner_texts()
        for (media, width), smallest in SMALLEST_LABEL.items():
            tab.emulate_media(media=media)
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate(CLIPPED) == [], width
            assert set(columns.evaluate_all(LINES_ON_SCREEN)) == {4}, width
            widths = tab.evaluate("[...document.images].map(image => image.width)")
            pixels_per_point = min(widths) / page.INCHES / 72
            assert len(widths) == 4 and points * pixels_per_point >= smallest, width
