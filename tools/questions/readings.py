"""For each sum or date question, the requests that ask a model to read its values out.

A request's wording depends only on the business and on which values the rule needs. The true
value is stored beside it for scoring, and never enters a prompt.
"""

from typing import Any

from tools.questions.splits import generate

N_QUESTIONS = {"dev": 250}  # enough to settle the wording and to learn how far to trust the reader
FROM_MESSAGE = {
    "shop": {
        "quantity": "How many items did the customer buy?",
        "price": "What was the price of each item?",
        "fee": "How much was shipping?",
        "start": "On what date was the order placed?",
        "end": "On what date was the parcel delivered?",
    },
    "hotel": {
        "quantity": "How many nights did the customer stay?",
        "price": "What was the price per night?",
        "fee": "How much was the cleaning fee?",
        "start": "On what date was the booking made?",
        "end": "On what date was check-in?",
    },
    "software": {
        "quantity": "How many licenses or seats does the customer have?",
        "price": "What was the price of each license or seat?",
        "fee": "How much was the setup fee?",
        "start": "On what date did the customer sign up?",
        "end": "On what date was the account activated?",
    },
    "rental": {
        "quantity": "For how many days was the car rented?",
        "price": "What was the price per day?",
        "fee": "How much was the insurance?",
        "start": "On what date was the reservation made?",
        "end": "On what date was the car picked up?",
    },
    "tickets": {
        "quantity": "How many tickets did the customer buy?",
        "price": "What was the price of each ticket?",
        "fee": "How much was the booking fee?",
        "start": "On what date were the tickets bought?",
        "end": "On what date was the show?",
    },
    "repair": {
        "quantity": "How many hours of labor were there?",
        "price": "What was the price per hour?",
        "fee": "How much did the parts cost?",
        "start": "On what date was the item dropped off?",
        "end": "On what date did the customer get the item back?",
    },
}
# Shown a yes/no question, a model wants to answer it; so the question is passed off as a note.
FROM_QUESTION = {
    "amount": "Which dollar amount appears in the note?",
    "days": "Which number of days appears in the note?",
    "deadline": "Which date appears in the note?",
}


def reading_requests(split: str) -> list[dict[str, Any]]:
    """Return one row for ``calib record --text`` per value that a question's rule needs."""
    requests = []
    for row in generate(split)[: N_QUESTIONS.get(split)]:
        for name, truth in row["operands"].items():
            if name in FROM_QUESTION:
                context, question = f"The note says: {row['question'][:-1]}.", FROM_QUESTION[name]
            else:
                context, question = row["context"], FROM_MESSAGE[row["business"]][name]
            requests.append(
                {
                    "id": row["id"],
                    "value": name,
                    "context": context,
                    "question": question,
                    "truth": str(truth),
                }
            )
    return requests
