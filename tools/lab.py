"""Start JupyterLab and work it through a real browser, for the tests and the benchmarks."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from nbformat.v4 import new_notebook
from playwright.sync_api import expect, sync_playwright

from tools.lessons.build import METADATA, NOTEBOOKS, ROOT

BROWSER = os.environ.get("CALIB_BROWSER") or shutil.which("chromium")
EXTENSION = ROOT / "calib_helpers" / "widgets" / "lab"
PROJECTOR = {"width": 1280, "height": 720}
PATIENCE_MS = 240_000


@contextmanager
def jupyter_lab(folder):
    """Serve a copy of the notebooks from ``folder``; yield the address it announces, and itself."""
    shutil.copytree(NOTEBOOKS, folder / "notebooks", ignore=shutil.ignore_patterns("source"))
    private = {
        name: str(folder / f".{name}") for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR")
    }
    # An editable install keeps the extension as it was when installed, so serve today's.
    shutil.copytree(EXTENSION, Path(private["JUPYTER_DATA_DIR"], "labextensions", "calib-helpers"))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options = {"cwd": folder, "env": os.environ | private, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **options, errors="replace") as server:
        announced = (re.search(r"http://127\S+/lab\S*\?token=\w+", line) for line in server.stderr)
        try:
            address = next(filter(None, announced))[0]
            threading.Thread(target=server.stderr.read, daemon=True).start()  # a full pipe blocks
            yield address, server
        finally:
            server.terminate()
            server.wait()


@contextmanager
def browser():
    """Yield a headless Chromium."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


class Lab:
    """One learner's browser tab."""

    def __init__(self, chromium):
        self.page = chromium.new_page(viewport=PROJECTOR)
        self.page.set_default_timeout(PATIENCE_MS)

    def visit(self, address):
        """Go to an address that opens a notebook."""
        self.page.goto(address)
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
            "?.connectionStatus === 'connected'"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name, **arguments):
        """Do what a menu item does, and wait until it is done."""
        script = "async ([name, given]) => { await jupyterapp.commands.execute(name, given) }"
        self.page.evaluate(script, [name, arguments])

    def open(self, name):
        self.command("docmanager:open", path=f"notebooks/{name}")
        self.page.wait_for_function(
            "name => jupyterapp.shell.currentWidget.title.label == name", arg=name
        )
        self.wait_for_kernel()

    def write(self, name, *cells):
        """Save a notebook of these cells beside the lessons, and open it."""
        content = new_notebook(cells=list(cells), metadata=METADATA)
        self.page.evaluate(
            "([path, model]) => jupyterapp.serviceManager.contents.save(path, model)",
            [f"notebooks/{name}", {"type": "notebook", "format": "json", "content": content}],
        )
        self.open(name)

    def kernels(self):
        """Return the id of each running kernel, by its notebook's name."""
        return self.page.evaluate(
            """async () => {
                const {sessions} = jupyterapp.serviceManager
                await sessions.refreshRunning()
                return Object.fromEntries([...sessions.running()].map(s => [s.name, s.kernel.id]))
            }"""
        )

    def notebook(self):
        """Return the notebook that is in front."""
        return self.page.locator("#" + self.page.evaluate("jupyterapp.shell.currentWidget.id"))

    def cells(self):
        """Return the open notebook's cells as they would be saved."""
        return self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")

    def run_all(self):
        """Clear the saved outputs, choose Run All Cells, and fail unless every cell ran."""
        self.command("notebook:clear-all-cell-outputs")
        self.command("notebook:run-all-cells")
        for cell in self.cells():
            errors = [o for o in cell.get("outputs", []) if o["output_type"] == "error"]
            assert cell.get("execution_count", 1) and not errors, (cell["source"], errors)

    def cell(self, text):
        """Scroll to the first cell that contains the text, select it, and return it."""
        index = next(i for i, cell in enumerate(self.cells()) if text in cell["source"])
        self.page.evaluate(
            """async index => {
                const notebook = jupyterapp.shell.currentWidget.content
                notebook.activeCellIndex = index
                await notebook.scrollToItem(index, 'center')
            }""",
            index,
        )
        return self.notebook().locator(f'.jp-Cell[data-windowed-list-index="{index}"]')
