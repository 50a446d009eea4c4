"""One recording, with the journal that lets it go on where it stopped if it is killed."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from tqdm import tqdm

from calib_helpers._formats.files import Json
from calib_helpers.record.questions import by_kind, default_prompt, make_prompts, read_questions
from calib_helpers.record.settings import Settings

Job = tuple[int, int]  # a question's position, and which of its samples or follow-ups this is
Chats = dict[Job, list[str]]
Rows = Iterator[tuple[Job, Json]]


class Run:
    """The questions and their prompts. The journal has the header, then each finished row."""

    def __init__(self, source: Path, output: Path, settings: Settings) -> None:
        self.output, self.journal = output, output.with_name(output.name + ".partial")
        content = self.journal.read_bytes() if self.journal.exists() else b""
        # A kill can leave half a line at the end; that question is simply asked again.
        self._size = content.rfind(b"\n") + 1
        self.begun, *self._entries = [*map(json.loads, content[: self._size].splitlines())] or [{}]
        # A server's output is written even while some of its replies are missing.
        if output.exists() and not (settings.server and self.begun):
            raise ValueError(f"{output} already exists. Delete it, or choose another --output.")
        if not output.parent.is_dir():
            raise ValueError(f"The folder {output.parent} does not exist.")

        # The hub and the calendar may have moved on since the first half.
        if settings.revision is None and self.begun.get("model") == settings.model:
            settings = replace(settings, revision=self.begun.get("revision"))
        if settings.date is None and "date" in self.begun:
            settings = replace(settings, date=date.fromisoformat(self.begun["date"]))
        self.settings, self.questions = settings, read_questions(source, settings)
        self.kinds = by_kind(self.questions, settings.pool) if settings.generate else []
        template = default_prompt(settings) if settings.prompt is None else settings.prompt
        self.chats: Chats = {
            (index, sample): [prompt]
            for index, prompt in enumerate(make_prompts(template, self.questions))
            for sample in range(settings.samples or 1)
        }
        digest = hashlib.sha256(json.dumps(self.questions).encode()).hexdigest()
        self.header: Json = {"prompt": template, "questions_sha256": digest}

    def start(self, header: Json) -> None:
        """Begin the journal, or check that this run is the one that was interrupted."""
        header = header | {"recorder": 2}  # raised whenever the entries change their layout
        if not self.begun:
            self.journal.write_bytes(_encode(header))
            return
        if changed := [key for key in header if header[key] != self.begun.get(key)]:
            raise ValueError(
                f"{self.journal} was started with a different {', '.join(changed)}. "
                "Repeat the original command, or delete that file to start again."
            )
        with self.journal.open("r+b") as file:
            file.truncate(self._size)

    def complete(self, stage: str, chats: Chats, work: Callable[[Chats], Rows]) -> dict[Job, Json]:
        """Have ``work`` do the jobs that are not yet done, and return the rows in order."""
        rows = {tuple(e["job"]): e["row"] for e in self._entries if e["stage"] == stage}
        self._entries = [entry for entry in self._entries if entry["stage"] != stage]
        left = {job: chat for job, chat in chats.items() if job not in rows}
        bar = tqdm(desc=stage, total=len(chats), initial=len(rows), unit="", smoothing=0)
        with bar, self.journal.open("ab", buffering=0) as file:
            for job, row in work(left) if left else ():
                file.write(_encode({"stage": stage, "job": job, "row": row}))
                rows[job] = row
                bar.update()
        return dict(sorted(rows.items()))


def _encode(line: Json) -> bytes:
    return (json.dumps(line) + "\n").encode()
