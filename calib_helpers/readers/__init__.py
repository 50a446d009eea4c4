"""Read your own model's outputs, from a table or from a server's log-probabilities."""

from calib_helpers.readers.api import read_logprobs, read_responses, read_table

__all__ = ["read_logprobs", "read_responses", "read_table"]
