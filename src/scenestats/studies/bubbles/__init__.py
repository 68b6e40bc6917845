"""Sparse coding, dependencies and the bubbles model."""
