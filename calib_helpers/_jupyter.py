"""A Jupyter server extension: the start page, sliders saved as stills, and the kernel limit.

A saved widget outlives its kernel and reopens as "model not found", and a slider's pictures would
make a notebook ten times the size. So a saved notebook keeps one picture of each of ours.

A kernel for every lesson needs more than Binder's 2 GB, most of it their own copies of the
libraries. At its limit, Binder would kill the lesson in hand, or the whole server.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from tornado.ioloop import PeriodicCallback

START_PAGE = "notebooks/00_start_here.ipynb"
STILL_MARK = "calib_helpers_still"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
BYTES_PER_KERNEL = 320 * 2**20  # the largest lesson's, which leaves room for the server
# JupyterLab starts a session under a random path, and then corrects it. If the kernel is closed
# meanwhile, it shows "Error Starting Kernel". So a session must first stand still for some seconds.
SETTLING = 5


def keep_stills(notebook: dict[str, Any]) -> None:
    """Reduce each of our sliders to its picture. Other people's widgets are left alone."""
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if output.get("metadata", {}).get(STILL_MARK):
                output["data"].pop(WIDGET_VIEW, None)
                output["data"].pop("text/html", None)


def _before_save(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        keep_stills(model["content"])


class KernelLimit:
    """Closes the kernels of lessons left behind, if ``enforce`` is called every second or so.

    Jupyter's own ``last_activity`` cannot say which those are: reloading the page touches every
    kernel, and starts new ones for the notebooks that had none. So a notebook is used when it is
    first opened and when one of its cells runs, and it keeps its place from kernel to kernel.
    """

    def __init__(self, server: Any, memory_limit: int) -> None:
        self._kernels, self._sessions = server.kernel_manager, server.session_manager
        self._room = max(memory_limit // BYTES_PER_KERNEL, 2)
        self._by_last_use: list[str] = []  # notebooks, the latest last
        self._notebooks: dict[str, str] = {}  # of each kernel
        self._streams: dict[str, Any] = {}
        self._ages: dict[tuple[str, str], int] = {}  # the calls since a kernel got its path
        # The latest kernel of an old notebook, until it runs a cell. It is small, and the learner
        # may have just asked for it.
        self._spared: str | None = None

    async def enforce(self) -> None:
        """Shut down the least recently used kernels that do not fit, but never a busy one."""
        await self._take_stock()
        counted = [kernel for kernel in self._notebooks if kernel != self._spared]
        counted.sort(key=lambda kernel: self._by_last_use.index(self._notebooks[kernel]))
        settled = {kernel for (kernel, _), age in self._ages.items() if age > SETTLING}
        for kernel in filter(settled.__contains__, counted[: -self._room]):
            if kernel in self._kernels and self._state(kernel) not in ("busy", "starting"):
                self._kernels.log.info("Closing the kernel %s, to stay within MEM_LIMIT.", kernel)
                await ensure_async(self._kernels.shutdown_kernel(kernel))

    def _state(self, kernel: str) -> str:
        return str(self._kernels.get_kernel(kernel).execution_state)

    async def _take_stock(self) -> None:
        sessions = await self._sessions.list_sessions()
        names = {each["kernel"]["id"]: each["name"] or each["path"] for each in sessions}
        paths = [(each["kernel"]["id"], each["path"]) for each in sessions]
        self._ages = {pair: self._ages.get(pair, 0) + 1 for pair in paths}
        self._notebooks = {k: names[k] for k in self._kernels.list_kernel_ids() if k in names}
        for kernel in self._streams.keys() - self._notebooks.keys():
            self._streams.pop(kernel).close()
        for kernel, notebook in self._notebooks.items():
            if notebook not in self._by_last_use:
                self._by_last_use.append(notebook)
            elif kernel not in self._streams and notebook not in self._by_last_use[-self._room :]:
                self._spared = kernel
            if kernel not in self._streams:
                self._streams[kernel] = self._kernels.get_kernel(kernel).connect_iopub()
                self._streams[kernel].on_recv(partial(self._hear, kernel))

    def _hear(self, kernel: str, frames: list[bytes]) -> None:
        if frames[0].endswith(b"execute_input") and (notebook := self._notebooks.get(kernel)):
            self._by_last_use.remove(notebook)
            self._by_last_use.append(notebook)
            if kernel == self._spared:
                self._spared = None


def _serves_the_course(server: Any) -> bool:
    return Path(server.root_dir, START_PAGE).is_file()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    from jupyter_server.base.handlers import RedirectWithParams  # kernels import this file too

    # Only in the course's own folder, and only if the user asked for nothing else.
    at_default = server.default_url == f"{server.base_url}lab" and not server.file_to_run
    if at_default and _serves_the_course(server):
        server.default_url += f"/tree/{START_PAGE}"
        to_start = {"url": server.default_url, "permanent": False}
        server.web_app.add_handlers(".*", [(f"{server.base_url}?", RedirectWithParams, to_start)])


async def _start_jupyter_server_extension(server: Any) -> None:
    # Not at load: jupytext, which loads after us, replaces the contents manager.
    server.contents_manager.register_pre_save_hook(_before_save)
    # Binder and JupyterHub announce their limit in bytes. Elsewhere, kernels are left alone.
    if (limit := os.environ.get("MEM_LIMIT", "")).isdigit() and _serves_the_course(server):
        PeriodicCallback(KernelLimit(server, int(limit)).enforce, 1000).start()
