"""Draw one customer message, keeping the facts it was written from."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from tools.questions import wording

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


@dataclass(frozen=True)
class Scenario:
    """A message and everything that is true of it."""

    text: str
    business: wording.Business
    quantity: int
    price: int
    fee: int
    first_date: date
    second_date: date
    day_first: bool
    detail: wording.Detail
    detail_value: str
    negation: wording.Negation
    affirmed: str
    denied: str
    mood: str


def write_date(day: date, day_first: bool) -> str:
    """Write a date without its year, as "3 May" or "May 3"."""
    month = MONTHS[day.month - 1]
    return f"{day.day} {month}" if day_first else f"{month} {day.day}"


def draw_scenario(rng: Random) -> Scenario:
    """Draw the facts, then write them up as a message."""
    business = rng.choice(wording.BUSINESSES)
    units = rng.choice(business.units)
    quantity, price, fee = rng.randint(2, 9), rng.randint(*business.prices), rng.randint(4, 30)
    # April to November: no question then depends on the year or on the length of February.
    first_date = date(2025, 4, 1) + timedelta(rng.randint(0, 200))
    second_date = first_date + timedelta(rng.randint(5, 35))
    day_first = rng.random() < 0.4
    detail = rng.choice(business.details)
    detail_value = rng.choice(detail.values)
    negation = rng.choice(wording.NEGATIONS)
    affirmed, denied = rng.choice(wording.PAPERWORK), rng.choice(business.extras)
    if rng.random() < 0.5:
        affirmed, denied = denied, affirmed
    mood = rng.choice(tuple(wording.MOODS))

    first = rng.choice(business.first.statements).format(write_date(first_date, day_first))
    second = rng.choice(business.second.statements).format(write_date(second_date, day_first))
    story = [f"{first} and {second}.", rng.choice(detail.statements).format(detail_value)]
    ending = [
        rng.choice(negation.statements).format(affirmed=affirmed, denied=denied),
        rng.choice(wording.MOODS[mood]),
    ]
    rng.shuffle(story)
    rng.shuffle(ending)
    purchase = rng.choice(business.purchases).format(
        quantity=quantity, units=units, price=price, fee=fee
    )
    lines = [
        f"Subject: {rng.choice(business.subjects)}",
        rng.choice(wording.GREETINGS),
        " ".join([purchase, *story, *ending]),
        rng.choice(wording.NAMES),
    ]
    return Scenario(
        text="\n".join(line for line in lines if line),
        business=business,
        quantity=quantity,
        price=price,
        fee=fee,
        first_date=first_date,
        second_date=second_date,
        day_first=day_first,
        detail=detail,
        detail_value=detail_value,
        negation=negation,
        affirmed=affirmed,
        denied=denied,
        mood=mood,
    )
