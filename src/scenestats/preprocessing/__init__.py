"""Whitening, patch and sequence sampling, shot detection and the validation split."""
