"""The density chapter: how good a model of whole images the MRF is."""
