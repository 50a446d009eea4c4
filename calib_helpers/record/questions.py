"""Read the questions to record, and turn each into a prompt."""

import json
from pathlib import Path

from calib_helpers._formats.files import Json
from calib_helpers._kinds import as_label
from calib_helpers.record.settings import Settings

TEXT_PROMPT = "{context}\n\n{question}"
YES_NO_PROMPT = TEXT_PROMPT + " Answer Yes or No."
KNOWN_FIELDS = ("id", "scenario", "kind", "context", "question", "label")
RESERVED_FIELDS = (
    "yes_logits", "no_logits", "top_tokens", "log_partition", "p", "z", "mass", "option_logits",
    "reply", "reply_tokens", "reply_logprobs", "finish_reason",
    "response", "tokens", "stated_number", "stated_words",
)  # fmt: skip
SERVER_FIELDS = ("asked", "custom_id", "error", "sample")


def read_questions(path: Path, settings: Settings) -> list[Json]:
    """Read JSON Lines, one question a line. Fields that we do not know are kept as they are."""
    taken = {*RESERVED_FIELDS, *(f"{x}_{each}" for x in "pz" for each in settings.options)}
    taken.update(SERVER_FIELDS if settings.server else ["sample"] if settings.samples else [])
    questions = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if line.strip():
            try:
                questions.append(_parse(line, taken, settings.options))
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from error
    if not questions:
        raise ValueError(f"{path} holds no questions.")
    return questions


def _parse(line: str, taken: set[str], options: tuple[str, ...]) -> Json:
    try:
        fields = json.loads(line)
    except json.JSONDecodeError:
        fields = None
    if not isinstance(fields, dict):
        raise ValueError('expected one JSON object a line, such as {"question": "Is ice cold?"}.')
    question: Json = {}
    for name, value in fields.items():
        key = name.strip().lower() if name.strip().lower() in KNOWN_FIELDS else name
        if key in taken:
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


def default_prompt(settings: Settings) -> str:
    """Return the template to use when none is given."""
    if not settings.options:
        return TEXT_PROMPT if settings.text or settings.generate else YES_NO_PROMPT
    names = [option.replace("{", "{{").replace("}", "}}") for option in settings.options]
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


def by_kind(questions: list[Json], pool: int) -> list[list[int]]:
    """Return the questions' positions kind by kind, if each kind has more than its pool."""
    kinds: dict[str, list[int]] = {}
    for index, question in enumerate(questions):
        kinds.setdefault(str(question.get("kind", "all")), []).append(index)
    for kind, members in kinds.items():
        if len(members) <= pool:
            raise ValueError(
                f"The first {pool} questions of each kind are set aside as the pool, and "
                f"{kind!r} has only {len(members)}. Add questions, or lower --pool."
            )
    return list(kinds.values())
