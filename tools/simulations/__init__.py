"""Simulated models, which tests and benchmarks share."""
