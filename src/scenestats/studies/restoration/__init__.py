"""Denoising, inpainting and sampling."""
