"""A button that brings a file from the learner's computer to the notebook's."""

import html
import os
import tempfile
from pathlib import Path, PureWindowsPath
from typing import Any

import ipywidgets

from calib_helpers._jupyter import STILL_MARK

MOST_MB, TOO_LARGE = 10, "application/x-too-large"
INSTEAD = "Drag it into the file browser, right-click it, choose Copy Path, and paste that here."
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# A widget's HTML runs no <script>, but a <style> has a load event.
GUARD = f"""<style data-most-bytes="{MOST_MB * 10**6}" data-too-large="{TOO_LARGE}"
onload="{html.escape(SCRIPT)}">.calib-upload > * {{ flex: none; max-width: 95% }}</style>"""


class UploadButton:
    """``path`` is the file last uploaded or typed, or None if there is none or it was refused."""

    def __init__(self, title: str) -> None:
        self.path: Path | None = None
        self._companions: set[UploadButton] = set()
        self._has_had_one = False
        self._folder = tempfile.TemporaryDirectory()  # removed with the kernel
        self._button = ipywidgets.FileUpload(description=title)
        self._typed = ipywidgets.Text(placeholder="or a path, then Enter", continuous_update=False)
        self._remove = ipywidgets.Button(description="Remove", layout={"width": "auto"})
        self._status = ipywidgets.HTML()
        parts = [self._button, self._typed, self._remove, self._status, ipywidgets.HTML(GUARD)]
        self._box = ipywidgets.HBox(parts, layout={"flex_flow": "wrap"}).add_class("calib-upload")
        self._button.observe(self._store, names="value")
        self._typed.observe(self._look_up, names="value")
        self._remove.on_click(lambda _: self._clear())
        self._clear()

    def _store(self, change: dict[str, Any]) -> None:
        for file in change["new"]:
            self._clear()
            path = Path(self._folder.name, PureWindowsPath(file["name"]).name)
            if file["type"] == TOO_LARGE:
                self._clear(f"{path.name} is over {MOST_MB} MB. {INSTEAD}")
            else:
                path.write_bytes(file["content"])
                self._hold(path, f"{path.name} has arrived, and stays until the kernel restarts.")
            self._button.value = ()  # or the same file, chosen again, would be no change

    def _look_up(self, change: dict[str, Any]) -> None:
        if not (typed := change["new"].strip(" \"'")):
            return
        self._clear(f"There is no file {typed}.")
        # Copy Path starts from the folder where Jupyter was started, which is this or one above.
        for folder in (Path.cwd(), *Path.cwd().parents):
            if os.path.isfile(path := folder / os.path.expanduser(typed)):
                return self._hold(path, f"Using {path}, until the kernel restarts.")

    def _hold(self, path: Path, status: str) -> None:
        self.path, self._remove.disabled = path, False
        self._status.value = html.escape(f"{status} Now run the next cell.")
        for other in self._companions:
            if self._has_had_one and other.path:
                other._clear(f"{other.path.name} went with the last file, and is removed.")
        self._has_had_one = True

    def _clear(self, status: str = "No file yet.") -> None:
        for upload in Path(self._folder.name).iterdir():  # never a file whose path was typed
            upload.unlink()
        self.path, self._remove.disabled, self._typed.value = None, True, ""
        self._status.value = html.escape(status)

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        bundle = self._box._repr_mimebundle_(**kwargs)
        return bundle | {"text/plain": repr(self)}, {STILL_MARK: True}

    def __repr__(self) -> str:
        return "<an upload button: run this cell to use it>"


_BY_TITLE: dict[str, UploadButton] = {}


def upload_button(title: str, *, goes_with: UploadButton | None = None) -> UploadButton:
    """Return a button whose ``.path`` is the file last uploaded, of up to 10 MB, or typed.

    Make it the last line of a cell. The same ``title`` gives the same button for as long as the
    kernel lives, so its file outlasts Run All, but not a restart. If it ``goes_with`` another
    button, as labels go with answers, it is emptied when that one's file is replaced.
    """
    if title not in _BY_TITLE:
        _BY_TITLE[title] = UploadButton(title)
    if goes_with:
        goes_with._companions.add(_BY_TITLE[title])
    return _BY_TITLE[title]
