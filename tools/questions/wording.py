"""The words that messages and questions are assembled from.

The shipped recordings were made from this wording, and a test compares the two. To word
things differently, record a new set.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Detail:
    """Something a message states outright, and the ways to ask about it."""

    statements: tuple[str, ...]
    questions: tuple[str, ...]
    values: tuple[str, ...]


@dataclass(frozen=True)
class Negation:
    """Statements that affirm one thing and deny another, and the ways to ask about them."""

    statements: tuple[str, ...]
    true_of_affirmed: tuple[str, ...]
    true_of_denied: tuple[str, ...]


@dataclass(frozen=True)
class Event:
    """Something that happened on a date."""

    statements: tuple[str, ...]
    noun: str  # completes "between ... and ..."
    question: str  # completes "... before May 3?"


@dataclass(frozen=True)
class Business:
    """One line of work: what it sells, what it charges for, and what happens when."""

    name: str
    subjects: tuple[str, ...]
    units: tuple[str, ...]
    prices: tuple[int, int]
    purchases: tuple[str, ...]
    fee: str
    first: Event
    second: Event
    details: tuple[Detail, ...]
    extras: tuple[str, ...]


PAYMENT = Detail(
    ("I paid by {}.", "Payment was by {}.", "We settled the bill by {}."),
    ("Did the customer pay by {}?", "Was the payment made by {}?"),
    ("credit card", "bank transfer", "PayPal", "gift voucher"),
)
CITIES = ("Leeds", "Denver", "Lisbon", "Toronto", "Osaka", "Nairobi", "Perth", "Austin", "Oslo")

BUSINESSES = (
    Business(
        name="shop",
        subjects=("My order", "Order query", "About my delivery"),
        units=("mugs", "lamps", "towels", "cushions", "notebooks", "backpacks", "chairs"),
        prices=(6, 48),
        purchases=(
            "I bought {quantity} {units} at ${price} each, plus ${fee} for shipping.",
            "My order was {quantity} {units}, ${price} apiece, and shipping was ${fee}.",
            "Shipping cost ${fee}, and the {quantity} {units} were ${price} each.",
        ),
        fee="shipping",
        first=Event(
            ("I ordered on {}", "The order went in on {}"), "the order", "Was the order placed"
        ),
        second=Event(
            ("the parcel arrived on {}", "it was delivered on {}"),
            "the delivery",
            "Was the parcel delivered",
        ),
        details=(
            PAYMENT,
            Detail(
                ("They are all {}.", "I chose the {} ones."),
                ("Are the items {}?", "Did the customer choose the color {}?"),
                ("blue", "green", "black", "white", "red", "yellow"),
            ),
            Detail(
                ("The delivery address is in {}.", "It was sent to my home in {}."),
                ("Was the order sent to {}?", "Is the delivery address in {}?"),
                CITIES,
            ),
        ),
        extras=("a care guide", "an extended warranty", "a catalog", "a loyalty card"),
    ),
    Business(
        name="hotel",
        subjects=("Our stay", "My booking", "Reservation follow-up"),
        units=("nights",),
        prices=(55, 140),
        purchases=(
            "We stayed {quantity} nights at ${price} a night, plus a ${fee} cleaning fee.",
            "The room was ${price} per night for {quantity} nights, with a ${fee} cleaning fee.",
            "On top of {quantity} nights at ${price} each there was a cleaning fee of ${fee}.",
        ),
        fee="the cleaning fee",
        first=Event(
            ("I booked on {}", "The booking was made on {}"), "the booking", "Was the room booked"
        ),
        second=Event(
            ("we checked in on {}", "check-in was on {}"), "check-in", "Did the guest check in"
        ),
        details=(
            PAYMENT,
            Detail(
                ("Our room faced the {}.", "We had a view of the {}."),
                ("Did the room look out on the {}?", "Did the guest have a view of the {}?"),
                ("harbor", "garden", "parking lot", "mountains", "station"),
            ),
            Detail(
                ("This was at your {} hotel.", "We were at the {} branch."),
                ("Was the stay in {}?", "Is the hotel in {}?"),
                CITIES,
            ),
        ),
        extras=("a loyalty card", "a brochure", "a feedback form", "a gift certificate"),
    ),
    Business(
        name="software",
        subjects=("Our subscription", "Billing question", "Team account"),
        units=("licenses", "seats"),
        prices=(8, 60),
        purchases=(
            "We bought {quantity} {units} at ${price} each, plus a ${fee} setup fee.",
            "Our plan has {quantity} {units} at ${price} apiece, and the setup fee was ${fee}.",
            "You billed a ${fee} setup fee and ${price} for each of our {quantity} {units}.",
        ),
        fee="the setup fee",
        first=Event(
            ("We signed up on {}", "Our sign-up was on {}"),
            "the sign-up",
            "Did the customer sign up",
        ),
        second=Event(
            ("the account was activated on {}", "you activated the account on {}"),
            "the activation",
            "Was the account activated",
        ),
        details=(
            PAYMENT,
            Detail(
                ("All our machines run {}.", "We only use it on {}."),
                ("Does the customer use {}?", "Does the team work on {}?"),
                ("Windows", "Linux", "macOS", "Android"),
            ),
            Detail(
                ("We are on the {} plan.", "Our tier is {}."),
                ("Is the customer on the {} plan?", "Is the plan called {}?"),
                ("Starter", "Business", "Premium", "Student"),
            ),
        ),
        extras=("a user manual", "a training video", "a usage report", "a backup code"),
    ),
    Business(
        name="rental",
        subjects=("Car rental", "My rental", "Rental follow-up"),
        units=("days",),
        prices=(25, 90),
        purchases=(
            "I rented a car for {quantity} days at ${price} a day, plus ${fee} for insurance.",
            "The car was ${price} per day for {quantity} days, and insurance was ${fee} in all.",
            "Insurance was a flat ${fee}, on top of {quantity} days of car rental "
            "at ${price} each.",
        ),
        fee="insurance",
        first=Event(
            ("I reserved it on {}", "My reservation was made on {}"),
            "the reservation",
            "Was the car reserved",
        ),
        second=Event(
            ("I picked it up on {}", "pickup was on {}"), "the pickup", "Was the car picked up"
        ),
        details=(
            PAYMENT,
            Detail(
                ("The car was a {}.", "You gave me a {}."),
                ("Was the car a {}?", "Did the customer drive a {}?"),
                ("Toyota", "Ford", "Volvo", "Honda", "Fiat"),
            ),
            Detail(
                ("I collected it in {}.", "This was at your {} office."),
                ("Did the customer collect the car in {}?", "Was the rental office in {}?"),
                CITIES,
            ),
        ),
        extras=("a fuel statement", "a toll summary", "a loyalty card", "a mileage report"),
    ),
    Business(
        name="tickets",
        subjects=("Ticket purchase", "Our tickets", "Box office query"),
        units=("tickets",),
        prices=(12, 85),
        purchases=(
            "I bought {quantity} tickets at ${price} each, plus one ${fee} booking fee.",
            "Our {quantity} tickets were ${price} apiece, with a single booking fee of ${fee}.",
            "There was one ${fee} booking fee, and each of the {quantity} tickets cost ${price}.",
        ),
        fee="the booking fee",
        first=Event(
            ("I bought them on {}", "The purchase was on {}"),
            "the purchase",
            "Were the tickets bought",
        ),
        second=Event(
            ("the show was on {}", "we saw the show on {}"), "the show", "Did the show take place"
        ),
        details=(
            PAYMENT,
            Detail(
                ("We sat in the {}.", "Our seats were in the {}."),
                ("Were the seats in the {}?", "Did the customer sit in the {}?"),
                ("balcony", "stalls", "side box"),
            ),
            Detail(
                ("They were for the {}.", "We went to the {}."),
                ("Were the tickets for the {}?", "Did the customer go to the {}?"),
                ("ballet", "jazz concert", "comedy night", "circus", "opera"),
            ),
        ),
        extras=("a season brochure", "a poster", "a membership form", "a printed program"),
    ),
    Business(
        name="repair",
        subjects=("My repair", "Workshop bill", "Repair follow-up"),
        units=("hours of labor",),
        prices=(20, 75),
        purchases=(
            "The repair took {quantity} hours of labor at ${price} an hour, plus ${fee} for parts.",
            "You charged ${price} per hour for {quantity} hours of labor, and parts were ${fee}.",
            "Parts came to ${fee}, on top of {quantity} hours of labor at ${price} each.",
        ),
        fee="parts",
        first=Event(
            ("I dropped it off on {}", "I brought it in on {}"),
            "the drop-off",
            "Was the item dropped off",
        ),
        second=Event(
            ("I collected it on {}", "I got it back on {}"),
            "the collection",
            "Was the item collected",
        ),
        details=(
            PAYMENT,
            Detail(
                ("The job was on my {}.", "This is about my {}."),
                ("Was the repaired item a {}?", "Did the workshop work on a {}?"),
                ("bicycle", "laptop", "lawn mower", "guitar", "camera"),
            ),
            Detail(
                ("The technician was {}.", "{} did the work."),
                ("Did {} do the repair?", "Was the technician called {}?"),
                ("Marco", "Aisha", "Tom", "Yuki", "Helen"),
            ),
        ),
        extras=("a parts list", "a warranty card", "a service report", "a price list"),
    ),
)

PAPERWORK = ("a receipt", "an invoice", "a confirmation email", "a discount code")

NEGATIONS = (
    Negation(
        statements=(
            "I don't need {denied}, but I would like {affirmed}.",
            "Please send {affirmed}, not {denied}.",
            "I no longer want {denied}, just {affirmed}.",
            "Could I have {affirmed}? There is no need for {denied}.",
            "Do not send {denied}; all I want is {affirmed}.",
        ),
        true_of_affirmed=("Does the customer want {}?", "Is the customer asking for {}?"),
        true_of_denied=("Does the customer say that {} is not needed?",),
    ),
    Negation(
        statements=(
            "I have received {affirmed}, but not {denied}.",
            "I never got {denied}, only {affirmed}.",
            "You haven't sent {denied}, though I did get {affirmed}.",
            "So far I have had {affirmed}, with no sign of {denied}.",
        ),
        true_of_affirmed=("Has the customer received {}?", "Did the customer get {}?"),
        true_of_denied=("Does the customer say that {} has not arrived?",),
    ),
)

MOODS = {
    "pleased": (
        "Thank you, it all went wonderfully.",
        "I could not be happier with you.",
        "Your staff were a delight.",
        "I will be recommending you to everyone.",
        "No complaints at all, great job.",
        "You have won a customer for life.",
        "It was better than I had hoped.",
        "Five stars from me.",
        "Everything went smoothly, much appreciated.",
        "I wish every company worked like yours.",
    ),
    "annoyed": (
        "Frankly, your service has been a disgrace.",
        "I am fed up with being ignored.",
        "I expected far better from you.",
        "This is the last time I use your company.",
        "Your staff could hardly have been less helpful.",
        "What a waste of my time.",
        "I am not at all impressed.",
        "One star, and that is generous.",
        "I have run out of patience with you.",
        "I will be warning my friends about you.",
    ),
}
MOOD_QUESTIONS = {
    "pleased": (
        "Does the customer sound pleased?",
        "Is the customer happy with the service?",
        "Is the tone of the message positive?",
        "Does the customer praise the company?",
    ),
    "annoyed": (
        "Does the customer sound annoyed?",
        "Is the customer unhappy with the service?",
        "Is the tone of the message negative?",
        "Does the customer criticize the company?",
    ),
}

GREETINGS = ("Hello,", "Hi,", "Dear team,", "Good morning,", "")
NAMES = (
    "Amara", "Ben", "Carla", "Dev", "Elena", "Farid", "Grace", "Hugo", "Ines", "Jonas",
    "Kemi", "Liam", "Mei", "Noor", "Omar", "Priya", "Rosa", "Sam", "Tariq", "Vera",
)  # fmt: skip
