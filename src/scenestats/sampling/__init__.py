"""Samplers for the generative models."""
