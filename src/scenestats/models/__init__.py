"""Estimators, their registry and their serialization."""
