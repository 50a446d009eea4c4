"""The problems, in a file for each part of the course. Importing one enters them by number."""

from . import electives, in_practice, one_probability, the_lean, written_answers  # noqa: F401
