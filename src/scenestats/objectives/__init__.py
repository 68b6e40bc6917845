"""Losses and their analytic gradients."""
