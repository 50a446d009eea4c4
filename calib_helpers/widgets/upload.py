"""A button that brings a file from the learner's computer to the notebook's."""

import html
import tempfile
from pathlib import Path, PureWindowsPath
from typing import Any

import ipywidgets

from calib_helpers._jupyter import STILL_MARK

MOST_MB, TOO_LARGE = 10, "application/x-too-large"
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# A widget's HTML runs no <script>, but a <style> has a load event.
GUARD = f"""<style data-most-bytes="{MOST_MB * 10**6}" data-too-large="{TOO_LARGE}"
onload="{html.escape(SCRIPT)}">.calib-upload > * {{ flex: none; max-width: 95% }}</style>"""


class UploadButton:
    """``path`` is the file last chosen, or None if there is none or it was refused."""

    def __init__(self, title: str) -> None:
        self.path: Path | None = None
        self._folder = tempfile.TemporaryDirectory()  # removed with the button or the kernel
        self._button = ipywidgets.FileUpload(description=title)
        self._remove = ipywidgets.Button(description="Remove", layout={"width": "auto"})
        self._status = ipywidgets.HTML()
        parts = [self._button, self._remove, self._status, ipywidgets.HTML(GUARD)]
        self._box = ipywidgets.HBox(parts, layout={"flex_flow": "wrap"}).add_class("calib-upload")
        self._button.observe(self._store, names="value")
        self._remove.on_click(lambda _: self._hold(None))
        self._hold(None)

    def _store(self, change: dict[str, Any]) -> None:
        for file in change["new"]:
            self._hold(None)
            path = Path(self._folder.name, PureWindowsPath(file["name"]).name)
            if file["type"] == TOO_LARGE:
                advice = "Drag it into the file browser on the left, and type its path below."
                self._hold(None, f"{path.name} is over {MOST_MB} MB. {advice}")
            else:
                path.write_bytes(file["content"])
                self._hold(path, f"{path.name} has arrived. Now run the next cell.")
            self._button.value = ()  # or the same file, chosen again, would be no change

    def _hold(self, path: Path | None, status: str = "No file yet.") -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
        self.path, self._remove.disabled = path, path is None
        self._status.value = html.escape(status)

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = self._box._repr_mimebundle_(**kwargs)
        return bundle | {"text/plain": repr(self)}, {STILL_MARK: True}

    def __repr__(self) -> str:
        return "<an upload button: run this cell to use it>"


_BY_TITLE: dict[str, UploadButton] = {}


def upload_button(title: str | None = None) -> UploadButton:
    """Return a button whose ``.path`` is the file last uploaded, of up to 10 MB.

    Make it the last line of a cell. The file is kept in a temporary folder. The same ``title``
    gives the same button for as long as the kernel lives, so its file outlasts Run All.
    """
    if title is None:
        return UploadButton("Upload")
    if title not in _BY_TITLE:
        _BY_TITLE[title] = UploadButton(title)
    return _BY_TITLE[title]
