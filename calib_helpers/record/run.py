"""Record a file of questions from start to finish."""

import hashlib
import json
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path

from calib_helpers._formats.recordings import write_recording
from calib_helpers.record.askers import N_TRIED, ChoiceAsker, TextAsker
from calib_helpers.record.journal import Journal
from calib_helpers.record.questions import default_prompt, make_prompts, read_questions
from calib_helpers.record.settings import Budget, Generation, Mode, Options, Text


def record(
    source: Path,
    output: Path,
    *,
    model: str,
    revision: str | None,
    prompt: str | None,
    mode: Mode,
    budget: Budget,
    today: date | None = None,
) -> int:
    """Ask the model every question not yet answered, and return how many the recording holds.

    With no ``mode``, it records the logits of yes and no.
    """
    if prompt is None:
        prompt = default_prompt(mode)
    if output.exists():
        raise ValueError(f"{output} already exists. Delete it, or choose another --output.")
    if not output.parent.is_dir():
        raise ValueError(f"The folder {output.parent} does not exist.")
    questions = read_questions(source, mode.names if isinstance(mode, Options) else ())
    prompts = make_prompts(prompt, questions)
    n_samples = mode.samples if isinstance(mode, Text) else None
    if n_samples and any("sample" in question for question in questions):
        raise ValueError("With --samples, the field name 'sample' is taken; rename it.")
    if isinstance(mode, Generation):
        mode.by_kind(questions)
    journal = Journal(output)
    if revision is None and journal.header.get("model") == model:
        revision = journal.header["revision"]  # the hub may have moved on since the first half
    if today is None and "date" in journal.header:
        today = date.fromisoformat(journal.header["date"])

    digest = hashlib.sha256(json.dumps(questions).encode()).hexdigest()
    header = {"prompt": prompt, "questions_sha256": digest}

    # Imported late, so that a mistake in the input is reported before torch has loaded.
    from calib_helpers.record.model import LanguageModel

    load = partial(LanguageModel, model, revision, budget, today)
    if isinstance(mode, Generation):
        from calib_helpers.record.generated import record_generated

        total = record_generated(load, questions, prompts, mode, journal, header, output)
    else:
        asker = TextAsker(load(), mode) if isinstance(mode, Text) else ChoiceAsker(load(), mode)
        header = asker.model.description | asker.description | header
        chats = {(i, k): [text] for i, text in enumerate(prompts) for k in range(n_samples or 1)}
        if isinstance(asker, ChoiceAsker) and not journal.header:
            asker.require_mass(dict(islice(chats.items(), N_TRIED)))
        journal.start(header)
        done = journal.complete("questions", chats, asker.ask)
        rows = [questions[job[0]] | row for job, row in done.items()]
        write_recording(output, asker.format, header, rows)
        total = len(questions)
    journal.path.unlink()
    return total
