"""The server extension, in a real JupyterLab on this computer's loopback address."""

import asyncio
import itertools
import json
import logging
import time
from pathlib import Path
from unittest.mock import Mock
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from jupyter_server.extension.manager import ExtensionPackage
from nbformat.v4 import new_code_cell, new_notebook, new_output

from calib_helpers._jupyter import SETTLING, START_PAGE, STILL_MARK, WIDGET_VIEW, KernelLimit
from tools.lab import jupyter_lab


def send(request):
    """Return where a request ends up. The server gives its address a moment before it listens."""
    for _ in range(300):
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return urlsplit(reply.url).path
        except URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            time.sleep(0.1)
    raise TimeoutError("JupyterLab never listened")


def test_lab_opens_the_start_page_and_saves_a_slider_as_its_picture(tmp_path):
    page = tmp_path / START_PAGE
    data = {"image/png": "AAAA", WIDGET_VIEW: {"model_id": "gone"}}
    output = new_output("display_data", data, metadata={STILL_MARK: True})
    body = {"type": "notebook", "content": new_notebook(cells=[new_code_cell(outputs=[output])])}

    with jupyter_lab(tmp_path) as (address, _):
        announced = urlsplit(address)
        url = announced._replace(path=f"/api/contents/{START_PAGE}").geturl()
        send(Request(url, json.dumps(body).encode(), method="PUT"))
        bare = send(announced._replace(path="/").geturl())
    assert announced.path == bare == f"/lab/tree/{START_PAGE}"
    assert list(json.loads(page.read_text())["cells"][0]["outputs"][0]["data"]) == ["image/png"]


class Server:
    """Stands in for a server, its two managers and its kernels, whose ids are never reused."""

    log = logging.getLogger()

    def __init__(self, gigabytes):
        self.kernel_manager = self.session_manager = self
        self.kernels, self.ids = {}, itertools.count()
        self.get_kernel, self.shutdown_kernel = self.kernels.get, self.kernels.pop
        self.list_kernel_ids = self.kernels.keys
        self.limit = KernelLimit(self, gigabytes * 2**30)

    def __contains__(self, kernel):
        return kernel in self.kernels

    async def list_sessions(self):
        return [
            {"kernel": {"id": id}, "name": kernel.notebook, "path": kernel.path}
            for id, kernel in self.kernels.items()
        ]

    def start(self, notebooks, state="idle", seconds=SETTLING + 1):
        for notebook in notebooks:
            self.kernels[next(self.ids)] = Mock(notebook=notebook, execution_state=state)
        return self.running(seconds)

    def run_a_cell(self, notebook):
        (kernel,) = (kernel for kernel in self.kernels.values() if kernel.notebook == notebook)
        hear = kernel.connect_iopub().on_recv.call_args.args[0]
        hear([b"kernel.id.execute_input"])
        return self.running()

    def running(self, seconds=SETTLING + 1):
        for _ in range(seconds):
            asyncio.run(self.limit.enforce())
        return "".join(sorted(kernel.notebook for kernel in self.kernels.values()))


@pytest.mark.parametrize("gigabytes, left", [(2, "aefghij"), (0, "aij"), (8, "abcdefghij")])
def test_only_old_idle_kernels_are_closed_to_fit_a_memory_limit(gigabytes, left):
    server = Server(gigabytes)
    server.start("a", state="busy")
    assert server.start("bcdefghij") == left


def test_running_a_cell_makes_a_notebook_the_latest():
    server = Server(2)
    server.start("abcdef")
    server.run_a_cell("a")
    assert server.start("gh") == "adefgh"


def test_kernels_that_a_reload_starts_do_not_push_out_those_last_used():
    server = Server(2)
    assert server.start("abcdefghi") == "defghi"
    assert server.start("abc") == "cdefghi"  # c may be one that the learner asked for
    assert server.running() == "cdefghi"
    assert server.run_a_cell("c") == "cefghi"


def test_a_kernel_is_not_closed_while_jupyterlab_is_still_naming_its_session():
    server = Server(0)
    assert server.start("abcd") == "cd"
    assert server.start("ab", seconds=SETTLING) == "abcd"
    for kernel in server.kernels.values():
        kernel.path = f"notebooks/{kernel.notebook}"
    assert server.running(SETTLING) == "abcd"
    assert server.running(1) == "bcd"


def test_the_extension_keeps_the_name_that_configuration_files_have():
    shipped = json.loads((Path(__file__).parents[2] / "tools/jupyter_extension.json").read_text())
    assert shipped["ServerApp"]["jpserver_extensions"] == {"calib_helpers._jupyter": True}
    package = ExtensionPackage(name="calib_helpers._jupyter", enabled=True)
    assert list(package.extension_points) == ["calib_helpers._jupyter"]
    assert package.validate()
