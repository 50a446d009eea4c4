"""The download, against a server on loopback, and the real file where there is a copy."""

import hashlib
import os
import re
import runpy
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pooch
import pytest
from traitlets.config import Config

from calib_helpers.datasets import fetch_frontier, frontier
from tests.downloads import skip_without_its_download

ROOT = Path(__file__).parents[2]
MADE_UP = b"llm,qset,question_id,stated_confidence,correct\ngpt-4o,sat_en,007,0.123,TRUE\n"


class Reply(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.n_requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(MADE_UP)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CALIB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(frontier, "SHA256", hashlib.sha256(MADE_UP).hexdigest())
    return tmp_path / "data"


@pytest.fixture
def server(folder, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Reply) as server:
        server.status, server.body, server.n_requests = 200, MADE_UP, 0
        monkeypatch.setattr(frontier, "URL", f"http://127.0.0.1:{server.server_port}/file.csv")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port(folder, monkeypatch):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setattr(frontier, "URL", f"http://127.0.0.1:{held.getsockname()[1]}/file.csv")
        monkeypatch.setattr(frontier, "PATIENCE", (0.2, 0.2))
        yield held


def failure(folder):
    with pytest.raises(OSError) as caught:
        fetch_frontier()
    message = str(caught.value)
    assert frontier.URL in message and str(folder / frontier.FILE_NAME) in message
    assert "No other lesson needs it" in message
    assert caught.value.__suppress_context__ and caught.value._render_traceback_() == [message]
    return message


def test_it_downloads_once_and_keeps_a_copy_that_all_can_read(server, folder):
    first, second = fetch_frontier(), fetch_frontier()
    assert first.equals(second) and server.n_requests == 1
    assert first[["model", "kind", "question_id"]].values.tolist() == [["GPT-4o", "SAT", "007"]]
    assert os.listdir(folder) == ["llm-confidence-correct.csv"]
    assert (folder / frontier.FILE_NAME).stat().st_mode & 0o044 == 0o044


def test_without_the_variable_it_uses_the_cache(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CALIB_DATA", "")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    fetch_frontier()
    assert (tmp_path / "calib_helpers" / frontier.FILE_NAME).read_bytes() == MADE_UP


def test_a_copy_put_there_by_hand_needs_no_network(closed_port, folder):
    folder.mkdir()
    (folder / frontier.FILE_NAME).write_bytes(MADE_UP)
    assert len(fetch_frontier()) == 1


@pytest.mark.parametrize(
    "status, body, cause",
    [
        (200, MADE_UP.replace(b"0.123", b"0.999"), "not the published file"),
        (200, MADE_UP[:20], "broke"),
        (404, MADE_UP, "answered 404"),
    ],
    ids=["altered", "cut short", "gone"],
)
def test_a_bad_download_is_never_kept(server, folder, status, body, cause):
    server.status, server.body = status, body
    assert cause in failure(folder) and os.listdir(folder) == []


@pytest.mark.parametrize("is_silent", [False, True], ids=["refused", "silent"])
def test_no_network_gives_one_message(closed_port, folder, is_silent, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    if is_silent:
        closed_port.listen()
    assert "no connection" in failure(folder) and os.listdir(folder) == []
    assert caplog.text == "" and not pooch.get_logger().disabled


def test_a_spoilt_copy_is_never_read_and_is_replaced(server, folder):
    folder.mkdir()
    (folder / frontier.FILE_NAME).write_bytes(MADE_UP[:-3])
    server.status = 503
    assert "damaged or has been edited" in failure(folder)
    server.status = 200
    assert fetch_frontier().correct.tolist() == [True]


def test_a_folder_that_cannot_be_made(server, folder):
    folder.write_text("a file is in the way")
    assert "cannot be written to" in failure(folder)


def test_the_lessons_tests_skip_without_downloading(server):
    with pytest.raises(pytest.skip.Exception, match="fetch_frontier"):
        skip_without_its_download("15")
    assert server.n_requests == 0


@pytest.mark.parametrize("recipe", ["postBuild", "docs/hosting.md"])
def test_the_recipes_fetch_it_ahead(server, folder, recipe):
    exec(
        re.search(r'"(from calib_helpers.*?)"', (ROOT / recipe).read_text(encoding="utf-8"))[1], {}
    )
    assert (folder / frontier.FILE_NAME).read_bytes() == MADE_UP


def test_the_class_server_looks_where_its_recipe_put_the_file(monkeypatch):
    monkeypatch.setattr("sys.prefix", "/opt/course")
    config = Config()
    runpy.run_path(ROOT / "deploy" / "jupyterhub_config.py", {"get_config": lambda: config})
    shared = Path(config.Spawner.environment["CALIB_DATA"]).as_posix()
    assert f"CALIB_DATA={shared} " in (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8")


def test_the_published_file():
    skip_without_its_download("15")
    table = fetch_frontier()
    assert len(table) == 72_185 and table.groupby(["model", "kind"]).size().sum() == len(table)
    assert (table.model.nunique(), table.kind.nunique()) == (11, 5)


def test_the_lesson_saves_summaries_and_none_of_the_rows():
    lesson = nbformat.read(ROOT / "notebooks" / "15_large_models.ipynb", 4)
    outputs = [output for cell in lesson.cells for output in cell.get("outputs", [])]
    outputs = [output for output in outputs if "image/png" not in output.get("data", {})]
    texts = [output.get("text") or output.data["text/plain"] for output in outputs]
    assert max(len(text.splitlines()) for text in texts) <= 6
    # A table of its rows would name the question or the model.
    assert not re.search(r"\b(question_id|llm|qset|model)\b", "\n".join(texts))
