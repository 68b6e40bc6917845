"""Measurements of filters and responses: Gabor fits, tuning, dependencies and tests."""
