"""Build the site into build/site: ``uv run --group docs python -m tools.site``."""

import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

from tools.lessons.build import ROOT
from tools.site.links import dead_links
from tools.site.pages import clean_lessons, gather

SITE = ROOT / "build" / "site"

shutil.rmtree(SITE, ignore_errors=True)
with tempfile.TemporaryDirectory() as scratch:
    source = Path(scratch, "source")
    gather(source, clean_lessons())
    options = ["--quiet", "--fail-on-warning", "--conf-dir", str(Path(__file__).parent)]
    status = build_main([*options, "--doctree-dir", scratch, str(source), str(SITE)])
faults = dead_links(SITE)
if status or faults:
    sys.exit("\n".join([*faults, "The site has faults: see above."]))
print(f"Built {SITE / 'index.html'}")
