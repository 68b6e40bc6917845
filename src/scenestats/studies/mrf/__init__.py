"""Markov random fields estimated by score matching."""
