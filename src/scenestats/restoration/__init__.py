"""Denoising and inpainting with a Markov random field as the prior."""
