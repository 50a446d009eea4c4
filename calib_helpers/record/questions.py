"""Read the questions to record, and turn each into a prompt."""

import json
from pathlib import Path

from calib_helpers._formats.files import Json
from calib_helpers._kinds import as_label
from calib_helpers.record.settings import Mode, Options

TEXT_PROMPT = "{context}\n\n{question}"
YES_NO_PROMPT = TEXT_PROMPT + " Answer Yes or No."
KNOWN_FIELDS = ("id", "scenario", "kind", "context", "question", "label")
RESERVED_FIELDS = (
    "yes_logits", "no_logits", "top_tokens", "log_partition", "p", "z", "mass", "option_logits",
    "reply", "reply_tokens", "reply_logprobs", "finish_reason",
    "response", "tokens", "stated_number", "stated_words",
)  # fmt: skip


def read_questions(path: Path, options: tuple[str, ...] = ()) -> list[Json]:
    """Read JSON Lines, one question a line. Fields that we do not know are kept as they are.

    A label is one of the ``options`` or, with none, a yes or a no.
    """
    questions = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if line.strip():
            try:
                questions.append(_parse(line, options))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from error
    if not questions:
        raise ValueError(f"{path} holds no questions.")
    return questions


def _parse(line: str, options: tuple[str, ...]) -> Json:
    try:
        fields = json.loads(line)
    except json.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise ValueError('expected one JSON object a line, such as {"question": "Is ice cold?"}.')
    question: Json = {}
    for name, value in fields.items():
        key = name.strip().lower() if name.strip().lower() in KNOWN_FIELDS else name
        if key in RESERVED_FIELDS or key in (f"{x}_{each}" for x in "pz" for each in options):
            raise ValueError(f"the field name {name!r} is taken by the model's output; rename it.")
        if key in question:
            raise ValueError(f"the field {key!r} is given twice.")
        question[key] = value
    if not isinstance(question.get("question"), str) or not question["question"].strip():
        raise ValueError(f'there is no "question" text. The fields are {list(fields)}.')
    if question.get("label") is not None:
        question["label"] = _label(question["label"], options)
    return question


def _label(given: object, options: tuple[str, ...]) -> int | str:
    named = {option.lower(): option for option in options}
    label = named.get(str(given).strip().lower()) if options else as_label(given)
    if label is None:
        allowed = f"one of {', '.join(options)}" if options else "yes/no, true/false or 1/0"
        raise ValueError(f"the label {given!r} is not {allowed}.")
    return label


def default_prompt(mode: Mode) -> str:
    """Return the template to use when none is given."""
    if not isinstance(mode, Options):
        return TEXT_PROMPT if mode else YES_NO_PROMPT
    names = [option.replace("{", "{{").replace("}", "}}") for option in mode.names]
    return f"{TEXT_PROMPT}\n\nAnswer with {', '.join(names[:-1])} or {names[-1]} alone."


def make_prompts(template: str, questions: list[Json]) -> list[str]:
    """Fill the template with each question's fields. A missing context counts as empty."""
    if "{question}" not in template:
        raise ValueError("The prompt must contain {question}.")
    if "{context}" not in template and any(question.get("context") for question in questions):
        raise ValueError(
            "The questions have a context, but the prompt never shows it: add {context}."
        )
    try:
        return [
            template.format_map(question | {"context": question.get("context") or ""}).strip()
            for question in questions
        ]
    except KeyError as error:
        raise ValueError(f"The prompt uses the field {error}, which a question lacks.") from error
