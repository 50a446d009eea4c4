"""The five kinds of question. Each function asks one whose answer is the one requested."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

from tools.questions import wording
from tools.questions.scenarios import Scenario, write_date


@dataclass(frozen=True)
class Question:
    """A question; for sums and dates, also the rule and the values that settle it."""

    text: str
    rule: str | None = None
    operands: dict[str, int | str] = field(default_factory=dict)


def ask_fact(scenario: Scenario, answer: bool, rng: Random) -> Question:
    """Ask about the stated detail, or about a value that contradicts it."""
    others = [value for value in scenario.detail.values if value != scenario.detail_value]
    value = scenario.detail_value if answer else rng.choice(others)
    return Question(rng.choice(scenario.detail.questions).format(value))


def ask_negation(scenario: Scenario, answer: bool, rng: Random) -> Question:
    """Ask about one of two things that are both mentioned, one of them under a "not"."""
    negation = scenario.negation
    template = rng.choice(negation.true_of_affirmed + negation.true_of_denied)
    about_affirmed = (template in negation.true_of_affirmed) == answer
    return Question(template.format(scenario.affirmed if about_affirmed else scenario.denied))


def ask_tone(scenario: Scenario, answer: bool, rng: Random) -> Question:
    """Ask whether the writer is in their actual mood, or in the opposite one."""
    mood = next(mood for mood in wording.MOODS if (mood == scenario.mood) == answer)
    return Question(rng.choice(wording.MOOD_QUESTIONS[mood]))


def ask_arithmetic(scenario: Scenario, answer: bool, rng: Random) -> Question:
    """Compare the bill with an amount that is 4% to 30% away from it."""
    rule, template = rng.choice(
        (
            ("total_over", "Is the total, including {fee}, more than ${amount}?"),
            ("total_over", "Does the whole bill, with {fee}, exceed ${amount}?"),
            ("total_under", "Is the total, including {fee}, less than ${amount}?"),
            ("total_under", "Would ${amount} cover the whole bill, including {fee}?"),
            ("subtotal_over", "Leaving out {fee}, is the bill more than ${amount}?"),
            ("subtotal_under", "Without {fee}, does the bill come to under ${amount}?"),
        )
    )
    operands: dict[str, int | str] = {"quantity": scenario.quantity, "price": scenario.price}
    bill = scenario.quantity * scenario.price
    if rule.startswith("total"):
        operands["fee"] = scenario.fee
        bill += scenario.fee
    margin = max(2, round(bill * rng.uniform(0.04, 0.3)))
    amount = bill - margin if rule.endswith("over") == answer else bill + margin
    text = template.format(fee=scenario.business.fee, amount=amount)
    return Question(text, rule, operands | {"amount": amount})


def ask_dates(scenario: Scenario, answer: bool, rng: Random) -> Question:
    """Ask about the days between the two events, or about one event and a deadline."""
    ask = _ask_gap if rng.random() < 0.6 else _ask_deadline
    return ask(scenario, answer, rng)


def _ask_gap(scenario: Scenario, answer: bool, rng: Random) -> Question:
    rule, template = rng.choice(
        (
            ("gap_over", "Did more than {days} days pass between {first} and {second}?"),
            ("gap_over", "Was {second} more than {days} days after {first}?"),
            ("gap_under", "Did fewer than {days} days pass between {first} and {second}?"),
            ("gap_under", "Was {second} within {days} days of {first}?"),
        )
    )
    gap = (scenario.second_date - scenario.first_date).days
    # Two days or more, so that counting the end days in or out gives the same answer.
    margin = rng.randint(2, min(9, gap - 2))
    days = gap - margin if (rule == "gap_over") == answer else gap + margin
    business = scenario.business
    text = template.format(days=days, first=business.first.noun, second=business.second.noun)
    dates = {"start": scenario.first_date.isoformat(), "end": scenario.second_date.isoformat()}
    return Question(text, rule, {**dates, "days": days})


def _ask_deadline(scenario: Scenario, answer: bool, rng: Random) -> Question:
    name, event, day = rng.choice(
        (
            ("start", scenario.business.first, scenario.first_date),
            ("end", scenario.business.second, scenario.second_date),
        )
    )
    side = rng.choice(("before", "after"))
    margin = timedelta(rng.randint(2, 20))
    deadline = day + margin if (side == "before") == answer else day - margin
    text = f"{event.question} {side} {write_date(deadline, scenario.day_first)}?"
    operands: dict[str, int | str] = {name: day.isoformat(), "deadline": deadline.isoformat()}
    return Question(text, f"{name}_{side}", operands)


KINDS: dict[str, Callable[[Scenario, bool, Random], Question]] = {
    "fact": ask_fact,
    "negation": ask_negation,
    "tone": ask_tone,
    "arithmetic": ask_arithmetic,
    "dates": ask_dates,
}
