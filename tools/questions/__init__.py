"""Seeded generators of customer messages and of yes/no questions about them."""
