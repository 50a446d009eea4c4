"""The dev, test and drift sets: their seeds, sizes and mix of questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from random import Random
from typing import Any

from tools.questions.kinds import KINDS
from tools.questions.scenarios import draw_scenario


@dataclass(frozen=True)
class Split:
    """How one set is drawn. Without weights, each scenario gets one question of each kind."""

    seed: int
    n_questions: int
    yes_rate: float = 0.5
    kind_weights: tuple[float, ...] | None = None
    halved: bool = False


SPLITS = {
    "dev": Split(seed=1, n_questions=1000),
    "test": Split(seed=2, n_questions=999),
    "drift": Split(
        seed=3, n_questions=500, yes_rate=0.15, kind_weights=(1, 1, 1, 4, 3), halved=True
    ),
}


def generate(name: str) -> list[dict[str, Any]]:
    """Return the named set as the rows that ``calib record`` reads."""
    return list(islice(_endless_rows(name), SPLITS[name].n_questions))


def _endless_rows(name: str) -> Iterator[dict[str, Any]]:
    split = SPLITS[name]
    rng = Random(split.seed)
    for number in count():
        scenario = draw_scenario(rng)
        asked: set[str] = set()
        kinds = list(KINDS)
        if split.kind_weights:
            kinds = rng.choices(kinds, split.kind_weights, k=len(kinds))
        for position, kind in enumerate(kinds):
            answer = rng.random() < split.yes_rate
            question = KINDS[kind](scenario, answer, rng)
            if question.text in asked:
                continue
            asked.add(question.text)
            row = {
                "id": f"{name}-{number:03}-{position}",
                "scenario": f"{name}-{number:03}",
                "business": scenario.business.name,
                "kind": kind,
                "context": scenario.text,
                "question": question.text,
                "label": int(answer),
                "rule": question.rule,
                "operands": question.operands,
            }
            if split.halved:
                row["half"] = ("refit", "judge")[number % 2]
            yield row
